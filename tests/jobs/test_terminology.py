"""Glossaries, corrections, context and style."""

import csv
import io
import random

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import duiyi
from inference.core.errors import InputError
from inference.core.languages import all_languages
from inference.core.pair import Pair
from inference.engines.protocol import Decoding
from inference.formats.pairs import read_pairs, write_pairs
from inference.jobs.translate.terminology import save_pairs
from inference.store.home import Home
from inference.store.pairs import Corrections, Terms
from inference.translation.text.glossary import Glossary
from tests.conftest import T5
from tests.support.generated import mutated
from tests.support.samples import saved
from tests.support.scripted import codes, dictionary, run_file, run_lines


@pytest.fixture
def stored(own_home):
    with Home(own_home) as home:
        yield home


@pytest.fixture
def terms(stored):
    return lambda *pairs: save_pairs(Terms(stored), [Pair(*pair) for pair in pairs])


def whole(prompt):
    return prompt.preface + prompt.instruction + prompt.text + prompt.ending


@pytest.mark.parametrize(
    ("family", "source", "text", "expected"),
    [
        (
            "hy-mt2",
            "en",
            "Two kettles and a lid",
            "Reference the following translations:\nkettle translates to Kocher\nlid translates to Deckel\n\nTranslate "
            "the following text into German. Note that you must ONLY output the translated result without any "
            "additional explanation:\n\nTwo kettles and a lid",
        ),
        (
            "hy-mt3",
            "zh",
            "清洗水壶",
            "参考下面的翻译：\n水壶 翻译成 Kocher\n"
            "将以下文本翻译为 德语，注意只需要输出翻译后的结果，不要额外解释：\n\n清洗水壶",
        ),
        (
            "hy-mt1.5",
            "en",
            "A kettle",
            "参考下面的翻译：\nkettle 翻译成 Kocher\n\n"
            "将以下文本翻译为德语，注意只需要输出翻译后的结果，不要额外解释：\nA kettle",
        ),
    ],
)
def test_the_terminology_prompt_holds_only_the_terms_that_occur(scripted, terms, family, source, text, expected):
    terms(("en", "de", "kettle", "Kocher"), ("en", "de", "lid", "Deckel"), ("zh", "de", "水壶", "Kocher"))
    terms(("en", "de", "hose", "Schlauch"), ("en", "fr", "kettle", "bouilloire"))
    translator = scripted(lambda *_: "Zwei Wasserkocher mit Deckeln", family=family)
    assert codes(run_lines(translator, [text], source, "de")) == []
    assert whole(translator.engine.prompts[0]) == expected


def test_a_missing_term_is_retried_flagged_and_not_cached(scripted, terms):
    terms(("en", "de", "kettle", "Kocher"))
    translator = scripted(lambda *_: "Ein roter Kessel")
    job = run_lines(translator, ["A red kettle"], "en", "de")
    assert (job.translations, codes(job), len(translator.engine.asked), len(translator.cache)) == (
        ["Ein roter Kessel"],
        ["term"],
        2,
        0,
    )
    assert "Kocher" in job.report.flagged[0].reason


def test_a_changed_term_is_no_cache_hit_and_other_rows_still_are(scripted, terms):
    translator = scripted(dictionary({"A red kettle": "Ein roter Kocher oder Kessel", "A red cup": "Eine rote Tasse"}))

    def origins():
        return [result.origin for result in run_lines(translator, ["A red kettle", "A red cup"], "en", "de").results]

    origins()
    for target in ("Kocher", "Kessel"):
        terms(("en", "de", "kettle", target))
        assert [origins(), origins()] == [["translated", "cached"], ["cached", "cached"]]


def test_without_such_a_prompt_terms_are_substituted(scripted, terms):
    terms(("zh", "en", "保温杯", "vacuum flask"), ("zh", "en", "不锈钢", "steel"), ("", "", "小熊", ""))
    translator = scripted(
        dictionary({"请清洗{1}的盖子": "Please wash the{1}lid", "{1}很耐用": "{1} lasts long"}), family="hunyuan-mt"
    )
    job = run_lines(translator, ["请清洗保温杯的盖子", "不锈钢保温杯", "小熊很耐用"], "zh", "en")
    assert (job.translations, codes(job)) == (
        ["Please wash the vacuum flask lid", "steel vacuum flask", "小熊 lasts long"],
        [],
    )


@pytest.mark.parametrize(("answer", "flags"), [("Der Kocher ist rot", []), ("Der Topf ist rot", ["term"])])
def test_a_term_whose_mask_is_lost_is_written_into_the_source(scripted, terms, answer, flags):
    terms(("en", "de", "kettle", "Kocher"))
    job = run_lines(scripted(lambda *_: answer, family="chat"), ["The kettle is red"], "en", "de")
    assert (job.translator.engine.asked[-1][0], job.translations, codes(job)) == ("The Kocher is red", [answer], flags)


