"""What holds for every format, on generated files."""

import contextlib
import json
import random
import re
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from inference.core.errors import InputError
from inference.core.tags import TAG, has_tags, without_tags
from inference.formats import EXTENSIONS, read_document
from inference.formats.inline import Inline, Mark
from tests.support.generated import mutated
from tests.support.samples import MAKERS, plain, rewritten, sample, texts, unzipped, zipped
from tests.support.scripted import ScriptedEngine, edition, run_file, translator_on

WORDS = st.sampled_from(
    ["kettle", "Größe", "水壶。", "it's", '"hot"', "a&b", "5 > 3", "50%", "🎉", "no:", "#1", "a,b;", "%s", "*", "a_b"]
)
STRETCHES = st.lists(WORDS, max_size=3).map(lambda words: " ".join(["word", *words, "end"]))
LOOKS = st.lists(st.tuples(STRETCHES, st.sampled_from(["bold", "link"]), STRETCHES), max_size=2)
PARAGRAPH = st.tuples(STRETCHES, LOOKS).map(
    lambda drawn: [
        (drawn[0], ""),
        *(run for text, look, after in drawn[1] for run in ((" ", ""), (text, look), (f" {after}", ""))),
    ]
)
DOCUMENTS = st.lists(PARAGRAPH, min_size=1, max_size=4)
# Text that means something in one format or another.
AWKWARD = st.sampled_from(
    [
        '"',
        "'",
        "\\",
        "a < b",
        "&amp;",
        "</p>",
        "]]>",
        "*x*",
        "_y_",
        "[a](b)",
        "`c`",
        "|",
        ": ",
        " #",
        "ß好",
        "-->",
        "😀",
    ]
)
TWO_SIDED = ("po", "xliff")
APP_STRINGS = ("json", "jsonl", "yaml", "properties", "strings", "stringsdict")


def is_zip(data):
    return data.startswith(b"PK")


def targets(kind, data):
    """The translations in a format that keeps its sources, as that format's sources."""
    text = data.decode()
    if kind == "po":
        return [json.loads(line) for line in re.findall(r'msgctxt "\d+"\nmsgid .*\nmsgstr (.*)', text)]
    return texts("a.xliff", re.sub(r"(</?)target\b[^>]*", r"\1source", re.sub("<source>.*?</source>", "", text)))


def test_every_format_has_a_sample():
    other_spellings = {"htm", "xhtml", "markdown", "ssa", "pot", "xlf", "arb", "ndjson", "yml", "xls", "pdf"}
    tested_apart = {"xcstrings", "jpg", "jpeg", "png", "webp"}
    assert {extension[1:] for extension in EXTENSIONS} == MAKERS.keys() | other_spellings | tested_apart


@pytest.fixture(scope="module")
def parrot():
    translator = translator_on(ScriptedEngine(lambda text, _: text))
    yield translator
    translator.close()


@pytest.mark.parametrize("kind", MAKERS)
@settings(max_examples=12)
@given(paragraphs=DOCUMENTS)
def test_an_engine_that_returns_its_input_gives_an_equivalent_file(parrot, kind, paragraphs):
    data = sample(kind, paragraphs)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"a.{kind}")
        path.write_bytes(data)
        job = run_file(parrot, path, "de", source="en", cache=False)
        output = job.written[0].read_bytes()
    assert job.report.translated == len(paragraphs)
    if kind in TWO_SIDED:
        assert targets(kind, output) == texts(path.name, data)
    elif is_zip(data):
        assert list(unzipped(output).items()) == list(unzipped(data).items())
    else:
        assert output == data


@pytest.mark.parametrize("kind", MAKERS)
@settings(max_examples=25)
@given(paragraphs=DOCUMENTS, awkward=st.lists(AWKWARD, max_size=3))
def test_a_translation_is_read_back_as_it_was_written(kind, paragraphs, awkward):
    if kind in APP_STRINGS:  # there a bar parts plural forms
        awkward = [text for text in awkward if text != "|"]

    def translate(text):
        return text.replace("word", "Wort").replace(
            "end", " ".join(["Ende", *(text.strip() for text in awkward), "so"])
        )

    name, data = f"a.{kind}", sample(kind, paragraphs)
    sources = texts(name, data)
    if kind != "md":  # there an escaped character is a tag
        assert [without_tags(source) for source in sources if not source.isdecimal()] == list(map(plain, paragraphs))
    output = rewritten(name, data, translate)
    found = targets(kind, output) if kind in TWO_SIDED else texts(name, output)
    if kind == "md":
        assert words_in_markdown(output) == list(map(translate, words_in_markdown(data)))
    else:
        assert found == list(map(translate, sources))
    if is_zip(data):
        before, after = unzipped(data), unzipped(output)
        changed = [part for part in before if before[part] != after[part]]
        # A workbook's styles change where a cell has to wrap.
        assert list(before) == list(after) and len({*changed} - {"xl/styles.xml"}) == 1 + (kind == "epub")
        assert all(len(etree.fromstring(after[part])) for part in changed)


