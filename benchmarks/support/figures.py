"""Prints what a benchmark measured, and whether that meets its target."""

from collections.abc import Iterable, Sequence
from statistics import median


def spread(values: Sequence[float], digits: int = 1) -> str:
    """The median, with the least and the most."""
    middle, least, most = (f"{of(values):,.{digits}f}" for of in (median, min, max))
    return f"{middle} ({least} to {most})"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, aligned so that it reads as well in a terminal."""
    lines = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        print("|", " | ".join(map(str.ljust, line, widths)), "|", flush=True)


def print_target(target: str, measured: str, *, met: bool) -> None:
    print(f"{'Met' if met else 'MISSED'}: {target}. Measured: {measured}.", flush=True)
