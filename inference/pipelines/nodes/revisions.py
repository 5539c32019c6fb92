"""A translation may be taken back after it was given, and a row that has left its node cannot."""

import math
import time
from collections.abc import Iterable, Iterator

from inference.core.errors import ModelError
from inference.pipelines.context import Context
from inference.translation.brief import Result

# Long enough for an endpoint that has gone wrong to show it.
_AT_AN_ENDPOINT = 2.0


class TooLateToRevise(ModelError):
    """Rows that have gone on hold an answer that is no translation, so the job has to start again."""


def seconds_to_hold(context: Context) -> float:
    if context.holds_batches:
        return math.inf
    return _AT_AN_ENDPOINT if context.endpoint or context.settings.endpoint else 0


def held_back(batches: Iterable[list[Result]], seconds: float) -> Iterator[list[Result]]:
    held: dict[int, tuple[float, Result]] = {}
    try:
        for batch in batches:
            now = time.monotonic()
            for result in batch:
                if result.is_revision and result.flag and result.number not in held:
                    raise TooLateToRevise(result.flag.reason)
                held[result.number] = now + seconds, result
            if due := [number for number, (until, _) in held.items() if until <= now]:
                yield [held.pop(number)[1] for number in due]
    except TooLateToRevise:
        raise
    except ModelError:
        # What was sound until then is not done again.
        yield [result for _, result in held.values() if not result.is_revision]
        raise
    if held:
        yield [result for _, result in held.values()]
