"""Every setting, once: it is a flag, a DUIYI_* variable or a line of duiyi.toml, in that order of precedence."""

import difflib
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

import platformdirs

from inference.core.catalogue import DEFAULT_EMBEDDING_MODEL, FAMILIES
from inference.core.errors import InputError
from inference.core.keys import withheld

QUALITIES = ("fast", "balanced", "best")
_FILE = "duiyi.toml"
_BOOLEANS = dict.fromkeys(("1", "true", "yes", "on"), True) | dict.fromkeys(("0", "false", "no", "off"), False)


def _setting(
    default: Any, scope: str, help: str, *, choices: tuple[str, ...] = (), low: float = 0, high: int = 0
) -> Any:
    return field(default=default, metadata={"scope": scope, "help": help, "choices": choices, "low": low, "high": high})


@dataclass(frozen=True)
class Settings:
    """A setting's scope says what it shapes: the loaded `model`, one `job`, `address` matching, a `pipeline`,
    or the `server`.
    """

    model: str = _setting("", "model", "hub id or folder (default: Hy-MT3, in the size that suits this machine)")
    family: str = _setting(
        "auto", "model", "prompts and languages to use, if the model's name does not say", choices=("auto", *FAMILIES)
    )
    precision: str = _setting(
        "auto", "model", "auto is int8 on a CPU and half precision on a GPU", choices=("auto", "int8", "full")
    )
    engine: str = _setting("auto", "model", "plain runs transformers' own generate", choices=("auto", "plain"))
    devices: str = _setting("auto", "model", "where to run: auto, cpu, mps, cuda:1, or a list such as 0,1 or cpu,cpu")
    parallel: str = _setting(
        "auto",
        "model",
        "how to use several devices; auto is a replica on each if the model fits one",
        choices=("auto", "replicas", "accelerate", "deepspeed", "zero3"),
    )
    device_memory_mb: int = _setting(0, "model", "most memory to use on each device (0: what is free)")
    offload: bool = _setting(False, "model", "with zero3, keep the parameters in host memory")
    deepspeed_config: str = _setting("", "model", "with zero3, a DeepSpeed configuration of your own")
    cluster: str = _setting("", "model", "HOST:PORT of a Ray cluster, on which the workers run")
    cluster_workers: int = _setting(0, "model", "workers on the cluster (0: one a GPU, or else one a node)", high=1024)
    heartbeat_seconds: float = _setting(5.0, "model", "three missed heartbeats restart a worker", low=0.1, high=600)
    endpoint: str = _setting("", "model", "URL of an OpenAI-compatible server, which then runs the model")
    endpoint_key: str = _setting("", "model", "that server's API key")
    endpoint_concurrency: int = _setting(32, "model", "most requests at that server at once", low=1, high=1024)
    endpoint_timeout: float = _setting(120.0, "model", "seconds that one request may take there", low=0.1, high=3600)
    fallback_model: str = _setting("", "model", "the model that takes over while the first one fails")
    fallback_endpoint: str = _setting("", "model", "URL of a server that runs the fallback")
    fallback_key: str = _setting("", "model", "that server's API key")
    fallback_devices: str = _setting("auto", "model", "where the fallback runs")
    breaker_rate: float = _setting(0.01, "model", "the share of errors above which the fallback takes over", high=1)
    breaker_seconds: int = _setting(300, "model", "the time over which that share is counted", low=1, high=86_400)
    probe_seconds: float = _setting(10.0, "model", "how often a failed model is tried again", low=0.1, high=3600)
    threads: int = _setting(0, "model", "CPU threads for each copy of the model (0: share out the cores)", high=1024)
    kv_cache_mb: int = _setting(0, "model", "size of the decoder's KV cache (0: from free memory)")
    kv_reuse: bool = _setting(True, "model", "compute what prompts start with only once")
    kv_host_mb: int = _setting(4000, "model", "host memory for KV blocks that leave a GPU")
    kv_disk_mb: int = _setting(4000, "model", "disk for KV blocks that leave memory (0: none)")
    attention: str = _setting(
        "dense", "model", "an approximate method for long backgrounds", choices=("dense", "esa", "gsa", "hash", "blend")
    )
    approximate: bool = _setting(True, "model", "with --no-approximate, attention is dense whatever is set")
    attention_ratio: float = _setting(
        0, "model", "share of blocks read, or of tokens recomputed (default: 0.3; blend 0.1)", low=0.01, high=1
    )
    attention_min_tokens: int = _setting(1024, "model", "a shorter background stays exact", low=128)
    attention_block: int = _setting(32, "model", "tokens in a block that is chosen", low=4, high=1024)
    attention_local: int = _setting(2, "model", "last blocks that are always read", low=1, high=1024)
    attention_min_blocks: int = _setting(4, "model", "fewest blocks that are chosen", low=1, high=1024)
    attention_stride: int = _setting(0, "model", "steps between choices (default: esa 5, gsa 8, hash 1)", high=1024)
    attention_profile: bool = _setting(False, "model", "time a method's parts exactly, and log them for each text")
    meaning_model: str = _setting("auto", "model", "the encoder that checks meaning: auto, none, a hub id or a folder")
    hub: str = _setting("huggingface", "model", "where models come from", choices=("huggingface", "modelscope"))
    hf_endpoint: str = _setting("", "model", "URL of a Hugging Face mirror (default: HF_ENDPOINT)")
    hub_token: bool = _setting(True, "model", "send your Hugging Face token, if you have one, with downloads")
    offline: bool = _setting(False, "model", "use only models that are already on disk")
    home: str = _setting("", "model", "folder for stored data (default: the platform's user data folder)")
    cache_size: int = _setting(10_000, "model", "translated phrases kept in memory")
    disk_cache_mb: int = _setting(1000, "model", "size of the cache of translated phrases on disk (0: none)")
    redis: str = _setting("", "model", "URL of a Redis server, which takes the place of the cache on disk")
    redis_password: str = _setting("", "server", "its password, which then needs no escapes in the URL")
    batch_ms: int = _setting(500, "model", "how long a batch may take while somebody waits for it", low=1)
    min_batch: int = _setting(1, "model", "texts that a batch takes if they are waiting, however long it gets", low=1)
    max_batch: int = _setting(0, "model", "most texts in a batch (0: what the engine can hold)")
    max_wait_ms: int = _setting(10, "model", "longest wait for a batch to fill", high=10_000)

    quality: str = _setting(
        "balanced", "job", "fast is greedy, and does not check meaning; best always uses beams", choices=QUALITIES
    )
    cache: bool = _setting(True, "job", "reuse earlier translations")
    replace: bool = _setting(False, "job", "write over the chosen columns instead of adding neighbours")
    update: bool = _setting(False, "job", "keep the translations that the output, or a NAME_LANG column, already has")
    encoding: str = _setting("", "job", "encoding of text input (default: detected)")
    header_row: int | str = _setting(
        "auto", "job", "the row of a table that names its columns; with 0 they are A, B and so on", choices=("auto",)
    )
    glossary: str = _setting("", "job", "a csv, xlsx or tbx file of terms, used with the stored glossary")
    context: int | str = _setting(
        0, "job", "the preceding segments that the model sees, or the whole document", choices=("document",), high=20
    )
    background: str = _setting("", "job", "a reference, such as a style guide, that the model sees with every segment")
    background_text: str = _setting("", "job", "the same as text, in place of the file")
    context_tokens: int = _setting(4096, "job", "room for the background and the document", low=256, high=262_144)
    style: str = _setting("", "job", "how the translation should read, such as 'formal, for a manual'", high=300)
    bilingual: bool = _setting(False, "job", "keep the source above each translation, in documents and subtitles")
    pictures: bool = _setting(False, "job", "also translate the pictures within PDFs, zips and folders, by OCR")
    pdf_to_word: bool = _setting(False, "job", "give PDFs back as Word files, without their layout")
    max_file_mb: int = _setting(200, "job", "largest file accepted", low=1)
    max_unpacked_mb: int = _setting(2000, "job", "most that a zip may unpack to", low=1)
    keep_days: int = _setting(30, "job", "days that an ended job is kept (0: for ever)", high=36_500)
    user: str = _setting("", "job", "work with the jobs, terms and aliases of this user of the server")

    level: str = _setting(
        "door", "address", "the same delivery point, or the same building or named place", choices=("door", "place")
    )
    threshold: float = _setting(0.8, "address", "the score from which a pair is exact", low=0.6, high=1)
    aliases: str = _setting("", "address", "a csv or xlsx file of names for one place, used with the stored aliases")
    match_model: str = _setting("", "address", "a file from duiyi train, mgeo, or a pair classifier's id or folder")
    match_labels: str = _setting("", "address", "the classifier's outputs in order, such as different,partial,exact")
    match_engine: str = _setting(
        "auto", "address", "auto is ONNX Runtime where it is installed", choices=("auto", "torch", "onnx")
    )
    rerank: str = _setting("doubtful", "address", "the pairs that a neural model scores", choices=("doubtful", "all"))

    plugins: str = _setting("", "pipeline", "folder of your own nodes (default: plugins, under home)")
    pipeline_models: str = _setting(
        "", "pipeline", "models and endpoints that an uploaded pipeline may name, such as large=ID,URL"
    )
    shared_memory_mb: int = _setting(64, "pipeline", "for the arrays of each isolated node", low=1, high=65_536)

    host: str = _setting("127.0.0.1", "server", "address to listen on")
    port: int = _setting(7860, "server", "port to listen on (0: any free one)", high=65535)
    translation: bool = _setting(True, "server", "load a translation model; without one, the page matches addresses")
    ready_file: str = _setting("", "server", "file that receives the URL once the page answers")
    embedding_model: str = _setting(DEFAULT_EMBEDDING_MODEL, "server", "a sentence-transformers model's id or folder")
    preload_embeddings: bool = _setting(False, "server", "load that model at the start, not on its first use")
    canary_model: str = _setting("", "server", "a candidate model, to which a share of the traffic is mirrored")
    canary_endpoint: str = _setting("", "server", "URL of a server that runs the candidate")
    canary_key: str = _setting("", "server", "that server's API key")
    canary_devices: str = _setting("auto", "server", "where the candidate runs")
    canary_share: float = _setting(0.05, "server", "the share of translations that is mirrored", high=1)
    api_key: str = _setting("", "server", "the key that callers and the page must give")
    users: str = _setting("", "server", "a TOML file of users, each with a key, a password and data of their own")
    auth: bool = _setting(
        True, "server", "with --no-auth, serve other machines and this one's other users without a key"
    )
    allowed_hosts: str = _setting("", "server", "names by which the server is reached, separated by commas")
    cors_origins: str = _setting("", "server", "origins whose pages may call the API, separated by commas, or *")
    first_replica: str = _setting("", "server", "URL of the replica that stores jobs and glossaries for all")
    max_body_mb: int = _setting(8, "server", "largest request, uploads aside", low=1)
    max_texts: int = _setting(2048, "server", "most texts or addresses in one request", low=1)
    max_characters: int = _setting(200_000, "server", "most characters in the texts of one request", low=1)
    max_rate: int = _setting(5000, "server", "requests a second from one user, or one address", low=1)
    max_requests: int = _setting(4096, "server", "API requests under way at once", low=1)
    max_queue: int = _setting(20_000, "server", "texts under way at once; a long one counts as several", low=1)
    max_jobs: int = _setting(100, "server", "unfinished jobs of one user", low=1)
    drain_seconds: int = _setting(30, "server", "how long a shutdown waits for the requests under way", high=3600)
    release_idle_seconds: int = _setting(60, "server", "give memory back after this long without work (0: never)")
    memory_watermark: int = _setting(90, "server", "or past this percentage of host or device memory", low=1, high=100)
    log_level: str = _setting(
        "info", "server", "debug adds a line for each request", choices=("debug", "info", "warning", "error")
    )
    log_json: bool = _setting(False, "server", "write each log line as a JSON object")

    @property
    def data_folder(self) -> Path:
        return Path(self.home).expanduser() if self.home else platformdirs.user_data_path("duiyi", appauthor=False)

    @property
    def user_folder(self) -> Path:
        """The folder of this user's data.

        Each user's jobs and lists are in a database of their own, so that no query can cross over.
        """
        if self.user and not re.fullmatch(r"\w([\w.@-]{0,62}\w)?", self.user):
            raise InputError(f"'{self.user[:70]}' cannot be a user's name. Use up to 64 letters, digits and . _ - @")
        return self.data_folder / "user-data" / self.user.lower() if self.user else self.data_folder

    def of_scope(self, scope: str) -> dict[str, Any]:
        return {spec.name: getattr(self, spec.name) for spec in fields(self) if spec.metadata["scope"] == scope}

    def changed(self, **values: object) -> "Settings":
        """Checked like any other settings."""
        return replace(self, **_parse_all(values, ""))


