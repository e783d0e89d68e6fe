"""How a file's rows are spread over its different texts. A text has one answer for all its rows."""

from collections.abc import Iterable, Sequence

from pydantic import BaseModel, ConfigDict

DOMINANT_PERCENT = 5
DOMINANT_ROWS_MIN = 5


class Spread(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    rows: int
    """All but those of dominant texts."""
    squares: int
    """The sum of the squares of their texts' repeats."""
    dominant_rows: int = 0

    @classmethod
    def of(cls, repeats: Iterable[int], dominant_from: int) -> "Spread":
        rows = squares = dominant_rows = 0
        for count in repeats:
            if count >= dominant_from:
                dominant_rows += count
            else:
                rows, squares = rows + count, squares + count * count
        return cls(rows=rows, squares=squares, dominant_rows=dominant_rows)

    @property
    def texts(self) -> float:
        """How many unrepeated texts would vary as much by luck (Kish's effective size)."""
        return self.rows**2 / self.squares if self.squares else 0

    def worth(self, graded_rows: float) -> float:
        """What one graded row says of this file, whose own rows have their luck too."""
        return self.texts / (self.texts + graded_rows) if self.texts else 1


def dominant_from(file_rows: int) -> int:
    """A text with this many rows moves the file's figure more than any sample can speak for."""
    return max(DOMINANT_ROWS_MIN, -(-file_rows * DOMINANT_PERCENT // 100))


def dominant_texts(repeats: Sequence[int]) -> list[int]:
    """Their ids, the commonest first."""
    least = dominant_from(sum(repeats))
    ids = [id for id, count in enumerate(repeats) if count >= least]
    return sorted(ids, key=lambda id: -repeats[id])
