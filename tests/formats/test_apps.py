"""App strings, read back by the programs that consume them."""

import gettext
import json
import plistlib
import random
import re
import subprocess

import javaproperties
import pytest
import yaml

from inference.core.errors import InputError
from inference.formats import read_document
from tests.conftest import program
from tests.support.generated import mutated
from tests.support.samples import notes, rewritten, texts
from tests.support.scripted import edition, run_file
from tests.support.stand_ins import cyrillic

ANDROID = r"""<?xml version="1.0" encoding="utf-8"?>
<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2" xmlns:tools="http://schemas.android.com/tools">
    <string name="brand" translatable="false">Kettle Club</string>
    <!-- A button -->
    <string name="order">Order</string>
    <string name="warning">Don\'t touch the \"hot\" lid.\nWait &amp; see</string>
    <string name="hello">Hello <xliff:g id="name" example="Ann">%1$s</xliff:g>, you owe <b>%2$d coins</b></string>
    <string name="alias">@string/order</string>
    <string name="rich"><![CDATA[Read the <a href="https://example.org">terms</a>]]></string>
    <string-array name="days"><item>Monday</item><item>Tuesday</item></string-array>
    <plurals name="files">
        <item quantity="one">%d file</item>
        <item quantity="other">%d files</item>
    </plurals>
    <color name="accent">#ff0000</color>
</resources>
"""
STRINGS = (
    '/* A button */\n"order" = "Order";\n// Shown once\n"hi" = "Say \\"hello\\" to %@\\nand to %@";\n"Bare key";\n'
)
FORMS = {"NSStringFormatSpecTypeKey": "NSStringPluralRuleType", "NSStringFormatValueTypeKey": "d"}
STRINGSDICT = plistlib.dumps(
    {"files": {"NSStringLocalizedFormatKey": "%#@n@", "n": FORMS | {"one": "%d file", "other": "%d files"}}}
).decode()


def unit(text):
    return {"stringUnit": {"state": "translated", "value": text}}


XCSTRINGS = json.dumps(
    {
        "sourceLanguage": "en",
        "strings": {
            "%lld files": {
                "localizations": {
                    "en": {"variations": {"plural": {"one": unit("%lld file"), "other": unit("%lld files")}}}
                }
            },
            "Done": {"localizations": {"ru": unit("Готово")}},
            "Kettle Club": {"shouldTranslate": False},
            "Order": {"comment": "A button"},
        },
        "version": "1.0",
    },
    ensure_ascii=False,
    indent=2,
    separators=(",", " : "),
)
PROPERTIES = r"""# A button
order=Order
long\ key : First half, \
    second half
owed = It''s {0} coins
cafe=Caf\u00e9 menu
"""
RAILS = """en:
  date:
    formats:
      long: "%B %d, %Y"
    order: [year, month, day]
  cart:
    total: "Total %<amount>.2f due"
    files:
      one: "%{count} file"
      other: "%{count} files"
"""
PO = """msgid ""
msgstr "Content-Type: text/plain; charset=UTF-8\\n"

#. A button
msgctxt "verb"
msgid "Order"
msgstr ""

msgctxt "sorting"
msgid "Order"
msgstr ""

#, c-format
msgid "%d file"
msgid_plural "%d files"
msgstr[0] ""
msgstr[1] ""
"""
I18NEXT = '{\n  "files_one": "{{count}} file",\n  "files_other": "{{count}} files"\n}\n'
ICU = '{"files": "{n, plural, one {# file} other {# files}}"}'
FILES = {
    "strings.xml": ANDROID,
    "a.strings": STRINGS,
    "a.stringsdict": STRINGSDICT,
    "a.xcstrings": XCSTRINGS,
    "a.properties": PROPERTIES,
    "en.yml": RAILS,
    "a.po": PO,
    "a.json": I18NEXT,
    "a.arb": ICU,
}


def russian(text, _=None):
    """It knows one noun well."""
    forms = {"21": "21 файл", "2": "2 файла", "5": "5 файлов", "1.5": "1,5 файла"}
    return forms[found[1]] if (found := re.fullmatch(r"([\d.]+) files?", text)) else cyrillic(text)


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert not done.returncode, done.stderr
    return done.stdout


