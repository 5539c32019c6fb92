"""Keys, logins, users kept apart, foreign pages, and limits."""

import contextlib
import json
import logging
import os
import re
import socket
import subprocess
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from starlette.datastructures import Headers
from starlette.requests import Request

from inference.core.errors import InputError
from inference.core.settings import load_settings
from inference.service.logins import LoginStore
from tests.support.servers import client, eventually, finished, scripted_server, submit
from webui.access import login
from webui.access.accounts import Accounts
from webui.access.origins import Origins
from webui.cli import main
from webui.http.errors import Refusal
from webui.server.logs import _Format

USERS = '[Ann]\nkey = "key-a"\npassword = "密码-a"\n["李"]\nkey = "key-b"\n[carl]\npassword = "c"\n'
KEYLESS = {"/health", "/ready", "/languages", "/frontend/settings", "/download_file/{name}"}
PAIR = {"address1": "杭州市西湖区青禾苑3栋", "address2": "杭州市西湖区金竹园3栋"}
PAGE = {"X-Duiyi-Page": "1"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    home = tmp_path_factory.mktemp("safety")
    (home / "users.toml").write_text(USERS, "utf-8-sig")
    limits = {"max_file_mb": 1, "max_body_mb": 1, "max_texts": 10, "max_characters": 1000}
    options = {"api_key": "key-0", "users": home / "users.toml", "cors_origins": "https://shop.example", **limits}
    with (
        scripted_server(home, **options) as server,
        client(server.url, "key-a") as ann,
        client(server.url, "key-b") as li,
        client(server.url) as nobody,
    ):
        yield SimpleNamespace(**vars(server), ann=ann, li=li, nobody=nobody, home=home)


def test_every_route_needs_a_key(server):
    paths = server.http.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path, methods in paths.items() for method in methods if path not in KEYLESS]
    page = server.server._page._gradio
    routes += [(method, path) for path, methods in page.openapi()["paths"].items() for method in methods]
    routes += [
        ("get", path) for path in ("/docs", "/openapi.json", "/page/aliases.csv", "/health/../config", "//config")
    ]
    routes += [("post", "/page/jobs"), ("post", "/v2/usage")]
    assert len(routes) > 90
    for method, path in routes:
        for headers in ({}, {"Authorization": "Bearer wrong"}):
            answer = server.nobody.request(method, server.url + re.sub("{.*?}", "x", path), headers=headers)
            is_refused = answer.status_code in (401, 403) or (answer.status_code == 400 and "api_key" in answer.text)
            assert is_refused or path in ("/login", "/logout"), (method, path, answer.status_code)
    for path in KEYLESS - {"/download_file/{name}"}:
        assert server.nobody.get(path).status_code == 200
    for headers in ({"Authorization": "DeepL-Auth-Key key-b"}, {"X-API-Key": "key-b"}):
        assert server.nobody.post("/match", json=PAIR, headers=headers).status_code == 200


def test_one_user_cannot_reach_what_is_anothers(server):
    ann, li = server.ann, server.li
    terms = {"name": "mine", "terms": [{"source": "jug", "target": "Krug", "target_language": "de"}]}
    job, glossary = (
        submit(ann, "a.txt", "13 cups", target="de"),
        ann.post("/api/v1/glossaries", json=terms).json()["id"],
    )
    finished(ann, job)
    correction = {"corrections": [{"row": "1:de", "translation": "13 Becher"}]}
    assert ann.post(f"/api/v1/jobs/{job}/corrections", json=correction).status_code == 200
    ann.patch("/api/v1/glossaries/default", json=terms)
    ann.post("/page/aliases", json={"action": "save", "source": "青禾苑", "target": "金竹园"}, headers=PAGE)
    document = ann.post("/v2/document", files={"file": ("a.txt", "cup")}, data={"target_lang": "DE"}).json()

    for other in (li, server.http):
        assert other.get("/api/v1/jobs").json()["total"] == 0
        assert [glossary["size"] for glossary in other.get("/api/v1/glossaries").json()["glossaries"]] == [0]
        for method, path, body in (
            *(("GET", f"/api/v1/jobs/{job}{end}", None) for end in ("", "/flagged", "/download")),
            *(("POST", f"/api/v1/jobs/{job}/{end}", correction) for end in ("corrections", "cancel", "resume")),
            *((method, f"/api/v1/glossaries/{glossary}", terms) for method in ("GET", "PUT", "PATCH", "DELETE")),
            *(("DELETE", path, None) for path in (f"/api/v1/jobs/{job}", f"/v2/glossaries/{glossary}")),
            ("POST", f"/v2/document/{document['document_id']}/result", document),
            ("GET", f"/page/jobs/{job}/files", None),
        ):
            assert other.request(method, path, json=body).status_code == 404, path
        shown = other.post("/page/jobs", json={"action": "delete", "on": job, "job": job}, headers=PAGE).text
        assert "There is no job" in shown and "Becher" not in shown

    def results(http):
        answer = http.post("/translate", json={"q": ["13 cups", "jug"], "source": "en", "target": "de"}).json()
        return answer["translatedText"], http.post("/match", json=PAIR).json()["verdict"]

    assert results(ann) == (["13 Becher", "Krug"], "exact")
    assert results(li) == (["31 Tassen", "guj"], "different")
    assert ann.get(f"/api/v1/jobs/{job}/download").text == "13 Becher"


