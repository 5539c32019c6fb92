import contextlib
import functools
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.models import small_hunyuan_folder
from tests.support.scripted import ScriptedEngine, translator_on

T5 = "google-t5/t5-small"
ROOT = Path(__file__).parent.parent

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ["OMP_NUM_THREADS"] = "1"  # or each worker's threads wait for the other's core
if not shutil.which("nvidia-smi"):
    os.environ["TRITON_INTERPRET"] = "1"  # so that the GPU's kernel runs here too
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=200, database=None)
settings.load_profile("seeded")


def share_models(shared, home):
    """A model's first load converts and checks it, which is slow. Homes that share the results do it once."""
    for name in ("checks", "converted"):
        (shared / name).mkdir(exist_ok=True)
        (home / name).symlink_to(shared / name)


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    """The tests never read or write the user's own data or settings."""
    for name in [name for name in os.environ if name.startswith("DUIYI_")]:
        del os.environ[name]
    folder = tmp_path_factory.mktemp("home")
    os.environ["DUIYI_HOME"] = str(folder)
    # Most tests' models translate word for word, or not at all. Those of meaning name their encoder.
    os.environ["DUIYI_MEANING_MODEL"] = "none"
    if "PYTEST_XDIST_WORKER" in os.environ:
        share_models(tmp_path_factory.getbasetemp().parent, folder)
    os.chdir(tmp_path_factory.mktemp("work"))
    return folder


@pytest.fixture
def own_home(tmp_path_factory, monkeypatch):
    """For a test that stores terms, corrections or jobs, which would change what other tests see."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("DUIYI_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def tiny_hunyuan(tmp_path_factory):
    """Random weights, on which any fault of an engine changes the tokens."""
    from benchmarks.support.random_models import save_hunyuan

    return save_hunyuan(tmp_path_factory.mktemp("models") / "Hy-MT2-tiny")


@pytest.fixture(scope="session")
def hunyuan_with_heads(tmp_path_factory):
    from benchmarks.support.random_models import save_hunyuan

    return functools.cache(lambda heads: save_hunyuan(tmp_path_factory.mktemp("models") / "Hy-MT2-tiny", heads))


@pytest.fixture(scope="session")
def t5(home):
    from inference.core.settings import load_settings
    from inference.jobs.translate.models import translator_for

    return translator_for(load_settings({"model": T5}))


@pytest.fixture(scope="session")
def small_hunyuan():
    """The folder of a trained model, which translates the sentences of benchmarks/small_hunyuan/grammar.py."""
    return small_hunyuan_folder()


@pytest.fixture(scope="session")
def hunyuan(home, small_hunyuan):
    from inference.core.settings import load_settings
    from inference.jobs.translate.models import translator_for

    return translator_for(load_settings({"model": small_hunyuan, "devices": "cpu"}))


@pytest.fixture(scope="session")
def unseen(small_hunyuan):
    """The English of Chinese sentences that it was not trained on."""
    _, *lines = (small_hunyuan / "unseen.tsv").read_text(encoding="utf-8").splitlines()
    return dict(line.split("\t") for line in lines)


@pytest.fixture(scope="session")
def smollm2():
    from benchmarks.support.smollm2 import SMOL, why_missing

    if missing := why_missing():
        pytest.skip(f"needs SmolLM2's trained weights: {missing}")
    return SMOL


@pytest.fixture
def scripted():
    """Makes translators on a model that answers as it is told."""
    made = []

    def make(answer, **options):
        made.append(translator_on(ScriptedEngine(answer), **options))
        return made[-1]

    yield make
    for translator in made:
        translator.close()


@pytest.fixture
def default_model(monkeypatch):
    """The engine of whatever model a command or `duiyi` loads in this process. It translates word for word."""
    from inference.jobs.translate import models
    from inference.serving.cache import second_tier
    from tests.support.servers import german

    engine = ScriptedEngine(german)
    with contextlib.ExitStack() as stack:

        def load(settings, **_):
            return stack.enter_context(contextlib.closing(translator_on(engine, cache_tier=second_tier(settings))))

        monkeypatch.setattr(models, "load_model", load)
        yield engine


@pytest.fixture
def endpoint(monkeypatch):
    """It translates word for word, until its `fault` says otherwise."""
    from tests.support.endpoints import scripted_endpoint

    monkeypatch.setattr("inference.engines.remote.endpoint.FIRST_PAUSE", 0.02)
    with scripted_endpoint() as server:
        yield server


@pytest.fixture
def connect(endpoint):
    """Makes translators on that endpoint."""
    from inference.core.settings import load_settings
    from inference.translation.models.endpoint import load_endpoint_translator

    def translator(**given):
        chosen = load_settings({"endpoint": endpoint.url, "disk_cache_mb": 0, **given})
        return stack.enter_context(contextlib.closing(load_endpoint_translator(chosen)))

    with contextlib.ExitStack() as stack:
        yield translator


@pytest.fixture(scope="session")
def ntrex():
    from benchmarks.support.harness import ntrex

    folder = ROOT.parent / "shared/data"
    if not (folder / "translation/ntrex.tsv").exists():
        pytest.skip("needs NTREX; see docs/performance.md")
    return ntrex(folder)


def program(*names):
    """CI installs these programs, so there a missing one is a failure."""
    found = next(filter(None, map(shutil.which, names)), None)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")
    return found
