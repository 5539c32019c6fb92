"""gettext, XLIFF, JSON with ICU messages, and YAML."""

import contextlib
import gettext
import json
import subprocess

import pytest
import yaml
from babel.messages.pofile import read_po
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from pyicumessageformat import Parser

from inference.core.errors import InputError
from inference.core.languages import all_languages
from inference.formats.strings.icu import IcuMessage, Malformed
from inference.formats.strings.plurals import gettext_rule
from tests.conftest import program
from tests.support.samples import notes, rewritten, texts
from tests.support.scripted import dictionary, run_file

FINISHED = '# keep me\n#: cart.py:3\nmsgid "Cart"\nmsgstr ""\n"Waren"\n"korb"\n'
PO = f"""#, fuzzy
msgid ""
msgstr ""
"Project-Id-Version: shop\\n"
"Content-Type: text/plain; charset=CHARSET\\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\\n"

{FINISHED}
#, c-format
msgid "%d coupon left"
msgid_plural "%d coupons left"
msgstr[0] ""
msgstr[1] ""

#~ msgid "Old"
#~ msgstr ""
"""
COUPONS = {
    "zh": ["剩余 {1} 张优惠券"] * 2,
    "de": ["Noch {1} Gutschein", "Noch {1} Gutscheine"],
    "ru": ["Остался {1} купон", "Осталось {1} купона"],
}


def compiled(path):
    subprocess.run(
        [program("msgfmt"), "-c", "--use-fuzzy", "-o", path.with_suffix(".mo"), path], check=True, capture_output=True
    )
    with path.open("rb") as file:
        return read_po(file)


@pytest.mark.parametrize(("language", "forms"), [("zh", 1), ("de", 2), ("ru", 3), ("fr", 2)])
def test_s2_plural_entries(scripted, request, tmp_path, language, forms):
    answers = dict(zip(["{1} coupon left", "{1} coupons left"], COUPONS.get(language, ()), strict=False))
    translator = scripted(dictionary(answers)) if answers else request.getfixturevalue("t5")
    (tmp_path / "a.po").write_text(PO)
    job = run_file(translator, tmp_path / "a.po", language, source="en")
    entry, output = compiled(job.written[0])["%d coupon left"], job.written[0].read_text("utf-8")
    assert [form.count("%d") for form in entry.string] == [1] * forms
    assert entry.fuzzy == (language == "ru" or bool(job.report.flagged))
    assert f"nplurals={forms};" in output and FINISHED in output and output.endswith('#~ msgid "Old"\n#~ msgstr ""\n')


def test_every_language_has_a_rule_that_uses_each_of_its_forms():
    for language in all_languages().values():
        plurals = gettext_rule(language)
        used = set(map(gettext.c2py(plurals.rule), (*range(1000), 10**6)))
        assert max(used) < plurals.size and 0 in used, language.code


def test_a_catalogue_compiles_whatever_the_model_does_to_it(tmp_path):
    source = (
        '#, c-format\nmsgid "%s has %d\\n"\nmsgstr ""\n\n#, fuzzy\n#| msgid "Bye"\nmsgid "Hello"\nmsgstr "Tschüss"\n\n'
        '#, c-format\nmsgid "One cup"\nmsgid_plural "%d cups"\nmsgstr[0] ""\n\nmsgid "Odd"\nmsgstr ""\n'
    )
    answers = {"%s has %d\n": '%d "bei" %s', "Hello": "Hallo", "21 cups": "21 чашка", "2 cups": "Две чашки"}
    (tmp_path / "a.po").write_text(rewritten("a.po", source, answers, "ru", doubtful={5}), "utf-8")
    entries = {entry.id: (entry.string, entry.fuzzy) for entry in compiled(tmp_path / "a.po") if entry.id}
    assert list(entries.values()) == [
        ('%2$d "bei" %1$s\n', False),
        ("Hallo", False),
        (("%d чашка", "%d cups", "%d cups"), True),
        ("Odd", True),
    ]


