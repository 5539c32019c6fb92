"""What a run is told: its settings, the glossary and the corrections."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from cachetools import LRUCache

from inference.core.languages import Language
from inference.core.message import Message
from inference.core.pair import Pair
from inference.core.segment import Note
from inference.core.settings import Settings
from inference.jobs.erasing import PhraseLedger
from inference.store.home import Home
from inference.store.pairs import Corrections, Terms
from inference.translation.brief import Brief
from inference.translation.profile import Profile
from inference.translation.text.glossary import Glossary

_lock = threading.Lock()
# With each glossary, the extra terms that it was made from: they are known by their identity.
_glossaries: LRUCache[object, tuple[Glossary, Sequence[Pair]]] = LRUCache(64)


@contextmanager
def open_brief(
    settings: Settings,
    source: Language | None,
    target: Language,
    extra: Sequence[Pair],
    home: Home | None = None,
    ledger: PhraseLedger | None = None,
) -> Iterator[Brief]:
    """Yield the `Brief` for a run.

    `extra` terms count more than the stored ones. `home` is opened here if it is not given.
    """
    with ExitStack() as stack:
        if not home and Home.exists_in(settings.user_folder):
            home = stack.enter_context(Home(settings.user_folder))
        glossary = glossary_for(Terms(home) if home else None, extra, source, target)
        corrections = partial(Corrections(home).find, language=target.code) if home else None
        traces = stack.enter_context(ledger.opened()) if ledger and settings.cache else None
        yield Brief(
            source,
            target,
            settings.quality,
            settings.cache,
            settings.style,
            glossary or None,
            corrections,
            settings.user.lower(),
            traces.add_phrases if traces else None,
        )


def glossary_for(stored: Terms | None, extra: Sequence[Pair], source: Language | None, target: Language) -> Glossary:
    """Kept, so that a pasted line does not wait for 50,000 terms to be indexed."""
    key = (stored.revision if stored else "", id(extra) if extra else None, source, target)
    with _lock:
        if key not in _glossaries:
            _glossaries[key] = Glossary([*(stored.into(target.code) if stored else ()), *extra], source, target), extra
        return _glossaries[key][0]


def unused_settings(profile: Profile, settings: Settings) -> list[Note]:
    wording, notes = profile.family.wording, []
    if settings.quality == "best" and not profile.has_beams:
        reason = Message(
            "An endpoint has no beam search, so it decoded greedily.", "模型服务不支持束搜索，已改用贪心解码。"
        )
        notes.append(Note("quality", "best", reason))
    unused = [
        ("context", "上下文", settings.context, wording.with_context),
        ("background", "背景", settings.background_text[:40] or Path(settings.background).name, wording.with_context),
        ("style", "风格", settings.style, wording.with_style),
    ]
    return notes + [
        Note(
            name,
            str(value),
            Message(
                f"{profile.name} has no {name} prompt, so this was not used.",
                f"{profile.name} 没有{zh}提示词，此设置未生效。",
            ),
        )
        for name, zh, value, prompt in unused
        if value and not prompt
    ]
