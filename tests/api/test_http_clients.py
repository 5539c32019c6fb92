"""Other services' own clients, against `duiyi serve` with real models."""

import base64
import io
import signal
from concurrent.futures import ThreadPoolExecutor
from urllib.error import HTTPError

import deepl
import docx
import numpy as np
import openai
import pytest
import translate
from deep_translator import LibreTranslator
from deep_translator.exceptions import AuthorizationException
from deepl.api_data import MultilingualGlossaryDictionaryEntries
from libretranslatepy import LibreTranslateAPI
from sentence_transformers import SentenceTransformer

from inference.core.catalogue import DEFAULT_EMBEDDING_MODEL
from tests.conftest import T5
from tests.support.browser import serving
from tests.support.servers import client, eventually, german, metric, scripted_server

KEY = "a-key-for-tests"
ENGLISH, GERMAN = "The house is red.", "Das Haus ist rot."


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    options = ("--model", T5, "--home", folder, "--api-key", KEY, "--log-level", "debug", "--log-json")
    with serving(folder, *options) as server, client(server.url, KEY) as server.http:
        server.log = folder / "log"
        yield server


@pytest.fixture
def deepl_client(server):
    return deepl.DeepLClient(KEY, server_url=server.url, send_platform_info=False)


def test_libretranslatepy(server):
    api = LibreTranslateAPI(server.url + "/", KEY)
    assert api.translate(ENGLISH, "en", "de") == api.translate(ENGLISH, "auto", "DE") == GERMAN
    assert api.detect("这是一个用来测试语言检测的句子。")[0]["language"] == "zh-Hans"
    assert api.languages()[0] == {"code": "en", "name": "English", "targets": ["de", "fr", "ro"]}
    for key, target, status in (("wrong", "de", 403), (None, "de", 400), (KEY, "ja", 400)):
        with pytest.raises(HTTPError) as refusal:
            LibreTranslateAPI(server.url + "/", key).translate(ENGLISH, "en", target)
        assert refusal.value.code == status


def test_deep_translator_sends_everything_in_the_query(server):
    def translator(key):
        return LibreTranslator(source="en", target="de", api_key=key, custom_url=server.url + "/")

    assert translator(KEY).translate_batch([ENGLISH, "Good morning"]) == [GERMAN, "Guten Morgen"]
    with pytest.raises(AuthorizationException):
        translator("wrong").translate(ENGLISH)


def test_translate_sends_back_what_was_detected(server):
    translator = translate.Translator("de", provider="libre", base_url=server.url + "/", secret_access_key=KEY)
    assert translator.translate(ENGLISH) == GERMAN
    # So short that the detector takes it for another language, which t5-small does not read.
    assert server.http.post("/detect", json={"q": "Yoga mat"}).json()[0]["language"] != "en"
    assert "Yoga" in translator.translate("Yoga mat")


def test_deepl_text(deepl_client, server):
    used = deepl_client.get_usage().character.count
    results = deepl_client.translate_text([ENGLISH, "", "SKU-0042"], target_lang="DE", formality="prefer_more")
    assert [(result.text, result.billed_characters) for result in results] == [(GERMAN, 17), ("", 0), ("SKU-0042", 8)]
    assert results[0].detected_source_lang == "EN"
    usage = deepl_client.get_usage()
    assert (usage.character.count, usage.any_limit_reached) == (used + 25, False)
    assert [language.code for language in deepl_client.get_source_languages()] == ["EN"]
    assert [language.code for language in deepl_client.get_target_languages()] == ["DE", "FR", "FR-CA", "RO"]
    html = deepl_client.translate_text(
        f'<p class="a">{ENGLISH}</p><code>red</code>', target_lang="DE", tag_handling="html"
    )
    assert html.text == f'<p class="a">{GERMAN}</p><code>red</code>'


def test_deepl_errors(deepl_client, server):
    with pytest.raises(deepl.AuthorizationException):
        deepl.DeepLClient("wrong", server_url=server.url).translate_text(ENGLISH, target_lang="DE")
    for options, cause in (
        ({"target_lang": "JA"}, "does not translate into Japanese"),
        ({"target_lang": "DE", "formality": "more"}, "takes no formality"),
        ({"target_lang": "DE", "source_lang": "EN", "glossary": "nothing"}, "no glossary"),
    ):
        with pytest.raises(deepl.DeepLException, match=cause):
            deepl_client.translate_text(ENGLISH, **options)


