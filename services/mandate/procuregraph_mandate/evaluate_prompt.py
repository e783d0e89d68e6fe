from procuregraph_prompts.consulting import configured_model, prompt_in_use
from procuregraph_prompts.evaluation import evaluate
from procuregraph_prompts.pins import Prompt
from procuregraph_prompts.roles import ROLES
from procuregraph_prompts.settings import NO_MODEL
from procuregraph_shared.contracts.facts import ModelCalled, PromptEvaluated, PromptRefused
from procuregraph_shared.contracts.messages import EvaluatePrompt
from procuregraph_shared.procedures import mandate_db
from procuregraph_shared.runtime import Effects, Step, record

_FINAL = "That version has its report, and a report is final. Generate a new version."


async def evaluate_prompt(step: Step[EvaluatePrompt]) -> Effects:
    id, version_id = step.message.request_id, step.message.version_id

    def refused(reason: str, detail: str) -> Effects:
        return record(PromptRefused(request_id=id, reason=reason, detail=detail))

    version = await step.reads.row("SELECT * FROM mandate.prompts WHERE id = $1", version_id)
    if version["report"]:
        return refused("already_evaluated", _FINAL)
    if not (model := configured_model()):
        return refused("no_model", NO_MODEL)

    agent, role = version["agent"], version["role"]
    candidate = Prompt(f"{agent}/{version['number']}", version["content"])
    active = await prompt_in_use(step.db, ROLES[role], agent)
    report = await evaluate(model, role, candidate, step.message.limits, active)
    used = record(
        ModelCalled(
            prompt_version=candidate.version,
            attempts=report.calls,
            failure="unfinished" if report.stopped else None,
            **report.model_dump(include=set(ModelCalled.model_fields)),
        )
    )

    # An outage must not spend the version's one report. A miss must, or retrying would pay.
    if report.stopped and all(tally.correct == tally.n for tally in report.gates.values()):
        detail = f"The evaluation did not finish: {report.stopped}. Nothing was stored."
        return used + refused("eval_unfinished", detail)
    done = PromptEvaluated(request_id=id, version_id=version_id, passed=not report.objections)
    filing = mandate_db.file_report(version_id=version_id, report=report)
    return (used + record(done) + filing).if_refused(lambda code: used + refused(code, _FINAL))
