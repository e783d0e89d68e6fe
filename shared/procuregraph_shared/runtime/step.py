"""What a handler is given."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic, Protocol, TypeAlias, TypeVar
from uuid import UUID

from procuregraph_shared.runtime.database import Database
from procuregraph_shared.runtime.effects import Effects
from procuregraph_shared.runtime.group_read import GroupRead
from procuregraph_shared.runtime.topology import Message

M = TypeVar("M", bound=Message, covariant=True)


class Refusal(Exception):
    """A SQL function declined for a business reason; its transaction left nothing behind."""

    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.code = code


class Interrupted(Exception):
    """The run is paused or halted, or this process is stopping, so new work may not start."""


class Save(Protocol):
    async def __call__(self, effects: Effects, *, starts_work: bool = False) -> None:
        """Commit `effects` in the middle of a leased step, if the lease is still this step's.

        Save an outside call's exact request with `starts_work` before making it: the save then
        raises `Interrupted` if the run is paused or halted, or this process is stopping.
        """


@dataclass(frozen=True)
class Step(Generic[M]):
    """One attempt at one message.

    Unless its node is leased, a handler must only read. It may run for a message that turns out
    to be a repeat or a forgery, and runs again if its run moved on while it was reading.
    """

    run_id: UUID
    message: M
    now: datetime
    halt: str | None
    """Why the run is ending, if it is. Aside from the flow, only a leased step is sure to know."""
    takeover: bool
    """An earlier holder of this leased step may already have acted."""
    db: Database
    reads: GroupRead
    """For small reads that many steps make. Large and rare ones go to `db`."""
    save: Save

    async def is_last_branch(self) -> bool:
        """Whether this is all that is left of the run's flow. Joins wait by asking this."""
        query = "SELECT count(*) = 1 FROM runtime.pending WHERE run_id = $1 AND NOT aside"
        return bool(await self.reads.value(query, self.run_id))


Handler: TypeAlias = Callable[[Step[Any]], Awaitable[Effects]]
