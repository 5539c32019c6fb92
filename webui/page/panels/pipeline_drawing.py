"""A graph as a picture: nodes in rows from the top down, over the lines of their edges."""

from collections.abc import Mapping
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from inference.core.message import Message
from inference.pipelines.graph.draft import Draft
from inference.pipelines.graph.model import Edge
from webui.templating import macros

_WIDTH, _GAP, _ROW_GAP, _LANE, _MARGIN, _TOP = 150, 16, 38, 18, 4, 16
_ARROW = "m-4 -6l4 6 4 -6"
BRANCHES = {"yes": Message("yes", "是"), "no": Message("no", "否")}
_FALLBACK = Message("fallback", "备用")

# A node, or a place where an edge passes through a row.
Spot = str | tuple[Edge, int]


class Card(NamedTuple):
    """What a node shows below its name."""

    title: str
    classes: str = ""
    # Markup.
    details: str = ""


class _Picture(NamedTuple):
    width: int
    height: int
    # An SVG path and its class.
    lines: list[tuple[str, str]]
    # Words, and the left and top of their middle.
    labels: list[tuple[list[str], float, float]]
    # A name, its card, and its width, height, left and top.
    nodes: list[tuple[str, Card, tuple[int, int, int, int]]]


def _rows(draft: Draft) -> tuple[dict[str, int], list[Edge], list[Edge]]:
    """The row of each node, the edges that lead down, and the others."""
    links = [*draft.edges, *(Edge(*two, line=-1) for two in draft.fallbacks.items())]
    below: dict[str, set[str]] = {name: {name} for name in draft.nodes}
    down, back = [], []
    for edge in links:
        if edge.times or edge.source in below[edge.target]:
            back.append(edge)
            continue
        down.append(edge)
        for reached in (nodes for nodes in below.values() if edge.source in nodes):
            reached |= below[edge.target]
    rows = dict.fromkeys(draft.nodes, 0)
    for name in sorted(rows, key=lambda node: -len(below[node])):
        rows[name] = max((rows[edge.source] + 1 for edge in down if edge.target == name), default=0)
    return rows, down, back


def _centres(rows: Mapping[str, int], paths: Mapping[Edge, list[Spot]]) -> dict[Spot, float]:
    """The middle of each spot, from left to right. Each spot lies near those above it that lead to it."""
    above: dict[Spot, list[Spot]] = {name: [] for name in rows}
    for path in paths.values():
        for upper, lower in pairwise(path):
            above.setdefault(lower, []).append(upper)
    centres: dict[Spot, float] = {}
    for row in range(max(rows.values()) + 1):
        spots = [spot for spot in above if (rows[spot] if isinstance(spot, str) else spot[1]) == row]
        wanted = {spot: fmean([centres[upper] for upper in above[spot]] or [0]) for spot in spots}
        position, placed = 0.0, {}
        for spot in sorted(spots, key=wanted.__getitem__):
            width = _WIDTH if isinstance(spot, str) else _LANE
            placed[spot], position = position + width / 2, position + width + _GAP
        shift = fmean(wanted.values()) - fmean(placed.values())
        centres |= {spot: position + shift for spot, position in placed.items()}
    return centres


def drawing(draft: Draft, cards: Mapping[str, Card], height: int, counts: Mapping[tuple[str, str], int]) -> str:
    """The markup of a graph. `counts` has the rows that took each branch of a node."""
    if not cards:
        return ""
    rows, down, back = _rows(draft)
    paths: dict[Edge, list[Spot]] = {
        edge: [edge.source, *((edge, row) for row in range(rows[edge.source] + 1, rows[edge.target])), edge.target]
        for edge in down
    }
    centres = _centres(rows, paths)
    # An edge that passes through a row has no width.
    reach = {spot: _WIDTH // 2 if isinstance(spot, str) else 0 for spot in centres}
    left = min(centre - reach[spot] for spot, centre in centres.items()) - _MARGIN
    x = {spot: round(centre - left) for spot, centre in centres.items()}
    right = max(centre + reach[spot] for spot, centre in x.items())
    pitch, lines, labels = height + _ROW_GAP, [], []

    def label(edge: Edge, across: float, top: float) -> None:
        words = [_FALLBACK if edge.line < 0 else BRANCHES.get(edge.when, edge.when)]
        if (edge.source, edge.when) in counts:
            words.append(f"{counts[edge.source, edge.when]:,}")
        if edge.times:
            words.append(f"≤{edge.times}×")
        if any(words):
            labels.append((list(filter(None, words)), across, top))

    for edge, path in paths.items():
        top = _TOP + rows[edge.source] * pitch + height
        line = f"M{x[path[0]]} {top}"
        label(edge, (x[path[0]] + x[path[1]]) / 2, top + _ROW_GAP / 2 - 2)
        for upper, lower in pairwise(path):
            middle = top + _ROW_GAP / 2
            line += f"C{x[upper]} {middle} {x[lower]} {middle - 6} {x[lower]} {top + _ROW_GAP - 6}v6"
            if not isinstance(lower, str):
                line += f"v{height}"
            top += pitch
        lines.append((line + _ARROW, "fallback" if edge.line < 0 else ""))
    for at, edge in enumerate(back):
        # Through the gaps between rows, so that it passes behind no node.
        start, end = _TOP + rows[edge.source] * pitch + height, _TOP + rows[edge.target] * pitch
        lane, side = right + 24 + at * _LANE, _WIDTH // 2 - 16
        line = f"M{x[edge.source] + side} {start}v10H{lane}V{end - 14}H{x[edge.target] + side}v14"
        lines.append((line + _ARROW, "back"))
        label(edge, lane, (start + end) / 2)
    width = right + _MARGIN + (34 + _LANE * len(back) if back else 0)
    nodes = [
        (name, card, (_WIDTH, height, x[name] - _WIDTH // 2, _TOP + rows[name] * pitch)) for name, card in cards.items()
    ]
    whole_height = (max(rows.values()) + 1) * pitch - _ROW_GAP + 2 * _TOP
    html: str = macros("pipelines").drawing(_Picture(width, whole_height, lines, labels, nodes))
    return html
