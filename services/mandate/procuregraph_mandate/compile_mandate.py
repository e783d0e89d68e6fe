from datetime import datetime, timedelta

from procuregraph_mandate.decisions.compiler import compile_brief
from procuregraph_mandate.decisions.sentence import Unclear
from procuregraph_mandate.interpreting import a_model_may_help, interpret
from procuregraph_shared.facts import MandateCompiled
from procuregraph_shared.mandate import Brief, Mandate
from procuregraph_shared.messages import Proceed
from procuregraph_shared.runtime import NOTHING, Effects, Step, call, insert, record, send
from procuregraph_shared.runtime.topology import Exit


async def compile_mandate(step: Step[Proceed]) -> Effects:
    brief, deadline = await _request(step)
    try:
        return _adopt(step, compile_brief(brief), deadline)
    except Unclear as unclear:
        return send("interpret_brief", Proceed()) if a_model_may_help(brief) else _refuse(unclear)


async def interpret_brief(step: Step[Proceed]) -> Effects:
    """A node of its own, so that only a brief that needs a model pays for a lease."""
    brief, deadline = await _request(step)
    reading, called = await interpret(step, brief)
    if isinstance(reading, Unclear):
        return called + _refuse(reading)
    # The clock refuses to start if the mission was cancelled while the model read.
    cancelled = called + send("reconcile", Exit(reason="cancelled"))
    return (called + _adopt(step, reading, deadline)).if_refused(lambda _: cancelled)


async def _request(step: Step[Proceed]) -> tuple[Brief, datetime | None]:
    brief, deadline = await step.row(
        "SELECT brief, deadline FROM gateway.briefs JOIN runtime.run_states ON id = mission_id"
        " WHERE mission_id = $1",
        step.run_id,
    )
    return Brief.model_validate(brief), deadline


def _refuse(unclear: Unclear) -> Effects:
    return send("reconcile", Exit(reason="mandate_unclear", detail=str(unclear)))


def _adopt(step: Step[Proceed], mandate: Mandate, deadline: datetime | None) -> Effects:
    # A follow-on already has the deadline of the mission that it follows.
    start_clock = NOTHING
    if mandate.deadline_seconds and deadline is None:
        deadline = step.now + timedelta(seconds=mandate.deadline_seconds)
        start_clock = call("runtime.set_deadline", run_id=step.run_id, deadline=deadline)
    return (
        record(MandateCompiled(mandate=mandate, deadline=deadline))
        + insert("mandate.mandates", {"mission_id": step.run_id, "terms": mandate})
        + start_clock
        + send("fund_mission", Proceed())
    )
