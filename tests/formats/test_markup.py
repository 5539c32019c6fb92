"""Markdown, HTML and EPUB."""

import re

import pytest
from lxml import etree
from markdown_it import MarkdownIt

from inference.core.errors import InputError
from tests.support.samples import epub, notes, rewritten, texts, unzipped
from tests.support.scripted import dictionary, run_file

D3 = '## 安装\n\n- 运行 `cup --reset` 并阅读[说明](docs/安装.md)\n\n```python\nprint("你好")\n```\n'
D4 = '<p>Order <em><b>two spare</b></em> filters <a href="/f?a=1&amp;b=2">here</a>.</p>'


def through(translator, path, text, target):
    path.write_text(text, "utf-8")
    return run_file(translator, path, target).written[0].read_text("utf-8")


def test_d3_markdown_syntax_and_code_stay(scripted, tmp_path):
    translator = scripted(
        dictionary({"安装": "Setting up", "运行 {1} 并阅读{2}说明{3}": "Run {1} and read{2}the guide{3}"})
    )
    expected = (
        '## Setting up\n\n- Run `cup --reset` and read [the guide](docs/安装.md)\n\n```python\nprint("你好")\n```\n'
    )
    assert through(translator, tmp_path / "a.md", D3, "en") == expected


def test_d3_real_model(t5, tmp_path):
    source = (
        "## The house\n\n- Run `cup --reset` and read [the book](docs/安装.md) today.\n\n```\nprint('the house')\n```\n"
    )
    output = through(t5, tmp_path / "a.md", source, "de")
    assert re.fullmatch(
        r"## Das Haus\n\n- .*`cup --reset`.*\[.+\]\(docs/安装.md\).*\n\n```\nprint\('the house'\)\n```\n", output
    )


def test_d4_a_sentence_is_not_cut_at_inline_tags(scripted, tmp_path):
    translator = scripted(lambda *_: "Bestellen Sie {3}hier{4} {1}zwei weitere{2} Filter.")
    output = through(translator, tmp_path / "a.html", D4, "de")
    assert translator.engine.asked[0][0] == "Order {1} two spare {2} filters {3} here {4}."
    assert output == '<p>Bestellen Sie <a href="/f?a=1&amp;b=2">hier</a> <em><b>zwei weitere</b></em> Filter.</p>'


def test_no_space_is_left_before_a_comma(scripted, tmp_path):
    translator = scripted(lambda *_: "{1} Ziehen Sie ihn {2} {3} , bevor Sie spülen. {4}")
    output = through(translator, tmp_path / "a.html", "<b>Pull it out</b> <i>before you wash up.</i>", "de")
    assert output == "<b>Ziehen Sie ihn</b><i>, bevor Sie spülen.</i>"


def test_d4_real_model(t5, tmp_path):
    root = etree.fromstring(through(t5, tmp_path / "a.html", D4, "de"))
    assert sorted(element.tag for element in root.iter() if "".join(element.itertext()).strip()) == [
        "a",
        "b",
        "em",
        "p",
    ]
    assert root.find("em/b") is not None and root.find(".//a").get("href") == "/f?a=1&b=2"
    assert "zwei" in "".join(root.itertext()).lower()


MARKDOWN = """---
title: "Kettle: a manual"
slug: kettle
---
Setext title
============

> - A quoted item that
>   runs on, with a hard  
>   break[^1]

1. [ ] Buy ![a photo](a.png "tip") and [tea] for $x_1$ <kbd>Ctrl</kbd> <http://a.example>

| Part | Use a\\|b |
|---|---|
| lid | lid |

<div align="center">Raw <b>block</b></div>

    indented code

[tea]: /tea
[^1]: A note here
"""  # noqa: W291


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_markdown_keeps_its_structure(newline):
    source = MARKDOWN.replace("\n", newline)
    assert texts("a.md", source) == [
        "Kettle: a manual",
        "Setext title",
        "A quoted item that runs on, with a hard\nbreak",
        "Buy <1>a photo</1> and <2>tea</2> for <3/> <4/> <5/>",
        *("tip", "Part", "Use a|b", "lid", "lid", "Raw <1>block</1>", "A note here"),
    ]
    assert [note.split()[0] for note in notes("a.md", source)] == ["title:", "indented"]
    output, render = rewritten("a.md", source, str.upper), MarkdownIt().enable("table").render
    assert texts("a.md", output) == [text.upper() for text in texts("a.md", source)]
    assert re.findall("<[^>]*>", render(output).replace("A PHOTO", "a photo").replace("TIP", "tip")) == re.findall(
        "<[^>]*>", render(source)
    )
    assert output.count("\n") == output.count(newline) and "slug: kettle" in output and "[TEA][tea]" in output


