"""The pieces of HTML that the tabs' Python code shows."""

from collections.abc import Iterable, Sequence

from markupsafe import Markup

from webui.templating import macros

# Of a list that has no pages.
ROWS_SHOWN = 300


def notice(text: str, kind: str = "error") -> Markup:
    return notices([text], kind)


def notices(texts: Iterable[str], kind: str = "error") -> Markup:
    html: Markup = macros("parts").notices(texts, kind)
    return html


def small(text: str) -> Markup:
    html: Markup = macros("parts").small(text)
    return html


def preview(name: str, rows: Sequence[Sequence[str]], *, has_header: bool) -> Markup:
    html: Markup = macros("parts").preview(name, rows, has_header)
    return html