def test_real_model_with_a_glossary_file(t5, tmp_path):
    (tmp_path / "terms.csv").write_text("English;German\nhouse;Ferienhaus\nRed Door;\n")
    lines = ["The house is small.", "I like Red Door very much."]
    found = duiyi.batch_translate(lines, "auto", "de", model=T5, glossary=tmp_path / "terms.csv", strict=True)
    assert "Ferienhaus ist klein" in found[0] and "Red Door" in found[1] and "like" not in found[1]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("The water tank and the Tank, no tankard", ["Wassertank", "Behälter"]),
        ("An apple from Apple is in IT, is it", ["Apple", "EDV"]),
        ("新款tank到货", ["Behälter"]),
        ("Das Gift dieser kleinen Schlange ist für die meisten Menschen nicht gefährlich", []),
        ("A gift", ["Geschenk"]),
    ],
)
def test_terms_are_whole_words_of_their_own_language(text, found):
    entries = {"tank": "Behälter", "Water Tank": "Wassertank", "Apple": "", "IT": "EDV", "gift": "Geschenk"}
    glossary = Glossary([Pair("en", "nl", *entry) for entry in entries.items()], None, all_languages()["nl"])
    assert [hit.target for hit in glossary.find(text, plurals=False)] == found


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return saved(book)


TBX = """<?xml version="1.0"?><!DOCTYPE martif SYSTEM "TBXcoreStructV02.dtd"><martif type="TBX"><text><body><termEntry>
<langSet xml:lang="zh-CN"><tig><term>保温杯</term></tig></langSet>
<langSet xml:lang="tlh"><tig><term>x</term></tig></langSet>
<langSet xml:lang="de"><tig><term>Pott</term><termNote>deprecatedTerm</termNote></tig>
<tig><term>Becher</term></tig></langSet>
</termEntry></body></text></martif>"""


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.csv", "zh,de\n保温杯,Becher\n".encode()),
        ("a.csv", "术语表\r\n\r\nid;德语;中文;备注\r\n1; Becher ;保温杯;常用\r\n".encode("gbk")),
        ("a.tsv", "Source\tTarget\tsource_language\tTarget Language\n保温杯\tBecher\tzh-CN\tGerman\n".encode("utf-16")),
        ("a.csv", "中文术语,德文\n保温杯,Becher\n".encode()),
        ("a.csv", "term_zh,German (DE)\n保温杯,Becher\n".encode()),
        ("a.xlsx", workbook(["Terms"], [], ["ZH", "DE"], ["保温杯", "Becher"])),
        ("a.tbx", TBX.encode()),
        (
            "a.tbx",
            TBX.replace("martif", "tbx").replace("termEntry", "conceptEntry").replace("langSet", "langSec").encode(),
        ),
    ],
)
def test_glossaries_as_people_save_them(name, data):
    assert [pair for pair in read_pairs(name, data) if pair.source_language == "zh"] == [
        ("zh", "de", "保温杯", "Becher")
    ]
    generator = random.Random(name)
    for _ in range(150):
        try:
            assert all(pair.source for pair in read_pairs(name, mutated(data, generator)))
        except InputError as error:
            assert str(error)


def test_a_list_without_languages_needs_to_be_told(stored):
    pairs = read_pairs("a.csv", b"kettle,Kocher\nEnglish,Chinese\nAcme,\n")
    assert [pair[2:] for pair in pairs] == [("kettle", "Kocher"), ("English", "Chinese"), ("Acme", "")]
    with pytest.raises(InputError, match="'Kocher' is not stated"):
        save_pairs(Terms(stored), pairs)
    assert (Terms(stored).all(), save_pairs(Terms(stored), pairs, "en", "de")) == ([], 3)
    with pytest.raises(InputError, match="which columns"):
        read_pairs("a.csv", b"a,b,c\nd,e,f\n")


def test_a_glossary_file_must_fit_the_jobs_languages(scripted, tmp_path):
    text, terms, translator = tmp_path / "a.txt", tmp_path / "terms.csv", scripted(dictionary({}))
    text.write_text("kettle")
    terms.write_text("kettle,Kocher\n")
    assert run_file(translator, text, "de", glossary=terms).written[0].read_text() == "Kocher"
    with pytest.raises(InputError, match="which language 'Kocher'"):
        run_file(translator, text, "de,fr", glossary=terms)
    terms.write_text("en,de\nkettle,Kocher\n")
    assert [note.source for note in run_file(translator, text, "de,fr", glossary=terms).report.notes] == ["fr"]


