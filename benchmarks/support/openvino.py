"""OpenVINO GenAI as a peer. Its exporter wants another transformers, so it has an environment of its own."""

import json
import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from benchmarks.support.forced import PENALTY, work_for
from benchmarks.support.harness import KEPT, Measured
from inference.core.storage import whole_folder

_PACKAGES = ("openvino-genai==2026.4.*", "optimum-intel[openvino]==2.4.*", f"torch=={version('torch').split('+')[0]}")
_ENVIRONMENT = KEPT / "openvino"
_VARIABLES = os.environ | {"OPENVINO_TELEMETRY_OPTOUT": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_OFFLINE": "1"}
# How many inputs share a scale when they are rounded to int8. The first is the fastest that is known.
GROUP_SIZES = (128, 32, 2**64 - 1)


def _run(program, *arguments, **options):
    return subprocess.run([_ENVIRONMENT / "bin" / program, *arguments], check=True, env=_VARIABLES, **options)


def exported(model):
    """The folder of a model in its format, with int8 weights. That and the environment are made once."""
    if not (is_installed := _ENVIRONMENT / "installed").exists():
        print(f"Installing OpenVINO GenAI in {_ENVIRONMENT}", flush=True)
        subprocess.run([sys.executable, "-m", "venv", _ENVIRONMENT], check=True)
        _run("python", "-m", "pip", "install", "--quiet", *_PACKAGES)
        # It is not needed for text, and fails to load beside some builds of torch.
        _run("python", "-m", "pip", "uninstall", "--quiet", "--yes", "torchvision")
        is_installed.touch()
    if not (folder := Path(f"{model}-openvino")).exists():
        with whole_folder(folder) as draft:
            options = "--task", "text-generation-with-past", "--weight-format", "int8"
            _run("python", "-m", "optimum.commands.optimum_cli", "export", "openvino", "-m", model, *options, draft)
    return folder


def run_openvino(model, batches, group_size=GROUP_SIZES[0]):
    """Each batch of rows in turn, in a new process, so that no round finds its prompts in the prefix cache."""
    asked = {
        "folder": str(exported(model)),
        "properties": {"DYNAMIC_QUANTIZATION_GROUP_SIZE": str(group_size)},
        "penalty": PENALTY,
        "batches": [list(zip(*work_for(model, rows)[1:], strict=True)) for rows in batches],
    }
    script = Path(__file__).with_name("openvino_run.py")
    found = json.loads(_run("python", "-P", script, input=json.dumps(asked).encode(), stdout=subprocess.PIPE).stdout)
    return Measured(len(batches[-1]) / found["times"][-1], found["peak"], extra=found)
