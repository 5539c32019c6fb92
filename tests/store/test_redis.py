"""The cache's second level, on a real Redis."""

import os
import shutil
import signal
from contextlib import closing

import pytest
import redis

from inference.core.errors import InputError
from inference.core.metrics import REGISTRY
from inference.core.settings import load_settings
from inference.matching.models.neural import NeuralModel
from inference.store.redis_phrases import RedisPhrases
from inference.translation.models.loading import load_translator
from tests.support.addresses import PAIRS
from tests.support.encoders import save_bert
from tests.support.scripted import run_lines
from tests.support.servers import Redis, eventually, german


@pytest.fixture
def server(tmp_path):
    with closing(Redis(tmp_path)) as server:
        yield server


def lookups(model):
    labels = ({"model": model, "level": level} for level in ("memory", "disk", "redis", "miss"))
    return {label["level"]: REGISTRY.get_sample_value("duiyi_cache_lookups_total", label) or 0 for label in labels}


def answered(model, work):
    before, result = lookups(model), work()
    return result, {level: count - before[level] for level, count in lookups(model).items() if count > before[level]}


def test_two_servers_with_their_own_copies_of_a_model_share_translations(server, t5, home, tmp_path, monkeypatch):
    from inference.engines.checkpoint import find_checkpoint

    for name, levels in (("one", ["miss", "memory"]), ("other", ["redis", "memory"])):
        shutil.copytree(
            find_checkpoint(t5.profile.name, load_settings()).folder, tmp_path / name / "t5", copy_function=shutil.copy
        )
        monkeypatch.chdir(tmp_path / name)
        with closing(
            load_translator(load_settings({"model": "t5", "redis": server.url, "home": "home"}))
        ) as translator:
            for level in levels:
                found = answered(
                    "translation", lambda: run_lines(translator, ["The house is red."], "en", "de").translations
                )
                assert found == (["Das Haus ist rot."], {level: 1})
    with redis.Redis.from_url(server.url) as store:
        (key,) = store.keys()
        assert key.startswith(b"duiyi:v1:") and store.ttl(key) > 0


@pytest.mark.parametrize("level", ["redis", "disk"])
def test_the_scores_of_pairs_are_cached_by_model(server, tmp_path, level):
    settings = load_settings({"home": tmp_path, "match_engine": "torch", "redis": server.url * (level == "redis")})
    labels = ["different", "partial", "exact"]
    save_bert(tmp_path / "a", labels), save_bert(tmp_path / "b", labels, spread=0.3)
    results = []
    for name, levels in (("a", ["miss", "memory"]), ("a", [level]), ("b", ["miss"])):
        with closing(NeuralModel(str(tmp_path / name), settings)) as model:
            for expected in levels:
                chances, counts = answered("pairs", lambda: model.classify(PAIRS[:2]))
                assert counts == {expected: 2}
                results.append(chances)
    assert results[0] == results[1] == results[2] != results[3]


@pytest.mark.parametrize("fault", ["killed", "frozen"])
def test_work_goes_on_without_redis_and_returns_to_it(server, scripted, caplog, fault):
    tier = RedisPhrases(server.url)
    translator, asked = scripted(german, cache_tier=tier), []
    mget = tier._client.mget
    tier._client.mget = lambda keys: asked.append(keys) or mget(keys)
    server.close() if fault == "killed" else server.process.send_signal(signal.SIGSTOP)
    for number in range(20, 40):
        assert run_lines(translator, [f"{number} cups"], "en", "de").translations == [f"{number} Tassen"]
    assert len(asked) == 1 and REGISTRY.get_sample_value("duiyi_redis_up") == 0
    assert caplog.text.count("without Redis") == 1 and "hush" not in caplog.text

    server.start() if fault == "killed" else server.process.send_signal(signal.SIGCONT)
    eventually(lambda: REGISTRY.get_sample_value("duiyi_redis_up"))
    tier.put({(key := os.urandom(16)): "杯"})
    assert eventually(lambda: tier.get([key, bytes(16)])) == {key: "杯"}


def test_a_wrong_url_is_refused_and_a_wrong_password_is_not_fatal(server, caplog):
    with pytest.raises(InputError, match="redis://") as refusal:
        RedisPhrases(f"http://:hush@127.0.0.1:{server.port}")
    assert "hush" not in str(refusal.value)
    with closing(RedisPhrases(server.url.replace("hush-hush", "wrong"))) as tier:
        assert tier.get([bytes(16)]) == {} and "AuthenticationError" in caplog.text
