"""Finding, fetching and choosing a model."""

import socket

import huggingface_hub.constants
import pytest

from inference.core.errors import DownloadError, InputError, ModelError
from inference.core.settings import load_settings
from inference.engines.checkpoint import find_checkpoint
from inference.engines.default_model import default_model
from inference.engines.devices import Device
from inference.translation.models.loading import load_translator
from tests.conftest import T5
from tests.support.hub import serve_hub


@pytest.fixture
def files(tiny_hunyuan, tmp_path, monkeypatch):
    """A repository's files, with both clients' caches empty."""
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "huggingface"))
    monkeypatch.setenv("MODELSCOPE_CACHE", str(tmp_path / "modelscope"))
    monkeypatch.setenv("MODELSCOPE_HOME", str(tmp_path / "modelscope"))
    return {path.name: path.read_bytes() for path in tiny_hunyuan.iterdir()} | {"pytorch_model.bin": b"a second copy"}


@pytest.mark.parametrize(("hub", "owner"), [("huggingface", "tencent"), ("modelscope", "Tencent-Hunyuan")])
def test_a_model_is_fetched_once_and_then_found_without_the_hub(files, monkeypatch, hub, owner):
    with serve_hub({f"{owner}/HY-MT1.5-1.8B": files}) as (url, fetched):
        monkeypatch.setenv("MODELSCOPE_ENDPOINT", url)
        settings = load_settings({"hub": hub, "hf_endpoint": url})
        checkpoint = find_checkpoint("tencent/HY-MT1.5-1.8B", settings)
        assert sorted(fetched) == sorted(files.keys() - {"pytorch_model.bin"})
        assert checkpoint.family.name == "hy-mt1.5"

        (checkpoint.folder / "model.safetensors").resolve().unlink()
        (checkpoint.folder / "model.safetensors").unlink(missing_ok=True)
        repaired = find_checkpoint("tencent/HY-MT1.5-1.8B", settings)
        assert fetched.count("model.safetensors") == 2
    assert find_checkpoint("tencent/HY-MT1.5-1.8B", settings) == repaired


def test_older_weights_are_fetched_where_there_are_no_others(files):
    del files["model.safetensors"]
    with serve_hub({"some/model": files}) as (url, fetched):
        find_checkpoint("some/model", load_settings({"hf_endpoint": url}))
    assert "pytorch_model.bin" in fetched


def test_a_hub_that_never_answers_is_given_up_on(files, monkeypatch):
    monkeypatch.setattr("inference.engines.hubs._HUB_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(DownloadError, match="timed out"):
        find_checkpoint("some/model", load_settings({"hf_endpoint": f"http://127.0.0.1:{silent.getsockname()[1]}"}))


def test_offline_never_asks_the_hub(files):
    with serve_hub({"some/model": files}) as (url, fetched), pytest.raises(DownloadError, match="offline"):
        find_checkpoint("some/model", load_settings({"hf_endpoint": url, "offline": True}))
    assert not fetched


def test_only_the_default_is_replaced_and_only_for_the_page(t5, monkeypatch):
    monkeypatch.setattr("inference.engines.default_model.DEFAULT_MODEL", "tencent/absent")
    monkeypatch.setattr("inference.engines.default_model.PREDECESSORS", {"tencent/absent": "tencent/older"})
    with serve_hub({}) as (url, _):
        unnamed = {"hf_endpoint": url, "devices": "cpu"}
        with pytest.raises(DownloadError, match=r"tencent/absent.*403.*--model"):
            load_translator(load_settings(unnamed))
        with pytest.raises(DownloadError, match="tencent/absent"):
            load_translator(load_settings(unnamed | {"model": "tencent/absent"}), may_fall_back=True)
        translator = load_translator(load_settings(unnamed), may_fall_back=True)
    translator.close()
    assert translator.profile.name == T5
    assert "403" in translator.warnings[0]


@pytest.mark.parametrize(
    ("device", "gigabytes", "size"), [("cpu", 200, "1.8B"), ("cuda", 12, "1.8B"), ("cuda", 23, "7B")]
)
def test_the_default_is_the_7b_only_on_a_gpu_with_room(device, gigabytes, size):
    assert default_model([Device(device, gigabytes * 2**30, "bf16", "")]) == f"tencent/Hy-MT3-{size}"


def test_wrong_folders_and_devices_are_named(tmp_path):
    with pytest.raises(InputError, match="neither a folder nor a hub id"):
        load_translator(load_settings({"model": tmp_path / "absent"}))
    with pytest.raises(ModelError, match=r"config\.json is missing"):
        load_translator(load_settings({"model": tmp_path}))
    with pytest.raises(InputError, match="Choose one of: auto, cpu"):
        load_translator(load_settings({"model": T5, "devices": "cuda:77"}))
