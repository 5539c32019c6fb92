"""Loading a transformers model, and refusing one that did not load whole."""

import contextlib
from collections.abc import Iterator
from typing import Any

import torch
import transformers
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM

from inference.core.errors import ModelError
from inference.engines.checkpoint import Checkpoint


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """What transformers warns of while loading is either harmless or raised as an error of ours."""
    log = transformers.logging
    verbosity, had_bars = log.get_verbosity(), log.is_progress_bar_enabled()
    log.set_verbosity_error()
    log.disable_progress_bar()
    try:
        yield
    finally:
        log.set_verbosity(verbosity)
        if had_bars:
            log.enable_progress_bar()


def model_class(checkpoint: Checkpoint) -> Any:
    return AutoModelForSeq2SeqLM if checkpoint.is_encoder_decoder else AutoModelForCausalLM


def load_weights(checkpoint: Checkpoint, dtype: torch.dtype | str, device: torch.device | None, **options: Any) -> Any:
    """Load a checkpoint as a transformers model. With no device, the options or DeepSpeed say where the weights go."""
    if device:
        options["device_map"] = {"": device}
    config = AutoConfig.from_pretrained(checkpoint.folder, trust_remote_code=False)
    quantisation = getattr(config, "quantization_config", None)
    if quantisation:
        dtype = "auto"
        if quantisation.get("quant_method") == "compressed-tensors" and "ignored_layers" in quantisation:
            # Hunyuan's older FP8 builds use a name that transformers does not read.
            quantisation["ignore"] = quantisation.pop("ignored_layers")
    # The dtype goes here: a later cast would also round the RoPE frequencies.
    model, report = model_class(checkpoint).from_pretrained(
        checkpoint.folder, config=config, dtype=dtype, output_loading_info=True, **options
    )
    if missing := sorted(report["missing_keys"]):
        raise ModelError(f"{checkpoint.name} lacks {len(missing)} of its weights, such as {missing[0]}.")
    return model.eval().requires_grad_(False)