_SPECS = {spec.name: spec for spec in fields(Settings)}


def load_settings(given: Mapping[str, object] | None = None) -> Settings:
    """Settings from `given` (where None means not given), then the environment, then duiyi.toml."""
    environment: dict[str, Any] = {}
    for name, spec in _SPECS.items():
        variable = f"DUIYI_{name.upper()}"
        if os.environ.get(variable):
            environment[name] = _parse(spec, os.environ[variable], variable)
    named = _parse_all(given or {}, "")
    here, at_home = Path(_FILE), Settings(**(environment | named)).data_folder / _FILE
    found_file = _read_file(here) if here.is_file() and here.absolute() != at_home.resolve() else None
    try:
        home_file = _read_file(at_home) if os.path.isfile(at_home) else {}  # noqa: PTH113 - false if it may not be read
    except InputError:
        if found_file is None:
            raise
        home_file = {}
    values = (home_file if found_file is None else found_file) | environment | named
    return _with_redis_password(Settings(**(values | withheld(named, environment, home_file, found_file))))


def _with_redis_password(settings: Settings) -> Settings:
    scheme, _, address = settings.redis.partition("://")
    if not (settings.redis_password and address):
        return settings
    user, _, host = address.rpartition("@")
    password = quote(settings.redis_password, safe="")
    return replace(settings, redis=f"{scheme}://{user.partition(':')[0]}:{password}@{host}")