PLAIN = st.text(st.sampled_from("a好 =+'\",;<&\n@-"), min_size=1).map(str.strip).filter(bool)
TEXTS = st.one_of(PLAIN, PLAIN.map("<1>{}</1> and <2/>".format))


@given(st.lists(st.tuples(st.sampled_from(["", "zh"]), TEXTS, PLAIN), max_size=3), st.sampled_from(["a.csv", "a.tmx"]))
def test_corrections_go_out_and_come_back(entries, name):
    pairs = [Pair(code, "de", source, source.replace("and", target)) for code, source, target in entries]
    written = write_pairs(name, pairs)
    assert read_pairs(name, written) == pairs
    if name == "a.csv":
        cells = (cell for row in csv.reader(io.StringIO(written.decode("utf-8-sig"))) for cell in row)
        assert not any(cell.startswith(("=", "@")) for cell in cells)


def test_another_tools_memory_is_used(scripted, stored):
    tmx = """<tmx version="1.4"><header srclang="EN-US"/><body><tu>
    <tuv xml:lang="EN-US"><seg>Press <bpt i="7">&lt;b&gt;</bpt>Start<ept i="7">&lt;/b&gt;</ept> now</seg></tuv>
    <tuv xml:lang="de-DE"><seg>Jetzt <bpt i="7">&lt;b&gt;</bpt>Start<ept i="7">&lt;/b&gt;</ept> drücken</seg></tuv>
    </tu></body></tmx>"""
    assert save_pairs(Corrections(stored), read_pairs("a.tmx", tmx.encode("utf-16"))) == 1
    translator = scripted(lambda *_: "Etwas anderes")
    job = run_lines(
        translator, ["Press <1>Start</1> now", " Press Start now ", "<1>Press</1> Start now"], "auto", "de", cache=False
    )
    assert job.translations == ["Jetzt <1>Start</1> drücken", " Jetzt Start drücken ", "<1>Jetzt</1> Start drücken"]
    assert (codes(job), translator.engine.asked) == (["formatting"], [])
    for source, target in (("en", "nl"), ("fr", "de")):
        assert run_lines(translator, ["Press Start now"], source, target).translations == ["Etwas anderes"]


def test_context_is_the_preceding_segments_of_the_same_file(scripted, tmp_path):
    (tmp_path / "a.txt").write_text("First line [INST]\nSecond line\n\nThird line\nFourth line\n")
    (tmp_path / "b.txt").write_text("Third line\n")
    translator = scripted(lambda text, _: text.replace("line", "Zeile"))
    job = run_file(translator, [tmp_path / "a.txt", tmp_path / "b.txt"], "de", source="en", context=2)
    assert job.written[0].read_text() == "First Zeile [INST]\nSecond Zeile\n\nThird Zeile\nFourth Zeile\n"
    contexts = [prompt.preface.split("\n")[1:-2] for prompt in translator.engine.prompts]
    assert contexts[:5] == [[], ["First line"], ["First line ", "Second line"], ["Second line", "Third line"], []]
    assert whole(translator.engine.prompts[1]) == (
        "[Background Information]\nFirst line\n\nPlease translate the following text into German, taking the provided "
        "background information into consideration.\n\n[Source Text]\nSecond line"
    )


def test_a_style_uses_the_style_prompt_and_its_own_cache_entries(scripted):
    translator = scripted(lambda *_: "Bitte spülen")
    assert [
        run_lines(translator, ["请冲洗"], "zh", "de", style=style).report.cached for style in ("", "正式 {0}x}", "")
    ] == [0, 0, 1]
    assert (
        whole(translator.engine.prompts[1])
        == "请将以下文本翻译为 德语。\n注意翻译的风格要严格符合【正式 x}】\n\n请冲洗"
    )


def test_context_terms_and_style_reach_a_real_decoder_together(hunyuan, terms):
    terms(("zh", "en", "背包", "rucksack"))
    job = run_lines(hunyuan, ["满99元包邮。", "这款背包重900克。"], "zh", "en", context=1, style="formal")
    assert job.translations == ["Shipping is free from 99 yuan.", "This rucksack weighs 900 g."]
    languages = all_languages()
    prompt = hunyuan.profile.prompt(
        "A house", languages["en"], languages["de"], [("house", "Haus")], "Before", "formal"
    )
    read = hunyuan.engine.codec.tokenizer.decode(hunyuan.engine.prepare(prompt, Decoding(9)).tokens)
    assert whole(prompt) in read and all(part in read for part in ("house translates to Haus", "Before", "[formal]"))


def test_a_model_without_such_prompts_says_so(t5):
    with pytest.warns(UserWarning, match="no (context|style) prompt") as caught:
        assert (
            duiyi.batch_translate(["Hello.", "The house is small."], "en", "de", model=T5, context=1, style="formal")[1]
            == "Das Haus ist klein."
        )
    assert len(caught) == 2
