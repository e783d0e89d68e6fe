from datetime import timedelta

from procuregraph_shared.contracts.facts import DependenciesChecked
from procuregraph_shared.contracts.messages import Proceed
from procuregraph_shared.reading.lookups import events_of
from procuregraph_shared.reading.summary import summarise
from procuregraph_shared.runtime import Effects, Step, record, send
from procuregraph_shared.runtime.topology import Exit

LOOK_AGAIN = timedelta(days=1)
"""Each dependency ends this wait as it ends, and so do a cancellation and the deadline."""


async def await_dependencies(step: Step[Proceed]) -> Effects:
    """It comes before funding, so a mission that waits keeps no money from the others."""
    query = "SELECT waits_for FROM gateway.waits WHERE mission_id = $1 ORDER BY 1"
    waiting_for = []
    for (id,) in await step.db.fetch(query, step.run_id):
        other = summarise(id, await events_of(step.db, id))
        if other.ended_at is None or other.follow_on:
            waiting_for.append(id)
        elif other.status != "completed":
            detail = f"mission {id} ended with {other.reason}"
            return send("close_mission", Exit(reason="dependency_failed", detail=detail))
    checked = record(DependenciesChecked(waiting_for=waiting_for))
    if waiting_for:
        return checked + send("await_dependencies", Proceed(), after=LOOK_AGAIN)
    return checked + send("fund_mission", Proceed())
