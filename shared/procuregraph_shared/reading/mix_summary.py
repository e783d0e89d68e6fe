"""Works out from a ledger how a mix has gone."""

from uuid import UUID

from procuregraph_shared.contracts import facts as f
from procuregraph_shared.contracts.mission import Alone, Audition, Mission, Mix, MixPoint
from procuregraph_shared.domain.answers import LOCAL
from procuregraph_shared.domain.grading import score
from procuregraph_shared.domain.money import Micros


class MixReader:
    def __init__(self, mission: Mission) -> None:
        self.mission = mission
        self.paid: dict[UUID, Micros] = {}
        self.costs: dict[str, Micros] = {}
        self.held_to_bp: int | None = None

    def read(self, fact: object) -> None:
        mission, mix = self.mission, self.mission.mix
        if isinstance(fact, f.MandateCompiled) and fact.mandate.is_mix:
            mission.mix = Mix()
        if mix is None:
            return
        match fact:
            case f.PaymentBooked():
                self.paid[fact.payment_id] = fact.captured - fact.refunded
            case f.LocalModelFitted(steered=steered, filled=filled):
                bought = sum(rows for source, rows in filled.by_source.items() if source != LOCAL)
                measured = dict(score(steered.correct, steered.n))
                mix.points.append(
                    MixPoint(**measured, spent=sum(self.paid.values()), rows_bought=bought)
                )
            case f.RouteChosen(route=route):
                mix.route = route.providers or mix.route
            case f.MixDecided(step=step):
                mix.why, self.held_to_bp = (
                    step.why,
                    fact.held_to.target_bp if fact.held_to else None,
                )
                self.costs = {s["offer"]["provider"]: s["cost"] for s in fact.inputs["standings"]}
            case f.TrancheChecked():
                mission.tranches[-1] = mission.tranches[-1].model_copy(
                    update={"held_to_bp": self.held_to_bp}
                )

    def finish(self) -> None:
        """Call it once the mission has its auditions and its total."""
        mission, mix = self.mission, self.mission.mix
        if mix is None:
            return
        mission.why = mix.why
        for audition in mission.auditions:
            audition.projected_cost = self.costs.get(audition.provider, audition.projected_cost)
            if audition.provider in mix.route:
                audition.chosen = "it is on the mix's route"
        # A retry has paid for only a part of its file, and a file that missed has saved nothing.
        has_missed = mission.quality and not mission.quality.passed
        if not (mission.retries or has_missed) and (alone := _alone(mission)):
            cost = alone.projected_cost or 0
            measured_bp = alone.measured_bp if alone.n else None
            mix.alone = Alone(
                provider=alone.provider,
                cost=cost,
                measured_bp=measured_bp,
                saved=cost - mission.spent,
            )


def _alone(mission: Mission) -> Audition | None:
    """The cheapest that measured at the targets, or else the most accurate."""
    by_cost = sorted(
        (a for a in mission.auditions if not a.rejected), key=lambda a: a.projected_cost or 0
    )
    tried = [each for each in by_cost if each.n]
    passing = (
        a
        for a in tried
        if a.measured_bp >= (mission.target_bp or 0) and all(f.met for f in a.metrics)
    )
    return next(passing, None) or max(
        tried or by_cost, key=lambda each: each.measured_bp, default=None
    )
