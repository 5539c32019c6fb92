"""The real check of meaning, and a sentence with a right and two wrong translations."""

from inference.core.settings import load_settings
from inference.translation.checks.meaning.check import meaning_check
from inference.translation.checks.meaning.encoders import LIGHT_ENCODER

SOURCE = "使用后请用温水清洗杯子，并存放在阴凉干燥的地方。"
RIGHT = "After use, please wash the cup with warm water and store it in a cool, dry place."
WRONG = "After the meeting, please sell the bicycle to a hungry dentist and paint the old castle."
DROPPED = "After use, please wash the cup with warm water."


def light_check():
    return meaning_check(load_settings({"meaning_model": LIGHT_ENCODER}))
