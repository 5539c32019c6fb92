"""The routes, on a scripted model."""

import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference.core.errors import InputError
from inference.formats.markup.snippet import Markup, Snippet
from inference.formats.pairs.entries import read_entries
from tests.support.encoders import save_embedder
from tests.support.samples import unzipped
from tests.support.scripted import edition
from tests.support.servers import finished, metric, scripted_server, submit


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("api")
    with scripted_server(folder, embedding_model=save_embedder(folder / "embedder")) as server:
        yield server


@pytest.fixture
def http(server):
    return server.http


def translated(http, texts, **options):
    answer = http.post("/api/v1/translate", json={"texts": texts, "source": "en", "target": "de", **options})
    assert answer.status_code == 200, answer.text
    return [result["text"] for result in answer.json()["translations"]]


def test_a_list_comes_back_in_order_with_its_flags(http):
    texts = ["red cup", "", "13 red cups", "SKU-1", "red cup\n\nkettle ", "red cup"]
    body = {"texts": texts, "source": "en", "target": "de"}
    items = http.post("/api/v1/translate", json=body).json()["translations"]
    assert [item["text"] for item in items] == [
        "rote Tasse",
        "",
        "31 rote Tassen",
        "SKU-1",
        "rote Tasse\n\nKessel ",
        "rote Tasse",
    ]
    assert [(item["index"], item["flag"]["code"]) for item in items if item["flag"]] == [(2, "number")]
    *lines, last = map(json.loads, http.post("/api/v1/translate", json=body | {"stream": True}).text.splitlines())
    assert sorted(lines, key=lambda result: result["index"]) == items and last["done"]
    assert translated(http, []) == []
    assert metric(http, "duiyi_flags_total", code="number") >= 2
    assert metric(http, "duiyi_cache_lookups_total", model="translation", level="memory") >= 2


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b'{"texts": ["a"], "target": "klingon"}', "Unknown language"),
        (b'{"texts": ["a"], "target": "klingon", "stream": true}', "Unknown language"),
        (b'{"texts": ["a"], "target": "de", "qualty": "fast"}', "qualty"),
        (b'{"texts": ["a", 5], "target": "de"}', "texts.1"),
        (b'{"texts": ["a"], "target": "de", "context": 99}', "from 0 to 20"),
        (b'{"texts": ["\\ud800"], "target": "de"}', "not JSON"),
        ('{"texts": ["杯子"], "target": "de"}'.encode("gbk"), "UTF-8"),
        (b"[" * 100_000, "not JSON"),
        (b"[]", "JSON object"),
    ],
    ids=range(9),
)
def test_a_bad_request_is_told_why(http, body, cause):
    answer = http.post("/api/v1/translate", content=body)
    assert (answer.status_code, answer.json()["error"]["code"]) == (422, "invalid")
    assert cause in answer.json()["error"]["message"]


def test_matching_and_parsing(http):
    pair = {"address1": "杭州市西湖区青禾苑3栋2单元501室", "address2": "杭州西湖区青禾苑3-2-502"}
    door, place = (http.post("/match", json=pair | level).json() for level in ({}, {"level": "place"}))
    assert (list(door), door["verdict"], place["verdict"]) == (["score", "verdict", "reason"], "partial", "exact")
    many = http.post("/api/v1/match", json={"pairs": [pair, pair | {"address2": ""}] * 5}).json()["matches"]
    assert many[::2] == [door] * 5 and "empty" in many[1]["reason"]
    # As PowerShell and curl send it: with a byte-order mark, and called a form.
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert http.post("/match", content=json.dumps(pair).encode("utf-8-sig"), headers=form).json() == door
    parts, nothing = http.post("/api/v1/parse", json={"addresses": [pair["address1"], "同上"]}).json()["addresses"]
    assert (parts["province"], parts["room"], parts["problem"]) == ("浙江省", "501", None) and nothing["problem"]


