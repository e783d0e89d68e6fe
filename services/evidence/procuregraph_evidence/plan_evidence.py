from dataclasses import asdict

from procuregraph_evidence.decisions.planning import NoPlan
from procuregraph_evidence.decisions.reuse import NotReusable, check_complete
from procuregraph_evidence.prior_evidence import conditions_of, find_prior
from procuregraph_evidence.queries import contest_from, known_rows, market_of, split_and_plan
from procuregraph_shared.contracts.facts import EvidencePlanned, ReuseDeclined
from procuregraph_shared.contracts.messages import Proceed
from procuregraph_shared.contracts.outcomes import Grade
from procuregraph_shared.procedures import evidence_db
from procuregraph_shared.reading.lookups import mandate_of
from procuregraph_shared.runtime import Effects, Step, insert, record, send
from procuregraph_shared.runtime.topology import Exit


async def plan_evidence(step: Step[Proceed]) -> Effects:
    mandate, market = await mandate_of(step), await market_of(step)
    workload_id, work_rows = await step.reads.row(
        "SELECT workload_id, work_rows FROM gateway.briefs WHERE mission_id = $1", step.run_id
    )
    known = await known_rows(step.db, workload_id)
    try:
        split, plan = await split_and_plan(step, known, work_rows, mandate, market)
    except NoPlan as refusal:
        return send("close_mission", Exit(reason=refusal.reason, detail=refusal.detail))

    conditions = await conditions_of(step, mandate, known, split)
    reused: list[Grade] = []
    onward = send("assess_evidence_quorum", Proceed())
    if mandate.options.reuse_prior:
        try:
            prior = await find_prior(step, conditions)
            contest = await contest_from(step, market.offers, plan, prior.grades)
            check_complete(contest, (quote.provider for quote in plan.quotes))
            reused, onward = prior.grades, record(prior) + send("select_provider", Proceed())
        except NotReusable as why:
            onward += record(ReuseDeclined(why=str(why)))

    stored = {"plan": plan, "conditions": conditions, "reused": reused, **asdict(split)}
    planned = (
        record(EvidencePlanned(plan=plan, conditions=conditions))
        + insert(
            "evidence.splits", {"mission_id": step.run_id, "workload_id": workload_id, **stored}
        )
        + evidence_db.fix_roles(mission_id=step.run_id)
        + onward
    )
    # Each refusal means that more rows have got their role for good, so this cannot go on.
    return planned.if_refused(lambda _: send("plan_evidence", Proceed()))
