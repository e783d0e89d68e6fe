from procuregraph_mandate.follow_on import decide_follow_on
from procuregraph_shared.contracts.messages import Proceed
from procuregraph_shared.runtime import Effects, Step, sql

_WAKE = """
    SELECT runtime.hasten(mission_id, 'await_dependencies') FROM (
        SELECT mission_id FROM gateway.waits WHERE waits_for = ($1->>'ended')::uuid ORDER BY 1
    ) dependents
"""


async def wake_dependents(step: Step[Proceed]) -> Effects:
    """After a mission's end, the missions that wait for it hear of it."""
    return sql(_WAKE, ended=step.run_id) + await decide_follow_on(step)