@pytest.mark.parametrize("answer", [russian, lambda text: f'@l\'eau "{text}" & <? \\'])
def test_android_compiles_what_is_written(tmp_path, answer):
    (tmp_path / "values").mkdir()
    (tmp_path / "values/strings.xml").write_text(rewritten("strings.xml", ANDROID, answer, "ru"))
    run(program("aapt2"), "compile", "-o", tmp_path, tmp_path / "values/strings.xml")
    compiled = run(program("aapt2"), "dump", "apc", *tmp_path.glob("*.flat"))
    assert f'"{answer("Order")}"' in compiled and f'"{answer("Tuesday")}"' in compiled
    assert "%1$s" in compiled and "%2$d" in compiled and "#ffff0000" in compiled and "@string/order" in compiled
    if answer is russian:
        assert 'Дон\'т тоуцх тхе "хот" лид.' in compiled
        assert all(f"%d {form}" in compiled for form in ("файл", "файла", "файлов"))


def test_android_leaves_what_is_marked_and_other_xml_is_refused():
    assert "Kettle Club" in notes("strings.xml", ANDROID) and "Kettle Club" not in texts("strings.xml", ANDROID)
    assert '<![CDATA[READ THE <a href="https://example.org">TERMS</a>]]>' in rewritten("a.xml", ANDROID, str.upper)
    with pytest.raises(InputError, match="Android"):
        texts("pom.xml", "<project><name>Shop</name></project>")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_apple_strings_keep_their_keys_and_number_their_arguments(encoding):
    written = rewritten("a.strings", STRINGS.encode(encoding), cyrillic, "ru").decode("utf-8-sig")
    assert written == (
        '/* A button */\n"order" = "Ордер";\n// Shown once\n"hi" = "Саы \\"хелло\\" то %@\\nанд то %@";\n'
        '"Bare key" = "Баре кеы";\n'
    )


def test_a_stringsdict_gets_the_forms_of_its_language():
    files = plistlib.loads(rewritten("a.stringsdict", STRINGSDICT, russian, "ru").encode())["files"]
    assert files["NSStringLocalizedFormatKey"] == "%#@n@"
    assert files["n"] == FORMS | {"one": "%d файл", "few": "%d файла", "many": "%d файлов", "other": "%d файла"}


def test_a_string_catalogue_gains_a_language_and_loses_nothing():
    written = rewritten("a.xcstrings", XCSTRINGS, russian, "ru")
    before, after = json.loads(XCSTRINGS)["strings"], json.loads(written)["strings"]
    assert written == json.dumps(json.loads(written), ensure_ascii=False, indent=2, separators=(",", " : "))
    assert (after["Done"], after["Kettle Club"]) == (before["Done"], before["Kettle Club"])
    assert after["Order"] == {"comment": "A button", "localizations": {"ru": unit("Ордер")}}
    assert after["%lld files"]["localizations"]["ru"]["variations"]["plural"]["many"] == unit("%lld файлов")
    assert after["%lld files"]["localizations"]["en"] == before["%lld files"]["localizations"]["en"]


def test_properties_are_read_back_as_they_were_translated():
    written = rewritten("a.properties", PROPERTIES, lambda text: f"= l'{cyrillic(text)} \\ 😀", "ru")
    assert written.isascii() and javaproperties.loads(written) == {
        "order": "= l'Ордер \\ 😀",
        "long key": "= l'Фирст халф, сецонд халф \\ 😀",
        "owed": "= l''Ит''с {0} цоинс \\ 😀",
        "cafe": "= l'Цафé мену \\ 😀",
    }


def test_ruby_finds_the_targets_root_and_its_forms(tmp_path):
    (tmp_path / "ru.yml").write_text(rewritten("en.yml", RAILS, russian, "ru"))
    script = """I18n.load_path << "ru.yml"; I18n.locale = :ru
    puts I18n.t("cart.total", amount: 3), I18n.t("cart.files.many", count: 11), I18n.t("date.formats.long"),
         I18n.t("date.order").join("-")"""
    printed = run(program("ruby"), "-Eutf-8", "-ri18n", "-e", script, cwd=tmp_path)
    assert printed.splitlines() == ["Тотал 3.00 дуе", "11 файлов", "%B %d, %Y", "year-month-day"]


