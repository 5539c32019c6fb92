"""What engines say of long prompts, as metrics. It travels with each output, since an engine may be in a worker."""

from inference.core import metrics
from inference.engines.protocol import Trace


def record(trace: Trace) -> None:
    for level, tokens in trace.found.items():
        metrics.BACKGROUND_TOKENS.labels(level).inc(tokens)
    if trace.method == "dense":
        return
    metrics.ATTENTION_TEXTS.labels(trace.method, trace.reason or "acted").inc()
    metrics.ATTENTION_SECONDS.labels(trace.method).inc(trace.seconds_choosing)
    for kind in ("chosen", "total", "prefetched", "wanted"):
        metrics.ATTENTION_BLOCKS.labels(trace.method, kind).inc(getattr(trace, kind))
