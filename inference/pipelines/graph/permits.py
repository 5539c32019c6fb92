"""What a graph may name. One that was uploaded gets no path, and only the models that the operator has listed."""

from dataclasses import dataclass
from pathlib import Path

from inference.core.errors import InputError
from inference.core.message import Message
from inference.core.settings import Settings
from inference.pipelines.graph.problems import suggesting

# A graph can ask for a larger model by this name, and still run where none is listed.
LARGE = "large"
MAX_ISOLATED = 4


@dataclass(frozen=True)
class Permits:
    settings: Settings
    # Where the operator's own graph file lies. None for an upload.
    folder: Path | None = None

    @property
    def listed(self) -> dict[str, str]:
        """The models that are allowed, by the name that a graph uses."""
        found = {}
        for entry in filter(None, map(str.strip, self.settings.pipeline_models.split(","))):
            name, _, value = entry.partition("=")
            found[name.strip()] = value.strip() or entry
        return found

    @property
    def models(self) -> list[str]:
        return [name for name, value in self.listed.items() if "://" not in value]

    @property
    def endpoints(self) -> list[str]:
        return [name for name, value in self.listed.items() if "://" in value]

    def model(self, name: str) -> str:
        if name in self.models:
            return self.listed[name]
        if name in ("", LARGE):
            return ""
        if self.folder:
            return str(beside_graph) if (beside_graph := self.folder / Path(name).expanduser()).exists() else name
        if name in (self.settings.model, self.settings.embedding_model):
            return name
        raise _not_listed(name, self.models)

    def endpoint(self, name: str) -> str:
        if name in self.endpoints:
            return self.listed[name]
        if name and not self.folder:
            raise _not_listed(name, self.endpoints)
        return name

    def path(self, name: str) -> Path:
        if not self.folder:
            raise InputError(
                "An uploaded pipeline cannot name a path on the server. Remove this option.",
                "上传的流程不能使用服务器上的路径，请删去这个选项。",
            )
        return self.folder / Path(name).expanduser()


def _not_listed(name: str, choices: list[str]) -> InputError:
    problem = Message(
        f"This server does not allow '{name[:80]}'. Its operator can list it in --pipeline-models.",
        f"本服务不允许使用“{name[:80]}”。管理员可以把它加入 --pipeline-models。",
    )
    return InputError(suggesting(problem, name, choices))
