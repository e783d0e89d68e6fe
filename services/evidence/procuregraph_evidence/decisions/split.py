"""Divides known rows into audition rows, hidden check rows and examples.

Graded rows are a stratified sample of the whole key: each label, and each intake of rows, has its
share, and so it has in any first part of the auditions.
"""

import hmac
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple
from uuid import UUID

from procuregraph_shared.domain.work import GRADED_ROWS_MAX, KNOWN_ROWS_MIN

Role = Literal["audition", "check", "example"]

BOOSTED_PERCENT = 40
"""Of a rare label's rows, auditions take at most this many, and checks as many again."""


class KnownRow(NamedTuple):
    id: int
    label: str
    fingerprint: bytes
    role: Role | None
    """The role that an earlier mission fixed for this text, if any."""
    intake: UUID | None = None
    """The mission whose key first had this text."""
    is_sampled: bool = False
    """It was drawn at random from the very file that is to be labelled."""
    is_used: bool = False
    """An earlier mission hid it in its work."""
    is_shown: bool = False


@dataclass(frozen=True)
class Split:
    auditions: list[KnownRow]
    checks: list[KnownRow]
    examples: list[KnownRow]
    rows: list[KnownRow]
    """The whole key, with each text once."""


def split_rows(
    known: Iterable[KnownRow],
    examples_wanted: int,
    key: bytes,
    wanted: Mapping[str, int] = {},
    auditions_for_a_check: int = 1,
) -> Split:
    """A row keeps its role for good. `wanted` is how many graded rows a rare label should have.

    A provider would know the answer to a former example, and would know a former audition row
    among the work for a check row.
    """
    distinct = {row.fingerprint: row for row in sorted(known, key=lambda row: -row.id)}
    lots = {row.id: hmac.digest(key, row.fingerprint, "sha256") for row in distinct.values()}
    rows = sorted(distinct.values(), key=lambda row: lots[row.id])
    audition_rows, check_rows = _sizes(rows, examples_wanted, auditions_for_a_check)
    draw = _Draw(rows, lots, _boosts(rows, max(audition_rows, check_rows), wanted))

    free = [row for row in rows if row.role is None]
    auditions = draw([row for row in rows if row.role == "audition"] + free, audition_rows)
    pool = _without([row for row in rows if row.role == "check"] + free, auditions)
    if len(sampled := [row for row in pool if row.is_sampled]) >= min(check_rows, KNOWN_ROWS_MIN):
        pool = sampled
    needed = auditions + draw(pool, check_rows)
    shareable = _without([row for row in rows if row.role in (None, "example")], needed)
    examples = _across_labels(shareable)[:examples_wanted]
    # Whatever is left over makes for fresher checks than rows that have been graded before.
    checks = draw(sorted(_without(pool, examples), key=lambda row: row.is_used), check_rows)
    return Split(auditions, checks, examples, rows)


def _sizes(rows: Sequence[KnownRow], examples_wanted: int, ratio: int) -> tuple[int, int]:
    """Examples may take up to a third of a small key, and anything that grading does not need."""
    roles = Counter(row.role for row in rows)
    auditions = min(ratio * GRADED_ROWS_MAX, roles["audition"])
    checks = min(GRADED_ROWS_MAX, roles["check"])
    graded_max = min(
        (1 + ratio) * GRADED_ROWS_MAX, len(rows) - min(examples_wanted, len(rows) // 3)
    )
    for _ in range(min(roles[None], graded_max - auditions - checks)):
        if auditions < ratio * checks:
            auditions += 1
        else:
            checks += 1
    return auditions, checks


def _boosts(rows: Sequence[KnownRow], graded: int, wanted: Mapping[str, int]) -> dict[str, float]:
    """How many times its share each rare label gets, if the key has the rows to spare."""
    counts, most = (
        Counter(row.label for row in rows),
        BOOSTED_PERCENT * len(rows) / (100 * graded or 1),
    )
    return {
        label: max(1, min(most, rows_wanted * len(rows) / (counts[label] * graded)))
        for label, rows_wanted in wanted.items()
        if counts[label] and graded
    }


class _Draw:
    def __init__(
        self, rows: Sequence[KnownRow], lots: Mapping[int, bytes], boosts: Mapping[str, float]
    ) -> None:
        self.sizes, self.lots, self.boosts = Counter(map(_stratum, rows)), lots, boosts

    def __call__(self, rows: Sequence[KnownRow], count: int) -> list[KnownRow]:
        """Each stratum's rows are taken in the order given, at a pace that its size sets."""
        taken: Counter[object] = Counter()
        places = {}
        for row in rows:
            stratum, luck = _stratum(row), int.from_bytes(self.lots[row.id][-4:]) / 2**32
            pace = self.sizes[stratum] * self.boosts.get(row.label, 1)
            places[row.id] = (taken[stratum] + luck) / pace
            taken[stratum] += 1
        return sorted(rows, key=lambda row: places[row.id])[:count]


def _stratum(row: KnownRow) -> tuple[object, ...]:
    return row.intake, row.is_sampled, row.label


def _without(rows: Iterable[KnownRow], others: Collection[KnownRow]) -> list[KnownRow]:
    ids = {row.id for row in others}
    return [row for row in rows if row.id not in ids]


def _across_labels(rows: list[KnownRow]) -> list[KnownRow]:
    """One row of each label, then a second of each, so that any prefix covers the labels."""
    seen: Counter[str] = Counter()
    turns = {}
    for row in rows:
        turns[row.id] = seen[row.label]
        seen[row.label] += 1
    return sorted(rows, key=lambda row: turns[row.id])
