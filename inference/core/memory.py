"""Python's garbage collector, for a process that is Duiyi's own. The library leaves it alone."""

import atexit
import gc


def collect_less_often() -> None:
    """A window of rows holds some 100,000 small objects that form no cycles, so scanning them is wasted."""
    gc.set_threshold(300_000, 10, 10)


def freeze_heap() -> None:
    """Exempt all that a server has loaded from garbage collection.

    Its libraries and models never die, and walking them would stall every request for 0.2 s.
    """
    gc.collect()
    gc.freeze()
    atexit.register(gc.unfreeze)  # or Triton's bindings report their objects as leaks
    # Short pauses for young objects. The caches are walked only once millions of objects have piled up.
    gc.set_threshold(10_000, 1, 200)
