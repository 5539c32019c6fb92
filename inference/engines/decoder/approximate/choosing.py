"""From settings to a method of attention."""

from inference.core.settings import Settings
from inference.engines.decoder.approximate.blend import Blend
from inference.engines.decoder.approximate.esa import BlockMeans
from inference.engines.decoder.approximate.gsa import Prefetching
from inference.engines.decoder.approximate.hashing import HashCodes
from inference.engines.decoder.approximate.method import Method
from inference.engines.decoder.approximate.tuning import Tuning
from inference.engines.decoder.blocks import Blocks
from inference.engines.decoder.runner import Runner

_CLASSES: dict[str, type[Method]] = {
    "dense": Method,
    "esa": BlockMeans,
    "gsa": Prefetching,
    "hash": HashCodes,
    "blend": Blend,
}


def make_method(settings: Settings, runner: Runner, blocks: Blocks) -> Method:
    tuning = Tuning.of(settings)
    method = _CLASSES[tuning.name](tuning, runner, blocks)
    method.is_profiled = settings.attention_profile
    return method