def test_a_job_from_upload_to_corrected_download(http):
    job = submit(http, "../目录.csv", "id,name\n01,red cup\n02,13 kettles\n", target="de", source="en", column="name")
    state = finished(http, job)
    assert (state["state"], state["title"], state["flagged"], state["counts"]["segments"]) == ("done", "目录.csv", 1, 2)
    (row,) = http.get(f"/api/v1/jobs/{job}/flagged").json()["rows"]
    assert (row["place"], row["source"], row["code"]) == ("B3", "13 kettles", "number")

    def correct(*corrections):
        return http.post(f"/api/v1/jobs/{job}/corrections", json={"corrections": corrections})

    assert correct({"row": row["row"], "translation": "x"}, {"row": "9:de", "translation": "y"}).status_code == 422
    assert finished(http, job)["flagged"] == 1
    assert correct({"row": row["row"], "translation": "13 Kessel"}).json()["flagged"] == 0
    download = http.get(f"/api/v1/jobs/{job}/download")
    assert download.content.decode("utf-8-sig") == "id,name,name_de\n01,red cup,rote Tasse\n02,13 kettles,13 Kessel\n"
    assert "%E7%9B%AE%E5%BD%95.de.csv" in download.headers["content-disposition"]
    assert translated(http, ["13 kettles"]) == ["13 Kessel"]
    assert job in [listed["id"] for listed in http.get("/api/v1/jobs").json()["jobs"]]
    assert http.post(f"/api/v1/jobs/{job}/cancel").status_code == 409
    assert http.delete(f"/api/v1/jobs/{job}").status_code == 204
    assert http.get(f"/api/v1/jobs/{job}").status_code == 404


def test_several_files_and_what_is_refused(http):
    files = [("file", ("a.txt", "red cup\n")), ("file", ("b.docx", "damaged"))]
    job = http.post("/api/v1/jobs", files=files, data={"target": ["de", "fr"], "source": "en"}).json()["id"]
    assert "b.docx" in finished(http, job)["failed"][0]
    assert unzipped(http.get(f"/api/v1/jobs/{job}/download").content)["a.de.txt"] == b"rote Tasse\n"
    count = http.get("/api/v1/jobs").json()["total"]
    for name, fields, cause in (
        ("a.exe", {"target": "de"}, "Cannot read .exe"),
        ("a.txt", {}, "Choose a language"),
        ("a.txt", {"target": "de", "colum": "x"}, "colum"),
        ("a.csv", {"kind": "link"}, "reference"),
    ):
        assert cause in http.post("/api/v1/jobs", files={"file": (name, "a")}, data=fields).json()["error"]["message"]
    assert http.get("/api/v1/jobs").json()["total"] == count
    failed = submit(http, "a.csv", "id,name\n1,cup\n", target="de", column="title")
    assert "title" in finished(http, failed)["error"]
    assert http.get(f"/api/v1/jobs/{failed}/download").status_code == 409


def test_an_address_job_and_a_decision(http):
    addresses = [
        "杭州市西湖区青禾苑3栋501室",
        "杭州西湖区青禾苑3-501",
        "苏州市吴中区青禾路9号",
        "苏州市吴中区青禾街9号",
    ]
    job = submit(
        http, "orders.csv", "\n".join(["address", *addresses]), kind="dedupe", column="address", threshold="0.99"
    )

    def groups():
        text = http.get(f"/api/v1/jobs/{job}/download").content.decode("utf-8-sig")
        return [row["group"] for row in csv.DictReader(io.StringIO(text))]

    assert finished(http, job)["counts"]["rows"] == 4
    (pair,) = [pair for pair in http.get(f"/api/v1/jobs/{job}/flagged").json()["rows"] if "苏州" in pair["address1"]]
    assert groups()[2] != groups()[3]
    http.post(f"/api/v1/jobs/{job}/corrections", json={"corrections": [{"row": pair["row"], "same": True}]})
    assert groups()[2] == groups()[3]
    files = {"file": ("a.txt", addresses[1]), "reference": ("b.txt", addresses[0])}
    linked = http.post("/api/v1/jobs", files=files, data={"kind": "link"}).json()["id"]
    assert finished(http, linked)["counts"]["matched"] == 1


