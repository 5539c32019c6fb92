"""Scoring pairs of addresses: by the rules, and then by a model if there is one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from inference.core.message import Message
from inference.matching.aliases import Aliases
from inference.matching.comparing import door, place
from inference.matching.comparing.accounting import leftovers
from inference.matching.comparing.evidence import Evidence
from inference.matching.comparing.limits import Apartness, is_another_door, limit, limit_of_a_model
from inference.matching.comparing.reasons import explain
from inference.matching.comparing.scores import DOUBTFUL, EXACT, Chances, Judgement, Match, score_of, verdict_of
from inference.matching.parsing.address import Address
from inference.matching.parsing.doors import has_door

_TWO_SCRIPTS = Message("One is in Chinese and the other is not.", "一个是中文地址，另一个不是。")
_NO_DOOR = Message("Without a door in both, they cannot be exact.", "有一方没有具体到门，不能判为相同。")
# From this score up, a pair may have been held down by `limit`.
_ALIKE = 0.55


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

    def _rank(self, evidence: Evidence) -> Judgement:
        return (door.judge if self.level == "door" else place.judge)(evidence)

    def judge(self, evidence: Evidence) -> Judgement:
        """By the rules alone."""
        ranked = self._rank(evidence)
        if ranked.score < DOUBTFUL:
            return ranked
        most = limit(evidence, self.level)
        return Judgement(min(ranked.score, most.score), ranked.has_conflict or most.has_conflict)

    def conflict(self, a: Address, b: Address) -> bool:
        return self.judge(Evidence(a, b)).has_conflict

    def apartness(self, a: Address, b: Address) -> Apartness:
        evidence = Evidence(a, b)
        if not self.judge(evidence).has_conflict:
            return Apartness.NONE
        if self.level != "door":
            evidence.inner = evidence.inner[:1]
        return Apartness.IN_NUMBERS if is_another_door(evidence) else Apartness.IN_WORDS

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
            Scored(round(self._limited(score_of(chances), evidence) if chances else score, 3), chances)
            for evidence, score, chances in zip(pairs, scores, found, strict=True)
        ]

    def _limited(self, score: float, evidence: Evidence) -> float:
        """No model makes another room the same door, or another town the same place."""
        return score if score < DOUBTFUL else min(score, limit_of_a_model(evidence, self.level))

    def explained(self, evidence: Evidence, scored: Scored) -> Match:
        score, chances = scored
        remarks = list(_doubts(evidence)) if self.level == "door" and _ALIKE <= score < EXACT else []
        if chances:
            share = f"{chances.exact:.0%}"
            remarks.append(Message(f"The model gives exact {share}.", f"模型认为完全一致的概率为 {share}。"))
        is_vouched = bool(chances) and self.level != "door" and score > DOUBTFUL
        reason = explain(evidence, self.level, *remarks, is_vouched=is_vouched)
        return Match(float(score), verdict_of(score, self.threshold), reason)


def _doubts(evidence: Evidence) -> Iterator[Message]:
    """Why two addresses that are much alike are not exact, where their parts do not show it."""
    if not (has_door(evidence.a) and has_door(evidence.b)):
        yield _NO_DOOR
    elif left := [" / ".join(filter(None, leftover[:2])) for leftover in leftovers(evidence)]:
        yield Message(f"Not accounted for: {'; '.join(left)}.", f"无法确认：{'；'.join(left)}。")
