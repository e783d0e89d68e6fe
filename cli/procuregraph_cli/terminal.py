"""Everything that commands print. No text is ever read as markup or as a terminal's escapes."""

import json
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import click
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

_UNWRAPPED = 10_000
_BIDI_CONTROLS = ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")


def console(stderr: bool = False) -> Console:
    made = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not made.is_terminal:
        made.width = _UNWRAPPED  # A line in a file or a pipe stays one line.
    return made


def plain(value: object) -> str:
    """Text on one line, with anything that could steer a terminal spelled out."""
    return "".join(ascii(c)[1:-1] if _steers(c) else c for c in str(value))


def _steers(character: str) -> bool:
    return (
        unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp")
        or unicodedata.bidirectional(character) in _BIDI_CONTROLS
    )


def text(value: object, style: str = "") -> Text:
    return value if isinstance(value, Text) else Text(plain(value), style)


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    """A header that starts with ">" makes its column right-aligned."""
    made = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for header in headers:
        justify_right = header.startswith(">")
        made.add_column(
            header.removeprefix(">"), justify="right" if justify_right else "left", overflow="fold"
        )
    for row in rows:
        made.add_row(*map(text, row))
    return made


def fields(rows: Iterable[tuple[str, object]]) -> Table:
    """Names and values in two columns. A name is not repeated on the next line."""
    made, previous = Table.grid(padding=(0, 2)), None
    made.add_column(style="bold", min_width=9, no_wrap=True)
    made.add_column(overflow="fold")
    for name, value in rows:
        made.add_row(text("" if name == previous else name), text(value))
        previous = name
    return made


def show(*parts: Table | Text | str, stderr: bool = False) -> None:
    out = console(stderr)
    for part in parts:
        with out.capture() as captured:
            out.print(text(part) if isinstance(part, str) else part)
        for line in captured.get().splitlines():
            click.echo(line.rstrip(), err=stderr, color=True)


def show_json(document: object) -> None:
    click.echo(json.dumps(document, indent=2))


@contextmanager
def activity(doing: str) -> Iterator[None]:
    """A spinner on a terminal, and nothing elsewhere."""
    out = console(stderr=True)
    if out.is_terminal:
        with out.status(text(doing)):
            yield
    else:
        yield
