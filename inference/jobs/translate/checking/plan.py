"""What a check is to do."""

from dataclasses import dataclass, replace
from typing import Self

from inference.core.message import Message, chinese
from inference.jobs.plan import absolute
from inference.jobs.translate.plan import TranslationPlan


@dataclass(frozen=True, kw_only=True)
class CheckPlan(TranslationPlan):
    """It has one target, and two columns: that of the sources, and that of their translations."""

    kind: str = "check"

    def written_to(self, out: object | None, report: str | None = None) -> Self:
        """With no `out`, the result is only kept for download."""
        return replace(self, delivers=out is not None, out=absolute(out), report=absolute(report or None))

    @property
    def label(self) -> str:
        language = super().label
        return Message(f"Check ({language})", f"检查（{chinese(language)}）")

    @property
    def short_label(self) -> str:
        return self.kind
