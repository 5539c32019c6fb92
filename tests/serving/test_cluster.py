"""Workers as actors on a real two-node Ray cluster, on 127.0.0.1."""

import contextlib
import ipaddress
import socket

import psutil
import pytest
from transformers import BertConfig, BertForSequenceClassification

from benchmarks.support.local_cluster import LocalCluster
from benchmarks.support.tokenizer import train_tokenizer
from inference.core.errors import InputError, ModelError
from inference.core.languages import all_languages
from inference.core.settings import load_settings
from inference.engines.parallel import recipes
from inference.engines.parallel.cluster import Cluster
from inference.engines.protocol import Build
from inference.matching.models.neural import NeuralModel
from inference.translation.brief import Brief, Item
from inference.translation.models.loading import load_translator
from tests.conftest import T5
from tests.support.scripted import run_lines
from tests.support.servers import eventually

LINES = [f"The house number {number} is small." for number in range(200)]


@pytest.fixture(scope="module")
def cluster():
    with contextlib.closing(LocalCluster()) as started:
        yield started


@pytest.mark.parametrize("where", ["cluster", "devices"])
def test_pairs_score_in_workers_as_they_do_here(cluster, tmp_path, where):
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "initializer_range": 0.5}
    tokenizer = train_tokenizer("1.8B")
    config = BertConfig(vocab_size=len(tokenizer), id2label={0: "different", 1: "exact"}, **sizes)
    BertForSequenceClassification(config).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    pairs = [(f"青禾路{number}号", "青禾路18号") for number in range(200)]
    here = load_settings({"match_engine": "torch", "cache": False, "devices": "cpu"})
    scores = []
    for settings in (here, here.changed(**{where: cluster.address if where == "cluster" else "cpu,cpu"})):
        with contextlib.closing(NeuralModel(str(tmp_path), settings)) as model:
            scores.append([chances.exact for chances in model.classify(pairs)])
    assert len(model._batcher.engine.workers) == 2
    assert scores[1] == pytest.approx(scores[0], abs=1e-4) and len(set(scores[0])) > 50


def test_what_a_cluster_cannot_do_is_refused(cluster, tiny_hunyuan):
    with pytest.raises(InputError, match="room for 2 workers of 1 cores, and 3 are needed"):
        Cluster(load_settings({"cluster": cluster.address, "cluster_workers": 3}))
    with socket.socket() as closed, pytest.raises(ModelError, match="No Ray cluster answers"):
        closed.bind(("127.0.0.1", 0))
        Cluster(load_settings({"cluster": f"127.0.0.1:{closed.getsockname()[1]}"}))
    settings = recipes.worker_settings(load_settings({"api_key": "hush", "redis": "redis://:hush@127.0.0.1"}))
    assert "hush" not in repr(settings)
    with pytest.raises(InputError, match="not the one that Duiyi started with"):
        recipes.Translation(str(tiny_hunyuan), "other", settings, Build("plain", "fp32"), ())()


def test_a_node_killed_mid_job_loses_and_repeats_no_row(cluster):
    options = {"model": T5, "precision": "full", "disk_cache_mb": 0, "max_batch": 32}
    with contextlib.closing(load_translator(load_settings(options))) as alone:
        expected = run_lines(alone, LINES, "en", "de", quality="fast").translations
    settings = load_settings(options | {"cluster": cluster.address, "heartbeat_seconds": 1})
    brief, results = Brief(all_languages()["en"], all_languages()["de"], "fast"), []
    with contextlib.closing(load_translator(settings)) as translator:
        homes = [psutil.Process(state.pids[0]).parents() for state in translator.workers]
        assert sorted([node in home for home in homes] for node in cluster.nodes) == [[False, True], [True, False]]
        for process in psutil.Process().children(recursive=True):
            for connection in process.net_connections():
                address = ipaddress.ip_address(connection.laddr.ip.removeprefix("::ffff:"))
                assert address.is_loopback, process.cmdline()
        for batch in translator.translate([Item(*numbered) for numbered in enumerate(LINES)], brief):
            if len(results) < 50 <= len(results) + len(batch):
                cluster.kill(cluster.nodes[0])
            results += batch
        assert sorted((result.number, result.text) for result in results) == list(enumerate(expected))
        assert sorted((worker.restarts, worker.state) for worker in translator.workers) == [
            (0, "up"),
            (1, "restarting"),
        ]
        cluster.add_node()
        eventually(lambda: all(worker.state == "up" for worker in translator.workers), 120)
