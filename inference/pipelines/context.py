"""What a node is given when it loads: its model and device, and the job's glossary, aliases and reference."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from inference.core.errors import DownloadError, first_line
from inference.core.pair import Pair
from inference.core.settings import Settings
from inference.jobs.embedding import Embedder, embedder_for
from inference.jobs.erasing import PhraseLedger
from inference.jobs.runtime import no_translation
from inference.jobs.translate.models import other_model, translator_for
from inference.translation.translator import Translator


@dataclass(frozen=True)
class Context:
    """What a node is given when it loads. Of this, a plug-in may rely on `model`, `device` and `download`."""

    settings: Settings
    # As the graph gives them. Empty for the usual.
    model: str = ""
    endpoint: str = ""
    device: str = ""
    has_fallback: bool = False
    terms: Sequence[Pair] = ()
    aliases: Sequence[tuple[str, str]] = ()
    # The name and bytes of a table.
    reference: tuple[str, bytes] | None = None
    ledger: PhraseLedger | None = None
    # Translations stay in their node until its batch ends, because one has had to be taken back before.
    holds_batches: bool = False
    stop: threading.Event = field(default_factory=threading.Event)
    # Those that a server has loaded.
    usual_translator: Translator | None = None
    usual_embedder: Embedder | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """An isolated node loads models of its own."""
        names = [spec.name for spec in fields(self)]
        return Context, tuple(getattr(self, name) for name in names[: names.index("stop")])

    def download(self, repository: str, name: str) -> Path:
        """The path of one file of a model: from a folder, or from Hugging Face or its mirror."""
        if (folder := Path(repository).expanduser()).is_dir():
            return folder / name
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        try:
            if isinstance(cached := try_to_load_from_cache(repository, name), str):
                return Path(cached)
            endpoint, offline = self.settings.hf_endpoint.rstrip("/") or None, self.settings.offline
            token = None if self.settings.hub_token else False
            return Path(hf_hub_download(repository, name, endpoint=endpoint, token=token, local_files_only=offline))
        except Exception as error:
            cause = first_line(error)
            raise DownloadError(f"Cannot download {name} of {repository}: {cause}") from error

    def translator(self) -> Translator:
        settings = self.settings
        is_usual = self.model in ("", settings.model) and self.endpoint in ("", settings.endpoint)
        if is_usual and not settings.translation:
            raise no_translation()
        if is_usual and (settings.endpoint or self.device in ("", settings.devices)):
            return self.usual_translator or translator_for(settings)
        # A key goes only to the server that it was given for.
        keys = {settings.fallback_endpoint: settings.fallback_key, settings.endpoint: settings.endpoint_key}
        model, key = settings.model if is_usual else self.model, keys.get(self.endpoint, "")
        other = other_model(settings, model, self.endpoint, key, self.device or "auto", "auto")
        return translator_for(replace(other, family=settings.family) if is_usual else other)

    def embedder(self) -> Embedder:
        settings = self.settings
        name, devices = self.model or settings.embedding_model, self.device or settings.devices
        if self.usual_embedder and (name, devices) == (settings.embedding_model, settings.devices):
            return self.usual_embedder
        return embedder_for(settings.changed(embedding_model=name, devices=devices))
