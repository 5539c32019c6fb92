"""The source language to translate a text from, where none is stated."""

from inference.core.languages import Language, all_languages
from inference.core.message import Message
from inference.core.segment import Flag
from inference.translation.profile import Profile
from inference.translation.text.detection import detect, is_surely_in, script_share


def route(text: str, target: Language, profile: Profile) -> tuple[Language | None, Flag | None]:
    """The language, if it can be told, or a flag where the model cannot read the text.

    A text whose source is the target is left as it is, so a mere guess never gives that answer.
    """
    guess = detect(text)
    found = guess.language
    if found == target and is_surely_in(text, target):
        return target, None
    if found and found != target and found.code in profile.sources:
        return found, None
    if not profile.needs_source:
        # A chat model is not told the source, so an unknown one is no obstacle.
        return (None if found == target else found), None
    if not guess.sure:
        for code in ("en", "zh", *profile.sources):
            likely = all_languages()[code]
            if code in profile.sources and likely != target and script_share(text, likely.script) > 0.5:
                return likely, None
    if found == target:
        return target, None
    choices = ", ".join(profile.sources)
    reason = Message(
        f"This looks like {found.english if found else 'another language'}, and {profile.name} translates only from: "
        f"{choices}.",
        f"这段文字像是{found.chinese if found else '其他语言'}，而 {profile.name} 支持的源语言只有：{choices}。",
    )
    return found, Flag("unsupported_language", reason)
