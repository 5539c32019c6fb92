"""A Ray cluster of several nodes on 127.0.0.1, which reaches for nothing beyond it."""

import contextlib
import os
import secrets
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import psutil


class LocalCluster:
    """A head with no cores, and one-core nodes."""

    def __init__(self, nodes=2):
        # Ray's sockets need a short path.
        self._folder = tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True)
        # The second makes Ray take 127.0.0.1, instead of looking for its outside address.
        quiet = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
        # For its callers too. Ray would otherwise keep a token in the home folder.
        self._token = mock.patch.dict(os.environ, RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex())
        self._token.start()
        self._process = subprocess.Popen(
            [sys.executable, __file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | quiet | {"PYTHONSAFEPATH": "1", "RAY_TMPDIR": self._folder.name},
            cwd=Path(__file__).parents[2],
        )
        self.address = self._answer()
        self.nodes = [self.add_node() for _ in range(nodes)]

    def _answer(self):
        return next(line for line in self._process.stdout if line.startswith("= "))[2:].strip()

    def add_node(self):
        """Its raylet."""
        print(file=self._process.stdin, flush=True)
        return psutil.Process(int(self._answer()))

    def kill(self, process):
        """With all that it started, as when a machine loses power."""
        for member in [process, *process.children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                member.kill()

    def close(self):
        self.kill(psutil.Process(self._process.pid))
        self._process.communicate()
        self._folder.cleanup()
        self._token.stop()


def _run():
    from ray._private.node import Node
    from ray.cluster_utils import Cluster

    # Even with the dashboard and usage statistics off, this server asks for cloud metadata and reports that they are.
    assert callable(Node.start_api_server)
    Node.start_api_server = lambda *_, **__: None
    options = {"node_ip_address": "127.0.0.1", "object_store_memory": 80 * 2**20, "include_dashboard": False}
    cluster = Cluster(initialize_head=True, head_node_args={"num_cpus": 0, "num_gpus": 0, **options})
    print("=", cluster.address, flush=True)
    for _ in sys.stdin:
        node = cluster.add_node(num_cpus=1, num_gpus=0, **options)
        print("=", node.all_processes["raylet"][0].process.pid, flush=True)


if __name__ == "__main__":
    _run()
