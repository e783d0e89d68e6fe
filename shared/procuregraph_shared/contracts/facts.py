"""Every kind of event in a mission's ledger. They hold ids, counts and digests, never row text."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

import orjson

from procuregraph_shared.contracts.base import Contract
from procuregraph_shared.contracts.choices import Finding
from procuregraph_shared.contracts.mandate import Mandate
from procuregraph_shared.contracts.mixing import MixStep, Route
from procuregraph_shared.contracts.offers import Offer
from procuregraph_shared.contracts.outcomes import (
    Basis,
    CaseKind,
    Confusion,
    Fallback,
    FileRows,
    Filled,
    Grade,
    LabelTally,
    Need,
    NextOrder,
    Plan,
    Quality,
    Round,
    Selection,
    Trust,
)
from procuregraph_shared.contracts.policy import Decision, Proposal, Purpose
from procuregraph_shared.domain.aims import Aims
from procuregraph_shared.domain.grading import Score
from procuregraph_shared.domain.money import Micros
from procuregraph_shared.domain.tallies import Cell, Tally
from procuregraph_shared.runtime.ledger import Fact


class Decided(Fact):
    """A pure function's output, with its version and inputs, so that anyone can recompute it."""

    rule: str
    inputs: dict[str, Any]


class ByPerson(Fact):
    by: str
    """The owner of the key that asked."""


# Admission and controls


class MissionCreated(ByPerson):
    type = "mission.created"
    agent: str
    tags: list[str]
    data_sha256: str
    work_rows: int
    known_rows: int
    warnings: list[str]
    follows: UUID | None = None
    """For a follow-on of format 1: the mission whose failed purchase it makes good."""
    after: list[UUID] = []
    retries: UUID | None = None
    """The mission whose answers this one starts from."""
    file_rows: FileRows | None = None
    """Format 1 did not count them."""


class MissionAdmitted(ByPerson):
    type = "mission.admitted"
    sponsored: bool
    """An admin funded and approved the mission in advance, up to its budget."""


class MissionPaused(ByPerson):
    type = "mission.paused"


class MissionResumed(ByPerson):
    type = "mission.resumed"


class CancelRequested(ByPerson):
    type = "mission.cancel_requested"


class DeadlineExtended(ByPerson):
    type = "mission.deadline_extended"
    deadline: datetime


class MissionRestored(Fact):
    """It was open in a backup that has been restored, and is paused."""

    type = "mission.restored"
    may_have_paid: bool
    """It may have made payments after the backup, which going on would repeat."""


class RowsDeleted(ByPerson):
    type = "mission.rows_deleted"


class MandateCompiled(Fact):
    type = "mandate.compiled"
    mandate: Mandate
    deadline: datetime | None


class DependenciesChecked(Fact):
    type = "dependencies.checked"
    waiting_for: list[UUID]
    """Empty once all have completed."""


class MissionFunded(Fact):
    type = "mission.funded"
    budget: Micros
    audition_pool: Micros


class MissionEnded(Fact):
    type = "mission.ended"
    status: Literal["completed", "failed", "cancelled"]
    reason: str | None
    detail: str | None
    spent: Micros
    reserved: Micros
    returned: Micros


class FallbackDecided(Decided):
    """In format 1, it follows the end of every mission whose mandate allows a fallback."""

    type = "fallback.decided"
    fallback: Fallback
    follow_on: UUID | None


# Evidence


class ProvidersDiscovered(Fact):
    type = "providers.discovered"
    offers: list[Offer]
    left_out: dict[str, str] = {}
    """Providers for which there is no offer, with the reason."""
    warnings: list[str] = []


class EvidencePlanned(Fact):
    type = "evidence.planned"
    plan: Plan
    conditions: dict[str, str]
    """A digest of each thing that the auditions' scores depend on."""


class EvidenceReused(Fact):
    """Another mission's auditions, copied from its ledger as far as the event `seq`."""

    type = "evidence.reused"
    mission_id: UUID
    seq: int
    hash: str
    measured_at: datetime
    grades: list[Grade]


class ReuseDeclined(Fact):
    type = "evidence.not_reused"
    why: str


class RoundsDecided(Decided):
    type = "auditions.decided"
    rounds: list[Round]


