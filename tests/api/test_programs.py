"""The programs that people translate with. Where one cannot be installed, these send what its source sends."""

import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import openai
import pytest
from langchain_openai import OpenAIEmbeddings
from lxml import etree

from tests.support.encoders import save_embedder
from tests.support.servers import Held, client, german, scripted_server

KEY = "a-long-key"
EXTENSION = {"Origin": "chrome-extension://abcdefghijklmnop", "Sec-Fetch-Site": "cross-site"}


def answer(text, _):
    return {"這個水壺很好用": "这个水壶很好用"}.get(text) or german(text)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    model = save_embedder(tmp_path_factory.mktemp("embedder"))
    with scripted_server(tmp_path_factory.mktemp("home"), answer, api_key=KEY, embedding_model=model) as running:
        yield running


def as_weblate(url, seconds=5):
    headers = {"Authorization": f"DeepL-Auth-Key {KEY}", "User-Agent": "Weblate/2026.10"}
    return httpx.Client(base_url=url, headers=headers, timeout=seconds, trust_env=False)


def weblate_asks(url, text, source="EN", target="DE", **others):
    asked = {"text": [text], "source_lang": source, "target_lang": target, "formality": "default"}
    with as_weblate(url) as weblate:
        answered = weblate.post("/v2/translate", json=asked | {"tag_handling": "xml", "ignore_tags": ["x"]} | others)
    assert answered.status_code == 200, answered.text
    return answered.json()["translations"][0]["text"]


def test_weblate_finds_its_languages_and_every_listed_one_is_taken(server):
    with as_weblate(server.url) as weblate:
        texts, glossaries, writing = (
            weblate.get("/v3/languages", params={"resource": name}).json()
            for name in ("translate_text", "glossary", "write")
        )
        older = [
            item["language"]
            for kind in ("source", "target")
            for item in weblate.get(f"/v2/languages?type={kind}").json()
        ]
    assert all(
        item.keys() == {"lang", "name", "usable_as_source", "usable_as_target", "features", "status"} for item in texts
    )
    targets = {item["lang"].upper() for item in texts if item["usable_as_target"] and "formality" in item["features"]}
    assert {"DE", "EN-GB", "PT-PT", "ZH-HANS", "ZH-HANT"} <= targets
    assert "zh" in {item["lang"] for item in glossaries if item["usable_as_source"]} and writing == []
    for code in {*targets, *older}:
        server.failover.profile.target(code)


def test_a_model_of_few_scripts_lists_only_those():
    from webui.api.deepl_languages import code_of

    assert [code_of(code) for code in ("kk-Arab", "mn-Mong", "kk", "zh-Hant")] == ["KK-ARAB", "MN-MONG", "KK", "ZH"]


def test_a_message_keeps_its_lines_and_placeholders(server):
    message = 'The cup:\n\n  red <x id="9"></x> cups\r\nthe kettle &amp; the cup\nC:\\new\n'
    written = weblate_asks(server.url, message)
    assert written.startswith('die Tasse:\n\n  rote <x id="9"></x> Tassen\r\ndie Kessel &amp; die Tasse\n')
    assert written.count("\n") == message.count("\n")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"split_sentences": "nonewlines"}, "die rote Tasse"),
        ({"tag_handling": None}, "die rote\nTasse"),
        ({"tag_handling": None, "split_sentences": 0}, "die rote Tasse"),
        ({"tag_handling": "html"}, "die rote Tasse"),
        ({"tag_handling": "html", "split_sentences": "1"}, "die rote\nTasse"),
    ],
)
def test_split_sentences_says_what_a_line_break_is(server, options, expected):
    assert weblate_asks(server.url, "the red\ncup", **options) == expected


def test_xml_is_read_as_xml(server):
    def document(cup):
        return (
            f"<r><style>{cup}</style><script>{cup}</script><br>{cup}</br><a><![CDATA[{cup} & 2 < 3]]></a>"
            f"<link>red cup</link><source>red cup</source><标题>{cup}</标题><_note>{cup} &brand;</_note></r>"
        )

    written = weblate_asks(server.url, document("the cup"), ignore_tags=["link", "source"])
    assert written == document("die Tasse")
    assert etree.fromstring(f'<!DOCTYPE r [<!ENTITY brand "B">]>{written}').findtext("标题") == "die Tasse"