@pytest.mark.parametrize(
    ("translation", "shown"),
    [
        ("请先<1>拔掉，</1>再清洗", "<p>请先<strong>拔掉，</strong>再清洗</p>"),
        ("1. Mai <1>frei</1>", "<p>1. Mai <strong>frei</strong></p>"),
        ("# <1>eins</1> *zwei*", "<p># <strong>eins</strong> *zwei*</p>"),
    ],
)
def test_a_translation_never_becomes_markdown_syntax(translation, shown):
    assert MarkdownIt().render(rewritten("a.md", "Please __unplug__ it", lambda _: translation)).strip() == shown


PAGE = """<!DOCTYPE html>
<HTML lang=en><head><title>Tea &amp; more</title><meta name="description" content='A shop'>
<style>p > b { content: "text" }</style><script>if (a<b) say("<p>hello</p>")</script></head>
<body><ul><li>One
    item<li>See <img src=a.png alt="a cup"> and <code>rm -r</code><br>now <span translate="no">Acme Mug</span></ul>
<pre>keep   this</pre><p>Hello {{ a < b }} <!-- aside --><i>unclosed</p><input type=submit value=Send>
</body></HTML>"""


def test_html_changes_only_its_text():
    assert sorted(texts("a.html", PAGE)) == sorted(
        ["Tea & more", "A shop", "One item", "a cup", "See <1/> and <2/>\nnow <3/>", "Hello <1/> <2/>unclosed", "Send"]
    )
    assert notes("a.html", PAGE) == ["Acme Mug", "keep   this"]
    expected = PAGE
    for old, new in {
        **{
            "lang=en": 'lang="de"',
            "Tea &amp; more": "TEA &amp; MORE",
            "'A shop'": '"A SHOP"',
            "One\n    item": "ONE ITEM",
        },
        **{"See": "SEE", "a cup": "A CUP", " and ": " AND ", "now": "NOW", "Hello": "HELLO", "unclosed": "UNCLOSED"},
        "=Send": '="SEND"',
    }.items():
        expected = expected.replace(old, new)
    assert rewritten("a.html", PAGE, str.upper) == expected


def test_a_page_states_its_new_encoding_and_direction():
    old = '<html><head><meta http-equiv="Content-Type" content="text/html; charset=gb2312"></head><p>镕炉</p>'
    assert rewritten("a.html", old.encode("gbk"), {"镕炉": "Öfen"}).decode() == old.replace("gb2312", "utf-8").replace(
        "镕炉", "Öfen"
    )
    output = rewritten("a.html", "<html><head></head><p>Hello</p>", {"Hello": "مرحبا"}, "ar")
    assert output == '<html dir="rtl"><head><meta charset="utf-8"></head><p>مرحبا</p>'


def test_a_book_has_its_title_contents_and_language_changed():
    data = epub("<html><body><p>One<br/>two</p></body></html>", title="Tea &amp; cake", contents="First chapter")
    assert texts("a.epub", data) == ["Tea & cake", "One\ntwo", "First chapter"]
    output = rewritten("a.epub", data, str.upper)
    assert output[30:58] == b"mimetypeapplication/epub+zip"
    assert b"TEA &amp; CAKE</dc:title><dc:language>de<" in unzipped(output)["OPS/book.opf"]
    assert etree.fromstring(unzipped(output)["OPS/one a.xhtml"]).find("body/p/br").tail == "TWO"


def test_a_book_with_drm_is_refused_and_one_with_locked_fonts_is_not():
    def locked(name):
        return epub("<p>Hello</p>", {"META-INF/encryption.xml": f'<e><CipherReference URI="{name}"/></e>'})

    assert texts("a.epub", locked("OPS/font.otf")) == ["Hello"]
    with pytest.raises(InputError, match="DRM"):
        texts("a.epub", locked("OPS/one%20a.xhtml"))


def test_markdown_past_the_nesting_limit_is_refused():
    with pytest.raises(InputError, match="nested deeper"):
        texts("a.md", ">" * 500 + " text")