def test_a_named_glossary_applies_where_it_is_named_and_the_default_one_always(http):
    def terms(**entries):
        return [{"source": source, "target": target, "target_language": "de"} for source, target in entries.items()]

    glossary = http.post("/api/v1/glossaries", json={"name": "Küche", "terms": terms(jug="Krug")}).json()["id"]
    path = f"/api/v1/glossaries/{glossary}"
    assert (translated(http, ["jug"], glossary=glossary), translated(http, ["jug"])) == (["Krug"], ["guj"])
    assert http.patch(path, json={"terms": terms(jug="Kanne", lid="Deckel")}).json()["size"] == 2
    job = submit(http, "a.txt", "jug", target="de", source="en", glossary=glossary)
    assert finished(http, job) and http.get(f"/api/v1/jobs/{job}/download").text == "Kanne"
    assert http.put(path, json={"terms": terms(lid="Klappe")}).json() == {"id": glossary, "name": "Küche", "size": 1}
    assert http.get(path).json()["terms"][0]["target"] == "Klappe"
    for bad in ([{"source": "a", "target": "b"}], terms(**{" ": "b"}), [{"source": "a", "target_language": "xx"}]):
        assert http.patch(path, json={"terms": bad}).status_code == 422
    http.patch("/api/v1/glossaries/default", json={"terms": terms(pan="Pfanne", lid="Deckel")})
    assert translated(http, ["pan", "lid"], glossary=glossary) == ["Pfanne", "Klappe"]
    http.put("/api/v1/glossaries/default", json={"terms": []})
    assert http.delete(path).status_code == 204
    assert http.get("/api/v1/glossaries").json() == {"glossaries": [{"id": "default", "name": "default", "size": 0}]}
    assert (
        http.post("/api/v1/translate", json={"texts": ["a"], "target": "de", "glossary": glossary}).status_code == 404
    )


def test_libretranslate_takes_its_parameters_from_anywhere(http):
    fields = {"q": "red cup", "source": "EN", "target": "de", "api_key": "ignored", "unknown": "1"}
    for way in ({"json": fields}, {"data": fields}, {"params": fields}, {"data": fields, "files": {"x": b""}}):
        assert http.post("/translate", **way).json() == {"translatedText": "rote Tasse"}
    assert http.post("/translate", content="q=red cup\r\nkettle é&q=other&source=en&target=de").json() == {
        "translatedText": "rote Tasse\nKessel é"
    }
    listed = {"q": ["red cup", "13 cups"], "source": "auto", "target": "pb", "alternatives": 3}
    answer = http.post("/translate", json=listed).json()
    assert (answer["alternatives"], len(answer["detectedLanguage"])) == ([[], []], 2)
    assert (answer["flag"][0], answer["flag"][1]["code"]) == (None, "number")
    html = fields | {"q": "<p>red <b>cup</b> &lt; kettle</p>", "format": "html"}
    assert http.post("/translate", json=html).json()["translatedText"] == "<p>rote <b>Tasse</b> &lt; Kessel</p>"
    for change in ({"q": ""}, {"q": []}, {"source": ""}, {"target": "xx"}, {"format": "pdf"}, {"alternatives": "x"}):
        answer = http.post("/translate", json=fields | change)
        assert answer.status_code == 400 and isinstance(answer.json()["error"], str)
    assert http.post("/detect", data={"q": "123"}).json() == [{"confidence": 0, "language": "en"}]
    assert http.post("/detect", params={"q": "這是繁體的說明書" * 600}).json()[0]["language"] == "zh-Hant"
    assert {"zh-Hans", "zh-Hant"} <= {language["code"] for language in http.get("/languages").json()}
    assert ".docx" in http.get("/frontend/settings").json()["supportedFilesFormat"]


def test_libretranslate_files(http):
    fields = {"source": "en", "target": "de"}
    url = http.post("/translate_file", files={"file": ("a b#.txt", "red cup")}, data=fields).json()["translatedFileUrl"]
    assert http.get(url).text == "rote Tasse"
    assert http.get(url.replace("/download_file/", "/download_file/0")).status_code == 404
    for files in ({"file": ("a.docx", "damaged")}, {"file": ("a.exe", "")}, {"other": ("a.txt", "")}):
        assert http.post("/translate_file", files=files, data=fields).status_code == 400


def test_deepl_forms_tags_context_and_formality(server, http):
    def texts(**fields):
        answer = http.post("/v2/translate", data={"source_lang": "EN", "target_lang": "DE", **fields})
        return [result["text"] for result in answer.json()["translations"]]

    assert texts(text=["red cup", "kettle"]) == ["rote Tasse", "Kessel"]
    xml = '<item title="red"><name>red <b>cup</b> and <x>red</x></name><sku>cup</sku><n>kettle</n></item>'
    assert texts(text=xml, tag_handling="xml", ignore_tags="x,SKU") == [
        '<item title="red"><name>rote <b>Tasse</b> und <x>red</x></name><sku>cup</sku><n>Kessel</n></item>'
    ]
    texts(text="the cup", context="For a football match.", formality="less")
    assert "football" in server.engine.prompts[-1].preface and "informal" in server.engine.prompts[-1].own_part
    targets = [
        language["language"] for language in http.request("GET", "/v2/languages", data={"type": "target"}).json()
    ]
    assert {"EN-US", "PT-BR", "ZH-HANT"} <= set(targets) and "EN" not in targets
    for target in targets:
        assert http.post("/v2/translate", json={"text": ["1"], "target_lang": target}).status_code == 200
    assert isinstance(http.post("/v2/translate", json={"text": [1]}).json()["message"], str)


