"""An output that holds part of its own prompt is retried, then flagged, and never passed or cached."""

from itertools import permutations

import pytest

from inference.core.catalogue import FAMILIES
from inference.core.languages import all_languages
from inference.translation.checks import instruction as instruction_check
from inference.translation.checks.instruction import repeats_prompt
from inference.translation.profile import Profile
from tests.support.scripted import codes, run_lines

LANGUAGES = all_languages()
BAG, ENGLISH = "这款背包可以装下电脑。", "This backpack can hold a laptop."


def is_noticed(pair, source, output, family="hy-mt3"):
    source_language, target = (LANGUAGES[code] for code in pair.split())
    profile = Profile("", "", FAMILIES[family], tuple(LANGUAGES), tuple(LANGUAGES))
    return repeats_prompt(profile.prompt(source, source_language, target), source, output, target)


@pytest.mark.parametrize(
    ("pair", "source", "output"),
    [
        ("zh en", BAG, f"Translate the following text into English. Only output the result:\n\n{ENGLISH}"),
        ("zh en", BAG, "Translate the text below into English, with no additional explanation."),
        ("zh en", BAG, f"Here is the translation: {ENGLISH}"),
        ("zh de", BAG, "Übersetzen Sie den folgenden Text ins Deutsche. Dieser Rucksack fasst einen Laptop."),
        ("zh fr", BAG, "Traduisez le texte suivant en français : Ce sac à dos peut contenir un ordinateur."),
        ("zh ru", BAG, "Переведите следующий текст на русский язык. В рюкзак помещается ноутбук."),
        ("zh ja", BAG, "以下のテキストを日本語に翻訳してください。このリュックにはパソコンが入ります。"),
        ("zh ko", BAG, "다음 텍스트를 한국어로 번역하세요. 이 배낭에는 노트북이 들어갑니다."),
        ("zh ar", BAG, "ترجم النص التالي إلى العربية: تتسع هذه الحقيبة لحاسوب."),
        ("zh vi", BAG, "Dịch đoạn văn sau sang tiếng Việt: Ba lô này đựng vừa máy tính."),
        ("zh th", BAG, "แปลข้อความต่อไปนี้เป็นภาษาไทย กระเป๋าใบนี้ใส่คอมพิวเตอร์ได้"),
        ("en zh", ENGLISH, f"将以下文本翻译为中文，注意只需要输出翻译后的结果：{BAG}"),
        ("en zh-Hant", ENGLISH, "請將以下文本翻譯為繁體中文。這款背包可以裝下電腦。"),
        ("en de", "Our translation is free.", "Übersetze den Text ins Deutsche: Unsere Übersetzung ist kostenlos."),
    ],
)
def test_an_instruction_is_noticed_in_the_language_that_it_comes_back_in(pair, source, output):
    assert is_noticed(pair, source, output)


@pytest.mark.parametrize(
    ("pair", "source", "output"),
    [
        ("zh en", "请把说明书翻译成英语。", "Please translate the manual into English."),
        ("zh en", "译者：王芳", "Translator: Wang Fang"),
        ("zh en", "我们提供英语口译。", "We offer English interpreting."),
        ("en zh", "We need an English interpreter", "我们需要一名英语翻译"),
        ("zh en", "【包邮】竹制砧板", "[Free shipping] Bamboo cutting board"),
        ("zh en", "他说这很好", "He said: this is good"),
        ("en de", "Translate the following text into German:", "Übersetzen Sie den folgenden Text ins Deutsche:"),
        ("zh en", "背景信息：本店创立于1998年", "Background information: the shop was founded in 1998"),
        ("zh en", "销量增长意味着利润提高", "Higher sales translate into higher profit"),
    ],
)
def test_a_text_about_translating_is_not_mistaken_for_one(pair, source, output):
    assert not is_noticed(pair, source, output)


@pytest.mark.parametrize("family", [name for name in FAMILIES if name.startswith(("hy-", "hunyuan"))])
@pytest.mark.parametrize(
    ("source", "target", "text", "right"), [("zh", "en", BAG, ENGLISH), ("en", "zh", ENGLISH, BAG)]
)
def test_every_familys_own_instruction_is_noticed(scripted, family, source, target, text, right):
    translator = scripted(lambda *_: translator.engine.prompts[-1].instruction + right, family=family)
    assert codes(run_lines(translator, [text], source, target)) == ["instruction"]


@pytest.mark.parametrize("heading", ["【背景信息】", "【待翻译文本】\n", "[Background Information] ", "[Text]\n"])
def test_a_heading_of_the_prompt_is_noticed(scripted, heading):
    job = run_lines(scripted(lambda *_: heading + ENGLISH), [BAG], "zh", "en", background_text="箱包店")
    assert (job.translations, codes(job)) == ([BAG], ["instruction"])


def test_a_line_of_the_glossary_is_noticed(scripted, tmp_path):
    (tmp_path / "terms.csv").write_text("zh,en\n背包,backpack\n", "utf-8")
    translator = scripted(lambda *_: f"Backpack translates to backpack. {ENGLISH}")
    assert codes(run_lines(translator, [BAG], "zh", "en", glossary=tmp_path / "terms.csv")) == ["instruction"]


def test_it_is_retried_once_and_never_cached(scripted):
    answers = iter([f"Translation: {ENGLISH}"] * 3 + [ENGLISH])
    translator = scripted(lambda *_: next(answers))
    first, second = (run_lines(translator, [BAG], "zh", "en") for _ in range(2))
    assert (first.translations, codes(first)) == ([BAG], ["instruction"])
    assert (second.translations, codes(second), len(translator.engine.asked)) == ([ENGLISH], [], 4)


def test_one_that_was_cached_unchecked_is_asked_for_again(scripted, monkeypatch):
    answers = iter([f"Translation: {ENGLISH}", ENGLISH])
    translator = scripted(lambda *_: next(answers))
    with monkeypatch.context() as unchecked:
        unchecked.setattr("inference.translation.checks.judging.check_instruction", lambda *_: None)
        unchecked.setattr("inference.translation.cached._CHECKS", "0")
        assert [run_lines(translator, [BAG], "zh", "en").report.cached for _ in range(2)] == [0, 1]
    assert run_lines(translator, [BAG], "zh", "en").translations == [ENGLISH]


def test_every_language_has_its_word_for_translating():
    assert {language.base for language in LANGUAGES.values()} <= instruction_check.translate_stems().keys()


def test_peoples_translations_raise_no_alarm(ntrex):
    pairs = list(permutations([code for code in ntrex[0] if code in LANGUAGES], 2))
    alarms = [
        row[target]
        for source, target in pairs
        for row in ntrex
        if is_noticed(f"{source} {target}", row[source], row[target])
    ]
    assert len(pairs) >= 12 and len(alarms) <= len(pairs) * len(ntrex) / 10_000, alarms
