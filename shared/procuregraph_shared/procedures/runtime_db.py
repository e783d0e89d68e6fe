"""Controls on runs. The SQL is in the runtime's migrations."""

from datetime import datetime
from uuid import UUID

from procuregraph_shared.runtime import procedure


@procedure("runtime")
def set_paused(*, run_id: UUID, paused: bool) -> None:
    """Refused with `already_ending`."""


@procedure("runtime")
def set_all_paused(*, all_paused: bool) -> None: ...


@procedure("runtime")
def cancel(*, run_id: UUID) -> None:
    """Refused with `already_ending`."""


@procedure("runtime")
def set_deadline(*, run_id: UUID, deadline: datetime) -> None:
    """Refused with `already_ending`."""


@procedure("runtime")
def hasten(*, run_id: UUID, node: str) -> None:
    """Ends the node's timers early."""


@procedure("runtime")
def retry(*, message_id: UUID) -> None:
    """Refused with `not_parked`."""


@procedure("runtime")
def require_room(*, runs_max: int) -> None: ...
