"""A part with a long list in it, such as a sheet's rows, read and written a piece at a time."""

import zlib
from collections.abc import Iterable, Iterator

from lxml import etree

from inference.formats.package import SAFE_PARSING, Element, Package, damaged, naming_xml_errors, refuse_entities


class Streamed:
    def __init__(self, package: Package, name: str, holder: str) -> None:
        """The `holder` is the element whose children are the list."""
        self._package, self._name, self._holder = package, name, f"{{*}}{holder}"
        # The part without its list, once that has been read.
        self.frame: Element = None

    def batches(self) -> Iterator[Element]:
        """Copies of the holder, each with the next few children."""
        parser, holder = etree.XMLPullParser(("start",), tag=self._holder, **SAFE_PARSING), None
        with naming_xml_errors(self._name):
            for chunk in self._package.chunks(self._name):
                parser.feed(chunk)
                for _, element in parser.read_events():
                    if holder is not None:
                        raise damaged(f"{self._name} has two lists")
                    refuse_entities(holder := element, self._name)
                # The parser may be within the last.
                if holder is not None and len(holder) > 1:
                    yield _batch(holder, holder[:-1])
            self.frame = parser.close()
        refuse_entities(self.frame, self._name)
        if holder is not None and len(holder):
            yield _batch(holder, holder[:])

    def joined(self, frame: Element, batches: Iterable[bytes]) -> Iterator[bytes]:
        """The part, from its frame and what `packed` has made of its batches."""
        for holder in frame.iter(self._holder):
            holder.text = None
            holder.append(etree.ProcessingInstruction("duiyi-list"))
        whole = etree.tostring(frame, xml_declaration=True, encoding="UTF-8", standalone=True)
        before, _, after = whole.partition(etree.tostring(etree.ProcessingInstruction("duiyi-list")))
        yield before
        yield from map(zlib.decompress, batches)
        yield after


def _batch(holder: Element, children: list[Element]) -> Element:
    batch = etree.Element(holder.tag, nsmap=holder.nsmap)
    batch.extend(children)
    return batch


def packed(batch: Element) -> bytes:
    """A batch's children, kept small until the frame around them is known."""
    xml = etree.tostring(batch, encoding="UTF-8", xml_declaration=False)
    return zlib.compress(xml[xml.index(b">") + 1 : xml.rindex(b"<")], 1)
