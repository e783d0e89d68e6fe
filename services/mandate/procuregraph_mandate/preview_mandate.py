from procuregraph_mandate.decisions.compiler import compile_brief
from procuregraph_mandate.decisions.sentence import Unclear
from procuregraph_mandate.interpreting import a_model_may_help, interpret
from procuregraph_shared.contracts.facts import PreviewRefused
from procuregraph_shared.contracts.mandate import Mandate
from procuregraph_shared.contracts.messages import Previewed, PreviewMandate, PreviewPlan
from procuregraph_shared.runtime import Effects, Step, record, send


async def preview_mandate(step: Step[PreviewMandate]) -> Effects:
    labels = await _labels(step)
    try:
        return _answer(step, compile_brief(step.message.brief, labels))
    except Unclear as unclear:
        if a_model_may_help(step.message.brief, labels):
            return send("interpret_preview", step.message)
        return _answer(step, unclear)


async def interpret_preview(step: Step[PreviewMandate]) -> Effects:
    labels = await _labels(step)
    reading, called = await interpret(step, step.message.brief, labels, step.message.agent)
    return called + _answer(step, reading)


async def _labels(step: Step[PreviewMandate]) -> list[str]:
    query = "SELECT labels FROM gateway.workload_sizes WHERE id = $1"
    return list(await step.reads.value(query, step.message.workload_id))


def _answer(step: Step[PreviewMandate], reading: Mandate | Unclear) -> Effects:
    if isinstance(reading, Unclear):
        return record(PreviewRefused(reason="mandate_unclear", detail=str(reading)))
    previewed = step.message.model_dump(include=set(Previewed.model_fields))
    return send("preview_plan", PreviewPlan(mandate=reading, **previewed))