def test_a_text_that_fails_is_an_error_to_clients_that_show_no_flag(own_home, tmp_path):
    (path := tmp_path / "a.txt").write_text("red cup\nbroken cup\n")
    with scripted_server(own_home, lambda text, _: "" if "broken" in text else german(text)) as server:
        translator = deepl.DeepLClient("any", server_url=server.url)
        with pytest.raises(deepl.DeepLException, match=r"Text 2 of 2 could not be translated.*no translation"):
            translator.translate_text(["red cup", "broken cup"], source_lang="EN", target_lang="DE")
        with pytest.raises(deepl.DocumentTranslationException, match="line 2"):
            translator.translate_document_from_filepath(path, tmp_path / "out.txt", target_lang="DE")
        with pytest.raises(HTTPError, match="500"):
            LibreTranslateAPI(server.url).translate("broken cup", "en", "de")
        languages = {"source": "en", "target": "de"}
        html = server.http.post("/translate", json={"q": "<p>red cup</p><p>broken</p>", "format": "html", **languages})
        file = server.http.post("/translate_file", files={"file": ("a.txt", path.read_bytes())}, data=languages)
        assert all(answer.is_error and "could not be translated" in answer.json()["error"] for answer in (html, file))
        doubtful = server.http.post("/translate", json={"q": "13 red cups", **languages}).json()
        assert (doubtful["translatedText"], doubtful["flag"]["code"]) == ("31 rote Tassen", "number")


def test_deepl_glossaries_and_documents(deepl_client, tmp_path):
    assert ("en", "de") in [(pair.source_lang, pair.target_lang) for pair in deepl_client.get_glossary_languages()]
    glossary = deepl_client.create_glossary("Häuser", "EN", "DE", {"house": "Gebäude"})
    assert (glossary.entry_count, glossary.ready, glossary.target_lang) == (1, True, "DE")
    assert deepl_client.get_glossary_entries(glossary) == {"house": "Gebäude"}
    assert [listed.name for listed in deepl_client.list_glossaries()] == [
        deepl_client.get_glossary(glossary.glossary_id).name
    ]
    assert "Gebäude" in deepl_client.translate_text_with_glossary(ENGLISH, glossary).text
    assert deepl_client.translate_text(ENGLISH, target_lang="DE").text == GERMAN

    document = docx.Document()
    document.add_paragraph(ENGLISH)
    document.save(source := tmp_path / "说明.docx")
    options = {"source_lang": "EN", "target_lang": "DE", "glossary": glossary}
    status = deepl_client.translate_document_from_filepath(source, tmp_path / "out.docx", **options)
    assert status.billed_characters == len(ENGLISH)
    assert "Gebäude" in docx.Document(tmp_path / "out.docx").paragraphs[0].text
    with pytest.raises(deepl.DocumentTranslationException, match=r"a\.docx"):
        deepl_client.translate_document(b"not a zip", io.BytesIO(), filename="a.docx", target_lang="DE")
    with pytest.raises(deepl.DeepLException, match="comes back as xlsx"):
        deepl_client.translate_document_upload(b"old", filename="a.xls", target_lang="DE")
    handle = deepl_client.translate_document_upload(ENGLISH, filename="a.txt", target_lang="DE")
    with pytest.raises(deepl.DeepLException, match="no document"):
        deepl_client.translate_document_get_status(deepl.DocumentHandle(handle.document_id, "0" * 64))

    deepl_client.delete_glossary(glossary)
    with pytest.raises(deepl.GlossaryNotFoundException):
        deepl_client.get_glossary(glossary.glossary_id)
    from_csv = deepl_client.create_glossary_from_csv("csv", "EN", "DE", '"a, b",c\nd,e,en,de\nf,g,en,fr\n')
    assert deepl_client.get_glossary_entries(from_csv) == {"a, b": "c", "d": "e"}


