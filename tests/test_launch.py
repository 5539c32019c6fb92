"""launch.sh: what it installs, and how it keeps track of the server."""

import json
import os
import shutil
import socket
import subprocess
import urllib.request

import pytest

from tests.conftest import ROOT, T5

# Stands in for Python in a new checkout: makes a "venv" whose pip only writes down what it is asked.
FAKE_PYTHON = """#!/bin/sh
case "$*" in
  "-m venv"*) mkdir -p "$4/bin" && cp "$0" "$4/bin/python" && ln -s /bin/echo "$4/bin/duiyi" ;;
  *"config list") echo "$PIP_CONFIGURED" ;;
  *install*) echo "$*" >> "$CALLS"; case "$*" in *--index-url* | *--editable*) ;; *) exit 1 ;; esac ;;
esac
"""


def launch(*arguments, script=ROOT / "launch.sh", **environment):
    command = [script, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=240, env=os.environ | environment)


@pytest.mark.skipif(os.uname().sysname != "Linux", reason="only Linux has a CPU build to choose")
@pytest.mark.parametrize(
    ("driver", "configured", "from_pytorch"),
    [("false", "", True), ("false", "global.index-url='http://127.0.0.1:9/simple'", False), ("true", "", False)],
    ids=["no driver", "own mirror", "driver"],
)
def test_set_up_chooses_the_torch_build_and_runs_once(tmp_path, driver, configured, from_pytorch):
    checkout, tools = tmp_path / "my checkout", tmp_path / "tools"
    for folder in (checkout, tools):
        folder.mkdir()
    for name in ("launch.sh", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, checkout)
    for name, content in (("python3", FAKE_PYTHON), ("nvidia-smi", f"#!/bin/sh\n{driver}\n")):
        (tools / name).write_text(content)
        (tools / name).chmod(0o755)
    calls = tmp_path / "calls"
    environment = {"PATH": f"{tools}:{os.environ['PATH']}", "PYTHON": "", "PIP_CONFIGURED": configured, "CALLS": calls}
    for _ in range(2):
        assert launch("translate", "-", script=checkout / "launch.sh", **environment).stdout == "translate -\n"
    assert ("whl/cpu torch==" in calls.read_text()) == from_pytorch
    assert calls.read_text().count("--constraint") == 1
    for options, variables, extra in (
        (["--parallel", "replicas"], {}, None),
        (["--parallel=ZeRO3"], {}, "deepspeed"),
        ([], {"DUIYI_CLUSTER": "127.0.0.1:9"}, "ray"),
    ):
        before = calls.read_text()
        launch("translate", "-", *options, script=checkout / "launch.sh", **environment, **variables)
        assert calls.read_text().endswith(f"[{extra}]\n") if extra else calls.read_text() == before


def test_detach_status_second_start_and_stop(t5, home):
    (home / ".run").mkdir(exist_ok=True)
    (home / ".run/duiyi.pid").write_text(f"{os.getpid()}\n1\n")  # a dead server's id, since given to another process
    assert launch("status").returncode == 1
    try:
        started = launch("--detach", "--port", 0, "--model", T5)
        url = (home / ".run/url").read_text().strip()
        assert f"ready at {url}" in started.stdout
        assert json.load(urllib.request.urlopen(f"{url}/health"))["model"] == T5
        assert url in launch("status").stdout
        assert f"already running at {url}" in launch().stdout
    finally:
        stopped = launch("stop")
    assert "stopped" in stopped.stdout
    assert launch("status").returncode == 1
    with pytest.raises(OSError, match="refused"):
        urllib.request.urlopen(f"{url}/health")


def test_a_start_that_fails_says_why():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = launch("--detach", "--port", taken.getsockname()[1])
    assert done.returncode == 1
    assert "--port" in done.stdout
    assert launch("status").returncode == 1
