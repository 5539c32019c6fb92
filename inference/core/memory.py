"""Python's garbage collector, for a process that is Duiyi's own. The library leaves it alone."""

import gc


def collect_less_often() -> None:
    """A window of rows holds some 20,000 small objects that form no cycles, so scanning them is wasted."""
    gc.set_threshold(50_000, 10, 10)


def freeze_heap() -> None:
    """Libraries and models are a million objects that never die. Walking them stalls every request for 0.3 s."""
    gc.collect()
    gc.freeze()
