"""The nodes of verification plugins. A plugin gets values, and all it can give back is flags."""

import asyncio
import logging
import re
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import dataclass, field
from itertools import islice
from threading import Thread

from procuregraph_shared import plugins
from procuregraph_shared.contracts.facts import WorkFlagged
from procuregraph_shared.contracts.messages import Proceed
from procuregraph_shared.contracts.outcomes import Filled
from procuregraph_shared.reading.answers import sheet_of
from procuregraph_shared.reading.lookups import mandate_of, work_of
from procuregraph_shared.runtime import NOTHING, Effects, Handler, Step, record

log = logging.getLogger(__name__)

SECONDS_MAX = 60
FLAGS_MAX = 10


@dataclass(frozen=True)
class Delivered:
    work: str
    provider: str
    """The one that answered most rows."""
    answers: list[str | None] = field(repr=False)
    """For each different text that was bought, in the file's order."""


Check = Callable[[Delivered], Iterable[str]]


def handler_for(node: str, name: str) -> Handler:
    check: Check = plugins.load("checks")[name]

    async def handle(step: Step[Proceed]) -> Effects:
        delivered = await _delivered(step)
        try:
            async with asyncio.timeout(SECONDS_MAX):
                flags = await asyncio.wrap_future(_begin(check, delivered))
        except Exception as error:  # Its text may quote an answer.
            log.warning("the check %s failed with %s", name, type(error).__name__)
            flags = ["check_failed"]
        return record(WorkFlagged(check=name, flags=flags)) if flags else NOTHING

    handle.__name__ = node
    return handle


async def _delivered(step: Step[Proceed]) -> Delivered:
    workload_id, work_ids = await work_of(step)
    sheet = await sheet_of(step.db, workload_id, step.run_id)
    rows = Filled.of(await asyncio.to_thread(sheet.filled)).by_source
    provider = max(rows, key=rows.__getitem__, default="")
    return Delivered((await mandate_of(step)).work, provider, [sheet.values[r] for r in work_ids])


def _begin(check: Check, delivered: Delivered) -> Future[list[str]]:
    """In a thread of its own: one that hangs cannot be stopped, and would use up a shared pool."""
    outcome = Future[list[str]]()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(_flags(check, delivered))
        except Exception as error:
            outcome.set_exception(error)

    Thread(target=run, daemon=True).start()
    return outcome


def _flags(check: Check, delivered: Delivered) -> list[str]:
    flags = sorted(set(islice(check(delivered), FLAGS_MAX)))
    if not all(re.fullmatch(plugins.CODE, flag) for flag in flags):
        raise ValueError("a flag is a code")
    return flags
