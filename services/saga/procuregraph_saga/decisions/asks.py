"""Which of a planned call's rows are asked about, when earlier replies have left gaps."""

from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")
Labels = list[str | None]


@dataclass(frozen=True)
class Ask:
    number: int
    part: int = 1
    so_far: Labels | None = None
    """What the earlier parts brought, for each row of the planned call."""

    def chosen(self, rows: list[T]) -> list[T]:
        return rows if self.so_far is None else [rows[at] for at in self._gaps(self.so_far)]

    def merged(self, labels: Labels) -> Labels:
        if self.so_far is None:
            return labels
        new = dict(zip(self._gaps(self.so_far), labels, strict=True))
        return [new.get(at, label) for at, label in enumerate(self.so_far)]

    def following(self, labels: Labels, asks_max: int) -> "Ask | None":
        so_far = self.merged(labels)
        wanted = None in so_far and self.part < asks_max
        return Ask(self.number, self.part + 1, so_far) if wanted else None

    def _gaps(self, so_far: Labels) -> list[int]:
        gaps = [at for at, label in enumerate(so_far) if label is None]
        if len(gaps) < len(so_far) or len(gaps) == 1:
            return gaps
        # One row can make a model refuse them all, and the same request would fare no better.
        half = len(gaps) // 2
        return gaps[half:] if self.part % 2 else gaps[:half]
