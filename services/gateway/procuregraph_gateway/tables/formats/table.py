"""What every format provides."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from ..header import Row


@dataclass(frozen=True)
class LabelColumn:
    index: int  # One past the last column when it has to be added.
    name: str


@dataclass(frozen=True)
class AddedColumn:
    name: str  # Not in the header.
    cells: Mapping[int, str] | Mapping[int, float]  # By row number. Other rows are left empty.
    numeric: bool = False


def as_decimal(number: float) -> str:
    """A finite number with a point and no exponent, which every program reads alike."""
    text = repr(float(number))
    return format(Decimal(text), "f") if "e" in text else text


class Table(ABC):
    name: str
    header: list[str]
    header_row: int | None = None  # None where the format itself names the columns.
    sheet: str | None = None
    warnings: Sequence[str] = ()

    @abstractmethod
    def rows(self) -> Iterator[Row]:
        """The rows below the header, as text. A row may be blank or short. Can be called again."""

    @abstractmethod
    def filled(
        self, column: LabelColumn, labels: Mapping[int, str], added: Sequence[AddedColumn] = ()
    ) -> Iterable[bytes]:
        """The whole file in pieces, with these labels written into the rows of these numbers.

        The `added` columns follow the last one. Their cells are only looked up, never listed.
        """

    @abstractmethod
    def excerpt(self, column: LabelColumn, numbers: Collection[int]) -> bytes:
        """A file of the header and these rows only, with the label column."""

    def check_writable(self, column: LabelColumn, labels: Collection[str]) -> list[str]:
        """Refuse now, before money is spent, what `filled` could not write. Returns warnings."""
        return []
