from procuregraph_evidence.decisions.planning import NoPlan
from procuregraph_evidence.queries import known_rows, split_and_plan
from procuregraph_evidence.survey import offers_from, survey
from procuregraph_shared.contracts.facts import PreviewReady, PreviewRefused, ProvidersDiscovered
from procuregraph_shared.contracts.messages import PreviewPlan
from procuregraph_shared.runtime import Effects, Step, record


async def preview_plan(step: Step[PreviewPlan]) -> Effects:
    mandate, id = step.message.mandate, step.message.workload_id
    found = await survey(step.reads, mandate, previewing=True)
    offers = await offers_from(step, found.providers, mandate, id)
    market = ProvidersDiscovered(offers=offers, left_out=found.left_out, warnings=found.warnings)
    (work_rows,) = await step.reads.row(
        "SELECT work_rows FROM gateway.workload_sizes WHERE id = $1", id
    )
    known = await known_rows(step.db, id)
    try:
        _, plan = await split_and_plan(step, known, work_rows, mandate, market)
    except NoPlan as refusal:
        return record(PreviewRefused(reason=refusal.reason, detail=refusal.detail))
    return record(PreviewReady(mandate=mandate, plan=plan))
