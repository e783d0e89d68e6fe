"""Counts of graded rows: all that any metric needs, and no text."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple, Self

from pydantic import BaseModel, ConfigDict, model_validator


class Cell(NamedTuple):
    expected: str
    given: str | None
    rows: int


class Tally(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    n: int
    correct: int
    cells: list[Cell] = []
    """Of the confusion table. Only those are kept that the mission's targets depend on."""

    @model_validator(mode="after")
    def _has_room_for_its_cells(self) -> Self:
        if sum(abs(cell.rows) for cell in self.cells) > max(0, self.n):
            raise ValueError("its cells hold more rows than it has")
        return self

    @property
    def tally(self) -> "Tally":
        """Of something that holds more than the counts."""
        return Tally(n=self.n, correct=self.correct, cells=self.cells)


NO_ROWS = Tally(n=0, correct=0)


def total(tallies: Iterable[Tally]) -> Tally:
    n, correct, rows = 0, 0, Counter[tuple[str, str | None]]()
    for each in tallies:
        n, correct = n + each.n, correct + each.correct
        for expected, given, count in each.cells:
            rows[expected, given] += count
    return Tally(n=n, correct=correct, cells=cells_of(rows))


def cells_of(rows: Counter[tuple[str, str | None]]) -> list[Cell]:
    cells = (Cell(*pair, count) for pair, count in rows.items())
    return sorted(cells, key=lambda cell: (cell.expected, cell.given or ""))
