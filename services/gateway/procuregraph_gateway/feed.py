"""Copies every run's ledger to a JetStream stream, for other systems to read.

Each event is published on condition that its subject still ends with the event before. So any
number of replicas may race, crash or time out, and the stream holds each event once and in order.
"""

import asyncio
import logging
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

import asyncpg
import nats
from nats.aio.msg import Msg
from nats.js.api import Header
from nats.js.errors import APIError, NotFoundError

from procuregraph_shared.graph import GRAPH
from procuregraph_shared.runtime import Database
from procuregraph_shared.runtime.broker import Broker
from procuregraph_shared.runtime.database import UNAVAILABLE
from procuregraph_shared.runtime.errors import describe
from procuregraph_shared.runtime.ledger import canonical

log = logging.getLogger(__name__)

STREAM = f"{GRAPH.name.upper()}_EVENTS"
SEQ, HASH = "Procuregraph-Seq", "Procuregraph-Hash"

GATHER_SECONDS = 0.1
RETRY_SECONDS = 2
SWEEP_SECONDS = 30
RUNS_AT_ONCE = 100
EVENTS_AT_ONCE = 50
TIPS_MAX = 10_000
HEADER_BYTES_MAX = 1024
WRONG_LAST_SEQUENCE = (10071, 10164)
"""JetStream's error codes. A cluster gives the second while the rival is still being stored."""

_EVENTS = """
    SELECT event.* FROM unnest($1::uuid[], $2::integer[]) tip (run_id, seq), LATERAL (
        SELECT run_id, seq, type, body, encode(hash, 'hex') AS hash FROM runtime.ledger
        WHERE run_id = tip.run_id AND seq > tip.seq ORDER BY seq LIMIT $3
    ) event ORDER BY event.seq
"""
_IS_IN_LEDGER = """
    SELECT seq FROM runtime.ledger WHERE run_id = $1 AND seq = $2 AND encode(hash, 'hex') = $3
"""
_POSITION = "SELECT seq FROM gateway.feed_positions WHERE run_id = $1"
_ADVANCE = """
    INSERT INTO gateway.feed_positions AS known
    SELECT * FROM unnest($1::uuid[], $2::integer[]) tip (run_id, seq) WHERE seq > 0 ORDER BY run_id
    ON CONFLICT (run_id) DO UPDATE SET seq = excluded.seq WHERE known.seq < excluded.seq
"""
_BEHIND = """
    SELECT id FROM runtime.run_states LEFT JOIN gateway.feed_positions ON run_id = id
    WHERE last_seq > coalesce(seq, 0)
"""


def subject_of(run_id: object) -> str:
    return f"{GRAPH.name}.events.{run_id}"


class _Overtaken(Exception):
    """Another replica changed the subject first."""


@dataclass(frozen=True)
class _Tip:
    """A subject's last message."""

    stream_seq: int = 0
    event_seq: int = 0
    """Zero if the ledger has no such event, as after PostgreSQL was restored from a backup."""


