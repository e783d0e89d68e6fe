"""A mission as people see it, worked out from its ledger and nothing else."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal
from uuid import UUID

from pydantic import BaseModel

from procuregraph_shared import facts as f
from procuregraph_shared.grading import score
from procuregraph_shared.money import ShownDollars
from procuregraph_shared.outcomes import Basis, Quality, Selection
from procuregraph_shared.policy import Purpose

Status = Literal["created", "running", "waiting", "paused", "completed", "failed", "cancelled"]


class Audition(BaseModel):
    provider: str
    n: int = 0
    correct: int = 0
    measured_bp: int = 0
    low_bp: int = 0
    high_bp: int = 10_000
    spent: ShownDollars = 0
    projected_cost: ShownDollars | None = None
    projected_seconds: int | None = None
    chance_bp: int | None = None
    """The probability that it meets the target, once a selection has been made."""
    rejected: str | None = None


class Payment(BaseModel):
    id: UUID
    provider: str
    purpose: Purpose
    rail: str
    amount: ShownDollars = 0
    """What was captured, less refunds."""
    held: ShownDollars
    refunded: ShownDollars = 0
    basis: Basis = "estimated"
    reference: str | None = None
    delivered: bool = False


class Approval(BaseModel):
    """What a decision must name, and what the approver should know."""

    mission_id: UUID
    proposal_id: UUID
    version: int
    digest: str
    provider: str
    payee: str
    purpose: Purpose
    amount: ShownDollars
    expires_at: datetime


class Block(BaseModel):
    provider: str
    purpose: Purpose
    amount: ShownDollars
    codes: list[str]
    security: bool


class Probe(BaseModel):
    probe: str
    declined: bool
    reason: str


class Mission(BaseModel):
    id: UUID
    status: Status = "created"
    reason: str | None = None
    detail: str | None = None
    provider: str | None = None
    why: str | None = None
    """Why that provider was chosen, or why none was."""
    agent: str
    created_at: datetime
    ended_at: datetime | None = None
    deadline: datetime | None = None
    tags: list[str]
    task: str | None = None
    target_bp: int | None = None
    budget: ShownDollars | None = None
    spent: ShownDollars = 0
    reserved: ShownDollars = 0
    items: int = 0
    """The rows in the purchase, check rows included."""
    items_labelled: int = 0
    quality: Quality | None = None
    auditions: list[Audition] = []
    payments: list[Payment] = []
    approvals: list[Approval] = []
    """Those that still wait for a decision."""
    blocks: list[Block] = []
    probes: list[Probe] = []
    flags: dict[str, list[str]] = {}
    warnings: list[str]


def summarise(mission_id: UUID, events: Iterable[f.Event]) -> Mission:
    first, *rest = events
    if not isinstance(first.fact, f.MissionCreated):
        raise ValueError("a mission's ledger starts with its creation")
    reader = _Reader(
        Mission(
            id=mission_id,
            agent=first.fact.agent,
            created_at=first.at.replace(microsecond=0),
            tags=first.fact.tags,
            warnings=first.fact.warnings,
        )
    )
    for event in rest:
        reader.read_progress(event)
        reader.read_evidence(event.fact)
        reader.read_money(event.fact)
    return reader.finish()


class _Reader:
    def __init__(self, mission: Mission) -> None:
        self.mission = mission
        self.admitted = self.paused = False
        self.auditions: dict[str, Audition] = {}
        self.approvals: dict[UUID, Approval] = {}
        self.reservations: dict[UUID, f.FundsReserved] = {}
        self.retired: set[UUID] = set()
        self.payments: dict[UUID, tuple[f.PaymentOpened, Payment]] = {}
        self.delivered: set[UUID] = set()
        """Calls that brought labels, and their reservations."""

    def read_progress(self, event: f.Event) -> None:
        mission = self.mission
        match event.fact:
            case f.MissionAdmitted():
                self.admitted = True
            case f.MissionPaused():
                self.paused = True
            case f.MissionResumed():
                self.paused = False
            case f.CancelRequested():
                self.paused, self.approvals = False, {}
            case f.MandateCompiled(mandate=mandate, deadline=deadline):
                mission.task, mission.budget = mandate.task, mandate.budget
                mission.target_bp, mission.deadline = mandate.quality_bp, deadline
            case f.DeadlineExtended(deadline=deadline):
                mission.deadline = deadline
            case f.ApprovalRequested(proposal=proposal, expires_at=expires_at):
                self.approvals[proposal.id] = Approval(
                    mission_id=mission.id,
                    proposal_id=proposal.id,
                    digest=proposal.digest,
                    amount=proposal.ceiling,
                    expires_at=expires_at,
                    **proposal.model_dump(include={"version", "provider", "payee", "purpose"}),
                )
            case f.ApprovalDecided(proposal_id=proposal_id):
                self.approvals.pop(proposal_id, None)
            case f.ProposalBlocked() as blocked:
                self.approvals.pop(blocked.proposal_id, None)
                mission.blocks.append(Block(**blocked.model_dump()))
            case f.MissionEnded() as ended:
                mission.status, mission.reason = ended.status, ended.reason
                mission.detail, mission.ended_at = ended.detail, event.at.replace(microsecond=0)
                self.approvals = {}

    def read_evidence(self, fact: object) -> None:
        mission = self.mission
        match fact:
            case f.EvidencePlanned(plan=plan):
                mission.warnings += plan.warnings
                for quote in plan.quotes:
                    self._audition(quote.provider).projected_cost = quote.cost
            case f.AuditionGraded() as graded:
                audition = self._audition(graded.provider)
                total = score(audition.correct + graded.correct, audition.n + graded.n)
                self._update(graded.provider, **total.model_dump(), rejected=graded.failure)
            case f.ProviderSelected(selection=selection):
                self._select(selection)
            case f.PaymentProposed(proposal=proposal) if proposal.purpose == "purchase":
                mission.items = proposal.items
            case f.InjectionFlagged(provider=provider, flags=flags):
                mission.flags[provider] = flags
            case f.OutcomeVerified(quality=quality):
                mission.quality = quality

    def read_money(self, fact: object) -> None:
        match fact:
            case f.FundsReserved() as reserved:
                self.reservations[reserved.reservation_id] = reserved
            case f.ReservationRetired(reservation_id=reservation_id):
                self.retired.add(reservation_id)
            case f.PaymentOpened() as opened:
                terms = self.reservations[opened.reservation_id].model_dump(exclude={"amount"})
                payment = Payment(id=opened.payment_id, held=opened.held, **terms)
                self.payments[opened.payment_id] = opened, payment
            case f.PaymentBooked() as booked:
                _, payment = self.payments[booked.payment_id]
                payment.amount, payment.held = booked.captured - booked.refunded, booked.held
                payment.refunded, payment.basis = booked.refunded, booked.basis
                payment.reference = booked.reference
            case f.CallEnded(failure=None) as call:
                self.delivered |= {call.call_id, call.reservation_id}
                if self.reservations[call.reservation_id].purpose == "purchase":
                    self.mission.items_labelled += call.answered
            case f.CardProbed() as probed:
                self.mission.probes.append(Probe(**probed.model_dump()))

    def finish(self) -> Mission:
        mission = self.mission
        unspent = {id: r.amount for id, r in self.reservations.items() if id not in self.retired}
        for opened, payment in self.payments.values():
            payment.delivered = (opened.call_id or opened.reservation_id) in self.delivered
            mission.spent += payment.amount
            if payment.purpose == "audition":
                self._audition(payment.provider).spent += payment.amount
            if opened.reservation_id in unspent:
                unspent[opened.reservation_id] -= min(
                    opened.held, payment.amount + payment.refunded
                )
            else:
                mission.reserved += payment.held
            if payment.amount or payment.held or payment.refunded:
                mission.payments.append(payment)
        mission.reserved += sum(unspent.values())
        mission.auditions = list(self.auditions.values())
        mission.approvals = list(self.approvals.values())
        if mission.ended_at is None and self.admitted:
            mission.status = "paused" if self.paused else "waiting" if self.approvals else "running"
            mission.reason = "approval_needed" if mission.status == "waiting" else None
        return mission

    def _select(self, selection: Selection) -> None:
        self.mission.provider, self.mission.why = selection.winner, selection.why
        if selection.warning:
            self.mission.warnings.append(f"{selection.warning}.")
        for ranked in selection.ranking:
            self._update(
                ranked.provider,
                **ranked.score.model_dump(),
                projected_cost=ranked.cost,
                projected_seconds=ranked.seconds,
                chance_bp=ranked.chance_bp,
                rejected=ranked.rejected,
            )
        self.auditions = {r.provider: self.auditions[r.provider] for r in selection.ranking}

    def _audition(self, provider: str) -> Audition:
        return self.auditions.setdefault(provider, Audition(provider=provider))

    def _update(self, provider: str, **values: object) -> None:
        self.auditions[provider] = self._audition(provider).model_copy(update=values)
