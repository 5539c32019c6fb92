"""From settings to the workers of a pool: on this machine's devices, or on a cluster. Importing this loads torch."""

import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from inference.core.cores import cpu_threads
from inference.core.settings import Settings
from inference.engines import devices
from inference.engines.builds import Builder
from inference.engines.checkpoint import Checkpoint, fingerprint
from inference.engines.devices import Device
from inference.engines.pairs.loading import Classifier, load_classifier, load_encoder
from inference.engines.parallel import recipes
from inference.engines.parallel.child import Child, Link
from inference.engines.parallel.cluster import Cluster
from inference.engines.parallel.host import Host, Recipe
from inference.engines.placement import SHARDED, Placement
from inference.engines.protocol import Build, Engine, Prompt
from inference.serving.workers.pool import Pool
from inference.serving.workers.supervisor import Launch

Members = list[tuple[Link, Recipe]]


def survey(settings: Settings) -> list[Device]:
    listed = devices.listed(settings)
    if listed[0].type != "cuda":
        return devices.describe(listed, settings)
    # Asking a card how much it has free would cost this process a CUDA context there, for good.
    child = Child(devices.Surveyor)
    try:
        return list(child.call("describe", listed, recipes.worker_settings(settings)).result())
    finally:
        child.kill()


def _alone(start: Callable[[], Link], recipe: Recipe, cleanup: ExitStack) -> Members:
    link = start()
    cleanup.callback(link.kill)
    return [(link, recipe)]


def _local(settings: Settings) -> Callable[[], Link]:
    return partial(Child, Host, {"OMP_NUM_THREADS": str(settings.threads)})


def _each(found: Sequence[Device], settings: Settings) -> dict[str, Settings]:
    """The settings for each of these devices, under a name for its worker."""
    threads = settings.threads or max(cpu_threads(settings) // len(found), 1)
    return {
        f"cpu:{at}" if device.kind == "cpu" else device.name: recipes.worker_settings(
            settings, devices=device.name, threads=threads
        )
        for at, device in enumerate(found)
    }


def _replicas(found: Sequence[Device], settings: Settings, recipe: Callable[[Settings], Recipe]) -> dict[str, Launch]:
    return {
        name: partial(_alone, _local(worker_settings), recipe(worker_settings))
        for name, worker_settings in _each(found, settings).items()
    }


def _actors(cluster: Cluster, settings: Settings, recipe: Callable[[Settings], Recipe]) -> dict[str, Launch]:
    worker_settings = recipes.worker_settings(settings, devices=cluster.device.kind, threads=cluster.threads)
    return {f"ray:{at}": partial(_alone, cluster.actor, recipe(worker_settings)) for at in range(cluster.workers)}


def _portable_name(name: str, folder: Path, cluster: Cluster | None) -> str:
    """A node fetches a hub's model for itself."""
    return name if cluster and not Path(name).expanduser().is_dir() else str(folder.absolute())


def _where(mode: str, found: Sequence[Device]) -> str:
    names = ",".join(device.name for device in found)
    return names if (mode, len(found)) == ("replicas", 1) else f"{mode} on {names}"


class PoolBuilder(Builder):
    """Loads each build in workers. It ends those of the one before, so only the last pool is ever in use."""

    def __init__(
        self, checkpoint: Checkpoint, settings: Settings, placement: Placement, cluster: Cluster | None
    ) -> None:
        super().__init__(checkpoint, settings, placement)
        self._cluster = cluster
        self.pool: Pool | None = None

    @property
    def environment(self) -> str | None:
        return None if self._cluster else super().environment

    def load(self, build: Build, probes: Sequence[Prompt] = ()) -> Engine:
        self.close()
        folder, cluster, (mode, found) = self.checkpoint.folder, self._cluster, self.placement
        name = _portable_name(self.checkpoint.name, folder, cluster)
        recipe = partial(recipes.Translation, name, fingerprint(folder), build=build, probes=probes)
        settings = replace(self._settings, parallel=mode, family=self.checkpoint.family.name)
        launches: dict[str, Launch]
        if cluster:
            launches = _actors(cluster, settings, recipe)
        elif mode == "replicas":
            launches = _replicas(found, settings, recipe)
        elif mode == "accelerate":
            worker_settings = replace(
                next(iter(_each(found, settings).values())), devices=",".join(device.name for device in found)
            )
            launches = {mode: partial(_alone, _local(worker_settings), recipe(worker_settings))}
        else:
            launches = {mode: partial(_ranks, list(_each(found, settings).values()), recipe)}
        self.pool = Pool(
            launches,
            self.codec.encode,
            settings.heartbeat_seconds,
            where=cluster.label if cluster else _where(mode, found),
            reserved_tokens=self.codec.reserved_tokens,
            on_close=cluster.close if cluster else None,
        )
        return self.pool

    def close(self) -> None:
        if self.pool:
            self.pool.close()


def _ranks(each: Sequence[Settings], recipe: Callable[..., Recipe], cleanup: ExitStack) -> Members:
    meeting = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="duiyi-ranks-"))) / "meeting"
    return [
        member
        for at, rank_settings in enumerate(each)
        for member in _alone(_local(rank_settings), recipe(rank_settings, rank=(at, len(each), meeting)), cleanup)
    ]


def pair_engine(classifier: Classifier, settings: Settings) -> Engine:
    """The engine of a pair model, in workers if a cluster or several devices are named.

    A pair model is too small to shard.
    """
    cluster = Cluster(settings, is_companion=True) if settings.cluster else None
    is_spread = settings.parallel == "replicas" or (
        settings.devices.lower() != "auto" and len(devices.listed(settings)) > 1
    )
    if not cluster and (not is_spread or settings.parallel in SHARDED):
        return load_classifier(classifier, settings)
    name = _portable_name(classifier.name, classifier.folder, cluster)
    recipe = partial(recipes.Pairs, name, fingerprint(classifier.folder))
    found = [] if cluster else survey(settings)
    return Pool(
        _actors(cluster, settings, recipe) if cluster else _replicas(found, settings, recipe),
        load_encoder(classifier).encode,
        settings.heartbeat_seconds,
        where=cluster.label if cluster else _where("replicas", found),
        purpose="pairs",
        on_close=cluster.close if cluster else None,
    )
