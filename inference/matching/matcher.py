"""Scoring pairs of addresses: by the rules, and then by a model if there is one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from inference.core.message import Message
from inference.matching.aliases import Aliases
from inference.matching.comparing import door, place
from inference.matching.comparing.evidence import DIFFERENT, MISSING, Evidence
from inference.matching.comparing.latin_areas import may_lie_apart
from inference.matching.comparing.reasons import explain
from inference.matching.comparing.scores import DOUBTFUL, EXACT, Chances, Judgement, Match, score_of, verdict_of
from inference.matching.parsing.address import Address

_TWO_SCRIPTS = Message("One is in Chinese and the other is not.", "一个是中文地址，另一个不是。")


class Scored(NamedTuple):
    score: float
    # If a model had a say.
    chances: Chances | None = None


class Model(Protocol):
    def chances(self, pairs: Sequence[Evidence], scores: Sequence[float]) -> list[Chances | None]:
        """Given the rules' scores. None leaves a pair as the rules have it."""


@dataclass(frozen=True)
class Matcher:
    level: str = "door"
    threshold: float = EXACT
    aliases: Aliases = Aliases()  # noqa: RUF009 - it never changes
    model: Model | None = None

    def judge(self, evidence: Evidence) -> Judgement:
        return (door.judge if self.level == "door" else place.judge)(evidence)

    def conflict(self, a: Address, b: Address) -> bool:
        return self.judge(Evidence(a, b)).has_conflict

    def match(self, a: str, b: str) -> Match:
        return self.match_all([(self.aliases.parse(a), self.aliases.parse(b))])[0]

    def match_all(self, pairs: Sequence[tuple[Address, Address]]) -> list[Match]:
        refusals = [self.refusal(a, b) for a, b in pairs]
        compared = [Evidence(*pair) for pair, refusal in zip(pairs, refusals, strict=True) if not refusal]
        matches = map(self.explained, compared, self.scores(compared))
        return [Match(0.0, "different", refusal) if refusal else next(matches) for refusal in refusals]

    def refusal(self, a: Address, b: Address) -> str:
        """Why two cannot be compared, if they cannot."""
        # A bare name is no address, but it can be the name of the other's place.
        may_be_named = self.level == "place" and not (a.fault and b.fault) and (a if a.fault else b).names
        if (a.fault or b.fault) and not may_be_named:
            return a.fault or b.fault
        return _TWO_SCRIPTS if a.is_latin != b.is_latin else ""

    def scores(self, pairs: Sequence[Evidence], *, both_ways: bool = False) -> list[Scored]:
        """A model may care which address comes first, unless it is asked `both_ways`."""
        scores = [self.judge(evidence).score for evidence in pairs]
        if not self.model:
            return [Scored(round(score, 3)) for score in scores]
        found = self.model.chances(pairs, scores)
        if both_ways:
            others = self.model.chances([Evidence(evidence.b, evidence.a) for evidence in pairs], scores)
            found = [
                Chances.mean(one, other) if one and other else one or other
                for one, other in zip(found, others, strict=True)
            ]
        return [
            Scored(round(min(score_of(chances), self._ceiling(evidence)) if chances else score, 3), chances)
            for evidence, score, chances in zip(pairs, scores, found, strict=True)
        ]

    def _ceiling(self, evidence: Evidence) -> float:
        """The most that a model may score a pair.

        No model makes another room the same door, or another town the same place.
        """
        if evidence.a.is_latin and may_lie_apart(evidence.a, evidence.b):
            return min(self.threshold, EXACT) - 0.05
        if self.level != "door":
            return 1
        is_other_number = evidence.number == DIFFERENT and (evidence.road > 0 or not evidence.twins)
        is_other_door = DIFFERENT in (*evidence.inner, evidence.sections) or evidence.inner[3] == MISSING
        return DOUBTFUL - 0.05 if is_other_number or is_other_door or evidence.area is not None else 1

    def explained(self, evidence: Evidence, scored: Scored) -> Match:
        score, chances = scored
        remarks = []
        if chances:
            share = f"{chances.exact:.0%}"
            remarks.append(Message(f"The model gives exact {share}.", f"模型认为完全一致的概率为 {share}。"))
        return Match(float(score), verdict_of(score, self.threshold), explain(evidence, *remarks))
