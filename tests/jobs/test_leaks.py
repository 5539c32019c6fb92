"""Text and keys reach only those they are meant for, and what a person deletes is gone."""

import os
import stat
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
import redis

from inference.core.errors import InputError
from inference.core.settings import load_settings
from inference.jobs.translate.models import translator_for
from inference.service.workspace import Workspace
from tests.support.addresses import duiyi, write
from tests.support.endpoints import asked, scripted_endpoint
from tests.support.release import unpack
from tests.support.scripted import run_lines
from tests.support.servers import Redis, eventually, finished, german, scripted_server, submit

SECRET, OTHER = "merger with quillgrove", "the red kettle"
FROM_ENGLISH = "--from", "en", "--to", "de"


@pytest.fixture(autouse=True)
def workplace(own_home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.txt").write_text(f"{SECRET}\n13 red cups\n")
    usual = os.umask(0o022)
    yield
    os.umask(usual)


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


def newest():
    with Workspace(load_settings()) as workspace:
        return workspace.repository.newest()[0].id


def holding(folder, *texts):
    files = (path for path in folder.rglob("*") if path.is_file())
    return [path.name for path in files if any(text.encode() in path.read_bytes() for text in texts)]


def test_a_new_home_and_an_old_one_are_private(endpoint, tmp_path):
    old_home = unpack("b7fb6fb", tmp_path / "old").home
    (old_home / "users.toml").unlink()  # it is the owner's file, and not Duiyi's
    old_home.chmod(0o755)
    for home in (old_home, tmp_path / "new/home"):
        assert duiyi("translate", "a.txt", *FROM_ENGLISH, "--endpoint", endpoint.url, "--home", home) == 0
        assert (home / "cache.sqlite").exists() and not [
            path for path in (home, *home.rglob("*")) if mode(path) & 0o077
        ]


def test_a_folder_for_everyone_stays_open_around_what_is_duiyis(tmp_path):
    tmp_path.chmod(0o1777)
    assert duiyi("jobs", "list", "--home", tmp_path) == 0
    assert (mode(tmp_path), mode("a.txt"), mode("duiyi.sqlite")) == (0o1777, 0o644, 0o600)


def test_no_copy_is_more_open_than_its_original(endpoint, monkeypatch):
    monkeypatch.setenv("DUIYI_ENDPOINT", endpoint.url)
    Path("shop/private").mkdir(0o700, parents=True)
    for name, wanted in {"shop/open.txt": 0o644, "shop/closed.bin": 0o640, "shop/private/b.txt": 0o644}.items():
        Path(name).write_text(OTHER), Path(name).chmod(wanted)
    write(Path("a.csv"), [("address",), ("杭州市青禾路1号",)]).chmod(0o600), Path("a.txt").chmod(0o600)
    duiyi("translate", "shop", *FROM_ENGLISH), duiyi("jobs", "download", newest(), "-o", "shop.zip")
    duiyi("translate", "a.txt", *FROM_ENGLISH, "--report", "r.json"), duiyi("jobs", "review", newest(), "-o", "s.xlsx")
    duiyi("dedupe", "a.csv")
    private = ["a.de.txt", "r.json", "s.xlsx", "a.deduped.csv", "shop.zip", "shop.de/private/b.txt"]
    expected = {"shop.de/open.txt": 0o644, "shop.de/closed.bin": 0o640, "shop.de/private": 0o700}
    assert {name: mode(name) for name in (*private, *expected)} == dict.fromkeys(private, 0o600) | expected
    assert zipfile.ZipFile("shop.zip").getinfo("private/").external_attr >> 16 & 0o777 == 0o700
    Path("shop.de/open.txt").chmod(0o600)
    assert duiyi("translate", "shop", *FROM_ENGLISH) == 0 and mode("shop.de/open.txt") == 0o600


@pytest.mark.skipif(os.getuid() != 0, reason="needs a second group")
def test_a_copy_is_open_to_the_same_group_and_no_other(endpoint):
    os.chown("a.txt", -1, 4242), Path("a.txt").chmod(0o640)
    duiyi("translate", "a.txt", *FROM_ENGLISH, "--endpoint", endpoint.url)
    assert (Path("a.de.txt").stat().st_gid, mode("a.de.txt")) == (4242, 0o640)


@pytest.mark.parametrize("names_its_endpoint", [True, False])
def test_a_retry_does_not_send_another_endpoints_key_to_the_jobs(endpoint, monkeypatch, names_its_endpoint):
    monkeypatch.setenv("DUIYI_ENDPOINT_KEY", "key-a")
    duiyi("translate", "a.txt", *FROM_ENGLISH, "--endpoint", endpoint.url)
    endpoint.keys.clear()
    assert duiyi("jobs", "retry", newest()) == 0 and endpoint.keys == {"Bearer key-a"}
    endpoint.keys.clear()
    with scripted_endpoint() as other:
        monkeypatch.setenv("DUIYI_ENDPOINT_KEY", "key-b")
        monkeypatch.setenv("DUIYI_ENDPOINT", other.url if names_its_endpoint else "")
        assert duiyi("jobs", "retry", newest()) == 0 and endpoint.keys == {None}
        assert duiyi("jobs", "retry", newest(), "--endpoint", other.url) == 0 and other.keys == {"Bearer key-b"}


A, B = "http://127.0.0.1:1/v1", "http://127.0.0.1:2/v1"


@pytest.mark.parametrize("role", ["endpoint", "fallback", "canary"])
@pytest.mark.parametrize(
    ("where", "is_sent"),
    [
        ({"variable": (None, "k"), "here": (B, None)}, False),
        ({"variable": (None, "k"), "here": (B, None), "home": (A, None)}, False),
        ({"flag": (None, "k"), "here": (B, None), "home": (A, None)}, False),
        ({"variable": (A, "k"), "flag": (B, None)}, False),
        ({"home": (A, "k"), "variable": (B, None)}, False),
        ({"here": (A, "k"), "flag": (B, None)}, False),
        ({"variable": (None, "k"), "flag": (B, None)}, True),
        ({"variable": (None, "k"), "home": (A, None)}, True),
        ({"variable": (A, "k"), "here": (B, None)}, True),
        ({"variable": (A, "k"), "flag": (A.removesuffix("v1"), None)}, True),
        ({"here": (B, "k")}, True),
        ({"flag": (None, "k"), "here": (B, None)}, True),
    ],
)
def test_a_key_goes_only_to_the_endpoint_that_it_was_given_with(own_home, monkeypatch, role, where, is_sent):
    names, given = ("endpoint" if role == "endpoint" else f"{role}_endpoint", f"{role}_key"), {}
    for place, pair in where.items():
        values = {name: value for name, value in zip(names, pair, strict=True) if value}
        if place == "flag":
            given = values
        elif place == "variable":
            for name, value in values.items():
                monkeypatch.setenv(f"DUIYI_{name.upper()}", value)
        else:
            text = "".join(f"{name} = '{value}'\n" for name, value in values.items())
            ((own_home if place == "home" else Path()) / "duiyi.toml").write_text(text)
    assert getattr(load_settings(given), names[1]) == ("k" if is_sent else "")


def test_a_file_in_the_current_folder_draws_no_hub_or_cluster_token(monkeypatch):
    Path("duiyi.toml").write_text("hf_endpoint = 'http://127.0.0.1:1'\nhub_token = true")
    assert not load_settings().hub_token and load_settings({"hf_endpoint": "http://127.0.0.1:1"}).hub_token
    Path("duiyi.toml").write_text("cluster = '127.0.0.1:1'")
    monkeypatch.setenv("RAY_AUTH_MODE", "token")
    with pytest.raises(InputError, match="--cluster"):
        load_settings()


@pytest.mark.parametrize("kind", ["translate", "run"])
def test_a_deleted_jobs_text_is_nowhere_under_home_and_others_stay_cached(endpoint, connect, own_home, kind):
    running, options = connect(disk_cache_mb=10), ("--endpoint", endpoint.url)
    run_lines(running, [OTHER], "en", "de"), running.flush()
    with Workspace(load_settings()):  # a connection that stays open keeps the log from being emptied by itself
        if kind == "translate":
            Path("guide.txt").write_text("quillgrove is a name")
            (own_home / "kv").mkdir(), (own_home / "kv/1-00").write_text(SECRET)
            duiyi("translate", "a.txt", *FROM_ENGLISH, *options, "--background", "guide.txt")
        else:
            Path("p.yaml").write_text("version: 1\nnodes: [{id: de, type: translate, column: text, from: en, to: de}]")
            duiyi("run", "p.yaml", "a.txt", *options)
            translator_for(load_settings({"endpoint": endpoint.url})).flush()  # as the command does when it exits
        background = "quillgrove is a name" * (kind == "translate")
        assert run_lines(running, [SECRET], "en", "de", background_text=background).report.cached == 1
        assert duiyi("jobs", "delete", newest()) == 0
        assert not holding(own_home, "quillgrove", german("quillgrove"), "a.txt")
    assert run_lines(running, [SECRET], "en", "de", background_text=background).report.cached == 0
    assert run_lines(running, [OTHER], "en", "de").report.cached == 1


def test_it_leaves_redis_and_the_memory_of_servers_that_share_that(endpoint, connect, tmp_path):
    with closing(Redis(tmp_path)) as server, redis.Redis.from_url(server.url) as store:
        replica = connect(redis=server.url, home=tmp_path / "replica")
        duiyi("translate", "a.txt", *FROM_ENGLISH, "--endpoint", endpoint.url, "--redis", server.url)
        assert run_lines(replica, [SECRET, OTHER], "en", "de").report.cached == 1
        replica.flush(), store.set("not Duiyi's", 1)
        assert not holding(Path(os.environ["DUIYI_HOME"]), "hush-hush")
        assert duiyi("jobs", "delete", newest(), "--redis", server.url) == 0
        assert {store.get(key).splitlines()[-1].decode() for key in store.scan_iter()} == {german(OTHER), "1"}
        eventually(lambda: replica.cache.recent([]) == {} and not len(replica.cache))
        assert duiyi("cache", "clear", "--redis", server.url) == 0 and store.keys() == [b"not Duiyi's"]


def test_a_redis_that_does_not_answer_stops_the_deletion_aloud(endpoint, tmp_path, capsys):
    with closing(Redis(tmp_path)) as server:
        duiyi("translate", "a.txt", *FROM_ENGLISH, "--endpoint", endpoint.url, "--redis", server.url)
    job = newest()
    assert duiyi("jobs", "delete", job, "--redis", server.url) == 1 and newest() == job
    assert duiyi("jobs", "delete", job) == 0
    said = capsys.readouterr().err
    assert said.count("Cannot remove the text from Redis") == 2 and "hush" not in said


def test_a_job_with_no_list_of_its_phrases_takes_the_whole_cache(connect, tmp_path, monkeypatch):
    release = unpack("b7fb6fb", tmp_path)
    monkeypatch.setenv("DUIYI_HOME", str(release.home))
    running = connect(disk_cache_mb=10)
    run_lines(running, [SECRET], "en", "de"), running.flush()
    assert duiyi("jobs", "delete", release.ids["corrected table"]) == 0
    assert not holding(release.home, german(SECRET))
    assert run_lines(running, ["13 red cups"], "en", "de").translations == ["13 rote Becher"]


def test_expiry_leaves_the_cache_and_clearing_it_does_not(endpoint, own_home):
    command = "translate", "a.txt", *FROM_ENGLISH, "--endpoint", endpoint.url
    duiyi(*command)
    with Workspace(load_settings()) as workspace:
        workspace.home.rows("UPDATE jobs SET updated = 1")
        workspace.expire()
        assert not workspace.repository.count()
    duiyi(*command)
    assert len(asked(endpoint, SECRET)) == 1
    assert duiyi("cache", "clear") == 0 and "cache.sqlite" not in holding(own_home, german(SECRET))
    duiyi(*command)
    assert len(asked(endpoint, SECRET)) == 2


def test_users_share_no_answers_and_only_the_owner_clears_the_cache(endpoint, own_home):
    Path("users.toml").write_text("[ann]\nkey = 'a'\n[bo]\nkey = 'b'")
    with scripted_server(own_home, None, endpoint=endpoint.url, users="users.toml", api_key="owner") as server:
        ann, bo = ({"Authorization": f"Bearer {key}"} for key in "ab")

        def times_asked(user):
            server.http.post("/api/v1/translate", json={"texts": [SECRET], "target": "de"}, headers=user)
            return len(asked(endpoint, SECRET))

        assert [times_asked(user) for user in (ann, ann, bo)] == [1, 1, 2]
        assert server.http.delete("/api/v1/cache", headers=ann).status_code == 403
        assert server.http.delete("/api/v1/cache").status_code == 204 and times_asked(ann) == 3


def test_deleting_an_uploaded_job_leaves_a_file_of_that_name_alone(own_home):
    with scripted_server(own_home) as server:
        finished(server.http, job := submit(server.http, "a.txt", b"red cup", target="de"))
        assert server.http.delete(f"/api/v1/jobs/{job}").status_code == 204 and Path("a.txt").exists()
