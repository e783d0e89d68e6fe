"""What the services' decisions come out as."""

from typing import Literal

from procuregraph_shared.contracts.base import Contract
from procuregraph_shared.domain.grading import Score
from procuregraph_shared.domain.money import Micros

Basis = Literal["confirmed", "reported", "estimated"]
"""Where a payment's amount comes from: the rail, the provider, or our own ceiling."""

CaseKind = Literal["hold", "incident", "refund_claim"]


class Round(Contract):
    """One provider's next audition: the audition rows from `start` up to `end`."""

    provider: str
    round: int
    start: int
    end: int


class Grade(Contract):
    """How one round of an audition went."""

    provider: str
    round: int
    n: int
    correct: int
    calls: int
    latency_ms: int
    """Of all its calls together."""
    spent: Micros = 0
    estimated: Micros = 0
    """What the round was expected to cost, if the offer is priced by the token."""
    failure: str | None


class Ranked(Contract):
    """Every term by which an offer was judged."""

    provider: str
    score: Score
    chance_bp: int
    """The probability that its true quality meets the target."""
    cost: Micros
    """The projected cost of the whole job."""
    seconds: int | None
    """The projected duration of the whole job."""
    rejected: str | None


class Selection(Contract):
    winner: str | None
    why: str
    warning: str | None
    ranking: list[Ranked]


class Quality(Score):
    """The verdict on delivered work. Unlabelled work rows can pull it below `correct` / `n`."""

    target_bp: int
    passed: bool
    conclusive: bool


class Tally(Contract):
    n: int
    correct: int


class LabelTally(Tally):
    label: str


class Confusion(Contract):
    expected: str
    given: str | None
    """None if the provider gave no usable label."""
    count: int


class Fallback(Contract):
    """What a follow-on mission is to buy, or why there is none."""

    provider: str | None = None
    why: str
    budget: Micros = 0
    rows: int = 0
    tranches_kept: int = 0
    """The first purchase's labels stand for this many tranches. Later ones are suspect."""


class Quote(Contract):
    provider: str
    rail: str
    cost: Micros
    """What the whole job would cost there, check rows included."""
    audition_cost_max: Micros


class Plan(Contract):
    """How a mission will use its rows, and who will see them."""

    work_rows: int
    audition_rows: int
    check_rows: int
    example_rows: int
    quotes: list[Quote]
    left_out: dict[str, str]
    """Providers that will receive nothing, with the reason."""
    warnings: list[str]
