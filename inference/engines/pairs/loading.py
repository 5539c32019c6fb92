"""Loading a pair classifier, and refusing one that would run but be wrong."""

import contextlib
import importlib.util
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers

from inference.core.cores import cpu_threads
from inference.core.errors import InputError, ModelError, first_line
from inference.core.settings import Settings
from inference.engines import devices
from inference.engines.checkpoint import locate_model, read_json
from inference.engines.pairs.engine import Inputs, PairEncoder, PairEngine
from inference.engines.protocol import Decoding, Prompt
from inference.engines.weights import quietly

logger = logging.getLogger(__name__)

# Under MGeo's own names, transformers would leave the encoder random and say nothing.
_MGEO_KEYS = {r"^bert\.text_encoder\.": "bert."}
_MGEO_TOKENS = 128
_PROBES = (
    ("杭州市西湖区青禾路18号青禾苑3栋", "青禾苑3幢"),
    ("青禾路18号", "苏州市吴中区木渎镇金山路与青禾路交叉口东北100米青禾大厦"),
    ("南京市鼓楼区中山北路9号", "中山北路9号人民医院"),
    ("12 Mill Lane", "12 Mill Ln Apt 4"),
)
# How far a converted model's probabilities may lie from torch's on those.
_TOLERANCE = 0.1


class Classifier(NamedTuple):
    name: str
    folder: Path
    # In the order of its outputs.
    labels: list[str]
    is_mgeo: bool


def read_classifier(name: str, settings: Settings) -> Classifier:
    folder = locate_model(name, settings)
    config, configuration = read_json(folder / "config.json"), read_json(folder / "configuration.json")
    is_mgeo = bool(configuration) or (folder / "label_mapping.json").exists() or config.get("model_type") == "mgeo"
    is_mgeo = is_mgeo and (config.get("model_type") in (None, "bert", "mgeo"))
    # ModelScope's order of precedence. The files of one model can disagree.
    sources = (
        {"label2id": read_json(folder / "label_mapping.json")},
        *map(configuration.get, ("model", "preprocessor")),
        config,
    )
    try:
        for source in (source for source in sources if isinstance(source, dict)):
            by_index = {int(index): str(label) for label, index in (source.get("label2id") or {}).items()}
            by_label = {int(index): str(label) for index, label in (source.get("id2label") or {}).items()}
            # transformers keeps id2label true, and lets label2id go stale.
            if found := (by_label or by_index) if source is config else (by_index or by_label):
                return Classifier(name, folder, [found[index] for index in range(len(found))], is_mgeo)
    except (KeyError, ValueError, TypeError, AttributeError) as error:
        raise ModelError(f"The labels of {name} are not numbered from 0 up.") from error
    return Classifier(
        name, folder, [f"LABEL_{index}" for index in range(config.get("num_labels", 3 if is_mgeo else 2))], is_mgeo
    )


@contextlib.contextmanager
def _reading(classifier: Classifier) -> Iterator[None]:
    try:
        with quietly():
            yield
    except Exception as error:
        raise ModelError(f"Cannot load {classifier.name} as a classifier of pairs: {first_line(error)}") from error


def load_encoder(classifier: Classifier) -> PairEncoder:
    loader: Any = transformers.BertTokenizer if classifier.is_mgeo else transformers.AutoTokenizer
    with _reading(classifier):
        tokenizer = loader.from_pretrained(classifier.folder, trust_remote_code=False)
    # Some architectures spend two of their positions on padding.
    positions = read_json(classifier.folder / "config.json").get("max_position_embeddings", 514) - 2
    return PairEncoder(
        tokenizer, min(tokenizer.model_max_length, positions, _MGEO_TOKENS if classifier.is_mgeo else 512)
    )


def _load_weights(classifier: Classifier) -> Any:
    folder, is_mgeo = classifier.folder, classifier.is_mgeo
    loader: Any = (
        transformers.BertForSequenceClassification if is_mgeo else transformers.AutoModelForSequenceClassification
    )
    labels = {"id2label": dict(enumerate(classifier.labels)), "num_labels": len(classifier.labels)}
    with _reading(classifier):
        model, report = loader.from_pretrained(
            folder,
            dtype=torch.float32,
            key_mapping=_MGEO_KEYS,
            output_loading_info=True,
            trust_remote_code=False,
            **labels,
        )
    if missing := sorted(report["missing_keys"]):
        raise ModelError(
            f"{classifier.name} lacks {len(missing)} of the weights of a classifier of pairs, such as {missing[0]}."
        )
    return model.eval().requires_grad_(False)


def load_classifier(classifier: Classifier, settings: Settings) -> PairEngine:
    device, threads = devices.choose_device(settings), cpu_threads(settings)
    has_onnx = all(map(importlib.util.find_spec, ("onnxruntime", "onnx", "onnxscript")))
    if settings.match_engine == "onnx" and not has_onnx:
        raise InputError("--match-engine onnx needs an extra. Install it with: ./launch.sh setup onnx")
    devices.use_threads(threads, is_asked=bool(settings.threads))
    model = _load_weights(classifier)

    def run(inputs: Inputs) -> Any:
        with torch.inference_mode():
            tensors = {name: torch.from_numpy(values).to(model.device) for name, values in inputs.items()}
            return model(**tensors).logits.float().cpu().numpy()

    plain = PairEngine(load_encoder(classifier), run, "torch", "fp32", "cpu")
    if has_onnx and settings.match_engine != "torch":
        try:
            if converted := _on_onnx(classifier, model, plain, settings, device):
                return converted
        except Exception as error:
            cause = first_line(error)
            if settings.match_engine == "onnx":
                raise ModelError(f"ONNX Runtime cannot run {classifier.name}: {cause}") from error
            logger.warning("ONNX Runtime cannot run %s (%s), so torch does.", classifier.name, cause)
    precision = "fp32" if device.type == "cpu" or settings.precision == "full" else devices.half_precision(device)
    model.to(device, devices.DTYPES[precision])
    return plain.on(run, "torch", precision, device.type)


def _on_onnx(
    classifier: Classifier, model: Any, plain: PairEngine, settings: Settings, device: torch.device
) -> PairEngine | None:
    from inference.engines.pairs import onnx

    providers = onnx.providers(device)
    if device.type != "cpu" and len(providers) == 1 and settings.match_engine == "auto":
        return None  # torch on the accelerator beats a build of ONNX Runtime that has only the CPU
    probes = plain.padded([plain.prepare(Prompt(*pair), Decoding(0)) for pair in _PROBES])
    expected, threads = plain.probabilities(probes), cpu_threads(settings)
    workers = devices.side_by_side(threads, is_cpu=len(providers) == 1)
    for precision in ("int8", "fp32") if len(providers) == 1 and settings.precision != "full" else ("fp32",):
        path = onnx.converted(classifier.folder, model, probes, precision, settings.data_folder)
        # Each lane's own thread computes too.
        run, provider = onnx.runtime(path, providers, threads - workers + 1)
        engine = plain.on(run, "onnxruntime", precision, provider)
        engine.lanes = workers + 1
        # In another shape than it was traced in, which a wrong conversion would have frozen.
        shorter = {name: values[2:, :-1] for name, values in probes.items()}
        errors = (engine.probabilities(probes) - expected, engine.probabilities(shorter) - plain.probabilities(shorter))
        if max(np.abs(error).max() for error in errors) <= _TOLERANCE:
            return engine
        logger.warning("In %s, %s gives other scores than in torch.", precision, classifier.name)
    raise ModelError("its scores are not those of torch")
