"""Of a line that is partly in the target language, the rest is translated."""

import pytest

from tests.support.scripted import codes, dictionary, run_lines

GERMAN = "Der Wasserkocher schaltet sich automatisch ab, sobald das Wasser kocht. "
ENGLISH = "The kettle switches itself off as soon as the water boils, and it stays warm. "
CHINESE = "水烧开以后，水壶会自动断电，并且可以保温两个小时。"
ANSWERS = {
    "Do not cover the opening with your hand.": "Die Öffnung nicht mit der Hand abdecken.",
    "Keep away from children.": "Von Kindern fernhalten.",
    "do not put it in the dishwasher": "nicht in die Spülmaschine geben",
    "请勿干烧。": "Never boil it dry.",
    "请联系{1}退货。": "Contact {1} for returns.",
    "Never boil it dry.": "请勿干烧。",
}


@pytest.mark.parametrize(
    ("target", "before", "foreign", "after", "expected"),
    [
        ("de", GERMAN * 8, "Do not cover the opening with your hand.", "", None),
        ("de", GERMAN * 2, "Keep away from children.", " " + GERMAN, None),
        ("de", GERMAN * 40, "Do not cover the opening with your hand.", "", None),
        ("de", GERMAN + "\n", "Keep away from children.", "", None),
        ("de", GERMAN * 3, "do not put it in the dishwasher", "", None),
        ("en", ENGLISH * 6, "请勿干烧。", "", None),
        ("en", "", "请勿干烧。", ENGLISH, "Never boil it dry. "),
        ("en", "{name} " + ENGLISH, "请联系a@shop.example退货。", "", "Contact a@shop.example for returns."),
        ("zh", CHINESE * 20, "Never boil it dry.", "", None),
    ],
    ids=range(9),
)
def test_only_the_foreign_part_reaches_the_model(scripted, target, before, foreign, after, expected):
    translator = scripted(dictionary(ANSWERS))
    job = run_lines(translator, [before + foreign + after], "auto", target)
    assert (job.translations, codes(job)) == ([before + (expected or ANSWERS[foreign]) + after], [])
    assert len(translator.engine.asked) == 1


def test_a_line_that_is_wholly_in_the_target_language_is_still_skipped(scripted):
    job = run_lines(scripted(dictionary({})), [GERMAN * 40 + "Das ist alles. OK."], "auto", "de")
    assert (job.report.skipped, job.translator.engine.asked) == (1, [])


def test_t5_translates_the_english_and_says_what_it_cannot_read(t5):
    job = run_lines(t5, [GERMAN * 30 + "The house is red.", GERMAN * 8 + CHINESE], "auto", "de")
    assert job.translations == [GERMAN * 30 + "Das Haus ist rot.", GERMAN * 8 + CHINESE]
    assert codes(job) == ["unsupported_language"]
