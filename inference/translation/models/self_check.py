"""A model's first load: find the fastest build that computes what the model does, and a mask style that survives it."""

import hashlib
import json
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from inference.core.errors import InputError, ModelError
from inference.core.languages import all_languages
from inference.core.message import Message, chinese
from inference.core.privacy import PRIVATE
from inference.core.stage import STAGE
from inference.core.storage import write_whole
from inference.engines.protocol import Build, Decoding, Engine, Loader, Mismatch, Prompt, run_alone
from inference.translation.profile import Profile
from inference.translation.text.masking import HOLE, MASK_STYLES

logger = logging.getLogger(__name__)

LOSES_MASKS = Message(
    "This model often loses placeholders. Rows where it does are flagged and keep their source text.",
    "该模型经常丢失占位符。出现这种情况的行会被标记，并保留原文。",
)
_RECORD_VERSION = 1
_SENTENCES = (
    ("en", f"Your order {HOLE} has shipped, and it will arrive on {HOLE}."),
    ("en", f"Please rinse the filter before use, or visit {HOLE} for help."),
    ("zh", f"您的订单{HOLE}已经发货，预计{HOLE}送达。"),
    ("zh", f"使用前请先清洗滤网，详情请访问{HOLE}。"),
)


@dataclass(frozen=True)
class Verdict:
    build: Build
    mask_style: str
    warnings: tuple[str, ...] = ()


def load_checked(builder: Loader, profile: Profile, home: Path) -> tuple[Engine, Verdict]:
    """Load the fastest build that passes its check.

    The verdict is kept, so later loads of the same files on the same software skip the check.
    """
    builds = builder.builds()
    identity = json.dumps(
        [profile.revision, profile.family.name, builder.environment, [str(build) for build in builds]]
    )
    path = home / "checks" / f"{hashlib.sha256(identity.encode()).hexdigest()[:24]}.json"
    if builder.environment and (verdict := _read(path, builds)):
        try:
            return builder.load(verdict.build), verdict
        except InputError:
            raise
        except Exception:
            logger.debug("The build that passed before does not load", exc_info=True)
    STAGE.announce(
        f"Checking {profile.name} against its plain forward pass (first load only)",
        f"正在校验 {profile.name}（仅首次加载）",
    )
    engine, verdict, lasting = _check(builder, profile, builds)
    if lasting and builder.environment:
        _write(path, verdict)
    return engine, verdict


def probes(profile: Profile, style: str) -> list[Prompt]:
    languages = all_languages()
    prompts = []
    for code, text in _SENTENCES:
        others = [target for target in ("zh", "en", *profile.targets) if target in profile.targets and target != code]
        if code in profile.sources and others:
            prompts.append(profile.prompt(MASK_STYLES[style].number(text), languages[code], languages[others[0]]))
    if prompts:
        return prompts
    # A model that reads neither English nor Chinese still has to copy masks.
    source = languages[profile.sources[0]]
    return [profile.prompt(MASK_STYLES[style].number(_SENTENCES[0][1]), source, languages[profile.targets[0]])]


def _check(builder: Loader, profile: Profile, builds: Sequence[Build]) -> tuple[Engine, Verdict, bool]:
    # Vocabularies built for single sentences often have no braces.
    styles = sorted(MASK_STYLES, key=lambda style: profile.family.sentence_at_a_time and style == "braces")
    warnings: list[str] = []
    lasting, last_cause = True, ""
    # The fastest build whose logits are right, though it loses masks.
    fallback: tuple[Build, str] | None = None
    for build in builds:
        if fallback and build.precision == fallback[0].precision:
            continue
        engine = None  # Free the last build before loading the next.
        try:
            engine, built = builder.load(build, probes(profile, styles[0])), build
            style, survives = best_style(engine, profile, styles)
        except InputError:
            raise
        except Exception as error:
            if build == builds[-1] and not fallback:
                raise
            # Only a mismatch is sure to happen again; a full disk or a busy GPU is not.
            lasting &= isinstance(error, Mismatch)
            if fallback:
                break
            # Builds that fail alike, as for want of a library, are one thing to mend.
            if (cause := str(error) or repr(error)) != last_cause:
                warnings.append(_stepped_back(build, cause))
            last_cause = cause
            continue
        if survives:
            if fallback:
                warnings.append(_stepped_back(fallback[0], "it loses placeholders"))
            if style != styles[0]:
                mask = MASK_STYLES[style].mask(1)
                warnings.append(
                    Message(
                        f"This model loses the usual masks, so placeholders are shown to it as {mask}.",
                        f"该模型会丢失常用的占位标记，已改用 {mask}。",
                    )
                )
            return engine, Verdict(build, style, tuple(warnings)), lasting
        fallback = fallback or (build, style)
        # This build is the model's own arithmetic, so the plain path would lose the same masks.
        if build.precision == "fp32" or not builder.has_room_for_full_precision():
            break
    if fallback is None:
        raise ModelError(f"{profile.name} cannot be run.")
    warnings.append(LOSES_MASKS)
    if engine is None or built != fallback[0]:
        engine = None
        engine = builder.load(fallback[0], () if builder.environment else probes(profile, styles[0]))
    return engine, Verdict(*fallback, tuple(warnings)), lasting


def _stepped_back(build: Build, cause: str) -> Message:
    return Message(
        f"The {build} engine failed its check, so a slower one runs: {cause}.",
        f"{build} 引擎未通过自检，已改用较慢的引擎：{cause}。",
    )


def best_style(engine: Engine, profile: Profile, styles: Sequence[str]) -> tuple[str, bool]:
    """The first style whose masks all survive, or else the one that does best."""
    lost: Counter[str] = Counter()
    for group in (styles[:1], styles[1:]):
        asked = [(style, prompt) for style in group for prompt in probes(profile, style)]
        answers = generate(engine, [prompt for _, prompt in asked], 48, profile.family.repetition_penalty)
        for (style, prompt), answer in zip(asked, answers, strict=True):
            lost[style] += MASK_STYLES[style].numbers_in(prompt.text) != MASK_STYLES[style].numbers_in(answer)
        best = min(lost, key=lost.__getitem__)
        if not lost[best]:
            break
    return best, not lost[best]


def generate(engine: Engine, prompts: Sequence[Prompt], max_tokens: int, repetition_penalty: float = 1.0) -> list[str]:
    """Greedy answers from an engine that no batcher owns yet."""
    return [output.text for output in run_alone(engine, prompts, Decoding(max_tokens, 1, repetition_penalty))]


def _read(path: Path, builds: Sequence[Build]) -> Verdict | None:
    """A record that is missing, damaged or of another version only means checking again."""
    try:
        record = json.loads(path.read_text(encoding="utf-8"))
        warnings = tuple(Message(*pair) for pair in record["warnings"])
        verdict = Verdict(Build(**record["build"]), record["mask_style"], warnings)
        usable = record["version"] == _RECORD_VERSION and verdict.build in builds and verdict.mask_style in MASK_STYLES
    except (OSError, ValueError, KeyError, TypeError):
        return None
    return verdict if usable else None


def _write(path: Path, verdict: Verdict) -> None:
    record = {
        "version": _RECORD_VERSION,
        "build": asdict(verdict.build),
        "mask_style": verdict.mask_style,
        "warnings": [(warning, chinese(warning)) for warning in verdict.warnings],
    }
    try:
        write_whole(path, json.dumps(record, ensure_ascii=False).encode(), PRIVATE)
    except OSError as error:
        logger.warning("Cannot keep the result of the check, so it will run again: %s", error)
