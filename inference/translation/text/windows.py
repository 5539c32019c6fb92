"""A document as the background of its own segments: whole if it fits, and otherwise through a moving window.

The window moves half its length at a time, so that many segments have the very same background. It is made of chunks
whose ends depend on their text, so that an edit changes only the chunks near it.
"""

import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Entry = TypeVar("Entry")

_MIN_CHUNK, _MAX_CHUNK = 128, 384


def estimated_tokens(text: str) -> int:
    """About how many tokens a text has.

    An endpoint's tokenizer is not at hand. English has four bytes a token, and Chinese about as many.
    """
    return len(text.encode("utf-8", "replace")) // 4 + 1


def _chunks(
    entries: Iterable[Entry], text_of: Callable[[Entry], str], most: int
) -> Iterator[tuple[list[Entry], str, int]]:
    """The entries of each, its text and its size. A line is cut to the size of a chunk."""
    in_chunk: list[Entry] = []
    text, size = "", 0
    for entry in entries:
        line = text_of(entry).strip()[: 4 * most].encode("utf-8", "replace")[: 4 * most - 1]
        shown = line.decode("utf-8", "ignore") + ("\n" if line else "")
        if in_chunk and (size + estimated_tokens(shown) > most or len(in_chunk) > most):
            yield in_chunk, text, size
            in_chunk, text, size = [], "", 0
        in_chunk.append(entry)
        text, size = text + shown, size + (estimated_tokens(shown) if shown else 0)
        if size >= most * _MIN_CHUNK // _MAX_CHUNK and zlib.crc32(line) % 4 == 0:
            yield in_chunk, text, size
            in_chunk, text, size = [], "", 0
    if in_chunk:
        yield in_chunk, text, size


def chunks_of(text: str) -> tuple[str, ...]:
    """The chunks of a text that is shown whole."""
    lines = (line[at : at + _MAX_CHUNK - 1] for line in text.splitlines() for at in range(0, len(line), _MAX_CHUNK - 1))
    return tuple(chunk for _, chunk, _ in _chunks(lines, str, _MAX_CHUNK) if chunk)


def windows(
    entries: Iterable[Entry], text_of: Callable[[Entry], str], budget: int
) -> Iterator[tuple[Entry, tuple[str, ...]]]:
    """Each entry with the chunks around it, of at most `budget` tokens. It reads only that far ahead."""
    chunks = _chunks(entries, text_of, max(min(_MAX_CHUNK, budget // 8), 1))
    held: deque[tuple[list[Entry], str, int]] = deque()
    # Of the held chunks, how many have had their window; and the one that has found no room yet.
    done, following = 0, next(chunks, None)
    while following or done < len(held):
        size = sum(chunk[2] for chunk in held)
        while following and (size + following[2] <= budget or done == len(held)) and len(held) < 4 * budget:
            held.append(following)
            size, following = size + following[2], next(chunks, None)
        window, after = tuple(chunk[1] for chunk in held if chunk[1]), sum(chunk[2] for chunk in list(held)[done:])
        first = done
        while done < len(held) and (not following or done == first or after - held[done][2] >= budget // 4):
            yield from ((entry, window) for entry in held[done][0])
            done, after = done + 1, after - held[done][2]
        while done and (size - after > budget // 4 or len(held) >= 4 * budget):
            size, done = size - held.popleft()[2], done - 1
