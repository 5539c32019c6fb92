"""Several servers behind one address."""

import io

import deepl
import pytest

from inference.core.settings import load_settings
from tests.support.servers import Redis, scripted_server

KEY = "a-long-key"


def test_documents_and_glossaries_are_found_through_any_replica(tmp_path):
    with (
        scripted_server(tmp_path / "first", api_key=KEY) as first,
        scripted_server(tmp_path / "other", api_key=KEY, first_replica=first.url) as other,
    ):
        at_first, at_other = (deepl.DeepLClient(KEY, server_url=server.url) for server in (first, other))
        glossary = at_first.create_glossary("shop", "EN", "DE", {"cup": "Becher"})
        languages = {"source_lang": "EN", "target_lang": "DE"}
        assert at_other.translate_text("cup", glossary=glossary, **languages).text == "Becher"
        handle = at_other.translate_document_upload("the red cup\n" * 9000, filename="a.txt", **languages)
        assert at_first.translate_document_wait_until_done(handle).ok
        at_other.translate_document_download(handle, result := io.BytesIO())
        assert result.getvalue() == b"die rote Tasse\n" * 9000 and not other.engine.prompts
        assert at_other.translate_text("the kettle", **languages).text == "die Kessel" and other.engine.prompts
        with pytest.raises(deepl.AuthorizationException):
            deepl.DeepLClient("another", server_url=other.url).list_glossaries()
        link = other.http.post(
            "/translate_file", files={"file": ("a.txt", "cup")}, data={"source": "en", "target": "de"}
        )
        assert link.json()["translatedFileUrl"].startswith(other.url)
        assert other.http.get(link.json()["translatedFileUrl"]).text == "Tasse"


def test_a_first_replica_that_is_away_is_named_as_the_cause(tmp_path):
    with scripted_server(tmp_path / "first") as first:
        pass
    with scripted_server(tmp_path / "other", first_replica=first.url) as other:
        answer = other.http.get("/api/v1/jobs")
    assert answer.status_code == 503 and "replica" in answer.json()["error"]["message"]


def test_a_password_for_redis_may_have_any_character(tmp_path):
    import redis

    server, password = Redis(tmp_path), "a/b#c@d:e%41?"
    try:
        redis.Redis.from_url(server.url).config_set("requirepass", password)
        settings = load_settings({"redis": f"redis://127.0.0.1:{server.port}/0", "redis_password": password})
        assert redis.Redis.from_url(settings.redis).ping()
    finally:
        server.close()
