"""From a paragraph's lines to a block, and from blocks to the paragraphs that run across columns and pages."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from inference.formats.pages.layout import Alignment, Block, Box, Kept, Page, Run, as_ranges
from inference.formats.pages.reading.lines import Line
from inference.formats.pages.reading.paragraphs import SENTENCE_END, Paragraphs
from inference.formats.spliced import wrap_gap

_USUAL_PITCH = 1.2
# Headers, footers, captions and footnotes may lie between two parts of a paragraph.
_MOST_BETWEEN = 12


def block_of(lines: Sequence[Line], page: int, angle: float, paragraphs: Paragraphs) -> Block:
    first, last = lines[0], lines[-1]
    size = sorted(line.size for line in lines)[len(lines) // 2]
    box = Box(
        min(line.box.left for line in lines), first.box.top, max(line.box.right for line in lines), last.box.bottom
    )
    runs: list[Run] = []
    for line in lines:
        runs = joined(runs, list(_runs(line, page)))
    alignment = _alignment(lines, box, size)
    is_flush = alignment in ("left", "both")
    indent = first.box.left - lines[1].box.left if len(lines) > 1 and is_flush else 0
    is_open = not SENTENCE_END.search(last.text) and not last.leader and is_flush and box.width > 12 * size
    return Block(
        *(page, angle, box, box, size),
        pitch=(last.baseline - first.baseline) / (len(lines) - 1) if len(lines) > 1 else _USUAL_PITCH * size,
        line_count=len(lines),
        runs=runs,
        glyphs=as_ranges(
            [number for line in lines for one in (*line.characters, *line.leader) for number in one.numbers]
        ),
        strokes=sorted({stroke for line in lines for one in line.characters for stroke in one.strokes}),
        alignment=alignment,
        indent=indent if abs(indent) > size / 2 else 0,
        has_marker=bool(first.marker),
        leader_end=last.leader[-1].right if last.leader else None,
        may_go_on=is_open and len(lines) > 1 and paragraphs.is_full(last, None),
        may_follow=is_flush and not first.marker and indent < size / 2 and not last.leader,
    )


def _alignment(lines: Sequence[Line], box: Box, size: float) -> Alignment:
    def are_level(edges: list[float]) -> bool:
        return max(edges) - min(edges) < 0.4 * size

    lefts, rights = [line.box.left for line in lines], [line.box.right for line in lines]
    if len(lines) == 1:
        return "left"
    if len(lines) > 2 and are_level(lefts[1:]) and are_level(rights[:-1]) and box.width > 12 * size:
        return "both"
    if not are_level(lefts) and are_level([(left + right) / 2 for left, right in zip(lefts, rights, strict=True)]):
        return "centre"
    return "right" if are_level(rights) and not are_level(lefts[len(lines) > 2 :]) and box.width < 20 * size else "left"


def _runs(line: Line, page: int) -> Iterator[Run]:
    kept = list(map(line.is_apart, line.characters))
    # The signs and digits of a formula are often in the font of the text.
    spelled = "".join(
        "k" if is_it else "s" if re.fullmatch(r"[\d()\[\]=+/|]", one.text) else "w"
        for one, is_it in zip(line.characters, kept, strict=True)
    )
    for found in re.finditer("(?<=k)s+(?=k)", spelled):
        kept[slice(*found.span())] = [True] * len(found[0])
    is_first = True
    for (is_it, look), group in groupby(
        zip(line.characters, kept, strict=True), lambda pair: (pair[1], None if pair[1] else pair[0].look)
    ):
        characters = [one for one, _ in group]
        first, text = characters[0], "".join(" " * one.follows_space + one.text for one in characters)
        if first.follows_space and not is_first:
            yield Run(" ", first.look)
        if is_it:
            left, numbers = min(one.left for one in characters), tuple(one.numbers[0] for one in characters)
            width = max(one.right for one in characters) - left
            yield Run(text.strip(), first.look, Kept(page, numbers, left, line.baseline, width, line.size))
        else:
            yield Run(text.strip(), look or first.look)
        is_first = False


def joined(before: list[Run], after: list[Run]) -> list[Run]:
    """The runs of two lines as those of one."""
    if not before:
        return after
    last, start = before[-1], after[0].text
    if not last.kept and re.search(r"[^\W\d][-\xad]$", last.text[-2:]):
        is_divided = start[:1].islower() and "-" not in start.partition(" ")[0] + last.text[:-1].rpartition(" ")[2]
        before[-1] = last._replace(text=last.text[: -1 if is_divided else None])
    elif gap := wrap_gap(last.text, start):
        before.append(Run(gap, last.look))
    before += after
    return before


def paragraphs_of(pages: Sequence[Page]) -> list[list[tuple[int, int]]]:
    """Blocks are in the order in which they are drawn, which is nearly always that of reading."""
    blocks = [(block, (page.number, at)) for page in pages for at, block in enumerate(page.blocks)]
    paragraphs: list[list[tuple[int, int]]] = []
    going_on: dict[int, list[tuple[int, int]]] = {}
    for at, (block, place) in enumerate(blocks):
        if not (paragraph := going_on.pop(at, [])):
            paragraphs.append(paragraph)
        paragraph.append(place)
        later = (
            range(at + 1, min(at + 1 + _MOST_BETWEEN, len(blocks))) if block.may_go_on and len(paragraph) < 4 else ()
        )
        following = next((other for other in later if _is_of_the_same_flow(block, blocks[other][0])), None)
        if following and following not in going_on and _follows(block, blocks[following][0]):
            going_on[following] = paragraph
    return paragraphs


def _main_look(block: Block) -> tuple[object, ...]:
    lengths: Counter[tuple[object, ...]] = Counter()
    for run in block.runs:
        lengths[run.look.colour, run.look.is_bold] += len(run.text)
    return lengths.most_common(1)[0][0]


def _is_of_the_same_flow(block: Block, other: Block) -> bool:
    is_text = other.line_count > 1 or bool(SENTENCE_END.search(other.text))
    return is_text and other.angle == block.angle and abs(other.size / block.size - 1) < 0.04


def _follows(block: Block, other: Block) -> bool:
    is_next_column = other.page == block.page and other.box.top < block.box.top + 1 and other.box.left > block.box.right
    # Cells side by side are no columns.
    is_far = block.box.bottom - other.box.top > 12 * block.size
    is_as_wide = other.line_count == 1 or abs(other.box.width / block.box.width - 1) < 0.15
    is_placed = (is_next_column and is_far) or other.page == block.page + 1
    return is_placed and other.may_follow and is_as_wide and _main_look(block) == _main_look(other)
