"""Whether two addresses are the same building or named place, as map data sets label it.

Map entries and typed addresses share little wording, so signs of a common site are added up here, where a door must
pass every test.
"""

from inference.matching.comparing import door
from inference.matching.comparing.evidence import ABSENT, DIFFERENT, MISSING, SAME, Evidence, compared
from inference.matching.comparing.likeness import LIKELY, SOUNDS_THE_SAME, SURE
from inference.matching.comparing.overlap import cores, coverage, innermost, longest_run
from inference.matching.comparing.scores import DOUBTFUL, EXACT, PARTIAL, Judgement
from inference.matching.parsing.address import Address
from inference.matching.parsing.words import Kind

# The points that make a common site, and that let an agreeing name or building stand for the same place.
_RELATED = 3.5
_SAME = 4.5
# The score of one name in what may well be two towns.
_NAMESAKE = 0.39


def judge(evidence: Evidence) -> Judgement:
    strict = door.judge(evidence, (evidence.inner[0], ABSENT, ABSENT, ABSENT, ABSENT))
    if evidence.area is not None or evidence.a.is_latin:
        return strict
    # The parts may have been cut wrongly, so shared wording counts too.
    wording = coverage(evidence.a.rest, evidence.b.rest), coverage(evidence.b.rest, evidence.a.rest)
    points = _site_points(evidence) + 1.5 * (sum(wording) - 0.7)
    if strict.score >= EXACT:
        if points >= _SAME or not _lack_each_others_context(evidence):
            return strict if _is_all_shared(evidence, min(wording)) else Judgement(DOUBTFUL)
        return Judgement(_NAMESAKE)
    if points < _RELATED:
        return Judgement(min(strict.score, 0.1 + 0.07 * max(points, 0)), strict.has_conflict)
    strength = min(points - _RELATED, 8) / 8
    agreement = _end_agreement(evidence)
    if agreement > 1 and points < _SAME and not _is_city_known(evidence):
        return Judgement(_NAMESAKE, strict.has_conflict)
    if agreement > 1 and _is_all_shared(evidence, min(wording)):
        return Judgement(EXACT + 0.1 * strength)
    if agreement > 0 or strict.score >= DOUBTFUL:
        return Judgement(DOUBTFUL + 0.15 * strength, strict.has_conflict)
    return Judgement(PARTIAL + 0.02 + 0.15 * strength, strict.has_conflict)


def _is_all_shared(evidence: Evidence, wording: float) -> bool:
    """Whether the one that says more adds too little to be something else at that site."""
    a, b = evidence.a, evidence.b
    if wording > 0.45 or evidence.inner[0] == SAME or a.alias or b.alias:
        return True
    return wording > 0.25 and min(_last_found(a, b, evidence), _last_found(b, a, evidence)) > 0.6


def _is_city_known(evidence: Evidence) -> bool:
    return max(evidence.a.divisions_written, evidence.b.divisions_written) > 1


def _lack_each_others_context(evidence: Evidence) -> bool:
    """Whether nothing shows that they are near each other, as when one names a district and the other a road."""
    a, b = evidence.a, evidence.b
    return any(
        one.area.candidates
        and not other.area.candidates
        and (names or (other.road and not one.road) or (other.town and not one.town))
        for one, other, names in ((a, b, evidence.only_b), (b, a, evidence.only_a))
    )


def _site_points(evidence: Evidence) -> float:
    a, b = evidence.a, evidence.b
    # A gate is nearly always that of the site which was asked for, and a name of a few characters is found anywhere.
    hints = 0.7 * bool(a.gate or b.gate) - 0.6 * (min(len(a.rest), len(b.rest)) < 5)
    return _area_points(evidence) + _street_points(evidence) + _name_points(evidence) + hints


def _area_points(evidence: Evidence) -> float:
    a, b = evidence.a, evidence.b
    if evidence.area_doubt is not None:
        return -2
    points = {SAME: 0.5, DIFFERENT: -0.5}.get(evidence.town, 0)
    # A name means more within a known city than in the whole country.
    is_city_known = _is_city_known(evidence)
    if is_city_known:
        points += 1
    if a.area.candidates and b.area.candidates:
        return points + 0.5
    return points - 0.5 if _lack_each_others_context(evidence) and not is_city_known else points


def _street_points(evidence: Evidence) -> float:
    if evidence.any_road >= LIKELY:
        for_road = 2 if evidence.any_road >= SURE else 1.5
        # Other numbers on one road are neighbours, unless each names a place of its own.
        for_neighbours = 0 if evidence.a.names and evidence.b.names else 0.7
        return for_road + {MISSING: 0.5, SAME: 3, DIFFERENT: for_neighbours}.get(evidence.number, 0)
    return -0.5 if evidence.a.road and evidence.b.road else float(evidence.number == SAME)


def _name_points(evidence: Evidence) -> float:
    a, b = evidence.a, evidence.b
    if not (a.names or b.names):
        return 0.5
    run = max(longest_run(cores(one.names).replace(" ", "|"), other.rest) for one, other in ((a, b), (b, a)))
    points = 0.7 * min(run, 5) if run > 1 else 0
    for twin in evidence.twins:
        length = min(len(twin.a.core), len(twin.b.core), 4)
        if twin.likeness >= LIKELY and length:
            # A chain has shops everywhere.
            sureness = 1.5 if twin.likeness >= SOUNDS_THE_SAME else (0.5 if twin.likeness >= SURE else 0)
            points = max(points, 1 + 0.5 * length + sureness - (twin.kind == Kind.TENANT))
    if not points:
        return -0.5 if a.names and b.names else 0
    is_within = a.building or b.building or a.gate or b.gate
    signs = is_within, evidence.sections == SAME, len(evidence.twins) > 1
    return points + sum(0.5 for sign in signs if sign)


def _end_agreement(evidence: Evidence) -> int:
    """Whether the two end at the same thing: 2 if so, 1 if they may, and 0 if not."""
    a, b = evidence.a, evidence.b
    building = evidence.inner[0]
    if DIFFERENT in (building, evidence.sections) or compared(a.gate, b.gate) in (MISSING, DIFFERENT):
        return 0
    found = _last_found(a, b, evidence), _last_found(b, a, evidence)
    is_tenant = any(last and last.kind in (Kind.TENANT, Kind.OCCUPANT) for last in (innermost(a), innermost(b)))
    if evidence.number == DIFFERENT and (evidence.road >= LIKELY or not (a.road or b.road)):
        return int(min(found) > 0.7)
    if building == SAME:
        return 2 if min(found) > 0.5 or evidence.number == SAME else 1
    if not (a.names and b.names):
        return int(evidence.number == SAME and building == ABSENT)
    if min(found) > 0.7:
        return 2 if (building == ABSENT and evidence.sections != MISSING) or is_tenant else 1
    return int(max(found) > 0.7 and building == ABSENT)


def _last_found(one: Address, other: Address, evidence: Evidence) -> float:
    last = innermost(one)
    if not last:
        return 0
    twins = (twin.likeness for twin in evidence.twins if last in (twin.a, twin.b))
    return max(min(coverage(last.core or last.key, other.rest), coverage(last.key, other.rest) + 0.2), *twins, 0)
