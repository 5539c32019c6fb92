"""A shop's export has to import again."""

import csv
import io

import pytest

from inference.core.errors import InputError
from tests.support.scripted import run_file
from tests.support.stand_ins import cyrillic

SHOPIFY = """Handle,Title,Body (HTML),Vendor,Tags,Published,Option1 Name,Option1 Value,Variant Inventory Policy
anchor,Anchor Bracelet,<p>Made by hand.</p>,Sea Goods,"Leather, Gold",true,Title,Default Title,deny
scarf,Wool Scarf,,Sea Goods,Wool,false,Colour,Beige,continue
scarf,,,,,,,Cream,continue
"""
WOO = """\
ID,Type,SKU,Name,Published,Visibility in catalog,Tax status,Regular price,Categories,Attribute 1 value(s),Parent
7,variable,woo-tee,Plain Tee,1,visible,taxable,9,Clothing > Shirts,"Blue, Green",
8,variation,woo-tee-blue,Blue Tee,1,visible,taxable,9,,Blue,woo-tee
"""


@pytest.fixture
def translate(tmp_path, scripted):
    def run(table, answer=cyrillic, **options):
        (tmp_path / "shop.csv").write_text(table)
        translator = scripted(answer)
        job = run_file(translator, tmp_path / "shop.csv", "ru", source="en", **options)
        job.prompts, job.text = translator.engine.prompts, job.written[0].read_text("utf-8-sig")
        job.rows = list(csv.DictReader(io.StringIO(job.text)))
        return job

    return run


def test_only_the_prose_of_shopify_changes(translate):
    job = translate(SHOPIFY)
    assert job.text.splitlines() == [
        SHOPIFY.splitlines()[0],
        'anchor,Анцхор Брацелет,<p>Маде бы ханд.</p>,Sea Goods,"Леатхер, Голд",true,Title,Default Title,deny',
        "scarf,Шоол Сцарф,,Sea Goods,Шоол,false,Цолоур,Беиге,continue",
        "scarf,,,,,,,Цреам,continue",
    ]
    said = " ".join(note.source + note.reason for note in job.report.notes)
    assert "Shopify" in said and "Option1 Value" in said and "Variant Inventory Policy" in said


def test_woocommerce_keeps_its_lists_and_a_variation_its_parents_value(translate):
    assert translate(WOO).text.splitlines() == [
        WOO.splitlines()[0],
        '7,variable,woo-tee,Плаин Тее,1,visible,taxable,9,Цлотхинг > Схиртс,"Блуе, Греен",',
        "8,variation,woo-tee-blue,Блуе Тее,1,visible,taxable,9,,Блуе,woo-tee",
    ]


def test_an_ordinary_table_has_its_headers_translated_and_its_ids_left(translate):
    table = "Part,Link,Stocked,Remark\nlid-small,https://example.org/a,true,Fits all\nlid-big,/b/c,false,Rare\n"
    assert translate(table).text.splitlines() == [
        "Парт,Линк,Стоцкед,Ремарк",
        "lid-small,https://example.org/a,true,Фитс алл",
        "lid-big,/b/c,false,Раре",
    ]


def test_columns_are_chosen_and_skipped_by_patterns(translate):
    assert [name for name in translate(SHOPIFY, columns=["option*"], skipped=["*name"]).rows[0] if "_ru" in name] == [
        "Option1 Value_ru"
    ]
    row = translate(SHOPIFY, skipped=["T*"]).rows[1]
    assert (row["Title"], row["Tags"], row["Option1 Value"]) == ("Wool Scarf", "Wool", "Беиге")
    with pytest.raises(InputError, match="Prise"):
        translate(SHOPIFY, skipped=["Prise*"])


def test_html_in_a_cell_is_read_as_a_page_is(translate):
    body = "<p>Good <b>wool</b> here.</p><p>Wash cold.</p><img alt=Front><style>p{color:red}</style>[chart id=3]"
    job = translate(
        SHOPIFY.replace("<p>Made by hand.</p>", body),
        lambda text, _: "" if "wool" in text else cyrillic(text),
    )
    assert job.rows[0]["Body (HTML)"].endswith(
        '<p>Шасх цолд.</p><img alt="Фронт"><style>p{color:red}</style>[chart id=3]'
    )
    assert any("wool" in row.source for row in job.report.flagged)


def test_a_short_value_is_asked_with_its_column_and_two_variants_with_one_name_are_flagged(translate):
    job = translate(SHOPIFY, lambda text, _: "Бежевый" if text in ("Beige", "Cream") else cyrillic(text))
    assert "Option1 Value" in next(prompt.preface for prompt in job.prompts if prompt.text == "Beige")
    assert "Cream" in {row.source for row in job.report.flagged if row.code == "same_name"}
