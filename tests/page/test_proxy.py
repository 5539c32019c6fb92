"""Behind a real nginx, with TLS and under a sub-path, as deploy/nginx.conf has it."""

import json
import socket
import ssl
import subprocess
from types import SimpleNamespace

import httpx
import pytest
from playwright.sync_api import expect

from tests.conftest import ROOT, program
from tests.support.browser import action, download, run, upload
from tests.support.servers import Held, eventually, scripted_server

KEY = "a-long-key"


@pytest.fixture(scope="module")
def proxied(tmp_path_factory):
    folder, held = tmp_path_factory.mktemp("nginx"), Held()
    certificate = [
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-subj",
        "/CN=test",
        "-addext",
        "subjectAltName=IP:127.0.0.1",
    ]
    subprocess.run(["openssl", "req", *certificate, "-keyout", "tls.key", "-out", "tls.crt"], cwd=folder, check=True)
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    with scripted_server(folder / "home", held, api_key=KEY) as server:
        site = (ROOT / "deploy/nginx.conf").read_text().replace("/etc/duiyi", str(folder))
        site = site.replace("listen 443", f"listen 127.0.0.1:{port}").replace("http://127.0.0.1:7860", server.url)
        temporary = "".join(
            f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        # As from outside a container, the proxy's address is not one that the server trusts.
        (folder / "nginx.conf").write_text(
            f"daemon off; master_process off; pid {folder}/pid; events {{}}\n"
            f"http {{ access_log off; proxy_bind 127.0.0.2; {temporary}\n{site} }}"
        )
        command = [program("nginx", "/usr/sbin/nginx"), "-e", "stderr", "-c", folder / "nginx.conf"]
        with subprocess.Popen(command) as nginx:
            try:
                eventually((folder / "pid").exists)
                url, trust = f"https://127.0.0.1:{port}/duiyi/", ssl.create_default_context(cafile=folder / "tls.crt")
                headers = {"Authorization": f"Bearer {KEY}"}
                with httpx.Client(base_url=url, headers=headers, verify=trust, timeout=60, trust_env=False) as http:
                    yield SimpleNamespace(url=url, http=http, held=held)
            finally:
                nginx.terminate()


def test_a_large_upload_gets_a_link_that_works(proxied):
    text = "red cup\n" + ("7" * 999 + "\n") * 20_000
    answer = proxied.http.post("translate_file", files={"file": ("a.txt", text)}, data={"source": "en", "target": "de"})
    link = answer.json()["translatedFileUrl"]
    assert link.startswith(f"{proxied.url}download_file/")
    assert proxied.http.get(link).text == text.replace("red cup", "rote Tasse")


def test_results_arrive_before_the_last_is_ready(proxied):
    asked = {"texts": ["slow cup", "SKU-1"], "source": "en", "target": "de", "stream": True}
    with proxied.http.stream("POST", "api/v1/translate", json=asked) as stream:
        lines = stream.iter_lines()
        assert json.loads(next(lines))["text"] == "SKU-1"
        proxied.held.let_go.set()
        assert json.loads(next(lines))["text"] == "wols Tasse"


def test_the_page_and_the_docs_work_and_the_cookie_is_secure(visit, proxied, tmp_path):
    (tmp_path / "a.txt").write_text("the red kettle")
    page = visit(proxied.url, "form", ignore_https_errors=True)
    astray = []
    page.on(
        "request",
        lambda request: (
            astray.append(request.url) if not request.url.startswith((proxied.url, "data:", "blob:")) else None
        ),
    )
    page.locator("input[type=password]").fill(KEY)
    page.keyboard.press("Enter")
    upload(page, tmp_path / "a.txt")
    run(page, "file")
    assert download(page, action(page.locator("#jobs"), "Download").first).read_text().strip()
    assert [cookie["secure"] for cookie in page.context.cookies()] == [True]
    page.goto(f"{proxied.url}docs")
    expect(page.get_by_text("/api/v1/translate").first).to_be_visible()
    # Gradio asks at the root for a script that only matters within a frame.
    assert not [url for url in astray if "iframeResizer" not in url]