def _read_file(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {error}") from error
    return _parse_all({name.replace("-", "_"): value for name, value in table.items()}, f" in {path}")


def _parse_all(values: Mapping[str, object], where: str) -> dict[str, Any]:
    for name in values.keys() - _SPECS.keys():
        close = difflib.get_close_matches(name, _SPECS, n=1)
        hint = f"Did you mean '{close[0]}'?" if close else f"The settings are: {', '.join(_SPECS)}."
        raise InputError(f"Unknown setting '{name}'{where}. {hint}")
    return {name: _parse(_SPECS[name], value, name + where) for name, value in values.items() if value is not None}


def _parse(spec: Field[Any], value: object, label: str) -> object:
    text = str(value).strip()
    choices, low, high = (spec.metadata[key] for key in ("choices", "low", "high"))
    if spec.type is bool:
        if text.lower() in _BOOLEANS:
            return _BOOLEANS[text.lower()]
        wanted = "true or false"
    elif spec.type in (int, int | str):
        if text.lower() in choices:
            return text.lower()
        if text.isdecimal() and len(text) < 16 and int(text) >= low and (not high or int(text) <= high):
            return int(text)
        wanted = (
            f"a whole number from {low}"
            + (f" to {high}" if high else " up")
            + "".join(f", or {choice}" for choice in choices)
        )
    elif spec.type is float:
        if text.replace(".", "", 1).isdecimal() and low <= float(text) <= high:
            return float(text)
        wanted = f"a number from {low} to {high}"
    elif not choices:
        if not high or len(text) <= high:
            return text
        raise InputError(f"{label} must be at most {high} characters.", f"{label} 不能超过 {high} 个字符。")
    elif text.lower() in choices:
        return text.lower()
    else:
        wanted = "one of " + ", ".join(choices)
    raise InputError(f"{label} must be {wanted}, not '{value}'.")