def test_the_command_line_reaches_a_users_data_only_by_name(server, capsys):
    with client(server.url, "key-a") as ann:
        job = submit(ann, "mine.txt", "cup", target="de")
    for options, is_listed in (((), False), (("--user", "ANN"), True)):
        assert main(["jobs", "list", "--home", str(server.home), *options]) == 0
        assert (job in capsys.readouterr().out) == is_listed
    assert main(["jobs", "list", "--home", str(server.home), "--user", "../x"]) == 2


def test_gradios_uploads_and_sessions_belong_to_their_user(server):
    (path,) = server.ann.post("/gradio_api/upload", files={"files": ("private.txt", "mine")}).json()
    assert server.ann.get(f"/gradio_api/file={path}").text == "mine"
    for route in (
        f"file={path}",
        f"file/{path}",
        f"file={path}/../private.txt",
        f"proxy={server.url}",
        f"file={server.url}/health",
    ):
        assert server.li.get(f"/gradio_api/{route}").status_code == 404
    event = {"data": [[{"path": path, "meta": {"_type": "gradio.FileData"}}], []], "fn_index": 0, "session_hash": "li"}
    assert "Upload it again" in server.li.post("/gradio_api/queue/join", json=event).text
    assert server.ann.get("/gradio_api/queue/data?session_hash=li").status_code == 403


def test_what_gradio_refuses_is_not_printed(server, capfd, caplog):
    events = server.ann.get("/config").json()["dependencies"]
    event = next(event for event in events if event["api_name"] == "compare")
    server.ann.post(
        "/gradio_api/queue/join", json={"data": ["", "", "marmalade"], "fn_index": event["id"], "session_hash": "a"}
    )
    with server.ann.stream("GET", "/gradio_api/queue/data?session_hash=a") as stream:
        assert any('"success":false' in line for line in stream.iter_lines())
    assert "An action of the page failed" in caplog.messages and "marmalade" not in capfd.readouterr().err


def test_a_login_gives_a_cookie_that_only_the_servers_own_page_can_use(server):
    with client(server.url) as browser:
        assert 'type="password"' in browser.get("/").text
        assert browser.post("/login", data={"username": "ann", "password": "key-x"}).status_code == 401
        answer = browser.post("/login", data={"username": " Ann", "password": "密码-a", "then": "//elsewhere.example"})
        assert answer.headers["location"] == "./" and "HttpOnly" in answer.headers["set-cookie"]
        assert browser.get("/config").status_code == browser.get("/api/v1/jobs").status_code == 200
        assert browser.get("/api/v1/jobs", headers={"Origin": "https://shop.example"}).status_code == 401
        ((name, session),) = browser.cookies.items()
        for forged in (session.swapcase(), session[:-1], "..", "zz.1.2"):
            assert server.nobody.get("/config", headers={"Cookie": f"{name}={forged}"}).status_code == 401
        browser.post("/logout")
        assert browser.get("/config").status_code == 401
        assert server.nobody.get("/config", headers={"Cookie": f"{name}={session}"}).status_code == 401
        tries = [
            browser.post("/login", data={"username": "carl", "password": password}).status_code
            for password in "x" * 11 + "c"
        ]
        assert tries == [401] * 10 + [429] * 2
        assert browser.post("/login", data={"password": "key-b"}).status_code == 303


def test_a_session_outlasts_a_restart_and_ends_with_its_time_or_its_password(tmp_path, monkeypatch):
    def logins(password):
        (tmp_path / "users").write_text(f'[ann]\npassword = "{password}"')
        return login.Logins(Accounts(load_settings({"users": tmp_path / "users"})), sessions)

    def logged_in():
        request = Request({"type": "http", "scheme": "http", "headers": []})
        cookie = logins("old")._answer(request, {"username": "ann", "password": "old"}).headers["set-cookie"]
        return Request({"type": "http", "headers": [(b"cookie", cookie.partition(";")[0].encode())]})

    with contextlib.closing(LoginStore(tmp_path)) as sessions:
        request = logged_in()
        assert (logins("old").user_of(request), logins("new").user_of(request)) == ("ann", None)
        monkeypatch.setattr(login, "_SESSION_SECONDS", -1)
        assert logins("old").user_of(logged_in()) is None