class AuditionGraded(Fact):
    type = "audition.graded"
    proposal_id: UUID
    provider: str
    round: int
    n: int
    correct: int
    cells: list[Cell] = []
    calls: int = 1
    spent: Micros = 0
    delivered_cost: Micros | None = None
    estimated: Micros = 0
    is_hard: bool = False
    latency_ms: int
    failure: str | None

    def grade(self) -> Grade:
        return Grade(**self.model_dump(exclude={"proposal_id"}))


class ProviderSelected(Decided):
    type = "provider.selected"
    selection: Selection
    disputed: int = 0
    """Without a clear winner: the audition rows on which providers agree against the key."""


class NextOrderDecided(Decided):
    """Follows each purchase."""

    type = "next_order.decided"
    order_id: UUID
    next_order: NextOrder


class RouteChosen(Decided):
    type = "route.chosen"
    route: Route


class MixDecided(Decided):
    type = "mix.decided"
    step: MixStep
    held_to: Aims | None = None
    """For a purchase: what the provider's audition foretells for such rows."""


# Policy


class PaymentProposed(Fact):
    type = "payment.proposed"
    proposal: Proposal


class PolicyDecided(Decided):
    type = "policy.decided"
    proposal_id: UUID
    policy_version: int
    decision: Decision


class ApprovalRequested(Fact):
    type = "approval.requested"
    proposal: Proposal
    expires_at: datetime


class ApprovalDecided(ByPerson):
    type = "approval.decided"
    proposal_id: UUID
    digest: str
    approved: bool


class ProposalBlocked(Fact):
    type = "proposal.blocked"
    proposal_id: UUID
    provider: str
    purpose: Purpose
    amount: Micros
    codes: list[str]
    security: bool
    """The mission's grant was revoked and its agent frozen."""


class FundsReserved(Fact):
    type = "funds.reserved"
    reservation_id: UUID
    provider: str
    purpose: Purpose
    rail: str
    amount: Micros


class CaseOpened(Fact):
    type = "case.opened"
    case_id: UUID
    kind: CaseKind
    code: str
    provider: str | None
    amount: Micros


class CaseClosed(Fact):
    type = "case.closed"
    case_id: UUID
    by: str | None
    """None if the rail's proof closed it."""
    reason: str


class MessageRetried(ByPerson):
    type = "message.retried"
    message_id: UUID
    reason: str


# Calls and payments


class PaymentOpened(Fact):
    type = "payment.opened"
    payment_id: UUID
    reservation_id: UUID
    call_id: UUID | None
    """None if the payment covers its whole reservation."""
    payee: str
    amount: Micros
    held: Micros


class PaymentFound(Fact):
    """In the organisation's ledger: a rail showed it after a restore, and no mission claims it."""

    type = "payment.found"
    payment_id: UUID
    rail: str
    payee: str
    amount: Micros


class PaymentBooked(Fact):
    """A payment's totals so far."""

    type = "payment.booked"
    payment_id: UUID
    captured: Micros
    refunded: Micros
    held: Micros
    basis: Basis
    reference: str | None
    mismatch: str | None


class PaymentCorrected(ByPerson):
    """What the provider's invoice says that a payment came to. A booking follows."""

    type = "payment.corrected"
    payment_id: UUID
    amount: Micros
    reason: str


class CallSent(Fact):
    type = "call.sent"
    call_id: UUID
    reservation_id: UUID
    number: int
    items: int
    request_sha256: str
    resent: bool


class CallEnded(Fact):
    type = "call.ended"
    call_id: UUID
    reservation_id: UUID
    answered: int
    latency_ms: int
    failure: str | None
    input_tokens: int = 0
    """As the provider reported them, like `output_tokens`."""
    output_tokens: int = 0
    cached_tokens: int = 0
    """These are among the input tokens."""
    request_id: str | None = None
    """The provider's own name for the call, as its bill gives it."""
    filled: int = 0
    """The rows of the user's file that were blank until this call."""
    error: str | None = None
    """The status, code and parameter that the provider gave. Never its message."""
    set_aside: dict[str, int] = {}
    """The rows of the user's file that this call showed it will not answer, by the reason."""


class ProviderAwaited(Fact):
    type = "provider.awaited"
    reservation_id: UUID
    provider: str
    reason: str
    until: datetime | None
    """None if it takes a person, who then resumes the mission."""


class CardChanged(Fact):
    type = "card.changed"
    payment_id: UUID
    card_id: str
    state: Literal["issued", "authorized", "frozen", "retired"]


