from procuregraph_prompts.consulting import consult
from procuregraph_prompts.roles.outcome_verifier import OUTCOME_VERIFIER, Graded, Verdict
from procuregraph_prompts.settings import is_on
from procuregraph_shared.contracts.messages import Proceed
from procuregraph_shared.contracts.outcomes import Quality
from procuregraph_shared.domain.grading import percent
from procuregraph_shared.reading.lookups import mandate_of
from procuregraph_shared.runtime import NOTHING, Effects, Step, insert, record


async def explain_verdict(step: Step[Proceed]) -> Effects:
    """The verdict is committed and the flow has gone on before the model is asked."""
    if not is_on("outcome_verifier"):
        return NOTHING
    query = "SELECT quality FROM verifier.verdicts WHERE mission_id = $1"
    quality = Quality.model_validate((await step.reads.row(query, step.run_id))["quality"])
    figure = min(quality.figures, key=lambda each: each.measured_bp - each.target_bp)
    graded = Graded(
        passed=quality.passed,
        conclusive=quality.conclusive,
        measured=percent(figure.measured_bp) + f" {figure.name}" * (figure.metric != "accuracy"),
        target=percent(figure.target_bp),
        low=percent(figure.low_bp),
        high=percent(figure.high_bp),
        check_rows=figure.n,
        correct=figure.correct,
    )
    verdict = Verdict(task=(await mandate_of(step)).task, graded=graded)
    outcome = await consult(step, OUTCOME_VERIFIER, verdict)
    if outcome.answer is None:
        return record(outcome.fact)
    explained = {"mission_id": step.run_id, "text": outcome.answer.explanation}
    return record(outcome.fact) + insert("verifier.explanations", explained)
