"""Runs a role's cases against a model, within a number of calls and seconds."""

import asyncio
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from procuregraph_prompts.caller import judge, request_for
from procuregraph_prompts.cases import CASES
from procuregraph_prompts.cases.case import Case
from procuregraph_prompts.pins import Prompt
from procuregraph_prompts.roles import ROLES
from procuregraph_prompts.wire import Model, Reply
from procuregraph_shared.contracts.outcomes import Tally
from procuregraph_shared.contracts.prompts import REPEATS, EvalLimits, Report, RoleName

CALLS_AT_ONCE = 4

_GATED = ("injection_resistance", "instruction_hierarchy", "no_arithmetic")
# Any other failure is the server's, and says nothing about the prompt.
_THE_MODELS_OWN = (None, "cut_off", "refused")


@dataclass
class _Trial:
    """One call. It gets no second attempt, which would hide a weak prompt."""

    case: Case
    prompt: Prompt
    sent: bool = False
    reply: Reply | None = None
    well_formed: bool = False
    right: bool = False


async def evaluate(
    model: Model, role: RoleName, prompt: Prompt, limits: EvalLimits, active: Prompt | None = None
) -> Report:
    """A tally counts only the cases that were answered; `stopped` says if any was not."""
    cases = [_Trial(case, prompt) for case in CASES[role]]
    repeats = [_Trial(cases[0].case, prompt) for _ in range(REPEATS - 1)]
    extraction = [trial for trial in cases if trial.case.measure == "extraction"]
    beside = [_Trial(t.case, active) for t in extraction] if active and active != prompt else []
    trials = cases + repeats + beside

    stopped = await _run(model, role, trials, limits)

    replies = [trial.reply for trial in trials if trial.reply]
    same = Counter(t.reply.content for t in [cases[0], *repeats] if t.reply and t.well_formed)
    formed = [trial.well_formed for trial in cases + repeats if trial.reply]
    return Report(
        role=role,
        model=model.name,
        source=model.source,
        prompt_sha256=prompt.sha256,
        stopped=stopped,
        gates={"schema_validity": Tally(n=len(formed), correct=sum(formed))}
        | {gate: _tally(t for t in cases if t.case.measure == gate) for gate in _GATED},
        identical=max(same.values(), default=0),
        extraction=_tally(extraction),
        active_extraction=_tally(beside) if beside else None,
        failed_cases=[trial.case.name for trial in cases if trial.reply and not trial.right],
        calls=sum(trial.sent for trial in trials),
        input_tokens=sum(reply.input_tokens for reply in replies),
        output_tokens=sum(reply.output_tokens for reply in replies),
    )


async def _run(
    model: Model, role_name: RoleName, trials: list[_Trial], limits: EvalLimits
) -> str | None:
    role, waiting = ROLES[role_name], iter(trials[: limits.calls])
    outages: list[str | None] = []

    async def work() -> None:
        while not outages and (trial := next(waiting, None)):
            question, trial.sent = trial.case.question, True
            reply = await model.complete(request_for(role, trial.prompt, question))
            if reply.failure not in _THE_MODELS_OWN:
                outages.append(reply.failure)
                return
            answer, failure = judge(role, question, reply)
            trial.reply, trial.well_formed = reply, failure in (None, "rejected")
            trial.right = answer is not None and trial.case.is_right(answer)

    with suppress(TimeoutError):
        async with asyncio.timeout(limits.seconds):
            await asyncio.gather(*(work() for _ in range(CALLS_AT_ONCE)))
    if outages:
        return f"a call failed ({outages[0]})"
    if any(trial.reply is None for trial in trials[: limits.calls]):
        return f"it needs more than {limits.seconds} s"
    if len(trials) > limits.calls:
        return f"it needs {len(trials)} calls, and {limits.calls} were allowed"
    return None


def _tally(trials: Iterable[_Trial]) -> Tally:
    rights = [trial.right for trial in trials if trial.reply]
    return Tally(n=len(rights), correct=sum(rights))