def test_a_glossary_of_chinese_serves_traditional_chinese(server):
    entries = {"source_lang": "en", "target_lang": "zh", "entries": "kettle\t水壶", "entries_format": "tsv"}
    made = server.http.post("/v3/glossaries", json={"name": "weblate:1", "dictionaries": [entries]}).json()
    assert weblate_asks(server.url, "kettle", target="ZH-HANT", glossary_id=made["glossary_id"]) == "水壺"
    assert weblate_asks(server.url, "kettle", target="ZH-HANS", glossary_id=made["glossary_id"]) == "水壶"


def test_zh_is_either_script(server):
    assert weblate_asks(server.url, "這個水壺很好用", "ZH", "ZH-HANS") == "这个水壶很好用"


def test_a_variety_is_asked_for(server):
    for target in ("PT-BR", "PT-PT"):
        weblate_asks(server.url, "the red kettle", target=target)
    asked = [prompt.instruction for prompt in server.engine.prompts if prompt.text == "the red kettle"]
    assert "Brazilian Portuguese" in asked[0] and "European Portuguese" in asked[-1]


def test_weblate_waits_for_a_slow_model_and_is_never_told_to_pause(tmp_path, monkeypatch):
    monkeypatch.setattr("webui.api.patience.SILENCE_SECONDS", {"deepl": 0.1, "libretranslate": 0.2})
    held, asked = Held(), {"api_key": KEY, "q": ["slow cup"], "source": "en", "target": "de"}
    with (
        scripted_server(tmp_path, held, api_key=KEY, max_queue=1) as slow,
        as_weblate(slow.url, 1) as weblate,
        ThreadPoolExecutor(1) as thread,
    ):
        waiting = thread.submit(weblate.post, "/translate", json=asked)
        assert held.entered.wait(10)
        assert [http.post("/translate", json=asked).status_code for http in (slow.http, weblate)] == [429, 502]
        time.sleep(1.5)
        held.let_go.set()
        assert waiting.result().json() == {"translatedText": ["wols Tasse"]}


def test_deeplx_takes_its_token_and_answers_in_its_own_form(server):
    asked = {"text": "the red cup\nthe kettle", "source_lang": "EN", "target_lang": "DE"}
    with client(server.url) as http:
        answered = http.post(f"/translate?token={KEY}", json=asked, headers=EXTENSION)
        refused = [http.post(path, json=asked).json() for path in ("/translate", "/translate?token=other")]
    assert answered.json().items() >= {"code": 200, "data": "die rote Tasse\ndie Kessel", "source_lang": "EN"}.items()
    assert answered.headers["access-control-allow-origin"] == EXTENSION["Origin"]
    assert all(body["code"] == 401 and "token" in body["message"] for body in refused)
    assert server.http.post("/translate", json=asked | {"source_lang": "auto"}).json()["code"] == 200
    assert server.http.post("/translate", json=asked | {"target_lang": "XX"}).json()["code"] == 400


def test_an_extension_needs_a_key_and_a_page_stays_out(server, tmp_path):
    asked = {"text": ["the cup"], "target_lang": "DE"}
    assert server.http.post("/v2/translate", json=asked, headers=EXTENSION).status_code == 200
    for origin in ("https://chrome-extension.example", "null"):
        assert server.http.post("/v2/translate", json=asked, headers={"Origin": origin}).status_code == 403
    assert server.http.get("/", headers=EXTENSION).status_code == 403
    with client(server.url) as http:
        assert "key" in http.post("/v2/translate", json=asked, headers=EXTENSION).json()["message"]
    with scripted_server(tmp_path) as open_server:
        refused = open_server.http.post("/v2/translate", json=asked, headers=EXTENSION)
    assert refused.status_code == 403 and "--api-key" in refused.json()["message"]


def test_langchain_is_told_its_cure_and_works_with_it(server):
    refused = server.http.post("/v1/embeddings", json={"input": [[101, 7592]], "model": "text-embedding-ada-002"})
    assert "check_embedding_ctx_length=False" in refused.json()["error"]["message"]
    embeddings = OpenAIEmbeddings(base_url=f"{server.url}/v1", api_key=KEY, check_embedding_ctx_length=False)
    assert embeddings.embed_documents(["a cup", "a kettle"])[1] == pytest.approx(
        embeddings.embed_query("a kettle"), abs=1e-4
    )


def test_openais_client_lists_the_model_and_is_told_where_to_translate(server):
    with openai.OpenAI(base_url=f"{server.url}/v1", api_key=KEY) as own:
        assert [model.id for model in own.models.list()] == [server.service.embedder.name]
        with pytest.raises(openai.NotFoundError, match="/v2/translate"):
            own.chat.completions.create(model="any", messages=[{"role": "user", "content": "Hello"}])