def words_in_markdown(data):
    from markdown_it import MarkdownIt

    blocks = [block.children for block in MarkdownIt().parse(data.decode()) if block.type == "inline"]
    return ["".join(child.content if child.type == "text" else f"<{child.tag}>" for child in block) for block in blocks]


@pytest.mark.parametrize("kind", ["txt", "docx", "pptx", "odt", "odp", "epub", "html", "md", "srt", "vtt", "ass"])
def test_a_bilingual_file_has_each_source_and_then_its_translation(kind):
    name, data = f"a.{kind}", sample(kind)
    both = " ".join(" ".join(texts(name, rewritten(name, data, str.upper, bilingual=True))).split())
    sources = list(map(without_tags, texts(name, data)))
    assert without_tags(both) == " ".join(f"{source} {source.upper()}" for source in sources)


def with_shuffled_xml(data, generator):
    """Well-formed, so that the damage reaches the reader and not only the XML parser."""
    root = etree.fromstring(data)
    for _ in range(generator.randint(1, 3)):
        element, holder = (generator.choice(list(root.iter())) for _ in range(2))
        if generator.random() < 0.4:
            element.attrib.update(dict.fromkeys(element.attrib, generator.choice(["", "-1", "9" * 12, "x"])))
        elif element is not holder and element not in holder.iterancestors():
            holder.insert(0, element)
    return etree.tostring(root)


@pytest.mark.parametrize("kind", MAKERS)
def test_a_damaged_file_is_read_or_refused(kind):
    generator, clean = random.Random(kind), sample(kind)
    parts = unzipped(clean) if is_zip(clean) else {}
    wordy = [name for name, data in parts.items() if b"house" in data]
    outcomes = set()
    for _ in range(60 if parts else 400):
        data = mutated(clean, generator)
        if parts and generator.random() < 0.8:
            name = generator.choice(wordy * 20 + [name for name in parts if name.endswith((".xml", ".rels", ".opf"))])
            data = zipped(
                parts
                | {name: generator.choice([mutated, with_shuffled_xml, with_shuffled_xml])(parts[name], generator)}
            )
        with contextlib.suppress(InputError):
            document = read_document(f"a.{kind}", data)
            document.preview(3)
            selection = document.select(())
            output = selection.rewrite([segment.text.replace("e", "é") for segment in selection.segments], edition())
            outcomes.add(output != data)
    assert True in outcomes


TOKENS = st.lists(
    st.one_of(
        st.sampled_from(["word", " ", "two words ", "<1>", "</1>", "<2/>", "\n"]),
        st.builds(
            Mark,
            st.sampled_from(["start", "end", "atom"]),
            st.none(),
            st.sampled_from("ab"),
            st.booleans(),
            st.booleans(),
        ),
    ),
    max_size=14,
)


@given(TOKENS, st.randoms(use_true_random=False))
def test_whatever_happens_to_the_tags_nothing_unique_is_lost_or_doubled(tokens, generator):
    inline = Inline(tokens)
    assert has_tags(inline.text) or not TAG.search(inline.text)
    pieces = [*TAG.findall(inline.text), "Wort ", "<9>"]
    for translation in (inline.text, "".join(generator.choices(pieces, k=generator.randint(0, 8)))):
        for bilingual in (False, True):
            restored = inline.restore(translation, bilingual=bilingual)
            unique = [token for token in tokens if isinstance(token, Mark) and token.is_unique and token.kind != "end"]
            assert all(restored.count(mark) == 1 for mark in unique)
    words = "".join(token for token in inline.restore(inline.text) if isinstance(token, str))
    assert words == "".join(token for token in tokens if isinstance(token, str))
