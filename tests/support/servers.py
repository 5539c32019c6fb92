"""Real servers on loopback: Duiyi in this process, for a scripted model, and Redis."""

import contextlib
import os
import re
import socket
import subprocess
import threading
import time
from types import SimpleNamespace

import httpx
from prometheus_client.parser import text_string_to_metric_families

from inference.core.settings import load_settings
from inference.service.service import Service
from inference.serving.batching.pace import Bounds
from inference.translation.models.failover import Failover
from tests.conftest import ROOT, program
from tests.support.scripted import ScriptedEngine, translator_on
from webui.access.accounts import Accounts
from webui.access.origins import Origins
from webui.server.serve import Server

_WORDS = {"red": "rote", "cup": "Tasse", "cups": "Tassen", "kettle": "Kessel", "the": "die", "and": "und"}


def german(text, _=None):
    """Word for word. It gets the number 13 wrong, which is flagged."""
    return re.sub("[A-Za-z]+", lambda word: _WORDS.get(word[0].lower(), word[0][::-1].lower()), text).replace(
        "13", "31"
    )


class Held:
    """A model that stops at any text with "slow" in it, until it is let go."""

    def __init__(self):
        self.entered, self.let_go = threading.Event(), threading.Event()

    def __call__(self, text, _):
        if "slow" in text:
            self.entered.set()
            assert self.let_go.wait(30)
        return german(text)


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def launch(*arguments, script=ROOT / "launch.sh", **environment):
    command = [script, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=240, env=os.environ | environment)


def client(url, key=None):
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    return httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False)


def metric(http, name, **labels):
    samples = (
        sample for family in text_string_to_metric_families(http.get("/metrics").text) for sample in family.samples
    )
    return sum(sample.value for sample in samples if sample.name == name and labels.items() <= sample.labels.items())


def finished(http, job):
    return http.get(f"/api/v1/jobs/{job}", params={"wait": 20}).json()


def submit(http, name, content, **fields):
    answer = http.post("/api/v1/jobs", files={"file": (name, content)}, data=fields)
    assert answer.status_code == 202, answer.text
    return answer.json()["id"]


@contextlib.contextmanager
def scripted_server(home, answer=german, family="hy-mt3", fallback=None, canary=None, **options):
    """With no `answer`, the server loads its model itself."""
    settings = load_settings({"home": home, "canary_model": canary and "canary", **options})
    translator = answer and translator_on(ScriptedEngine(answer), family, bounds=Bounds.of(settings))
    accounts, engine = Accounts(settings), translator and translator.engine
    others = {"fallback": fallback, "canary": canary}
    failover = Failover(
        translator,
        settings,
        *(
            role_answer and translator_on(ScriptedEngine(role_answer), name=role)
            for role, role_answer in others.items()
        ),
    )
    with contextlib.closing(Service(settings, failover)) as service:
        listener = socket.create_server(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        server = Server(service, accounts, Origins(settings, is_loopback=True, has_accounts=accounts.are_required), url)
        service.start(accounts.names)
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            eventually(lambda: server.is_ready if answer else server.started)
            with client(url, settings.api_key) as http:
                yield SimpleNamespace(
                    url=url, http=http, engine=engine, server=server, service=service, failover=failover
                )
        finally:
            if isinstance(answer, Held):
                answer.let_go.set()
            server.should_exit = True
            thread.join()
            failover.close()


class Redis:
    """It can be stopped, and started again on the same port."""

    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as spare:
            self.port = spare.getsockname()[1]
        self.url, self._folder = f"redis://:hush-hush@127.0.0.1:{self.port}/0", folder
        self.start()

    def start(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", "", "--requirepass", "hush-hush"]
        self.process = subprocess.Popen([program("redis-server"), *options], cwd=self._folder, stdout=subprocess.PIPE)
        assert any(b"Ready to accept" in line for line in self.process.stdout)

    def close(self):
        self.process.kill()
        self.process.communicate()
