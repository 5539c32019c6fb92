"""A page's instructions without some of its glyphs. Every other glyph stays just where it was."""

from collections.abc import Iterator
from typing import Any

import pikepdf
from pikepdf import Operator

from inference.formats.pages.content import Content, Glyph

_DEEPEST_MARK = 8


def own_copy(resources: Any) -> Any:
    """Pages and forms may share their resources."""
    copy = pikepdf.Dictionary(dict(resources.items()))
    for kind in ("/XObject", "/Font", "/ExtGState"):
        copy[kind] = pikepdf.Dictionary(dict(resources.get(kind, {}).items()))
    return copy


def add_resource(resources: Any, kind: str, value: Any) -> str:
    number = len(resources[kind])
    while f"/T{number}" in resources[kind]:
        number += 1
    resources[kind][f"/T{number}"] = value
    return f"/T{number}"


def erased(pdf: pikepdf.Pdf, content: Content, gone: set[int], strokes: set[int]) -> tuple[bytes, Any]:
    """The instructions, which leave the graphics state as they found it, and their resources."""
    resources, instructions, depth = own_copy(content.resources), list[Any](), 0
    replaced, used = set(), set()
    # Where each marked stretch that is still open has started.
    marks: list[int] = []
    for at, instruction in enumerate(content.instructions):
        name, form = instruction.operator.unparse(), content.forms.get(at)
        if name == b"Q" and not depth:
            continue
        depth += (name == b"q") - (name == b"Q")
        if name in (b"BDC", b"BMC"):
            marks.append(len(instructions))
        elif name == b"EMC":
            del marks[-1:]
        if any(isinstance(item, Glyph) and item.number in gone for item in content.shown.get(at, ())):
            for mark in marks[-_DEEPEST_MARK:]:
                instructions[mark] = _without_wording(instructions[mark])
            instructions += _shown_without(instruction, content.shown[at], gone)
        elif content.strokes.get(at) in strokes:
            instructions.append(([], Operator("n")))
        elif form and not gone.isdisjoint(form.glyphs):
            # Another page may draw the same form, so this one gets a copy.
            data, own = erased(pdf, form, gone, strokes)
            kept = {
                key: value for key, value in form.holder.items() if key not in ("/Length", "/Filter", "/DecodeParms")
            }
            copy = pdf.make_stream(data, kept | {"/Resources": own})
            replaced.add(str(instruction.operands[0]))
            instructions.append(([pikepdf.Name(add_resource(resources, "/XObject", copy))], Operator("Do")))
        else:
            used |= {operand.unparse().decode() for operand in instruction.operands if name == b"Do"}
            instructions.append(instruction)
    for name in replaced - used:
        del resources["/XObject"][name]
    return b"q\n" + pikepdf.unparse_content_stream(instructions) + b"\nQ" * (depth + 1) + b"\n", resources


def _without_wording(mark: Any) -> Any:
    """A mark may spell out its glyphs, for copying. That would outlast them."""
    *tag, properties = mark.operands or [None]
    if not isinstance(properties, pikepdf.Dictionary) or "/ActualText" not in properties:
        return mark
    del properties["/ActualText"]
    return pikepdf.ContentStreamInstruction([*tag, properties], mark.operator)


def _shown_without(instruction: Any, shown: list[Glyph | float], gone: set[int]) -> Iterator[Any]:
    name = instruction.operator.unparse()
    if name == b'"':
        yield from (([instruction.operands[0]], Operator("Tw")), ([instruction.operands[1]], Operator("Tc")))
    if name in (b"'", b'"'):
        yield [], Operator("T*")
    items: list[Any] = []
    for item in shown:
        own = item if isinstance(item, float) else item.shift if item.number in gone else item.letter.code
        if items and isinstance(items[-1], bytes) == isinstance(own, bytes):
            items[-1] += own
        else:
            items.append(own)
    yield (
        [pikepdf.Array([pikepdf.String(item) if isinstance(item, bytes) else round(item, 3) for item in items])],
        Operator("TJ"),
    )
