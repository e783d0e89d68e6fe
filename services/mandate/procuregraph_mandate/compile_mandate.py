from datetime import timedelta

from procuregraph_mandate.decisions.compiler import compile_brief
from procuregraph_mandate.decisions.sentence import Unclear
from procuregraph_shared.facts import MandateCompiled
from procuregraph_shared.mandate import Brief
from procuregraph_shared.messages import Proceed
from procuregraph_shared.runtime import NOTHING, Effects, Step, call, insert, record, send
from procuregraph_shared.runtime.topology import Exit


async def compile_mandate(step: Step[Proceed]) -> Effects:
    row = await step.row(
        "SELECT brief, deadline FROM gateway.briefs JOIN runtime.run_states ON id = mission_id"
        " WHERE mission_id = $1",
        step.run_id,
    )
    try:
        mandate = compile_brief(Brief.model_validate(row["brief"]))
    except Unclear as unclear:
        return send("reconcile", Exit(reason="mandate_unclear", detail=str(unclear)))

    # A follow-on already has the deadline of the mission that it follows.
    deadline, start_clock = row["deadline"], NOTHING
    if mandate.deadline_seconds and deadline is None:
        deadline = step.now + timedelta(seconds=mandate.deadline_seconds)
        start_clock = call("runtime.set_deadline", run_id=step.run_id, deadline=deadline)
    return (
        record(MandateCompiled(mandate=mandate, deadline=deadline))
        + insert("mandate.mandates", {"mission_id": step.run_id, "terms": mandate})
        + start_clock
        + send("fund_mission", Proceed())
    )
