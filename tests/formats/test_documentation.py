"""Pages of documentation, built before and after; and books and subtitles."""

import random
import re

import markdown
import pytest
from lxml import html

from tests.conftest import ROOT
from tests.support.samples import epub, rewritten, texts, unzipped, zipped
from tests.support.scripted import run_file
from tests.support.stand_ins import cyrillic

EXTENSIONS = [
    *("abbr", "admonition", "attr_list", "def_list", "footnotes", "md_in_html", "tables", "toc", "meta"),
    *(f"pymdownx.{name}" for name in ("arithmatex", "details", "emoji", "keys", "mark", "superfences", "tabbed")),
    *("pymdownx.tasklist", "pymdownx.blocks.tab"),
]
BLOCKS = [
    '=== "First tab"\n\n    Some text\n\n=== "Second tab"\n\n    ``` py title="A long title"\n    code()\n    ```',
    '!!! warning "Mind the lid"\n\n    It gets hot.\n\n    - Wait a minute\n    - Then open it',
    "!!! note\n    Its kind is its title.",
    '???+ tip "Folded away"\n\n    Inner words\n\n    !!! info ""\n\n        Deeper words',
    "Press ++ctrl+alt+del++ and smile :smile: at ==this== part",
    "A [button](page.md){ .md-button } here\n{ #named .wide }",
    "The HTML rules\n\n*[HTML]: Hyper Text Markup Language",
    "Kettle\n:   Boils water\n\n    A second paragraph",
    'See the [long\nguide][ref] and [that](a.md "A link title")\n\n  [ref]: https://example.org "Another title"',
    "A claim[^1]\n\n[^1]: The proof\n    goes on\n\n    And on",
    "Where $a_i * b_i$ is small:\n\n$$\nx_i * y_i = z\n$$",
    '<div class="grid" markdown>\n\nA **bold** card\n\n</div>',
    "/// tab | Linux users\nRun it\n///",
    "- [x] Done task\n- [ ] Open task",
]


def built(page):
    return html.fragment_fromstring(markdown.markdown(page, extensions=EXTENSIONS), create_parent="main")


def structure(page):
    unseen = ("id", "title", "alt", "placeholder")
    return [
        (element.tag, [item for item in element.items() if item[0] not in unseen], len(list(element.iterancestors())))
        for element in built(page).iter("*")
        if element.tag != "a" or element.get("href")
    ]


def latin_words(page):
    root = built(page)
    for element in root.xpath("//code | //kbd | //script | //abbr | //*[@class='arithmatex']"):
        element.text, element[:] = "", []
    text = " ".join(root.xpath("//text() | //a/@title | //abbr/@title"))
    # The theme that knows these icons is not installed.
    return re.findall("[A-Za-z]{3,}", re.sub(r":[\w-]+:(?:\{.*?\})?", "", text))


def translated(tmp_path, scripted, page):
    (tmp_path / "page.md").write_text(page)
    return run_file(scripted(cyrillic), tmp_path / "page.md", "ru", source="en").written[0].read_text()


@pytest.mark.parametrize("seed", range(3))
def test_a_page_builds_as_before_with_every_word_translated(tmp_path, scripted, seed):
    page = "\n\n## Next part\n\n".join(random.Random(seed).sample(BLOCKS, len(BLOCKS))) + "\n"
    written = translated(tmp_path, scripted, page)
    assert structure(written) == structure(page)
    # The footnote's way back is the site's own.
    assert set(latin_words(written)) <= {"Jump", "back", "footnote", "the", "text"}


@pytest.mark.parametrize("name", ["annotations", "code-blocks", "grids", "lists", "tooltips"])
def test_real_pages_build_as_before(tmp_path, scripted, name):
    path = ROOT.parent / f"shared/data/files/markdown/{name}.md"
    if not path.exists():
        pytest.skip("the real pages are not here")
    page = path.read_text()
    written = translated(tmp_path, scripted, page)
    assert structure(written) == structure(page)
    assert len(latin_words(written)) < 0.03 * len(latin_words(page))


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("> [!NOTE]\n> Mind it\n", "> [!NOTE]\n> Минд ит\n"),
        (":::tip[Mind]\nit\n:::\n", ":::tip[Минд]\nит\n:::\n"),
        ("::: warning Mind\nit\n:::\n", "::: warning Минд\nит\n:::\n"),
        ('{{< figure src="a.png" caption="Mind it" >}}\n', '{{< figure src="a.png" caption="Минд ит" >}}\n'),
        (
            "{{% note %}}\nMind {{< param name >}} it\n{{% /note %}}\n",
            "{{% note %}}\nМинд {{< param name >}} ит\n{{% /note %}}\n",
        ),
        (
            "{{< highlight go >}}\nfunc main\n{{< /highlight >}}\n\nit\n",
            "{{< highlight go >}}\nfunc main\n{{< /highlight >}}\n\nит\n",
        ),
    ],
)
def test_the_blocks_of_other_dialects_stay(tmp_path, scripted, page, expected):
    assert translated(tmp_path, scripted, page) == expected


def test_links_still_lead_to_their_headings_across_a_folder(tmp_path, scripted):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/a.md").write_text("## Own part\n\nSee [one](b.md#cleaning-the-filter) and [two](#own-part).\n")
    (tmp_path / "docs/b.md").write_text("## Cleaning the `filter`\n\n## Never linked\n")
    run_file(scripted(cyrillic), tmp_path / "docs", "ru", source="en", out=tmp_path / "ru")
    first, second = ((tmp_path / "ru" / name).read_text() for name in ("a.md", "b.md"))
    assert built(first).get_element_by_id("own-part") is not None and "(b.md#cleaning-the-filter)" in first
    assert built(second).get_element_by_id("cleaning-the-filter") is not None and second.count("<a ") == 1


@pytest.mark.parametrize(
    ("language", "side", "mode"),
    [("en", "ltr", "horizontal-tb"), ("ar", "rtl", "horizontal-tb"), ("ja", "rtl", "vertical-rl")],
)
def test_a_book_turns_its_pages_as_its_language_does(language, side, mode):
    members = unzipped(epub("<p>冬天来了。</p>", {"style.css": "html { -epub-writing-mode: vertical-rl }"}))
    contents = next(name for name in members if name.endswith(".opf"))
    members[contents] = members[contents].replace(b"<spine", b'<spine page-progression-direction="rtl"')
    written = unzipped(rewritten("a.epub", zipped(members), cyrillic, language))
    assert f'page-progression-direction="{side}"' in written[contents].decode()
    assert mode in written["style.css"].decode()


def test_a_word_that_tags_split_reaches_the_model_whole():
    page = '<p><span class="drop">W</span>inter came early.</p>'
    assert texts("a.html", page) == ["Winter came early."]
    assert rewritten("a.html", page, lambda _: "Früh kam er.") == '<p><span class="drop">F</span>rüh kam er.</p>'
    letters = "".join(rf"{{\c&H0000{at:02}&}}{letter}" for at, letter in enumerate("Bakery"))
    cues = f"[Events]\nFormat: Start, End, Text\nDialogue: 0:00:01.00,0:00:02.00,{letters}\n"
    assert texts("a.ass", cues) == ["Bakery"]
    written = rewritten("a.ass", cues, lambda _: "Bäckerei")
    assert re.sub(r"\{.*?\}", "", written).endswith(",Bäckerei\n") and written.count("{") == 6
