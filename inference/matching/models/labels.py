"""The many ways in which files and models name the three verdicts."""

from collections.abc import Collection

from inference.matching.comparing.scores import VERDICTS

_NAMES = (
    "different not_match no_match mismatch non_match not_same not_duplicate not_equivalent no n false 0 不匹配 不同 否",
    "partial partial_match 部分匹配 部分",
    "exact exact_match match same duplicate equivalent yes y true 1 完全匹配 匹配 相同 一致 是",
)
_VERDICT_OF = {name: verdict for verdict, names in zip(VERDICTS, _NAMES, strict=True) for name in names.split()}


def plain(label: str) -> str:
    return "_".join(label.lower().replace("-", " ").split()).removesuffix(".0")


def verdict_named(label: str, among: Collection[str] = ()) -> str | None:
    """The verdict that a label means, if any. Where `among` has a 2, the numbers count up to exact."""
    label = plain(label)
    return VERDICTS[int(label)] if "2" in among and label in ("1", "2") else _VERDICT_OF.get(label)
