"""A GPU that is present and unused: why, and what to do."""

import os
import sysconfig

import pytest
import torch

from inference.core import nvidia
from inference.core.message import chinese
from inference.core.settings import load_settings
from inference.engines import devices, gpu_advice
from tests.conftest import T5
from tests.support.addresses import duiyi
from tests.support.gpus import K80, MACHINES, RTX_3090, V100, write_nvidia_smi


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Sets the driver, the cards and torch's CUDA. torch sees no GPU, unless it is told what it has code for."""

    def make(driver, cards, cuda=None, arch_list=None):
        write_nvidia_smi(tmp_path, driver, cards)
        monkeypatch.setattr(torch.version, "cuda", cuda)
        monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: arch_list and torch.device("cuda"))
        monkeypatch.setattr(torch.accelerator, "device_count", lambda: len(cards))
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: arch_list)
        monkeypatch.setattr(devices, "capability_of", lambda device: round(10 * float(cards[device.index][1])))

    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setattr(nvidia, "_PCI_DEVICES", tmp_path)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    return make


@pytest.mark.parametrize(("driver", "cards", "build"), MACHINES)
def test_the_build_follows_the_driver_and_the_cards(machine, driver, cards, build):
    machine(driver, cards)
    best = nvidia.best_build(nvidia.cards())
    assert (best and best.name) == build


@pytest.mark.parametrize(
    ("driver", "card", "cuda", "cause", "remedy"),
    [
        ("580.1", RTX_3090, None, "the CPU build", "The cu130 build fits"),
        ("550.1", RTX_3090, "13.0", "needs driver 580 or newer, and this one is 550", "The cu126 build fits"),
        ("580.1", V100, "13.0", "no code for compute capability 7.0", "The cu126 build fits"),
        ("470.1", RTX_3090, "12.6", "needs driver 525", "Update the driver"),
        ("580.1", K80, "12.6", "no code for compute capability 3.7", "--endpoint"),
        ("580.1", RTX_3090, "13.0", "cannot open it", "CUDA_VISIBLE_DEVICES"),
    ],
)
def test_the_notice_gives_the_cause_and_the_remedy(machine, driver, card, cuda, cause, remedy):
    machine(driver, [card], cuda)
    (notice,) = gpu_advice.unused_gpus(load_settings())
    assert card[0] in notice and cause in notice and remedy in notice and "未被使用" in chinese(notice)
    assert not gpu_advice.unused_gpus(load_settings({"devices": "cpu"}))


def test_a_card_that_torch_lists_and_has_no_code_for_is_left_out(machine):
    machine("580.1", [V100, RTX_3090], "13.0", ["sm_75", "sm_80", "sm_90", "compute_120"])
    assert devices.listed(load_settings()) == [torch.device("cuda:1")]
    assert gpu_advice.unused_gpus(load_settings())[0].startswith("A GPU is not used: Tesla V100.")
    machine("580.1", [V100, RTX_3090], "12.6", ["sm_50", "sm_70", "sm_80"])
    assert not gpu_advice.unused_gpus(load_settings())


def test_a_card_without_a_driver_is_found_on_the_bus(machine, tmp_path):
    machine("", [])
    assert not gpu_advice.unused_gpus(load_settings())
    (card := tmp_path / "0000:01:00.0").mkdir()
    (card / "vendor").write_text("0x10de\n")
    (card / "class").write_text("0x030000\n")
    assert "no driver answers" in gpu_advice.unused_gpus(load_settings())[0]


def test_doctor_says_why_and_what_to_do(t5, machine, capsys):
    machine("550.1", [RTX_3090], "13.0")
    assert duiyi("doctor", "--model", T5) == 0  # slow, but it works
    report = capsys.readouterr().out
    assert "needs driver 580" in report and "The cu126 build fits" in report


def test_what_triton_lacks_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CC", raising=False)
    monkeypatch.setattr(sysconfig, "get_path", lambda *_: str(tmp_path))
    assert "C compiler" in gpu_advice.triton_lacks()
    monkeypatch.setenv("CC", "cc")
    assert "Python.h" in gpu_advice.triton_lacks()
    (tmp_path / "Python.h").touch()
    assert gpu_advice.triton_lacks() is None
