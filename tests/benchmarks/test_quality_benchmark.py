"""`benchmarks.quality` is meant for users with the real weights, so it has to keep working."""

from benchmarks import quality
from benchmarks.support import harness
from inference.core.settings import load_settings
from inference.engines.checkpoint import find_checkpoint

NEWS = [{"zh": "这款水壶售价89元。", "en": "This kettle costs 89 yuan.", "de": "Dieser Kessel kostet 89 Yuan."}]


def test_it_tells_right_translations_from_wrong_ones(small_hunyuan, own_home, capsys):
    settings = load_settings({"model": small_hunyuan, "devices": "cpu", "cache": False})
    tasks = {task.name: task for task in quality.tasks_for(find_checkpoint(settings.model, settings), NEWS, 8)}
    assert list(tasks) == ["NTREX zh-en", "NTREX en-zh", "unseen zh-en", "unseen en-zh"]
    shop = tasks["unseen zh-en"]._replace(
        texts=[NEWS[0]["zh"]], references=[NEWS[0]["en"]], masked_texts=tasks["unseen zh-en"].masked_texts[:8]
    )
    # The model has never seen these words.
    news = shop._replace(name="news", texts=["议会在2019年以247票对31票、6票弃权否决了第58号预算案。"])
    outcomes = quality.run_baselines(settings, [shop, news]) | quality.run_duiyi(settings, [shop, news], "int8")

    ways = [name for task, name in outcomes if task == shop.name]
    assert len(ways) == 5
    for way in ways:
        assert outcomes[shop.name, way].translations == shop.references
        assert outcomes[shop.name, way].flagged == 0 and outcomes[shop.name, way].lost_masks <= 1
        assert outcomes["news", way].flagged == 1
    quality.report(shop, {way: outcomes[shop.name, way] for way in ways}, "int8", harness.Targets())
    assert capsys.readouterr().out.count("100.00  100.0%") == 5
