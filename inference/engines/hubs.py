"""A model's files from Hugging Face or ModelScope, or from that hub's cache on this disk."""

from pathlib import Path

from inference.core.errors import InputError
from inference.core.settings import Settings

_HUB_SECONDS = 20


def download(name: str, patterns: list[str], ignored: list[str], settings: Settings, *, local: bool) -> Path:
    client = _from_modelscope if settings.hub == "modelscope" else _from_huggingface
    return client(name, patterns, ignored, settings, local=local)


def _from_huggingface(name: str, patterns: list[str], ignored: list[str], settings: Settings, *, local: bool) -> Path:
    from huggingface_hub import HfApi, hf_hub_download, snapshot_download

    endpoint = settings.hf_endpoint.rstrip("/") or None
    token = None if settings.hub_token else False
    if not local:
        # A firewall that drops packets would otherwise leave the download waiting in silence.
        HfApi(endpoint, token).model_info(name, timeout=_HUB_SECONDS)
    if not any("*" in pattern for pattern in patterns):
        # Files that are known by name need no listing, which some mirrors lack.
        paths = [
            hf_hub_download(name, file, endpoint=endpoint, token=token, local_files_only=local) for file in patterns
        ]
        return Path(paths[-1]).parent
    folder = snapshot_download(
        name,
        allow_patterns=patterns,
        ignore_patterns=ignored,
        endpoint=endpoint,
        token=token,
        local_files_only=local,
    )
    return Path(folder)


def _from_modelscope(name: str, patterns: list[str], ignored: list[str], settings: Settings, *, local: bool) -> Path:
    try:
        from modelscope_hub import HubApi
    except ImportError as error:
        raise InputError("--hub modelscope needs an extra. Install it with: ./launch.sh setup modelscope") from error
    owner, _, model = name.partition("/")
    repository = f"Tencent-Hunyuan/{model}" if owner == "tencent" else name
    return Path(
        HubApi().download_repo(
            repository, "model", allow_patterns=patterns, ignore_patterns=ignored, local_files_only=local
        )
    )
