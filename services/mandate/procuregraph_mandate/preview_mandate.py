from procuregraph_mandate.decisions.compiler import compile_brief
from procuregraph_mandate.decisions.sentence import Unclear
from procuregraph_shared.facts import PreviewRefused
from procuregraph_shared.messages import PreviewMandate, PreviewPlan
from procuregraph_shared.runtime import Effects, Step, record, send


async def preview_mandate(step: Step[PreviewMandate]) -> Effects:
    try:
        mandate = compile_brief(step.message.brief)
    except Unclear as unclear:
        return record(PreviewRefused(reason="mandate_unclear", detail=str(unclear)))
    return send("preview_plan", PreviewPlan(workload_id=step.message.workload_id, mandate=mandate))
