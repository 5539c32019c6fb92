"""What this process counts about itself. No label ever holds a user's text."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

REGISTRY = CollectorRegistry()

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)
_ROWS = (1, 2, 4, 8, 16, 32, 64, 128, 256, 512)

REQUESTS = Counter("duiyi_requests", "API requests answered.", ["route", "status"], registry=REGISTRY)
REQUESTS.labels("none", 429)  # so that a server with no requests yet has a rate of 0, and not none
REQUEST_SECONDS = Histogram(
    "duiyi_request_seconds", "From an API request's arrival to its end.", ["route"], registry=REGISTRY, buckets=_SECONDS
)
IN_FLIGHT = Gauge("duiyi_requests_in_flight", "API requests that are being served.", registry=REGISTRY)
STAGE_SECONDS = Histogram(
    "duiyi_stage_seconds",
    "Time in one stage: prepare, cache, queue, model or check.",
    ["model", "stage"],
    registry=REGISTRY,
    buckets=_SECONDS,
)
BATCH_SIZE = Histogram("duiyi_batch_size", "Texts in one step of a model.", ["model"], registry=REGISTRY, buckets=_ROWS)
QUEUE_DEPTH = Gauge("duiyi_queue_depth", "Texts that wait for a model.", ["model", "priority"], registry=REGISTRY)
CACHE_LOOKUPS = Counter(
    "duiyi_cache_lookups",
    "Lookups, by the level that answered: memory, disk, redis, or miss.",
    ["model", "level"],
    registry=REGISTRY,
)
REDIS_UP = Gauge("duiyi_redis_up", "Whether Redis is in use and answers.", registry=REGISTRY)
TOKENS = Counter("duiyi_tokens", "Tokens read (in) and written (out).", ["model", "direction"], registry=REGISTRY)
FLAGS = Counter("duiyi_flags", "Translations flagged for review.", ["code"], registry=REGISTRY)
WORKERS_UP = Gauge("duiyi_workers_up", "Workers, or groups of ranks, that take work.", ["model"], registry=REGISTRY)
RESTARTS = Counter("duiyi_worker_restarts", "Workers that ended or fell silent.", ["model"], registry=REGISTRY)
ON_FALLBACK = Gauge("duiyi_on_fallback", "Whether the fallback model is serving.", registry=REGISTRY)
MIRRORED = Counter(
    "duiyi_mirrored",
    "Texts mirrored to the canary: same, different, failed or dropped.",
    ["outcome"],
    registry=REGISTRY,
)
BACKGROUND_TOKENS = Counter(
    "duiyi_background_tokens",
    "Tokens of backgrounds, by where their keys and values came from: cache, host, disk, blended or computed.",
    ["level"],
    registry=REGISTRY,
)
ATTENTION_TEXTS = Counter(
    "duiyi_attention_texts", "Texts on which a method acted, or why not.", ["method", "outcome"], registry=REGISTRY
)
ATTENTION_BLOCKS = Counter(
    "duiyi_attention_blocks",
    "Blocks chosen out of the total, and prefetched out of those wanted.",
    ["method", "kind"],
    registry=REGISTRY,
)
ATTENTION_SECONDS = Counter("duiyi_attention_choice_seconds", "Time spent choosing.", ["method"], registry=REGISTRY)
NODE_SECONDS = Histogram(
    "duiyi_node_seconds", "One batch in a pipeline's node.", ["type"], registry=REGISTRY, buckets=_SECONDS
)
NODE_ROWS = Counter(
    "duiyi_node_rows", "Rows that a node has done, or failed on.", ["type", "outcome"], registry=REGISTRY
)
MEMORY = Gauge("duiyi_memory_bytes", "Memory held: resident, by workers, or on devices.", ["kind"], registry=REGISTRY)
RELEASES = Counter("duiyi_memory_releases", "Clean-ups: when idle, or at the watermark.", ["cause"], registry=REGISTRY)