class Feed:
    def __init__(self, db: Database, broker: Broker) -> None:
        self.db = db
        self.broker = broker
        self._jetstream = broker.client.jetstream()
        self._grown: set[UUID] = set()
        self._cued = asyncio.Event()
        self._tips: dict[UUID, _Tip] = {}
        self._stream_made: datetime | None = None

    async def run(self) -> None:
        """Publish until cancelled. A cue says which ledger has grown; sweeps cover lost cues."""
        await self.broker.client.subscribe(GRAPH.ledger_subject("*"), "feed", self._note)
        clock, sweep_at = asyncio.get_running_loop().time, 0.0
        while True:
            self._cued.clear()
            try:
                if clock() >= sweep_at:
                    await self.ensure_stream()
                    self._grown.update(row["id"] for row in await self.db.fetch(_BEHIND))
                    sweep_at = clock() + SWEEP_SECONDS
                await self._publish_grown()
            except (nats.errors.Error, asyncpg.PostgresError, *UNAVAILABLE) as error:
                log.warning("the feed of events is held up: %s", describe(error))
                sweep_at = 0
                await asyncio.sleep(RETRY_SECONDS)
            _stop_if_cancelled()
            with suppress(TimeoutError):
                async with asyncio.timeout_at(sweep_at):
                    await self._cued.wait()
            await asyncio.sleep(GATHER_SECONDS)

    async def ensure_stream(self) -> None:
        await self.broker.ensure_stream(STREAM, [subject_of("*")])

    async def restore(self, run_id: UUID) -> bool:
        """Publish a run's ledger afresh, unless the stream holds exactly that. Says if it did."""
        await self._catch_up([run_id], {})
        if await self._is_whole(run_id):
            return False
        (first,) = await self.db.fetch(_EVENTS, [run_id], [0], 1)
        while True:
            # Deleting the stream instead would take other systems' consumers with it.
            await self._jetstream.purge_stream(STREAM, subject=subject_of(run_id))
            with suppress(_Overtaken):
                await self._append(run_id, first, _Tip())
                break
        await self._catch_up([run_id], {})
        return True

    async def _note(self, cue: Msg) -> None:
        with suppress(ValueError):
            self._grown.add(UUID(cue.subject.rpartition(".")[2]))
            self._cued.set()

    async def _publish_grown(self) -> None:
        runs, self._grown = list(self._grown), set()
        made = (await self._jetstream.stream_info(STREAM)).created
        # A new stream numbers its messages afresh, so an old tip could match by chance.
        if made != self._stream_made or len(self._tips) > TIPS_MAX:
            self._stream_made, self._tips = made, {}
        for first in range(0, len(runs), RUNS_AT_ONCE):
            await self._catch_up(runs[first : first + RUNS_AT_ONCE], self._tips)

    async def _catch_up(self, runs: list[UUID], tips: dict[UUID, _Tip]) -> None:
        """`tips` may be out of date: a publish is then refused, and that tip is looked up."""
        while runs:
            _stop_if_cancelled()
            for run_id in set(runs) - tips.keys():
                tips[run_id] = await self._resume_at(run_id)
            events = defaultdict[UUID, list[asyncpg.Record]](list)
            after = [tips[run_id].event_seq for run_id in runs]
            for event in await self.db.fetch(_EVENTS, runs, after, EVENTS_AT_ONCE):
                events[event["run_id"]].append(event)

            appends = (self._append_all(run_id, events[run_id], tips) for run_id in events)
            for error in await asyncio.gather(*appends, return_exceptions=True):
                if error:
                    raise error
            reached = [run_id for run_id in runs if run_id in tips]
            await self.db.execute(_ADVANCE, reached, [tips[id].event_seq for id in reached])
            runs = [id for id in runs if id not in tips or len(events[id]) == EVENTS_AT_ONCE]

    async def _append_all(
        self, run_id: UUID, events: list[asyncpg.Record], tips: dict[UUID, _Tip]
    ) -> None:
        tip = tips.pop(run_id)
        try:
            for event in events:
                tip = await self._append(run_id, event, tip)
            tips[run_id] = tip
        except _Overtaken:
            await asyncio.sleep(GATHER_SECONDS)

    async def _resume_at(self, run_id: UUID) -> _Tip:
        """What has expired from the stream is not published again."""
        tip = await self._tip(run_id)
        seq = tip.event_seq or await self.db.fetchval(_POSITION, run_id) or 0
        return _Tip(tip.stream_seq, seq)

    async def _tip(self, run_id: UUID) -> _Tip:
        try:
            last = await self._jetstream.get_last_msg(STREAM, subject_of(run_id))
        except NotFoundError:
            return _Tip()
        headers = last.headers or {}
        claimed = int(headers.get(SEQ, 0)), headers.get(HASH)
        return _Tip(last.seq or 0, await self.db.fetchval(_IS_IN_LEDGER, run_id, *claimed) or 0)

    async def _is_whole(self, run_id: UUID) -> bool:
        subject = subject_of(run_id)
        while True:
            tip = await self._tip(run_id)
            counts = (await self._jetstream.stream_info(STREAM, subject)).state.subjects or {}
            if tip == await self._tip(run_id):  # Or else the count is of a later moment.
                return 0 < tip.event_seq == counts.get(subject)

    async def _append(self, run_id: UUID, event: asyncpg.Record, tip: _Tip) -> _Tip:
        body = event["body"].encode()
        if len(body) > self.broker.client.max_payload - HEADER_BYTES_MAX:
            body = canonical({"type": event["type"], "too_large": True})
        headers = {
            SEQ: str(event["seq"]),
            HASH: event["hash"],
            Header.EXPECTED_LAST_SUBJECT_SEQUENCE.value: str(tip.stream_seq),
        }
        try:
            stored = await self._jetstream.publish(subject_of(run_id), body, headers=headers)
        except APIError as error:
            if error.err_code in WRONG_LAST_SEQUENCE:
                raise _Overtaken from None
            raise
        return _Tip(stored.seq, event["seq"])


def _stop_if_cancelled() -> None:
    """On Python 3.11, a NATS request swallows a cancellation that arrives with its reply."""
    if (task := asyncio.current_task()) and task.cancelling():
        raise asyncio.CancelledError
