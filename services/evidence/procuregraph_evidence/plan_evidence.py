from dataclasses import asdict

from procuregraph_evidence.decisions.planning import NoPlan
from procuregraph_evidence.queries import split_and_plan
from procuregraph_shared.catalogue import Offer
from procuregraph_shared.facts import EvidencePlanned
from procuregraph_shared.lookups import mandate_of
from procuregraph_shared.messages import Proceed
from procuregraph_shared.runtime import Effects, Step, call, insert, record, send
from procuregraph_shared.runtime.topology import Exit


async def plan_evidence(step: Step[Proceed]) -> Effects:
    row = await step.row(
        "SELECT workload_id,"
        " ARRAY(SELECT offer FROM evidence.offers WHERE mission_id = $1 ORDER BY provider) offers"
        " FROM gateway.briefs WHERE mission_id = $1",
        step.run_id,
    )
    offers = [Offer.model_validate(offer) for offer in row["offers"]]
    try:
        split, plan = await split_and_plan(step, row["workload_id"], await mandate_of(step), offers)
    except NoPlan as refusal:
        return send("reconcile", Exit(reason=refusal.reason, detail=refusal.detail))

    owners = {"mission_id": step.run_id, "workload_id": row["workload_id"]}
    planned = (
        record(EvidencePlanned(plan=plan))
        + insert("evidence.splits", {**owners, **asdict(split), "plan": plan})
        + call("evidence.fix_roles", mission_id=step.run_id)
        + send("assess_evidence_quorum", Proceed())
    )
    # Each refusal means that more rows have got their role for good, so this cannot go on.
    return planned.if_refused(lambda _: send("plan_evidence", Proceed()))
