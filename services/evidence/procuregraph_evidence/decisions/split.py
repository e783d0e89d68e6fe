"""Divides known rows into audition rows, hidden check rows and examples."""

import hmac
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

GRADED_ROWS_MAX = 400
"""Of each kind. At 85% quality that many rows give an interval of about ±3.5 points."""

Role = Literal["audition", "check", "example"]


class KnownRow(NamedTuple):
    id: int
    label: str
    fingerprint: bytes
    role: Role | None
    """The role that an earlier mission fixed for this text, if any."""


@dataclass(frozen=True)
class Split:
    auditions: list[int]
    checks: list[int]
    examples: list[int]


def split_rows(known: Iterable[KnownRow], examples_wanted: int, key: bytes) -> Split:
    """A row keeps its role for good.

    A provider would know the answer to a former example, and would know a former audition row
    among the work for a check row.
    """
    distinct = {row.fingerprint: row for row in sorted(known, reverse=True)}
    rows = sorted(distinct.values(), key=lambda row: hmac.digest(key, row.fingerprint, "sha256"))
    checks = [row for row in rows if row.role == "check"][:GRADED_ROWS_MAX]
    auditions = [row for row in rows if row.role == "audition"][:GRADED_ROWS_MAX]

    # Examples may take up to a third of a small key, and anything that grading does not need.
    graded_max = min(2 * GRADED_ROWS_MAX, len(rows) - min(examples_wanted, len(rows) // 3))
    shareable = []
    for row in rows:
        if row.role is None and len(checks) + len(auditions) < graded_max:
            min(checks, auditions, key=len).append(row)
        elif row.role in (None, "example"):
            shareable.append(row)
    return Split(
        auditions=[row.id for row in auditions],
        checks=[row.id for row in checks],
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
