"""Trained matchers, and neural classifiers in MGeo's layout and in transformers' own."""

import json
import random
import threading

import numpy as np
import pytest
import torch
from transformers import BertModel

from benchmarks.support import respelling
from duiyi import InputError, ModelError, dedupe, match
from inference.core.settings import load_settings
from inference.jobs.addresses.matchers import model_for
from inference.jobs.reviewable import Correction
from inference.matching.comparing.evidence import Evidence
from inference.matching.models import trained, training
from inference.matching.parsing.parse import parse
from inference.service.workspace import Workspace
from tests.support.addresses import DOUBTFUL, FLAT, PAIRS, duiyi, read, sources, write
from tests.support.encoders import MGEO_ORDER, save_bert


def labelled(seed, count):
    """By a shop whose buildings have one unit each, which the rules do not know."""
    generator, rows = random.Random(seed), []
    for parts in generator.sample(sources(), count):
        text = respelling.text_of(parts)
        other = respelling.text_of(generator.choice(sources()))
        rows += [
            (text + "3栋501", text + "3栋1单元501", "yes"),
            (text, respelling.respelt(parts, generator), "yes"),
            (text, other, "no"),
        ]
    return rows


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    source = write(folder / "pairs.csv", [("x", "y", "same"), *labelled(0, 60), (FLAT, FLAT, ""), ("", FLAT, "no")])
    assert duiyi("train", source, "--columns", "x", "y", "--label", "same", "-o", folder / "model") == 0
    return folder / "model"


def test_a_trained_model_learns_what_the_rules_lack(model, tmp_path):
    source = write(tmp_path / "a.csv", [("a", "b", "label"), *labelled(1, 40)])
    right = []
    for more in ((), ("--match-model", model)):
        assert duiyi("match", "--pairs", source, "--columns", "a", "b", "-o", tmp_path / "b.csv", *more) == 0
        right.append(
            np.mean([(row["verdict"] == "exact") == (row["label"] == "yes") for row in read(tmp_path / "b.csv")])
        )
    assert right[0] < 0.7 and right[1] > 0.95
    address = "杭州市西湖区青禾路18号青禾苑"
    assert dedupe([address + "3栋501", address + "3栋1单元501"], match_model=model) == [1, 1]
    assert match(address + "3栋501对门", address + "3栋1单元501", match_model=model).verdict == "partial"
    assert match(FLAT, FLAT.replace("501", "502"), match_model=model).verdict != "exact"


def test_the_stored_trees_give_what_lightgbm_gives(monkeypatch):
    import lightgbm

    seen, train = {}, lightgbm.train
    monkeypatch.setattr(lightgbm, "train", lambda *given: seen.setdefault("fit", (train(*given), given[1].data))[0])
    rows = labelled(0, 60)
    labels = [
        random.Random(a + b).choice(["exact", "partial"]) if same == "yes" else "different" for a, b, same in rows
    ]
    fitted = training.fit([Evidence(parse(a), parse(b)) for a, b, _ in rows], labels, "door")
    booster, values = seen["fit"]
    ours = trained.TrainedModel(json.loads(json.dumps(fitted.stored)))._sum_of_trees(values)
    assert np.abs(ours).max() > 0.1
    assert np.allclose(ours, booster.predict(values, raw_score=True), atol=1e-3)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda stored: b"\x80\x04pickle", "not a model from duiyi train"),
        (lambda stored: json.dumps(stored | {"version": 99}).encode(), "newer Duiyi"),
        (lambda stored: json.dumps(stored | {"trees": [[[9999, 0, 0, 0]]] * 3}).encode(), "damaged"),
        (lambda stored: json.dumps(stored).encode()[:5000], "damaged"),
    ],
)
def test_a_file_that_is_no_model_is_refused(model, tmp_path, change, named):
    (tmp_path / "model").write_bytes(change(json.loads(model.read_bytes())))
    with pytest.raises(InputError, match=named):
        match(FLAT, FLAT, match_model=tmp_path / "model")


@pytest.mark.parametrize(
    ("rows", "named"),
    [([(FLAT, FLAT, "maybe")], "Row 2 has the label 'maybe'"), ([(FLAT, FLAT, "1")] * 20, "two different labels")],
)
def test_labels_that_cannot_be_learnt(tmp_path, capsys, rows, named):
    source = write(tmp_path / "a.csv", [("a", "b", "c"), *rows])
    assert duiyi("train", source, "--columns", "a", "b", "--label", "c", "-o", tmp_path / "m.json") == 2
    assert named in capsys.readouterr().err and not (tmp_path / "m.json").exists()


def test_training_on_review_decisions(own_home, tmp_path):
    texts = [respelling.text_of(parts) + "3栋2单元501" for parts in sources(25)]
    rows = [pair for text in texts for pair in ((text, text.replace("2单元", "")), (text, text + "对面"))]
    assert duiyi("match", "--pairs", write(tmp_path / "a.csv", [("a", "b"), *rows]), "--columns", "a", "b") == 0
    with Workspace(load_settings()) as workspace, workspace.open(workspace.repository.newest()[0].id) as job:
        job.correct(
            [Correction(str(pair.id), is_same="对面" not in pair.b_text) for pair in job.pairs("doubtful", 0, -1)[1]]
        )
    assert duiyi("train", "--decisions", "-o", tmp_path / "m.json") == 0
    assert match(*DOUBTFUL, match_model=tmp_path / "m.json").verdict == "exact"
    assert match(FLAT, FLAT + "对面", match_model=tmp_path / "m.json").verdict == "different"