@pytest.mark.skipif(os.getuid() != 0, reason="only root can be another user")
def test_without_a_key_another_user_of_the_machine_can_translate_and_reaches_no_job(own_home):
    def statuses(server):
        script = """for path in / /api/v1/jobs /api/v1/glossaries /api/v1/languages; do
            exec 3<>/dev/tcp/127.0.0.1/$0
            printf 'GET %s HTTP/1.1\\r\\nHost: localhost\\r\\nX-Forwarded-For: 127.0.0.2\\r\\n\\r\\n' $path >&3
            read -r _ status _ <&3 && echo $status
        done"""
        command = ["bash", "-c", script, server.url.rpartition(":")[2]]
        return subprocess.run(command, user=65534, cwd="/", capture_output=True, text=True).stdout.split()

    with scripted_server(own_home) as server:
        assert statuses(server) == ["403", "403", "403", "200"] and server.http.get("/api/v1/jobs").status_code == 200
    with scripted_server(own_home, auth=False) as server:
        assert statuses(server) == ["200"] * 4


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "has no users"),
        ("ann = 'hush'", "needs key"),
        ("[ann]\nkey = ''", "needs key"),
        ("[ann]\npasword = 'hush'", "needs key"),
        ("[ann]\nkey = hush", "line 2"),
        ("['../up']\nkey = 'hush'", "cannot be a user's name"),
        ("[ann]\nkey = 'hush'\n[ANN]\nkey = 'other'", "twice"),
        ("[ann]\nkey = 'hush'\n[bo]\nkey = 'hush'", "also that of ann"),
    ],
)
def test_a_wrong_file_of_users_is_refused_without_quoting_it(tmp_path, text, cause):
    (tmp_path / "users").write_text(text)
    with pytest.raises(InputError, match=cause) as refusal:
        Accounts(load_settings({"users": tmp_path / "users"}))
    assert "hush" not in str(refusal.value)


@pytest.mark.parametrize("host", ["0.0.0.0", "", "0"])
def test_it_does_not_listen_beyond_loopback_without_a_key(host, capsys, monkeypatch):
    monkeypatch.setattr("webui.server.serve.set_up_log", lambda _: None)
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it listens"))
    assert main(["serve", "--host", host, "--api-key", ""]) == 2
    assert "--no-auth" in capsys.readouterr().err


