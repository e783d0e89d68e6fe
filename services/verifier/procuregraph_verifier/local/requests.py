"""What passes between the verifier and its worker. It needs no numerical library."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from uuid import UUID

from procuregraph_shared.contracts.mixing import Prospects
from procuregraph_shared.domain.aims import Aims


class Said(NamedTuple):
    """Some answers of one provider."""

    row_ids: Sequence[int]
    answers: Sequence[str | None]
    confidences: Sequence[float | None] | None


@dataclass(frozen=True)
class Embed:
    """Answered with the number of the workload's rows that have vectors, from the first on."""

    workload_id: UUID
    start: int = 0
    texts: Sequence[str] = field(default=(), repr=False)


@dataclass(frozen=True)
class Fit:
    workload_id: UUID
    work: str
    work_rows: int
    rows: int
    labels: Sequence[str]
    aims: Aims
    checks: Sequence[int]
    steering: Sequence[int]
    known: Mapping[int, str] = field(repr=False)
    bought: Mapping[str, Sequence[Said]] = field(repr=False)
    auditioned: Mapping[str, Sequence[Said]] = field(repr=False)
    """In both, the cheapest provider comes first."""
    dominant: Sequence[int] = ()


class Batch(NamedTuple):
    """The rows whose answers have one source, and a confidence in the same tenth."""

    source: str
    tenth: int
    confidence_bp: int
    row_ids: list[int]
    answers: list[str]


@dataclass(frozen=True)
class Fitted:
    trained_on: int
    prospects: Prospects
    ranking: list[int] = field(repr=False)
    confidences_bp: list[int] = field(repr=False)
    batches: list[Batch] = field(repr=False)
    model: str = ""
