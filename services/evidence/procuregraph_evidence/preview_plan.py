from procuregraph_evidence.decisions.planning import NoPlan
from procuregraph_evidence.queries import catalogue, known_rows, split_and_plan
from procuregraph_shared.facts import PreviewReady, PreviewRefused
from procuregraph_shared.messages import PreviewPlan
from procuregraph_shared.runtime import Effects, Step, record


async def preview_plan(step: Step[PreviewPlan]) -> Effects:
    mandate = step.message.mandate
    offers = [provider.offer() for provider in await catalogue(step.db, mandate)]
    id = step.message.workload_id
    (work_rows,) = await step.row("SELECT work_rows FROM gateway.workload_sizes WHERE id = $1", id)
    known = await known_rows(step.db, id)
    try:
        _, plan = await split_and_plan(step, known, work_rows, mandate, offers)
    except NoPlan as refusal:
        return record(PreviewRefused(reason=refusal.reason, detail=refusal.detail))
    return record(PreviewReady(mandate=mandate, plan=plan))