@pytest.mark.parametrize(
    ("engine", "precision", "label", "tolerance"),
    [
        ("torch", "auto", "torch (fp32)", 1e-5),
        ("onnx", "full", "onnxruntime (fp32)", 1e-4),
        ("onnx", "auto", "onnxruntime (int8)", 0.05),
    ],
)
def test_mgeos_layout_gives_the_scores_of_the_same_bert(tmp_path, engine, precision, label, tolerance):
    expected = save_bert(tmp_path / "mgeo", as_mgeo=True, spread=0.2, label_mapping=MGEO_ORDER)
    settings = load_settings(
        {"match_model": tmp_path / "mgeo", "match_engine": engine, "precision": precision, "devices": "cpu"}
    )
    model = model_for(settings)
    assert model is model_for(settings) and model.engine_label == label
    found = [(shares.exact, shares.different, shares.partial) for shares in model.classify(PAIRS)]
    assert np.ptp(found, axis=0).max() > 0.05
    assert np.allclose(found, list(map(expected, PAIRS)), atol=tolerance)


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_a_classifier_on_a_gpu(tmp_path):
    expected = save_bert(tmp_path / "mgeo", as_mgeo=True, spread=0.2, label_mapping=MGEO_ORDER)
    model = model_for(load_settings({"match_model": tmp_path / "mgeo", "devices": "cuda"}))
    found = [(shares.exact, shares.different, shares.partial) for shares in model.classify(PAIRS)]
    assert np.allclose(found, list(map(expected, PAIRS)), atol=0.05)


@pytest.mark.parametrize(
    ("files", "verdict"),
    [
        ({"label_mapping": MGEO_ORDER, "configuration": {"model": {"id2label": {1: "exact_match"}}}}, "different"),
        ({"configuration": {"model": {"label2id": {"not_match": 0, "exact_match": 1, "partial_match": 2}}}}, "exact"),
        ({"configuration": {"model": {"type": "mgeo"}, "preprocessor": {"label2id": MGEO_ORDER}}}, "different"),
        ({"configuration": {"model": {"type": "mgeo"}}}, "partial"),
    ],
)
def test_the_order_of_labels_is_taken_as_modelscope_takes_it(tmp_path, files, verdict):
    save_bert(tmp_path / "mgeo", ["not_match", "partial_match", "exact_match"], as_mgeo=True, favoured=1, **files)
    assert match(*DOUBTFUL, match_model=tmp_path / "mgeo", match_engine="torch").verdict == verdict


def test_a_model_that_would_be_wrong_in_silence_is_refused(tmp_path):
    save_bert(tmp_path / "unnamed", favoured=0)
    with pytest.raises(ModelError, match=r"LABEL_0.*--match-labels"):
        match(*DOUBTFUL, match_model=tmp_path / "unnamed")
    named = {"match_labels": "exact,different,partial", "match_engine": "torch"}
    assert match(*DOUBTFUL, match_model=tmp_path / "unnamed", **named).verdict == "exact"
    save_bert(tmp_path / "other", as_mgeo=True, label_mapping={"same": 0, "partial": 1, "different": 2})
    with pytest.raises(ModelError, match="not exact_match"):
        match(*DOUBTFUL, match_model=tmp_path / "other")
    save_bert(tmp_path / "headless", 2)
    BertModel.from_pretrained(tmp_path / "headless").save_pretrained(tmp_path / "headless")
    with pytest.raises(ModelError, match=r"lacks 2 of the weights.*classifier"):
        match(*DOUBTFUL, match_model=tmp_path / "headless")


@pytest.mark.parametrize("labels", [1, ["match", "no_match"]])
def test_only_doubtful_pairs_are_asked_and_another_room_is_never_exact(tmp_path, labels):
    save_bert(tmp_path / "eager", labels, favoured=0)
    chosen = {"match_model": tmp_path / "eager", "match_engine": "torch"}
    assert "The model gives exact 100%" in match(*DOUBTFUL, **chosen).reason
    assert dedupe([*DOUBTFUL, FLAT.replace("501", "502")], **chosen) in ([1, 1, 2], [2, 2, 1])
    for pair in (PAIRS[1], (FLAT, FLAT)):
        assert match(*pair, **chosen) == match(*pair)
    assert match(*PAIRS[1], **chosen, rerank="all", level="place").verdict == "exact"
    assert match(FLAT, FLAT.replace("501", "502"), **chosen, rerank="all").verdict == "partial"


def test_callers_share_batches_and_a_long_pair_is_left_to_the_rules(tmp_path, monkeypatch):
    expected = save_bert(tmp_path / "mgeo", as_mgeo=True, label_mapping=MGEO_ORDER)
    model = model_for(load_settings({"match_model": tmp_path / "mgeo", "match_engine": "torch", "devices": "cpu"}))
    assert model.classify([(FLAT * 4, FLAT * 4)]) == [None]
    engine, sizes, found = model._batcher.engine, [], {}
    step, all_asked = engine.step, threading.Event()
    monkeypatch.setattr(
        engine, "step", lambda requests: (all_asked.wait(0.5), sizes.append(len(requests)), step(requests))[2]
    )
    pairs = [(FLAT[:length], FLAT) for length in range(2, 14)]
    threads = [
        threading.Thread(target=lambda pair=pair: found.update({pair: model.classify([pair])[0].exact}))
        for pair in pairs
    ]
    for action in (threading.Thread.start, threading.Thread.join):
        list(map(action, threads))
    assert max(sizes) > 1
    assert np.allclose([found[pair] for pair in pairs], [expected(pair)[0] for pair in pairs], atol=1e-4)
