"""What counts as work, and as a known row, whatever file the rows came from."""

import hashlib
from array import array
from collections.abc import Iterable

from procuregraph_shared.domain.grading import label_key

KNOWN_ROWS_MIN = 40
LABELS_MIN = 2
GRADED_ROWS_MAX = 400
"""For auditions, and again for checks. At 85% that many give an interval of about ±3.5 points."""


class KnownRows:
    """Each text once. A text that was given different labels is no known row."""

    def __init__(self) -> None:
        self.labels: dict[str, str] = {}
        self.contradicted: set[str] = set()

    def add(self, text: str, label: str) -> None:
        if text not in self.contradicted and self.labels.setdefault(text, label) != label:
            self.contradicted.add(text)
            del self.labels[text]

    def work_ids(self, blank_texts: Iterable[str]) -> list[int | None]:
        """A text is bought once, and not at all if it is known. Ids follow the file's order."""
        ids: list[int | None] = []
        count = 0
        for text in blank_texts:
            is_work = text not in self.labels
            ids.append(count if is_work else None)
            count += is_work
        return ids


def repeats_of(work_rows: int, ids: Iterable[int | None]) -> "array[int]":
    """How many rows of the file have each work row's text, given each blank row's id."""
    repeats = array("I", [0]) * work_rows
    for id in ids:
        if id is not None:
            repeats[id] += 1
    return repeats


def fingerprint(text: str) -> bytes:
    """Names a known row across files, whatever its case and spacing."""
    return hashlib.sha256(label_key(text).encode()).digest()
