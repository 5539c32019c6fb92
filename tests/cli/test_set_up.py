"""What launch.sh installs, and with which Python."""

import os
import shutil

import pytest

from tests.conftest import ROOT
from tests.support.gpus import MACHINES, RTX_3090, write_nvidia_smi
from tests.support.servers import launch

pytestmark = pytest.mark.skipif(os.uname()[::4] != ("Linux", "x86_64"), reason="other systems have other builds")

# Stands in for Python in a new checkout. Its pip writes down what it is asked, and has only what PyPI has.
FAKE_PYTHON = """#!/bin/sh
packages=$(dirname "$0")/../lib/python3/site-packages
installed() { rm -rf "$packages"; mkdir -p "$packages/torch-$1.dist-info"; }
for last; do :; done
case "$*" in
  --version) echo "Python VERSION" ;;
  *version_info*) [ VERSION != 3.14 ] ;;
  *base_prefix*) echo VERSION ;;
  "-m venv"*) rm -rf "$4"; mkdir -p "$4/bin" && cp "$0" "$4/bin/python" && ln -s /bin/echo "$4/bin/duiyi" ;;
  *"config list") echo "$PIP_CONFIGURED" ;;
  *--editable*) echo "VERSION $*" >> "$CALLS"; [ -d "$packages" ] || installed "$TORCH" ;;
  *--index-url*) echo "$*" >> "$CALLS"; [ -z "$UNREACHABLE" ] && installed "${last#torch==}" ;;
  *torch===*) installed "$TORCH" ;;
  *install*) exit 1 ;;
esac
"""
TORCH = next(line[7:] for line in (ROOT / "constraints.txt").read_text().splitlines() if line.startswith("torch=="))


class Checkout:
    def __init__(self, folder):
        self.root, self.tools, self._calls = folder / "my checkout", folder / "tools", folder / "calls"
        for new in (self.root, self.tools):
            new.mkdir()
        for name in ("launch.sh", "pyproject.toml", "constraints.txt"):
            shutil.copy(ROOT / name, self.root)
        self._calls.touch()
        write_nvidia_smi(self.tools, "", [])
        for name in ("python3.13", "python3.12", "python3.11", "python"):
            self.add_python(name, "3.14")
        self.add_python("python3", "3.12")

    def add_python(self, name, version):
        (self.tools / name).write_text(FAKE_PYTHON.replace("VERSION", version))
        (self.tools / name).chmod(0o755)

    def launch(self, *arguments, **variables):
        usual = {"PATH": f"{self.tools}:{os.environ['PATH']}", "PYTHON": "", "CALLS": self._calls, "TORCH": TORCH}
        return launch(*arguments or ("translate", "-"), script=self.root / "launch.sh", **usual | variables)

    @property
    def calls(self):
        return self._calls.read_text()

    @property
    def build(self):
        (record,) = self.root.glob(".venv/lib/*/*/torch-*")
        return record.name.removesuffix(".dist-info").partition("+")[2] or "cu130"


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path)


@pytest.mark.parametrize(("driver", "cards", "build"), [*MACHINES, ("", [], None)])
def test_the_build_of_torch_follows_the_driver_and_the_cards_and_is_installed_once(checkout, driver, cards, build):
    write_nvidia_smi(checkout.tools, driver, cards)
    first = checkout.launch()
    assert (first.stdout, checkout.build) == ("translate -\n", build or "cpu")
    assert ("doctor says what to do" in first.stderr) == (bool(cards) and not build)
    assert ("[cublas]" in checkout.calls) == (build == "cu130")
    calls = checkout.calls
    assert (checkout.launch().stderr, checkout.calls) == ("", calls)


def test_a_new_driver_gets_a_new_build_and_one_that_is_gone_changes_nothing(checkout):
    for driver, cards, build in (("", [], "cpu"), ("550.1", [RTX_3090], "cu126"), ("", [], "cu126")):
        write_nvidia_smi(checkout.tools, driver, cards)
        assert (checkout.launch().returncode, checkout.build) == (0, build)


def test_a_build_that_cannot_be_fetched_is_said_and_tried_again_on_request(checkout):
    write_nvidia_smi(checkout.tools, "550.1", [RTX_3090])
    assert "cu126 build cannot be fetched" in checkout.launch(UNREACHABLE="1").stderr
    assert checkout.launch().stderr == ""
    checkout.launch("setup", TORCH_INDEX_URL="http://127.0.0.1:9/whl")
    assert checkout.build == "cu126" and "--index-url http://127.0.0.1:9/whl/cu126" in checkout.calls


def test_a_user_with_a_mirror_is_not_sent_elsewhere_for_the_cpu_build(checkout):
    checkout.launch(PIP_CONFIGURED="global.index-url='http://127.0.0.1:9/simple'")
    assert "--index-url" not in checkout.calls and "--editable" in checkout.calls


def test_options_bring_their_extras(checkout):
    checkout.launch()
    for options, variables, extra in (
        (["--parallel", "replicas"], {}, None),
        (["--parallel=ZeRO3"], {}, "deepspeed"),
        ([], {"DUIYI_CLUSTER": "127.0.0.1:9"}, "ray"),
    ):
        before = checkout.calls
        checkout.launch("translate", "-", *options, **variables)
        assert checkout.calls.endswith(f"[{extra}]\n") if extra else checkout.calls == before


def test_a_python_without_wheels_is_passed_over_or_refused_at_once(checkout):
    checkout.add_python("python3", "3.14")
    for variables in ({}, {"PYTHON": "python3"}):
        refused = checkout.launch(**variables)
        assert refused.returncode == 1 and "Python 3.14" in refused.stderr and "Install Python 3.13" in refused.stderr
    assert not (checkout.root / ".venv").exists()
    checkout.add_python("python3.12", "3.12")
    assert checkout.launch().returncode == 0 and "3.12 -m pip" in checkout.calls


def test_a_named_python_replaces_the_environment_unless_it_is_unfit(checkout):
    checkout.launch()
    assert checkout.launch(PYTHON="python3.13").returncode == 1
    assert checkout.launch().stderr == ""
    checkout.add_python("mine", "3.11")
    for _ in range(2):
        checkout.launch(PYTHON="mine")
    assert checkout.calls.count("3.11 -m pip") == 1


def test_an_environment_that_an_unfit_python_left_is_made_anew(checkout):
    (checkout.root / ".venv/bin").mkdir(parents=True)
    shutil.copy(checkout.tools / "python3.13", checkout.root / ".venv/bin/python")
    assert checkout.launch().returncode == 0 and "3.12 -m pip" in checkout.calls
