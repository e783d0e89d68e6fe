"""A cancelled mission closes only on a stack that runs missions, and that runs all of them."""

from uuid import UUID

from procuregraph import ApiError, Client, Mission
from procuregraph_cli.buying.following import wait_briefly
from procuregraph_cli.connection import Connection
from procuregraph_cli.terminal import activity
from procuregraph_cli.views.words import count


def cancel_mission(connection: Connection, mission_id: UUID) -> tuple[Mission, str | None]:
    """The mission, and if it has not closed yet, a note that says why."""
    client, stack = connection.client, connection.stack
    try:
        mission = client.cancel(mission_id)
    except ApiError as error:
        mission = client.mission(mission_id)
        if error.code != "already_ending" or mission.ended_at:
            raise
    if stack and not stack.advancing:
        with Client(stack.gateway_url, stack.owner_key) as owner:
            others = sum(
                _would_spend(owner, each) for each in owner.missions() if each.id != mission_id
            )
        if others:
            return mission, (
                "Cancelled: it will buy nothing more. It closes and returns its budget when "
                f"missions next run. They were not started now, because {count(others, 'other')} "
                "would go on spending; pause or cancel those, and cancel this one again."
            )
    connection.start_paying()
    with activity("Following payments in flight"):
        mission = wait_briefly(client, mission_id)
    if mission.ended_at:
        return mission, None
    return mission, "Cancelled: it will buy nothing more, and closes once its last payment lands."


def _would_spend(client: Client, mission: Mission) -> bool:
    # While one of its auditions waits for approval, the others may go on.
    if mission.status not in ("running", "waiting") or mission.reason == "spending_stopped":
        return False
    events = client.events(mission.id, follow=False)
    return all(event.type != "mission.cancel_requested" for event in events)
