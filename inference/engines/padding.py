"""Splitting a batch where padding its short texts would cost more than another pass."""

from collections.abc import Sequence
from typing import TypeVar

from inference.engines.protocol import Request

Asked = TypeVar("Asked", bound=Request)
# On an accelerator a pass costs as much as thousands of tokens.
_ACCELERATOR_PASS = 4096


def alike_in_length(requests: Sequence[Asked], device: str, cpu_pass: int) -> list[list[Asked]]:
    """The requests in groups of similar length. `cpu_pass` is the fixed cost of a pass on a CPU, in tokens."""
    ordered = sorted(requests, key=lambda request: -request.cost)
    worth = cpu_pass if device == "cpu" else _ACCELERATOR_PASS
    groups: list[list[Asked]] = []
    for at, request in enumerate(ordered):
        if not groups or (groups[-1][0].cost - request.cost) * (len(ordered) - at) > worth:
            groups.append([])
        groups[-1].append(request)
    return groups
