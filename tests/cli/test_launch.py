"""launch.sh: how it keeps track of the server."""

import json
import os
import socket
import urllib.request

import pytest

from tests.conftest import T5
from tests.support.servers import launch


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
