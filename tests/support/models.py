"""The models that the tests use. `python -m tests.support.models` trains the small Hunyuan ahead of them."""

import hashlib
import os
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import platformdirs
from filelock import FileLock

from inference.core.storage import whole_folder

ROOT = Path(__file__).parents[2]
_RECIPE = ("benchmarks/small_hunyuan/*.py", "benchmarks/support/shapes.py", "benchmarks/support/tokenizer.py")
# What the model was trained to read.
_PROMPTS = ("inference/core/prompts.py",)


def small_hunyuan_folder():
    """It takes minutes to train, so it is kept until its recipe, the prompts or the libraries change."""
    files = sorted(path for pattern in (*_RECIPE, *_PROMPTS) for path in ROOT.glob(pattern))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in files))
    digest.update(f"{version('torch')} {version('transformers')}".encode())
    cache = platformdirs.user_cache_path("duiyi-tests", appauthor=False, ensure_exists=True)
    folder = cache / f"small-hunyuan-{digest.hexdigest()[:12]}"
    with FileLock(cache / "training.lock"):
        if not folder.exists():
            for outdated in cache.glob("small-hunyuan-*"):
                shutil.rmtree(outdated)
            every_core = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
            with whole_folder(folder) as draft:
                command = [sys.executable, "-m", "benchmarks.small_hunyuan", draft]
                subprocess.run(command, cwd=ROOT, env=every_core, check=True)
    return folder


if __name__ == "__main__":
    print(small_hunyuan_folder())