def test_a_foreign_page_is_refused(server):
    parts = urlsplit(server.url)
    for headers in (
        {"Host": f"rebound.example:{parts.port}"},
        {"Host": f"localhost.rebound.example:{parts.port}", "Origin": f"http://localhost.rebound.example:{parts.port}"},
        {"Origin": "https://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"},
    ):
        for method, path in (("POST", "/match"), ("GET", "/languages"), ("GET", "/"), ("POST", "/gradio_api/upload")):
            assert server.http.request(method, path, json=PAIR, headers=headers).status_code == 403, (headers, path)
    for headers in ({"Origin": server.url}, {"Host": f"localhost:{parts.port}"}, {"Host": "[::1]:80"}):
        assert server.http.post("/match", json=PAIR, headers=headers).status_code == 200
    assert (
        server.http.get("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}).status_code == 200
    )
    shop = {"Origin": "https://shop.example"}
    asking = server.nobody.options("/translate", headers=shop | {"Access-Control-Request-Method": "POST"})
    for answer in (asking, server.http.post("/match", json=PAIR, headers=shop)):
        assert (answer.status_code, answer.headers["access-control-allow-origin"]) == (200, shop["Origin"])
    assert server.http.get("/config", headers=shop).status_code == 403


@pytest.mark.parametrize(
    ("options", "is_loopback", "has_accounts", "admitted"),
    [
        ({}, True, True, set()),
        ({}, False, False, {"duiyi"}),
        ({}, False, True, {"duiyi", "mt.example", "other.example"}),
        ({"allowed_hosts": "MT.example:443, b.example"}, True, False, {"mt.example"}),
        ({"allowed_hosts": "mt.example"}, False, True, {"duiyi", "mt.example"}),
    ],
)
def test_the_names_that_a_server_answers_to(options, is_loopback, has_accounts, admitted):
    origins = Origins(load_settings(options), is_loopback=is_loopback, has_accounts=has_accounts)
    for name in ("duiyi", "mt.example", "other.example"):
        if name in admitted:
            assert origins.check(Headers({"host": f"{name}:7860"}), is_api=True)
        else:
            with pytest.raises(Refusal, match="allowed-hosts"):
                origins.check(Headers({"host": f"{name}:7860"}), is_api=True)


def test_limits_are_stated_when_they_are_passed(server):
    http, large = server.http, b"x" * (3 * 2**20)
    for path, way, status, limit in (
        ("/api/v1/translate", {"json": {"texts": ["a"] * 11, "target": "de"}}, 413, "10 texts"),
        ("/api/v1/parse", {"json": {"addresses": ["a" * 1001]}}, 413, "1,000 characters"),
        (
            "/v2/translate",
            {"json": {"text": ["a"], "context": "a" * 1001, "target_lang": "DE"}},
            413,
            "1,000 characters",
        ),
        ("/detect", {"json": {"q": "a" * 1001}}, 400, "1,000 characters"),
        ("/match", {"content": large}, 413, "1 MB"),
        ("/match", {"content": iter([large])}, 413, "1 MB"),
        ("/v2/translate", {"content": iter([large])}, 413, "1 MB"),
        ("/api/v1/jobs", {"files": {"file": ("a.txt", large)}}, 413, "1 MB"),
        ("/api/v1/jobs", {"files": {"file": ("a.zip", large[: 2**20 + 1])}, "data": {"target": "de"}}, 413, "1 MB"),
    ):
        answer = http.post(path, **way)
        assert answer.status_code == status and limit in answer.text, (path, answer.text)
    with socket.create_connection(("127.0.0.1", urlsplit(server.url).port)) as connection:
        connection.sendall(b"GET /health HTTP/1.1\r\nX-Endless: " + b"x" * 140_000)
        assert b" 400 " in connection.recv(1000)


@pytest.mark.parametrize(
    ("sent", "answer"),
    [
        (b"", b""),
        (b"GET /health HTTP/1.1\r\n\r\nGET /hea", b"HTTP/1.1 200"),
        (b"POST /detect HTTP/1.1\r\nContent-Length: 9\r\n\r\nq=", b"HTTP/1.1 408"),
    ],
)
def test_a_request_that_never_ends_loses_its_connection(server, monkeypatch, sent, answer):
    monkeypatch.setattr("webui.access.protocol._HEAD_SECONDS", 0.3)
    monkeypatch.setattr("webui.access.gate._SILENCE_SECONDS", 0.3)
    with socket.create_connection(("127.0.0.1", urlsplit(server.url).port), 20) as connection:
        connection.sendall(sent)
        received = connection.recv(12)
        if received.endswith(b"200"):
            connection.sendall(b"lth")
        connection.makefile("rb").read()
    assert received == answer


@pytest.mark.parametrize(
    "path",
    [
        "/page/jobs",
        "/page/terms/upload?name=a.csv&action=import",
        "/gradio_api/upload",
        "/gradio_api/queue/join",
        "/login",
    ],
)
def test_a_browser_that_leaves_in_the_middle_of_a_request_is_no_fault(server, caplog, monkeypatch, path):
    monkeypatch.setattr(logging.getLogger("uvicorn.error"), "handlers", [caplog.handler])
    head = (
        f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nX-API-Key: key-a\r\nX-Duiyi-Page: 1\r\nContent-Length: 99\r\n"
        "Content-Type: multipart/form-data; boundary=x\r\nExpect: 100-continue\r\n\r\n"
    )
    under_way = server.server.server_state.tasks
    with socket.create_connection(("127.0.0.1", urlsplit(server.url).port), 20) as connection:
        connection.sendall(head.encode())
        # The server says so once the route reads the body.
        assert connection.recv(1000).startswith(b"HTTP/1.1 100")
    eventually(lambda: not under_way)
    assert not [record for record in caplog.records if record.levelno >= logging.ERROR]


@pytest.mark.parametrize("as_json", [False, True])
def test_a_fault_is_logged_by_its_place_and_not_by_its_message(as_json):
    private = "marma" + "lade"
    with pytest.raises(ValueError) as fault:
        int(private)
    record = logging.LogRecord(
        "webui", logging.ERROR, "", 0, "Job %s failed", ("1",), (ValueError, fault.value, fault.tb)
    )
    line = _Format(as_json=as_json).format(record)
    assert "ValueError" in line and __file__ in line and private not in line
    assert not as_json or json.loads(line)["message"] == "Job 1 failed"
