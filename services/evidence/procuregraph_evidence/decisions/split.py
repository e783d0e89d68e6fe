"""Divides known rows into audition rows, hidden check rows and examples."""

import hmac
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

GRADED_ROWS_MAX = 400
"""Of each kind. At 85% quality that many rows give an interval of about ±3.5 points."""


class KnownRow(NamedTuple):
    id: int
    label: str
    fingerprint: bytes
    graded: bool | None
    """The role that an earlier mission fixed for this text, if any."""


@dataclass(frozen=True)
class Split:
    auditions: list[int]
    checks: list[int]
    examples: list[int]


def split_rows(known: Iterable[KnownRow], examples_wanted: int, key: bytes) -> Split:
    """A row that was ever graded is never an example, and the other way round."""
    distinct = {row.fingerprint: row for row in sorted(known, reverse=True)}
    rows = sorted(distinct.values(), key=lambda row: hmac.digest(key, row.fingerprint, "sha256"))

    # Examples may take up to a third of a small key, and anything that grading does not need.
    set_aside = min(examples_wanted, len(rows) // 3)
    gradable = [row for row in rows if row.graded] + [row for row in rows if row.graded is None]
    graded = gradable[: min(2 * GRADED_ROWS_MAX, len(rows) - set_aside)]
    taken = {row.id for row in graded}
    shareable = [row for row in rows if not row.graded and row.id not in taken]
    return Split(
        auditions=[row.id for row in graded[1::2]],
        checks=[row.id for row in graded[0::2]],
        examples=_across_labels(shareable)[:examples_wanted],
    )


def _across_labels(rows: list[KnownRow]) -> list[int]:
    """One row of each label, then a second of each, so that any prefix covers the labels."""
    seen: Counter[str] = Counter()
    turns = {}
    for row in rows:
        turns[row.id] = seen[row.label]
        seen[row.label] += 1
    return sorted(turns, key=turns.__getitem__)
