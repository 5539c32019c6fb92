"""What each kind of job makes of its scored pairs: the doubtful ones, the counts, and the new columns."""

from collections.abc import Callable

from inference.jobs.addresses.outcomes.groups import Groups
from inference.jobs.addresses.outcomes.links import Links
from inference.jobs.addresses.outcomes.outcome import Outcome
from inference.jobs.addresses.outcomes.pairs import Pairs
from inference.matching.matcher import Matcher
from inference.store.job.address_rows import AddressRows

_KINDS: dict[str, Callable[[AddressRows, Matcher], Outcome]] = {"pairs": Pairs, "dedupe": Groups, "link": Links}


def outcome_of(kind: str, rows: AddressRows, matcher: Matcher) -> Outcome:
    return _KINDS[kind](rows, matcher)
