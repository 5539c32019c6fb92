"""What the batcher and the memory keeper decide, from times that are given to them."""

import random

import pytest

from inference.core.history import Moment, Span
from inference.core.metrics import REGISTRY
from inference.core.settings import load_settings
from inference.serving.batching.pace import Bounds, Pace
from inference.serving.free_memory import MemoryKeeper


def paced(fixed, each, noise=0.0, **bounds):
    pace, chance = Pace(Bounds(**bounds)), random.Random(0)
    for _ in range(40):
        tokens = chance.randrange(20, 400)
        pace.timed(tokens, fixed + each * tokens + chance.uniform(-noise, noise))
    return pace


def test_a_batch_is_sized_to_its_time_and_smaller_when_times_are_uneven():
    assert paced(0.1, 0.001, batch_seconds=0.5).tokens(0) == pytest.approx(400)
    assert 200 < paced(0.1, 0.001, 0.09, batch_seconds=0.5).tokens(0) < 350
    assert paced(0.1, 0.001, batch_seconds=0.5).tokens(20_000) == 5000
    # A model too slow for any batch to be in time still gets batches.
    assert paced(3, 0.01, batch_seconds=0.5).tokens(0) == pytest.approx(300)


def test_only_a_crowd_is_waited_for_and_within_bounds():
    pace = paced(0.1, 0.001, max_wait_seconds=0.02)
    pace.saw(1, now=0)
    assert pace.wait(1, now=0) == 0
    pace.saw(8, now=0)
    assert (pace.wait(3, now=0), pace.wait(8, now=0), pace.wait(1, now=5)) == (0.02, 0, 0)
    even, uneven = paced(0.02, 0), paced(0.02, 0, 0.019)
    even.saw(8, now=0), uneven.saw(8, now=0)
    assert uneven.wait(1, now=0) < 0.7 * even.wait(1, now=0) and even.wait(1, now=0) <= 0.005


def releases(keeper, looks):
    def counts():
        return [
            REGISTRY.get_sample_value("duiyi_memory_releases_total", {"cause": cause}) or 0
            for cause in ("idle", "watermark")
        ]

    before = counts()
    for work, is_busy, now in looks:
        keeper.look(work, is_busy, now)
    return [after - earlier for after, earlier in zip(counts(), before, strict=True)]


def test_memory_is_given_back_only_when_idle_or_past_the_watermark():
    keeper = MemoryKeeper(load_settings({"release_idle_seconds": 60, "memory_watermark": 100}))
    assert releases(keeper, [(now, False, now) for now in range(500)]) == [0, 0]
    assert releases(keeper, [(499, True, now) for now in range(500, 700)]) == [0, 0]
    assert releases(keeper, [(499, False, now) for now in range(700, 1000)]) == [1, 0]
    keeper = MemoryKeeper(load_settings({"release_idle_seconds": 0, "memory_watermark": 50}))
    keeper.share = lambda: 0.6
    assert releases(keeper, [(now // 200, False, now) for now in range(500)]) == [0, 1]
    keeper.share = lambda: 0.7
    assert releases(keeper, [(0, True, 500)]) == [0, 1]


def test_a_quantile_is_of_the_requests_between_two_moments():
    def moment(time, *counts):
        return Moment(
            time, {"s_bucket": [({"le": le}, count) for le, count in zip(("1", "2", "+Inf"), counts, strict=True)]}
        )

    span = Span(moment(0, 50, 50, 50), moment(2, 50, 60, 61))
    assert (span.quantile("s", 0.5), span.quantile("s", 0.99)) == (pytest.approx(1.55), 2)
    assert Span(span.after, span.after).quantile("s", 0.5) is None