def _with_choices(part, choices):
    """Random text is never a language or an id, and would get no further than the check for one."""
    if isinstance(part, list):
        return [_with_choices(entry, choices) for entry in part]
    if not isinstance(part, dict):
        return part
    part = {name: _with_choices(value, choices) for name, value in part.items()}
    if part.get("in") == "path" and part["name"] in choices:
        part["schema"] = {"enum": choices[part["name"]]}
    for name, schema_part in part.get("properties", {}).items() if part.get("title") != "Term" else ():
        if name in choices:
            named = {"type": "string", "enum": choices[name]}
            part["properties"][name] = (
                {"type": "array", "items": named} if schema_part.get("type") == "array" else named
            )
    return part


@pytest.mark.parametrize("has_real_names", [False, True])
def test_schemathesis_finds_no_server_error(server, http, tmp_path, has_real_names):
    description, options = http.get("/openapi.json").json(), ["--phases", "examples,coverage,fuzzing"]
    if has_real_names:
        jobs = [submit(http, "a.txt", "13 cups", target="de"), submit(http, "a.txt", "青禾路9号", kind="dedupe")]
        choices = {
            **dict.fromkeys(("target", "target_lang", "source_lang"), ("de", "en", "zh")),
            "job_id": [finished(http, job)["id"] for job in jobs],
            "glossary_id": ["default", http.post("/api/v1/glossaries", json={"name": "a"}).json()["id"]],
            "row": ["1:de", "1"],
        }
        description["paths"] = _with_choices(description["paths"], choices)
        requests = ("TranslateTexts", "NewJob", "Correction")
        schemas = description["components"]["schemas"]
        schemas |= {name: _with_choices(schemas[name], choices) for name in requests}
        options = ["--phases", "fuzzing", "--mode", "positive", "--exclude-method", "DELETE"]
    (tmp_path / "api.json").write_text(json.dumps(description))
    options += ["--url", server.url, "--checks", "not_a_server_error,response_schema_conformance", "--seed", "1"]
    options += ["--max-examples", os.environ.get("SCHEMATHESIS_EXAMPLES", "15"), "--request-timeout", "60"]
    command = [Path(sys.executable).with_name("schemathesis"), "run", "api.json", *options]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0 and "Unresolvable" not in run.stdout, run.stdout[-6000:] + run.stderr[-2000:]
    assert metric(http, "duiyi_requests_total", route="/v3/glossaries") > 0


_MARKUP = st.lists(
    st.sampled_from(
        ["<a>", "</a>", "<b x='1'>", "</b>", "<br/>", "<x>", "</x>", "<", "&amp;", "cup", " ", "\n", "<!--", "]]>"]
    )
)


@given(_MARKUP.map("".join), st.sampled_from(["html", "xml"]))
def test_any_snippet_keeps_its_markup(text, kind):
    snippet = Snippet(text, Markup(kind, ignored=["x"]))
    assert snippet.rewritten([segment.text for segment in snippet.segments], edition()) == text
    changed = snippet.rewritten([segment.text.replace("cup", "Tasse") for segment in snippet.segments], edition())
    assert changed.count("cup") + changed.count("Tasse") == text.count("cup")
    assert all(changed.count(tag) == text.count(tag) for tag in ("<a>", "<b x='1'>", "<x>", "</a>"))


@given(st.text('ab\t,"\r\n \x00', max_size=20), st.booleans())
def test_any_entries_are_read_or_refused(text, is_csv):
    try:
        pairs = read_entries(text, "en", "de", is_csv=is_csv)
    except InputError as error:
        assert "Entry" in str(error)
    else:
        assert all(pair.source and pair.target for pair in pairs)
        assert sum("".join(pair[2:]).count("a") for pair in pairs) == text.count("a")