def test_deepl_multilingual_glossaries(deepl_client):
    def entries(target, **terms):
        return MultilingualGlossaryDictionaryEntries("EN", target, terms)

    def stored(target):
        found = deepl_client.get_multilingual_glossary_entries(glossary, "EN", target)
        return deepl.convert_tsv_to_dict(found.dictionaries[0].entries)

    glossary = deepl_client.create_multilingual_glossary(
        "two", [entries("DE", cup="Becher"), entries("FR", house="chalet")]
    )
    assert "chalet" in deepl_client.translate_text(ENGLISH, source_lang="EN", target_lang="FR", glossary=glossary).text
    deepl_client.update_multilingual_glossary_dictionary(glossary, entries("DE", lid="Deckel"))
    assert stored("DE") == {"cup": "Becher", "lid": "Deckel"}
    assert deepl_client.replace_multilingual_glossary_dictionary(glossary, entries("DE", jug="Krug")).entry_count == 1
    assert (stored("DE"), stored("FR")) == ({"jug": "Krug"}, {"house": "chalet"})
    deepl_client.delete_multilingual_glossary_dictionary(glossary, source_lang="EN", target_lang="FR")
    with pytest.raises(deepl.DeepLException, match="no terms for these languages"):
        deepl_client.translate_text(ENGLISH, source_lang="EN", target_lang="FR", glossary=glossary.glossary_id)
    assert deepl_client.update_multilingual_glossary_name(glossary, "one").name == "one"
    assert "one" in [listed.name for listed in deepl_client.list_multilingual_glossaries()]
    deepl_client.delete_multilingual_glossary(glossary)
    with pytest.raises(deepl.GlossaryNotFoundException):
        deepl_client.get_multilingual_glossary(glossary.glossary_id)


def test_openai_embeddings_are_those_of_sentence_transformers(server):
    texts = ["竹制砧板", "Bamboo cutting board", "  padded \n", "long " * 400, "竹制砧板", "😀"]
    expected = SentenceTransformer(DEFAULT_EMBEDDING_MODEL, device="cpu").encode(texts)
    embeddings = openai.OpenAI(base_url=f"{server.url}/v1", api_key=KEY).embeddings
    for options in ({}, {"encoding_format": "float", "dimensions": 384}):
        answer = embeddings.create(model="any", input=texts, **options)
        np.testing.assert_allclose([item.embedding for item in answer.data], expected, atol=1e-4)
    assert [item.index for item in answer.data if getattr(item, "truncated", False)] == [3]
    assert embeddings.create(model="any", input=texts[3]).usage.total_tokens == 128
    encoded = embeddings.create(model="any", input=texts[0], encoding_format="base64").data[0].embedding
    np.testing.assert_allclose(np.frombuffer(base64.b64decode(encoded), "<f4"), expected[0], atol=1e-4)
    with ThreadPoolExecutor(12) as threads:
        together = threads.map(lambda text: embeddings.create(model="any", input=text).data[0].embedding, texts * 4)
        np.testing.assert_allclose(list(together), np.tile(expected, (4, 1)), atol=1e-4)

    for options in (
        {"input": ""},
        {"input": []},
        {"input": [[1, 2]]},
        {"input": "a", "dimensions": 5},
        {"input": ["a"] * 2049},
    ):
        with pytest.raises(openai.BadRequestError):
            embeddings.create(model="any", **options)
    with pytest.raises(openai.AuthenticationError):
        openai.OpenAI(base_url=f"{server.url}/v1", api_key="wrong").embeddings.create(model="any", input="a")


def test_a_shutdown_finishes_what_is_under_way_and_the_log_holds_no_text(server):
    """Last, because it ends the server."""
    texts = [f"The marmalade of house number {number} is red." for number in range(150)]
    server.http.post("/translate", params={"q": "marmalade", "source": "en", "target": "xx", "api_key": KEY})
    with ThreadPoolExecutor(1) as thread:
        slow = thread.submit(
            server.http.post, "/api/v1/translate", json={"texts": texts, "target": "de", "quality": "best"}
        )
        eventually(lambda: metric(server.http, "duiyi_requests_in_flight"))
        server.process.send_signal(signal.SIGTERM)
        eventually(lambda: server.http.get("/ready").status_code == 503)
        assert server.http.post("/match", json={"address1": "a", "address2": "b"}).status_code == 503
        assert all("Haus" in result["text"] for result in slow.result().json()["translations"])
    assert server.process.wait(30) == 0
    log = server.log.read_text()
    assert '"route": "/translate", "status": 400' in log
    assert not any(secret in log for secret in (KEY, "marmalade", "house", "竹制"))
    assert all(line.startswith('{"time": ') for line in log.splitlines())