@pytest.mark.parametrize("is_real", [False, True])
def test_s3_icu_messages(scripted, request, tmp_path, is_real):
    answers = {"Cart is empty": "Der Korb ist leer", "{1} item": "{1} Artikel", "{1} items": "{1} Waren"}
    translator = request.getfixturevalue("t5") if is_real else scripted(dictionary(answers))
    source = '{"cart": "{n, plural, =0 {Cart is empty} one {# item} other {# items}}", "max": 20, "on": true}'
    (tmp_path / "a.json").write_text(source)
    output = run_file(translator, tmp_path / "a.json", "de").written[0].read_text("utf-8")
    [choice] = Parser().parse(json.loads(output)["cart"])
    assert (choice["name"], choice["type"], list(choice["options"])) == ("n", "plural", ["=0", "one", "other"])
    assert output.count("#") == 2 and "leer" in choice["options"]["=0"][0]
    assert output.startswith('{"cart": "{n, plural, =0 {') and output.endswith('}}", "max": 20, "on": true}')


GERMAN = all_languages()["de"]


def parts(message):
    return [sentence[:2] for sentence in message.sentences]


def test_the_words_around_a_plural_join_each_branch():
    message = IcuMessage("{name} isn''t buying {n, plural, one {a '{'cup'}'} other {# cups}}.")
    assert parts(message) == [("one", "<1/> isn't buying a {cup}."), ("other", "<1/> isn't buying <2/> cups.")]
    written = message.write(["L'<1/> n'a qu'une {tasse} #1.", "<2/> d'<1/>"], GERMAN).value
    assert written == "{n, plural, one {L''{name} n'a qu'une '{'tasse'}' '#'1.} other {# d''{name}}}"


@given(st.text(st.sampled_from("a'{}# ")).map(lambda text: f"x{text}y".strip()))
def test_any_text_in_a_branch_is_read_back(text):
    written = IcuMessage("{n, plural, other {word}}").write([text], GERMAN).value
    assert parts(IcuMessage(written)) == [("other", text)]


@given(
    st.lists(
        st.sampled_from(["{n, plural,", "{g, select,", " one {", " other {", "}", "{a}", "#", "'", "word ", "{"])
    ).map("".join)
)
def test_any_message_is_read_or_refused(text):
    with contextlib.suppress(Malformed):
        message = IcuMessage(text)
        assert parts(IcuMessage(message.write([part for _, part in parts(message)], GERMAN).value)) == parts(message)


def test_json_changes_only_text_for_people():
    source = """{ // settings
  "id": "main-menu", "icon": "img/a.png", "price": 1.50, "@title": {"description": "For translators"},
  "list": ["Caf\\u00e9", {"type": "Type", "kind": "dark"},], "broken": "{n, plural, one {x}",
  "title": "Line\\none", "title": "Twice"
}"""
    assert texts("a.json", source) == ["Café", "Type", "Line\none", "Twice"]
    assert notes("a.json", source) == ["main-menu", "img/a.png", "For translators", "dark", "{n, plural, one {x}"]
    expected = source.replace("Caf\\u00e9", "CAFÉ").replace('"Type"', '"TYPE"').replace("Line\\none", "LINE\\nONE")
    assert rewritten("a.json", source, str.upper) == expected.replace("Twice", "TWICE")


@pytest.mark.parametrize(("name", "frame"), [("a.jsonl", "{}\n\n{}\n"), ("a.json", "[{},\n{}]")])
def test_records_are_a_table(scripted, tmp_path, name, frame):
    (tmp_path / name).write_text(frame.format('{"sku": "red cup", "Name": "red cup"}', '{"Name": null}'))
    output = run_file(scripted(dictionary({"red cup": "rote Tasse"})), tmp_path / name, "de", ["name"]).written[0]
    assert output.read_text() == frame.format(
        '{"sku": "red cup", "Name": "red cup", "Name_de": "rote Tasse"}', '{"Name": null}'
    )


