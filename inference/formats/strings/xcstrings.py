"""Xcode's string catalogues. They hold all languages, so the target's is added to each string that lacks it."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from inference.core.languages import Language, find_language
from inference.core.segment import Key, Note, Segment
from inference.formats.document import Edition, WholeDocument, malformed
from inference.formats.outline import Outline
from inference.formats.package import damaged
from inference.formats.spliced import Part, splice
from inference.formats.strings.json import JsonFile
from inference.formats.strings.plurals import LOST_NUMBER, PluralForms
from inference.formats.strings.printf import numbered
from inference.formats.strings.values import MARKED, segments_of
from inference.formats.strings.wording import Phrase, Wording

Node = dict[str, Any]
_CODES = {"zh": "zh-Hans"}
# In a substitution, Xcode's name for the number.
_ARGUMENT, _AS_PRINTF = "%arg", "%(count)d"


def _value(node: Node) -> str:
    return str(node["stringUnit"]["value"])


class StringCatalogue(WholeDocument):
    def __init__(self, data: bytes, encoding: str = "", targets: Sequence[Language] = ()) -> None:
        self._file, self._targets, self.skipped = JsonFile(data, encoding), targets, []
        # For each key: its source, the languages that it has, and the wordings within the source.
        self._strings: dict[str, tuple[Node, dict[str, Node], list[Wording]]] = {}
        self._segments: list[Segment] = []
        try:
            root = json.loads(self._file.source.text)
            for key, entry in root["strings"].items():
                self._read(key, entry, root["sourceLanguage"])
        except json.JSONDecodeError as error:
            raise malformed("JSON", error.lineno, error.msg) from error
        except (KeyError, TypeError, AttributeError) as error:
            raise damaged("it is not a string catalogue") from error

    def _read(self, key: str, entry: Node, source_language: str) -> None:
        present = entry.get("localizations", {})
        if entry.get("shouldTranslate") is False:
            self.skipped.append(Note(key[:80], key[:200], MARKED))
        elif not self._targets or not all(self._has(present, language) for language in self._targets):
            source = present.get(source_language) or {"stringUnit": {"value": key}}
            self._strings[key] = source, present, list(self._wordings(source))
            for index, wording in enumerate(self._strings[key][2]):
                for segment in segments_of(wording, key[:80], (key,), str(entry.get("comment", ""))):
                    self._segments.append(
                        segment._replace(key=(("strings", key, "localizations"), f"{index} {segment.key}"))
                    )

    def _code(self, present: Iterable[str], language: Language) -> str:
        codes = (code for code in present if code in (language.code, _CODES.get(language.code)))
        return next(codes, _CODES.get(language.code, language.code))

    def _has(self, present: Mapping[str, Node], language: Language) -> bool:
        node = present.get(self._code(present, language))
        return bool(node) and '"state": "new"' not in json.dumps(node)

    def _is_plural(self, name: str, node: Node) -> bool:
        return name == "plural" and "other" in node and all("stringUnit" in form for form in node.values())

    def _wordings(self, node: Node) -> Iterator[Wording]:
        for name, child in node.items():
            if name == "stringUnit":
                yield Phrase(_value(node).replace(_ARGUMENT, _AS_PRINTF))
            elif isinstance(child, dict) and self._is_plural(name, child):
                forms = {form: _value(own).replace(_ARGUMENT, _AS_PRINTF) for form, own in child.items()}
                yield PluralForms(forms, self._targets)
            elif isinstance(child, dict):
                yield from self._wordings(child)

    @property
    def segments(self) -> list[Segment]:
        return self._segments

    def _translated(self, node: Node, written: Iterator[Any], state: str) -> Node:
        def unit(source: str, text: str) -> Node:
            return {"state": state, "value": numbered(source, text.replace(_AS_PRINTF, _ARGUMENT))}

        new = dict(node)
        for name, child in node.items():
            if name == "stringUnit":
                new[name] = unit(_value(node), next(written))
            elif isinstance(child, dict) and self._is_plural(name, child):
                new[name] = {
                    form: {"stringUnit": unit(_value(child["other"]), text)}
                    for form, text in sorted(next(written).items())
                }
            elif isinstance(child, dict):
                new[name] = self._translated(child, written, state)
        return new

    def rewrite(self, translations: Iterable[str], edition: Edition) -> bytes:
        unread, position, outline, changes = iter(translations), 0, self.outline(), []
        for key, (source, present, wordings) in self._strings.items():
            first, values = position, []
            for wording in wordings:
                written = wording.write(list(islice(unread, len(wording.sentences))), edition.language)
                edition.remarks.update({position + at: LOST_NUMBER for at in written.lost})
                values.append(written.value)
                position += len(wording.sentences)
            if position > first and not self._has(present, edition.language):
                is_doubtful = any(at in edition.doubtful or at in edition.remarks for at in range(first, position))
                node = self._translated(source, iter(values), "needs_review" if is_doubtful else "translated")
                changes.append(self._placed(outline, key, present, self._code(present, edition.language), node))
        return self.encode(splice(outline.text, changes))

    def _placed(
        self, outline: Outline, key: str, present: Mapping[str, Node], code: str, node: Node
    ) -> tuple[slice, list[Part]]:
        """Xcode keeps its keys in order."""
        holder, newline = ("strings", key, "localizations"), self._file.source.newline

        def spelled(name: str, value: Node, indent: str | None) -> str:
            text = json.dumps(value, ensure_ascii=False, indent=2, separators=(",", " : "))
            return f"{json.dumps(name, ensure_ascii=False)} : {text}".replace("\n", newline + (indent or ""))

        if code in present or not present:
            path = (*holder, code) if present else holder[:2]
            entry = outline.entries[path]
            own = json.loads(outline.text[entry.value : entry.end])
            value = node if present else dict(sorted((own | {"localizations": {code: node}}).items()))
            return slice(entry.start, entry.end), [spelled(path[-1], value, outline.indent(entry))]
        later = next((other for other in present if other > code), None)
        entry = outline.entries[*holder, later or list(present)[-1]]
        parts: list[Part] = [spelled(code, node, outline.indent(entry)), outline.separator(entry)]
        return (slice(entry.start, entry.start), parts) if later else (slice(entry.end, entry.end), parts[::-1])

    def outline(self) -> Outline:
        return self._file.outline()

    def translations(self, language: Language) -> Mapping[Key, str]:
        """Each string that has the language, as one text."""
        entries, found = self.outline().entries, dict[Key, str]()
        for path, entry in entries.items():
            if len(path) == 4 and path[2] == "localizations" and find_language(str(path[3])) == language:
                values = json.loads(self._file.source.text[entry.value : entry.end])
                found[path[:3], ""] = " / ".join(
                    sentence.text for one in self._wordings(values) for sentence in one.sentences
                )
        return found

    def encode(self, text: str) -> bytes:
        return self._file.encode(text)
