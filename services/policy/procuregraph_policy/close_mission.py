from procuregraph_shared.contracts.facts import MissionEnded
from procuregraph_shared.contracts.messages import SUCCESS, Proceed
from procuregraph_shared.procedures import policy_db
from procuregraph_shared.runtime import NOTHING, Effects, Step, record, send
from procuregraph_shared.runtime.topology import Exit

_CLOSING = """
    SELECT run.halt_detail AS detail, coalesce(spent, 0) AS spent,
        coalesce(reserved, 0) AS reserved, coalesce(audition_pool + purchase_pool, 0) AS returned
    FROM runtime.run_states run LEFT JOIN policy.mission_states USING (id) WHERE id = $1
"""


async def close_mission(step: Step[Exit]) -> Effects:
    """The only way out. It waits for every branch, so no call is in flight when it closes."""
    if not await step.is_last_branch():
        return NOTHING
    reason = step.halt or step.message.reason
    statuses = {SUCCESS.reason: "completed", "cancelled": "cancelled"}
    ended = {
        "status": statuses.get(reason, "failed"),
        "reason": None if reason == SUCCESS.reason else reason,
        **await step.reads.row(_CLOSING, step.run_id),
    }
    return (
        record(MissionEnded.model_validate(ended))
        + policy_db.close_mission(mission_id=step.run_id)
        + send("narrate", Proceed())
        + send("wake_dependents", Proceed())
    )
