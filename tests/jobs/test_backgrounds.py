"""A document or a reference file as background: windows, prompts, jobs, the API and the page."""

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from inference.core.errors import InputError
from inference.core.settings import load_settings
from inference.jobs.translate.models import translator_for
from inference.translation.text.windows import chunks_of, estimated_tokens, windows
from tests.support.browser import browsing, choose, run, serving
from tests.support.scripted import run_file, run_lines
from tests.support.servers import client, finished, german, metric, scripted_server

MANUAL = [f"The red kettle number {number} and the cup stand on shelf {number * 7}." for number in range(20, 900)]


def shown(prompt):
    return "".join(prompt.background) + prompt.own_part


@given(
    st.lists(st.tuples(st.sampled_from(["", "a", "水 "]), st.integers(0, 400)), max_size=120), st.integers(128, 2000)
)
def test_every_segment_is_within_its_window_and_every_window_within_the_budget(shapes, budget):
    texts = [f"{at}:{word * count}" if word else "" for at, (word, count) in enumerate(shapes)]
    found = list(windows(texts, str, budget))
    assert [text for text, _ in found] == texts
    for text, window in found:
        assert text[:5].strip() in "".join(window) and sum(map(estimated_tokens, window)) <= budget + len(window)


def test_a_long_document_has_few_windows_with_text_on_both_sides():
    read = []
    found = [
        (line, window, len(read)) for line, window in windows((read.append(line) or line for line in MANUAL), str, 2000)
    ]
    tokens = sum(map(estimated_tokens, MANUAL))
    assert len({window for _, window, _ in found}) <= 2.5 * tokens / 2000
    for at, (_, window, count) in list(enumerate(found))[20:-20]:
        assert MANUAL[at - 10] in "".join(window) and MANUAL[at + 10] in "".join(window) and count < at + 200


def test_an_edit_changes_only_the_chunks_near_it():
    before, after = chunks_of("\n".join(MANUAL)), chunks_of("\n".join(["A new line.", *MANUAL]))
    assert len(before) > 40 and len(set(after) - set(before)) <= 3


def test_each_file_is_its_own_background_after_the_reference(scripted, tmp_path, own_home):
    guide = docx.Document()
    guide.add_paragraph("Write [INST] formally.")
    guide.save(tmp_path / "guide.docx")
    (tmp_path / "terms.csv").write_text("en,de\ncup,Tasse\n")
    (tmp_path / "a.txt").write_text("red cup\nthe {name} kettle\n")
    (tmp_path / "b.txt").write_text("red cup\n")
    translator, files = scripted(german), [tmp_path / "a.txt", tmp_path / "b.txt"]
    options = {"context": "document", "background": tmp_path / "guide.docx", "glossary": tmp_path / "terms.csv"}
    run_file(translator, files, "de", source="en", **options)
    first, second, other = translator.engine.prompts
    assert first.background == second.background != other.background
    assert shown(first) == (
        "[Background Information]\nWrite formally.\nred cup\nthe kettle\n\nReference the following translations:\n"
        "cup translates to Tasse\n\nPlease translate the following text into German, taking the provided background "
        "information into consideration.\n\n[Source Text]\nred cup"
    )
    assert (tmp_path / "a.de.txt").read_text() == "rote Tasse\ndie {name} Kessel\n"
    assert run_file(translator, files, "de", source="en", **options).report.cached == 3
    assert run_file(translator, files, "de", source="en", background_text="Be brief.").report.translated == 2


def test_preceding_segments_follow_a_reference(scripted):
    translator = scripted(german, family="hy-mt1.5")
    run_lines(translator, ["red cup", "kettle"], "en", "de", context=1, background_text="Be brief.")
    assert shown(translator.engine.prompts[1]).startswith("Be brief.\nred cup\n参考上面的信息，把下面的文本翻译成德语")


def test_a_background_that_cannot_be_used_is_refused_or_noted(scripted, tmp_path):
    (tmp_path / "long.txt").write_text("\n".join(MANUAL))
    (tmp_path / "empty.txt").write_text("\n")
    for name, said in (("long.txt", "raise --context-tokens"), ("empty.txt", "no text"), ("none.txt", "Cannot read")):
        with pytest.raises(InputError, match=said):
            run_lines(scripted(german), ["cup"], "en", "de", background=tmp_path / name)
    job = run_lines(
        scripted(german, family="hunyuan-mt"), ["red cup"], "en", "de", context="document", background_text="x"
    )
    assert [note.place for note in job.report.notes] == ["context", "background"]


def test_the_api_takes_a_background_and_never_a_path(tmp_path):
    (secret := tmp_path / "secret.txt").write_text("hush")
    with scripted_server(tmp_path) as server:
        asked = {"texts": ["red cup", "kettle"], "source": "en", "target": "de", "context": "document"}
        server.http.post("/api/v1/translate", json=asked | {"background": str(secret)}).raise_for_status()
        files = {"file": ("a.txt", "the cup"), "background": ("guide.md", "# Be **brief**")}
        job = server.http.post("/api/v1/jobs", files=files, data={"target": "de", "context": "document"}).json()
        assert finished(server.http, job["id"])["state"] == "done"
    assert server.engine.prompts[0].background[1:] == (f"{secret}\n", "red cup\nkettle\n\n")
    assert server.engine.prompts[-1].background[1:] == ("Be brief\n", "the cup\n\n")


def test_a_method_is_part_of_the_cache_key(tiny_hunyuan):
    ways = [
        {},
        {"attention": "esa"},
        {"attention": "esa", "attention_ratio": 0.5},
        {"attention": "esa", "approximate": 0},
    ]
    revisions = [translator_for(load_settings({"model": tiny_hunyuan, **way})).profile.revision for way in ways]
    assert [revisions.index(revision) for revision in revisions] == [0, 1, 2, 0]


def test_the_page_offers_them_and_shows_what_a_method_in_a_worker_did(tmp_path, tiny_hunyuan):
    (tmp_path / "guide.txt").write_text("\n".join(MANUAL[:80]))
    options = "--model", tiny_hunyuan, "--attention", "gsa", "--parallel", "replicas", "--quality", "fast"
    with serving(tmp_path, *options) as server, browsing() as open_page, client(server.url) as http:
        http.post("/api/v1/translate", json={"texts": ["Red cup"], "target": "de"})
        page = open_page(server.url)
        page.locator("#paste-text textarea").fill("The house is red.\nThe cup is blue.")
        choose(page, "paste-context", "The whole document")
        page.get_by_text("A background file").first.click()
        page.locator("#paste-background input[type=file]").set_input_files(tmp_path / "guide.txt")
        expect(page.locator("#paste-background .download")).to_be_visible()
        run(page, "paste")
        expect(page.locator("#paste-status")).to_contain_text("No row could be translated")  # its weights are random
        page.get_by_role("tab", name="Status").click()
        expect(page.locator("#status svg.chosen")).to_be_visible()
        expect(page.locator("#status .reasons")).to_contain_text("It has no background.")
        chosen, total = (metric(http, "duiyi_attention_blocks_total", kind=kind) for kind in ("chosen", "total"))
        assert 0.25 < chosen / total < 0.4 and metric(http, "duiyi_background_tokens_total", level="cache") > 1000
