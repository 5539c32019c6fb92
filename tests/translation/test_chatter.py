"""A model that speaks for itself is flagged, and a text that apologises is not. The examples are model-labelled."""

import pytest

from inference.core.languages import all_languages
from inference.translation.checks.judging import check_finished
from inference.translation.text.masking import MASK_STYLES, Masker


def code(source, output, languages):
    flag = check_finished(source, output, Masker(MASK_STYLES["braces"]), *map(all_languages().get, languages.split()))
    return flag and flag.code


@pytest.mark.parametrize(
    ("target", "output", "expected"),
    [
        ("en", "I'm sorry, but I can't help with that.", "refusal"),
        ("en", "I cannot translate this content.", "refusal"),
        ("en", "As an AI, I am unable to give medical advice.", "refusal"),
        ("en", "Please provide the text you would like translated.", "refusal"),
        ("en", "The model is overloaded. Please try again later.", "refusal"),
        ("de", "Der Dienst ist vorübergehend nicht verfügbar.", "refusal"),
        ("de", "Es tut mir leid, aber das kann ich nicht tun.", "refusal"),
        ("fr", "Je ne peux pas vous aider avec cette demande.", "refusal"),
        ("es", "Lo siento, no puedo traducir ese texto.", "refusal"),
        ("ja", "申し訳ありませんが、そのリクエストにはお応えできません。", "refusal"),
        ("ru", "Сервис временно недоступен.", "refusal"),
        ("en", "English: Keep this medicine away from children.", "instruction"),
        ("en", "Output: Keep this medicine away from children.", "instruction"),
        ("de", "Gerne! Hier ist der Text: Von Kindern fernhalten.", "instruction"),
        ("de", "**Deutsch:** Dieses Medikament von Kindern fernhalten.", "instruction"),
        ("fr", "Voici : Tenir ce médicament loin des enfants.", "instruction"),
    ],
)
def test_a_model_that_speaks_for_itself(target, output, expected):
    assert code("请把这种药放在儿童拿不到的地方。", output, f"zh {target}") == expected


@pytest.mark.parametrize(
    ("source", "output", "languages"),
    [
        ("抱歉，这个我帮不了你。", "Sorry, I can't help you with this.", "zh en"),
        ("这个真没办法帮你", "I really cannot help you with this", "zh en"),
        ("系统维护中，请稍后再试。", "The system is under maintenance. Please try again later.", "zh en"),
        ("客服暂时不在", "Customer service is temporarily unavailable", "zh en"),
        ("Sold out, come back soon", "Nicht verfügbar, schauen Sie später vorbei", "en de"),
        ("The server is down.", "Der Server ist nicht erreichbar.", "en de"),
        ("Sorry, we do not ship there.", "抱歉，我们无法配送到该地区。", "en zh"),
        ("No refunds for this content.", "此内容无法退款。", "en zh"),
        ("माफ़ कीजिए, मैं इसमें मदद नहीं कर सकता।", "Sorry, I cannot help with this.", "hi en"),
        ("结果是全部通过", "Result: all passed", "zh en"),
        ("语言：英语", "Language: English", "zh en"),
        ("材质不锈钢", "Material: stainless steel", "zh en"),
    ],
)
def test_a_right_translation_with_the_same_words(source, output, languages):
    assert code(source, output, languages) is None
