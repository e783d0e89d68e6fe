"""Follows the evidence through a ledger: from mandate, by auditions and a choice, to a verdict."""

from collections.abc import Iterator
from uuid import UUID

from procuregraph_evidence.decisions.contest import Contest, aim_bp
from procuregraph_evidence.decisions.standings import standing_of
from procuregraph_mandate.decisions.fallback import Aftermath
from procuregraph_policy.decisions.engine import Situation
from procuregraph_records.recompute import GRADED_ROWS_MAX
from procuregraph_shared.contracts import facts as f
from procuregraph_shared.contracts.mandate import Mandate
from procuregraph_shared.contracts.offers import Offer
from procuregraph_shared.contracts.outcomes import Grade, Plan, Quality
from procuregraph_shared.contracts.policy import Purpose
from procuregraph_shared.runtime.ledger import Fact
from procuregraph_verifier.decisions.stop_loss import Progress
from procuregraph_verifier.decisions.verdict import Delivery, Shortfall

_ONLY_ONCE = (
    f.MissionCreated,
    f.MissionAdmitted,
    f.MandateCompiled,
    f.MissionFunded,
    f.ProvidersDiscovered,
    f.EvidencePlanned,
    f.EvidenceReused,
    f.ProviderSelected,
    f.OutcomeVerified,
    f.MissionEnded,
    f.FallbackDecided,
)