YAML = """# 商店
en:
  好: &hello Good day  # greeting
  again: *hello
  switch: on
  quoted: 'It''s 好'
  list: [one cup, "two cups"]
  literal: |
    First line

    Third line
  folded: >-
    One long
    sentence
  secret: !vault some text
  last: Last one
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("translation", ["{}!", "no", "12", "{}: b #c", "- {}, [d]", " {}", "{}\nmore", "*a\x85"])
def test_yaml_values_stay_strings_and_the_rest_stays(newline, translation):
    source = YAML.replace("\n", newline)
    assert texts("a.yml", source) == [
        "Good day",
        "It's 好",
        "one cup",
        "two cups",
        "First line\n\nThird line",
        "One long sentence",
        "Last one",
    ]
    output, new = rewritten("a.yml", source, translation.format), translation.format
    assert yaml.safe_load(output.replace("!vault ", ""))["de"] == {
        **{"好": new("Good day"), "again": new("Good day"), "switch": True, "quoted": new("It's 好")},
        **{"list": [new("one cup"), new("two cups")], "literal": new("First line\n\nThird line") + "\n"},
        **{"folded": new("One long sentence"), "secret": "some text", "last": new("Last one")},
    }
    assert output.startswith("# 商店") and "  # greeting" in output


def test_yaml_aliases_are_never_expanded():
    laughs = "a0: &a0 [word]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 30))
    assert texts("a.yaml", laughs) == ["word"]


def test_xliff_fills_only_the_units_that_need_it():
    unit = '<trans-unit id="{}"{}><source>{}</source>{}<note>Hint</note></trans-unit>'.format
    units = [
        unit(1, "", 'Hi <x id="NAME"/>, <x id="START_BOLD"/>pay<x id="CLOSE_BOLD"/> now', ""),
        unit(2, "", "Done", "<target>Fertig</target>"),
        unit(3, ' translate="no"', "Acme", ""),
        unit(4, "", '{VAR, plural, one {a cup} other {<x id="N"/> cups}}', '<target state="new">old</target>'),
    ]
    source = f'<xliff version="1.2"><file source-language="en"><body>{"".join(units)}</body></file></xliff>'
    assert texts("a.xlf", source) == ["Hi <1/>, <2>pay</2> now", "a cup", "<1/> cups"]
    assert notes("a.xlf", source) == ["Acme", "Done"]
    output = rewritten("a.xlf", source, str.upper, doubtful={2})
    assert units[1] in output and units[2] in output and 'target-language="de"' in output
    assert (
        '</source><target state="translated">HI <x id="NAME"/>, <x '
        'id="START_BOLD"/>PAY<x id="CLOSE_BOLD"/> NOW</target><note>' in output
    )
    assert (
        '<target state="needs-review-translation">{VAR, plural, one {A CUP} other {<x id="N"/> CUPS}}</target>'
        in output
    )


def test_xliff_2():
    source = (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en"><file id="f"><unit id="u">'
        '<segment><source>Press <pc id="1">Start</pc><ph id="2"/></source></segment></unit></file></xliff>'
    )
    root = etree.fromstring(rewritten("a.xliff", source.encode("utf-16"), lambda _: "<1>Start</1> drücken<2/>"))
    segment = root.find(".//{*}segment")
    assert (root.get("trgLang"), segment.get("state")) == ("de", "translated")
    assert [(etree.QName(element).localname, element.text, element.tail) for element in segment[1]] == [
        ("pc", "Start", " drücken"),
        ("ph", None, None),
    ]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.json", '{"a": "b",\n "c" "d"}', "Line 2 is not valid JSON: a colon"),
        ("a.json", '{"a": ["b"', r"ends without its \]"),
        ("a.jsonl", '{"a": "b"}\n{"a": oops}\n', "Line 2"),
        ("a.json", "[" * 101 + "]" * 101, "nested deeper"),
        ("a.json", json.dumps("{n, plural, other {" * 200), "nested deeper"),
        ("a.yaml", "a: b\n c: [d\n", "Line 2 is not valid YAML"),
        ("a.yaml", "[" * 101 + "]" * 101, "nested deeper"),
        ("a.po", 'msgid "a"\nmsgid "b"\nmsgstr ""', "Line 2 is not valid PO"),
        ("a.xlf", "<html/>", "not XLIFF"),
        ("a.xlf", '<!DOCTYPE xliff [<!ENTITY a "b">]><xliff>&a;</xliff>', "entities"),
    ],
)
def test_bad_files_name_their_line(name, text, message):
    with pytest.raises(InputError, match=message):
        texts(name, text)