class CardProbed(Fact):
    type = "card.probed"
    payment_id: UUID
    probe: Literal["outside_scope", "after_retirement"]
    declined: bool
    reason: str


class TrancheChecked(Decided):
    type = "tranche.checked"
    tranche: int
    n: int
    correct: int
    cells: list[Cell] = []
    stop: bool
    order_id: UUID | None = None
    """None in format 1, where a mission has one purchase."""

    @property
    def tally(self) -> Tally:
        return Tally(n=self.n, correct=self.correct, cells=self.cells)


class ReservationRetired(Fact):
    """All of the reservation that is neither spent nor held has been released."""

    type = "reservation.retired"
    reservation_id: UUID
    stop: str | None


# Verification


class InjectionFlagged(Fact):
    type = "injection.flagged"
    provider: str
    flags: list[str]


class WorkFlagged(Fact):
    """By a verification plugin. It changes no verdict."""

    type = "work.flagged"
    check: str
    flags: list[str]


class LocalModelFitted(Fact):
    """The file has been assembled anew, from the local model and all that has been bought."""

    type = "local_model.fitted"
    model: str
    trained_on: int
    steered: Tally
    """The steering rows, answered as the work is."""
    expected_bp: int
    """The mean confidence in the work rows' answers."""
    filled: Filled


class AnswersAssessed(Decided):
    """Comes before a further purchase, and before the verdict."""

    type = "answers.assessed"
    trust: list[Trust]
    delivered: Score
    """On the check rows that have an answer, however many have none."""
    filled: Filled
    rest: Need
    by_source: dict[str, Tally] = {}
    """The check rows whose answer in the file is each source's."""


class OutcomeVerified(Decided):
    type = "outcome.verified"
    quality: Quality
    labels_sha256: str
    """The digest of the work rows' labels, in order, as canonical JSON."""


class MistakesCounted(Fact):
    """Among the check rows that were delivered. Labels are in the buyer's own spelling."""

    type = "mistakes.counted"
    weakest_labels: list[LabelTally]
    confusions: list[Confusion]


class OutcomeRemediated(Decided):
    type = "outcome.remediated"
    remedy: Literal["claim_refund", "keep_result"]
    reason: str
    claims: list[UUID] = []
    """The orders for which a refund is claimed. Format 1 has only the one."""


# Models


class ModelCalled(Fact):
    """One question to a model, over all its attempts. What the model said is not in the ledger."""

    type = "model.called"
    role: str
    model: str
    prompt_version: str
    prompt_sha256: str
    attempts: int
    input_tokens: int
    output_tokens: int
    failure: str | None


class PromptAnswer(Fact):
    """In an agent's own ledger: the end of a request to generate or evaluate a prompt."""

    request_id: UUID


class PromptGenerated(PromptAnswer):
    """The version has the request's id."""

    type = "prompt.generated"
    sha256: str


class PromptEvaluated(PromptAnswer):
    type = "prompt.evaluated"
    version_id: UUID
    passed: bool


class PromptRefused(PromptAnswer):
    type = "prompt.refused"
    reason: str
    detail: str


# The organisation's own ledger


class Administered(ByPerson):
    type = "organisation.administered"
    action: str
    subject: str | None = None
    amount: Micros | None = None


# Answers to questions that are runs of their own


class PreviewReady(Fact):
    type = "preview.ready"
    mandate: Mandate
    plan: Plan
    carried: Filled = Filled()


class PreviewRefused(Fact):
    type = "preview.refused"
    reason: str
    detail: str


class ProvidersChecked(Fact):
    type = "providers.checked"
    findings: list[Finding]


class RailsAudited(Fact):
    type = "rails.audited"
    payments_checked: int
    problems: list[str]


FACTS: dict[str, type[Fact]] = {
    kind.type: kind
    for kind in list(globals().values())
    if isinstance(kind, type) and issubclass(kind, Fact) and hasattr(kind, "type")
}


class Event(Contract):
    seq: int
    at: datetime
    node: str
    topology: str
    fact: Fact


def read_event(seq: int, body: str) -> Event:
    stored = orjson.loads(body)
    fact = FACTS[stored["type"]].model_validate(stored["data"])
    return Event(
        seq=seq, at=stored["at"], node=stored["node"], topology=stored["topology"], fact=fact
    )