def test_gettext_picks_each_form(tmp_path):
    (tmp_path / "ru.po").write_text(rewritten("a.po", PO, russian, "ru"))
    run(program("msgfmt"), "--check-format", "-o", tmp_path / "ru.mo", tmp_path / "ru.po")
    with (tmp_path / "ru.mo").open("rb") as file:
        catalogue = gettext.GNUTranslations(file)
    said = [catalogue.ngettext("%d file", "%d files", count) % count for count in (1, 3, 11, 101)]
    assert said == ["1 файл", "3 файла", "11 файлов", "101 файл"]


@pytest.mark.parametrize(
    ("language", "forms"),
    [("zh", "other"), ("de", "one other"), ("pl", "one few many other"), ("ar", "zero one two few many other")],
)
def test_every_format_gets_the_forms_that_its_target_needs(language, forms):
    def written(name):
        return rewritten(name, FILES[name], str.upper, language)

    catalogue = json.loads(written("a.xcstrings"))["strings"]["%lld files"]["localizations"]
    found = [
        re.findall(r'quantity="(\w+)"', written("strings.xml")),
        plistlib.loads(written("a.stringsdict").encode())["files"]["n"].keys() - FORMS.keys(),
        catalogue[{"zh": "zh-Hans"}.get(language, language)]["variations"]["plural"],
        next(iter(yaml.safe_load(written("en.yml")).values()))["cart"]["files"],
        [key.removeprefix("files_") for key in json.loads(written("a.json"))],
        re.findall(r"(\w+) \{", written("a.arb")),
    ]
    assert [sorted(own) for own in found] == [sorted(forms.split())] * len(found)


def test_a_plural_whose_number_is_lost_is_flagged(tmp_path, scripted):
    (tmp_path / "en.json").write_text(I18NEXT)
    translator = scripted(lambda text, _: "пять файлов" if text.startswith("5") else russian(text))
    job = run_file(translator, tmp_path / "en.json", "ru", source="en", out=tmp_path / "ru.json")
    assert [row.source for row in job.report.flagged] == ["5 files"]
    assert all("{{count}}" in text for text in json.loads((tmp_path / "ru.json").read_text()).values())


def test_two_entries_with_one_text_are_asked_with_their_contexts(tmp_path, scripted):
    (tmp_path / "a.po").write_text(PO)
    answers = iter(["Заказать", "Порядок"])
    translator = scripted(lambda text, _: next(answers) if text == "Order" else russian(text))
    run_file(translator, tmp_path / "a.po", "ru", source="en", out=tmp_path / "ru.po")
    prompts = [prompt.preface for prompt in translator.engine.prompts if prompt.text == "Order"]
    assert "A button" in prompts[0] and "verb" in prompts[0] and "sorting" in prompts[1]
    assert {"Заказать", "Порядок"} <= set(re.findall(r"\w+", (tmp_path / "ru.po").read_text()))


@pytest.mark.parametrize(
    "text",
    [
        "Go to $t(common.checkout) to pay",
        "See @:common.terms or @.lower:(common.help) first",
        "Handed to :courier on :date.",
        "{0} Empty hall|{1} One seat|[2,*] :count seats",
        "Total: {{val, currency(USD)}}",
        "Read :ref:`the guide <setup-guide>` and run :command:`kettle`",
        "Ask on the `support page <https://example.org/help>`_ first",
        r"\C[2]Take the \I[64] sword, \N[1]!\C[0]",
    ],
)
def test_syntax_stays_and_its_words_are_translated(tmp_path, scripted, text):
    syntax = r"\$t\(.*?\)|@\S+|(?<!\w):\w+:`kettle`|:ref:|(?<!\w):\w+|\{\{.*\}\}|<.*?>|\\\w\[\d+\]"
    expected = "".join(part if at % 2 else cyrillic(part) for at, part in enumerate(re.split(f"({syntax})", text)))
    is_sphinx = "`" in text
    source = tmp_path / ("a.po" if is_sphinx else "a.json")
    source.write_text(f'msgid {json.dumps(text)}\nmsgstr ""\n' if is_sphinx else json.dumps({"text": text}))
    (written,) = run_file(scripted(cyrillic), source, "ru", source="en").written
    assert json.dumps(expected, ensure_ascii=False) in written.read_text()


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_is_read_or_refused(name):
    generator, language, read = random.Random(name), edition("ru"), 0
    for _ in range(300):
        try:
            document = read_document(name, mutated(FILES[name].encode(), generator), targets=[language.language])
            selection = document.select(())
            selection.rewrite([russian(segment.text) for segment in selection.segments], edition("ru"))
        except InputError:
            continue
        read += 1
    assert read