class EvidenceTrail:
    """`read` each fact in order. It yields how the fact contradicts those before it."""

    def __init__(self) -> None:
        self.seen: set[str] = set()
        self.mandate: Mandate | None = None
        self.offers: dict[str, Offer] = {}
        self.plan: Plan | None = None
        self.grades: list[Grade] = []
        self.ungraded: dict[UUID, tuple[str, int]] = {}
        """The provider and the number of rows of each audition that is under way."""
        self.answered: set[UUID] = set()
        self.winner: str | None = None
        self.purchase: UUID | None = None
        self.labels_delivered = 0
        self.tallies: list[tuple[int, int]] = []
        self.stop: str | None = None
        self.quality: Quality | None = None
        self.end: f.MissionEnded | None = None

    def read(self, fact: Fact, inputs: object) -> Iterator[str]:
        if not self.seen and not isinstance(fact, f.MissionCreated):
            yield "a ledger starts with its mission's creation"
        if fact.type in self.seen and isinstance(fact, _ONLY_ONCE):
            yield "a mission has only one such event"
        self.seen.add(fact.type)
        if inputs is not None:
            yield from self._inputs(fact, inputs)
        match fact:
            case f.MandateCompiled():
                self.mandate = fact.mandate
            case f.MissionFunded() if not self.mandate or fact.budget != self.mandate.budget:
                yield "the budget is not the mandate's"
            case f.ProvidersDiscovered():
                self.offers = {offer.provider: offer for offer in fact.offers}
            case f.EvidencePlanned(plan=plan) if 0 <= plan.check_rows <= GRADED_ROWS_MAX:
                self.plan = plan
            case f.EvidenceReused():
                self.grades += fact.grades
            case f.PaymentProposed(proposal=proposal) if proposal.purpose == "audition":
                self.ungraded[proposal.id] = proposal.provider, proposal.items
            case f.PaymentProposed(proposal=proposal) if proposal.purpose == "purchase":
                if self.purchase or proposal.provider != self.winner:
                    yield "a mission buys once, and from the provider that it selected"
                self.purchase = proposal.id
            case f.CallEnded(failure=None):
                self.answered.add(fact.reservation_id)
                self.labels_delivered += fact.answered * (fact.reservation_id == self.purchase)
            case f.AuditionGraded():
                provider, rows = self.ungraded.pop(fact.proposal_id, (None, 0))
                rows *= fact.proposal_id in self.answered
                if provider != fact.provider or not 0 <= fact.correct <= fact.n <= rows:
                    yield "it grades rows that this provider did not answer"
                self.grades.append(fact.grade())
            case f.ProviderSelected():
                self.winner = fact.selection.winner
            case f.TrancheChecked():
                self.tallies.append((fact.n, fact.correct))
            case f.ReservationRetired() if fact.reservation_id == self.purchase:
                self.stop = fact.stop
            case f.OutcomeVerified():
                self.quality = fact.quality
            case f.MissionEnded():
                self.end = fact
                if fact.status == "completed" and not self._has_succeeded():
                    yield "the mission is called complete without a verdict that passed"

    def _has_succeeded(self) -> bool:
        if self.mandate and self.mandate.options.compare_only:
            return f.ProviderSelected.type in self.seen
        return bool(self.quality and self.quality.passed)

    def _inputs(self, fact: Fact, inputs: object) -> Iterator[str]:
        if isinstance(inputs, Aftermath):
            yield from self._aftermath(inputs)
            return
        mandate, plan = self.mandate, self.plan
        if mandate is None or plan is None:
            yield "it was decided without a mandate and a sound plan"
            return
        match inputs:
            case Contest():
                yield from self._contest(inputs, mandate, plan)
            case Situation(proposal=proposal):
                offer = self._offer(proposal.provider, proposal.purpose)
                if (inputs.mandate, inputs.offer) != (mandate, offer):
                    yield "policy was shown another mandate or offer than the mission's"
            case Progress() if isinstance(fact, f.TrancheChecked):
                tallies = [(tally.n, tally.correct) for tally in inputs.tranches]
                if tallies != [*self.tallies, (fact.n, fact.correct)]:
                    yield "its tallies are not those of the tranches checked so far"
                if inputs.target_bp != mandate.quality_bp:
                    yield "its target is not the mandate's"
            case Delivery():
                yield from self._delivery(inputs, mandate, plan)
            case Shortfall() if (inputs.quality, inputs.stop) != (self.quality, self.stop):
                yield "it rests on another outcome than the one that was verified"

    def _offer(self, provider: str, purpose: Purpose) -> Offer | None:
        offer = self.offers.get(provider)
        return offer.for_auditions() if offer and purpose == "audition" else offer

    def _contest(self, contest: Contest, mandate: Mandate, plan: Plan) -> Iterator[str]:
        options, target = mandate.options, aim_bp(mandate, plan.check_rows) or mandate.quality_bp
        terms = (contest.goal, contest.compare_only, contest.target_bp, contest.audition_rows)
        if terms != (options.goal, options.compare_only, target, plan.audition_rows):
            yield "its goal, target or rows are not the mandate's and the plan's"
        if {each.offer.provider: each.offer for each in contest.standings} != self.offers:
            yield "its offers are not those that were discovered"
        for standing in contest.standings:
            if standing != standing_of(standing.offer, plan, self.grades):
                provider = standing.offer.provider
                yield f"the standing of {provider} does not follow from its graded auditions"

    def _delivery(self, delivery: Delivery, mandate: Mandate, plan: Plan) -> Iterator[str]:
        terms = (mandate.quality_bp, mandate.options.conclusive, plan.check_rows, plan.work_rows)
        if terms != (
            delivery.target_bp,
            delivery.must_be_conclusive,
            delivery.check_rows,
            delivery.work_rows,
        ):
            yield "its target or rows are not the mandate's and the plan's"
        # A tranche that was cut short has no tally, so its check rows may have gone either way.
        right = sum(correct for _, correct in self.tallies)
        unchecked = plan.check_rows - sum(n for n, _ in self.tallies)
        if not right <= delivery.checks_correct <= right + unchecked:
            yield "its count of right answers is not the tranches'"
        if delivery.checks_labelled + delivery.work_labelled > self.labels_delivered:
            yield "it counts more labels than the purchase's calls brought"

    def _aftermath(self, given: Aftermath) -> Iterator[str]:
        tallies = [(tally.n, tally.correct) for tally in given.tranches]
        if (
            self.end is None
            or (given.reason, given.unspent) != (self.end.reason, self.end.returned)
            or (given.quality, given.stop, tallies) != (self.quality, self.stop, self.tallies)
        ):
            yield "it rests on another ending than the mission's"
