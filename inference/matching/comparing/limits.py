"""The most that a pair may score, whatever the rules or a model make of what the two have in common."""

from enum import IntEnum

from rapidfuzz.distance import Hamming

from inference.matching.comparing.accounting import leftovers, share_a_road
from inference.matching.comparing.evidence import DIFFERENT, MISSING, Evidence
from inference.matching.comparing.reasons import has_difference
from inference.matching.comparing.scores import DOUBTFUL, Judgement
from inference.matching.parsing.doors import has_door

_ANOTHER_DOOR = 0.55
_UNACCOUNTED = 0.75


class Apartness(IntEnum):
    """How much it takes to believe that two addresses are the same."""

    NONE = 0
    # A name or a word differs, which may be another name for the same thing.
    IN_WORDS = 1
    # A number or a division differs.
    IN_NUMBERS = 2


def is_another_door(evidence: Evidence) -> bool:
    is_other_number = evidence.number == DIFFERENT and (evidence.road > 0 or not evidence.twins)
    return is_other_number or DIFFERENT in evidence.inner or evidence.sections == DIFFERENT or evidence.area is not None


def _is_a_look_alike(evidence: Evidence) -> bool:
    """Whether all that they have in common is two real names that are much alike."""
    a, b = evidence.a, evidence.b
    if a.is_latin:
        return False
    if a.names and b.names:
        ends = a.names[-1], b.names[-1]
        is_one_character = len(ends[0].text) == len(ends[1].text) and Hamming.distance(ends[0].text, ends[1].text) == 1
        return is_one_character and ends[0].sound != ends[1].sound
    return bool(a.road and b.road) and not share_a_road(a, b)


def limit_of_a_model(evidence: Evidence, level: str) -> float:
    """At the place level a model may know that two wordings are one place. It cannot move one to another city."""
    if level == "door":
        return limit(evidence, level).score
    is_elsewhere = evidence.area is not None or evidence.a.is_masked or evidence.b.is_masked or evidence.a.is_latin
    return limit(evidence, level).score if is_elsewhere else 1


def limit(evidence: Evidence, level: str) -> Judgement:
    """A pair with a part that differs stays at the foot of the doubtful ones, where no threshold makes it exact."""
    if level != "door":
        differs = has_difference(evidence, level) or _is_a_look_alike(evidence)
        return Judgement(DOUBTFUL if differs or evidence.a.is_masked or evidence.b.is_masked else 1, differs)
    if is_another_door(evidence):
        return Judgement(_ANOTHER_DOOR, True)
    left = leftovers(evidence)
    has_conflict = any(leftover.is_conflict for leftover in left) or has_difference(evidence, level)
    if evidence.inner[3] == MISSING or not (has_door(evidence.a) and has_door(evidence.b)):
        return Judgement(_ANOTHER_DOOR, has_conflict)
    return Judgement(DOUBTFUL if has_conflict else _UNACCOUNTED if left else 1, has_conflict)
