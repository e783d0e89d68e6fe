"""Stays with a mission until it ends or waits, then says what became of it."""

import shlex
import signal
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from decimal import Decimal
from pathlib import Path
from typing import Any, NoReturn
from uuid import UUID

import click

from procuregraph import ApiError, Client, Event, Mission, ProcureGraphError, Result
from procuregraph_cli import files
from procuregraph_cli.commands import Failed
from procuregraph_cli.connection import Connection
from procuregraph_cli.terminal import activity, fields, plain, show, show_json, text
from procuregraph_cli.views.progress import progress
from procuregraph_cli.views.report import report
from procuregraph_cli.views.words import count, usd

SETTLE_SECONDS_MAX = 15
_QUIET_SECONDS = 1
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_EXIT_STATUSES = {"completed": 0, "failed": 1, "cancelled": 1}
_WAITING = 3


def follow(
    connection: Connection, mission_id: UUID, begin: Callable[[], object] = lambda: None
) -> list[Mission]:
    """The mission, or both of a stored pair. An interruption pauses whichever is running."""
    client, missions = connection.client, []
    try:
        try:
            with _on_stop_signals(signal.default_int_handler), progress() as update:
                begin()
                current: UUID | None = mission_id
                while current:
                    for mission in client.watch(current):
                        update(mission)
                    missions.append(mission)
                    current = mission.follow_on
            if mission.ended_at:
                return missions
        except (KeyboardInterrupt, BrokenPipeError):
            with _on_stop_signals(signal.SIG_IGN):
                _pause(client, mission_id)
        missions = _chain(client, mission_id)
        if missions[-1].ended_at:
            return missions
        _let_payments_land(client, missions[-1].id)
        return _chain(client, mission_id)
    except ProcureGraphError as error:
        raise Failed(
            f"{plain(error)} Mission {mission_id} may still be spending. "
            f"See: {command(connection, 'show', mission_id)}"
        ) from None


@contextmanager
def _on_stop_signals(handler: Any) -> Iterator[None]:
    """A hang-up that nohup has the process ignore stays ignored."""
    before = {number: signal.getsignal(number) for number in _STOP_SIGNALS}
    for number in before:
        if (number, before[number]) != (signal.SIGHUP, signal.SIG_IGN):
            signal.signal(number, handler)
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)


def _chain(client: Client, mission_id: UUID) -> list[Mission]:
    first = client.mission(mission_id)
    return [first, client.mission(first.follow_on)] if first.follow_on else [first]


def _pause(client: Client, mission_id: UUID) -> None:
    try:
        client.pause(mission_id)
    except ApiError as error:
        if error.code != "already_ending":
            raise
        # It pays nothing more, but it may hand over to a follow-on that would.
        if follow_on := wait_briefly(client, mission_id).follow_on:
            _pause(client, follow_on)


def wait_briefly(client: Client, mission_id: UUID) -> Mission:
    give_up_at = time.monotonic() + SETTLE_SECONDS_MAX
    for mission in client.watch(mission_id):
        if mission.ended_at or time.monotonic() > give_up_at:
            break
    return mission


def _let_payments_land(client: Client, mission_id: UUID) -> None:
    """Stopping now would be safe, but would leave money reserved and labels undelivered."""
    give_up_at, seen, in_flight = time.monotonic() + SETTLE_SECONDS_MAX, 0, set()
    with suppress(KeyboardInterrupt), activity("Waiting for payments in flight; Ctrl-C skips this"):
        while time.monotonic() < give_up_at:
            events = list(client.events(mission_id, after=seen, follow=False))
            for event in events:
                seen = event.seq
                if event.type == "call.sent":
                    in_flight.add(event.data["call_id"])
                elif event.type == "call.ended":
                    in_flight.discard(event.data["call_id"])
            if not (events or in_flight):
                return
            time.sleep(_QUIET_SECONDS)


def conclude(
    connection: Connection,
    missions: list[Mission],
    out: Path | None,
    as_json: bool,
    details: bool | None = None,
) -> NoReturn:
    """Report, save what was delivered, and exit with the mission's status."""
    tell(connection, missions, out, as_json, details=details)
    raise click.exceptions.Exit(exit_status(missions[-1]))


def exit_status(mission: Mission) -> int:
    return _EXIT_STATUSES.get(mission.status, _WAITING)


def tell(
    connection: Connection,
    missions: list[Mission],
    out: Path | None,
    as_json: bool,
    *,
    details: bool | None = None,
    closing: Iterable[tuple[str, object]] = (),
) -> None:
    first, last = missions[0], missions[-1]
    total = sum((mission.spent for mission in missions), Decimal(0))
    lines = list(closing)
    if last is not first:
        lines.append(("Total", text(f"{usd(total)} for both missions", "bold")))
    try:
        # Saved first, so that a closed terminal or pipe cannot cost the user the result.
        if out:
            lines.append(("Output", _save(connection, missions, out, details)))
    finally:
        if as_json:
            show_json(_document(first, last, total))
        for mission in missions:
            show(*report(mission, _events_for_cases(connection, mission)), "", stderr=as_json)
    if lines:
        show(fields(lines), stderr=as_json)
    show(*next_steps(connection, last, out), stderr=as_json)


def _events_for_cases(connection: Connection, mission: Mission) -> Iterable[Event]:
    """A long ledger is slow to read, and the local owner can ask whether any case is open."""
    client = connection.client
    if connection.is_owner:
        troubled = {case["mission_id"] for case in client.pages("/api/cases")}
        if str(mission.id) not in troubled:
            return ()
    return client.events(mission.id, follow=False)


def _document(first: Mission, last: Mission, total: Decimal) -> dict[str, Any]:
    document = last.model_dump(mode="json")
    if first.fallback:
        document["total_spent"] = f"{total:f}"
    if last is not first:
        document["first_mission"] = first.model_dump(mode="json")
    return document


def _save(connection: Connection, missions: list[Mission], out: Path, details: bool | None) -> str:
    last = missions[-1]
    if not any(mission.has_answers for mission in missions):
        return f"no label was delivered, so {out} was not written"
    remedy = f"The labels are safe: {command(connection, 'result', last.id)} --out FILE"
    try:
        # Not `client.result`, which would have the mission worked out from its ledger again.
        params = None if details is None else {"details": details}
        reply = connection.client.request("GET", f"/api/missions/{last.id}/result", params=params)
    except ProcureGraphError as error:
        raise Failed(f"{plain(error)} {remedy}") from None
    result = Result(last, out.name, reply.content, int(reply.headers["Blank-Rows"]))
    files.save(out, result.content, remedy)
    return saved(result, out)


def saved(result: Result, out: Path | str) -> str:
    if result.blank_rows:
        return f"{out}, in which {count(result.blank_rows, 'row')} stayed blank"
    return f"{out}, with every row labelled"


def next_steps(connection: Connection, mission: Mission, out: Path | None) -> list[str]:
    """Whole commands, each on one line so that it can be copied."""
    fetch = {"Fetch": command(connection, "result", mission.id, out or Path("FILE"))}
    if mission.ended_at:
        steps = fetch if mission.has_answers and not (out or mission.rows_deleted) else {}
        if _is_unfinished(mission):
            steps |= {"Retry": command(connection, "retry", mission.id, out or Path("FILE"))}
    elif mission.status == "created":
        return ["It was never started, so nothing was sent or spent."]
    else:
        steps = {"Resume": command(connection, "resume", mission.id, out)}
        if mission.reason == "restored_may_have_paid":
            steps = {}
        elif mission.approvals:
            steps = {
                "Approve": command(connection, "approve", mission.id, out),
                "Reject": command(connection, "reject", mission.id),
            }
        steps |= {"Cancel": command(connection, "cancel", mission.id), **fetch}
    return [f"{name:<9}  {line}" for name, line in steps.items()]


def _is_unfinished(mission: Mission) -> bool:
    has_gaps = mission.rows and (mission.rows.blank or mission.rows.doubtful)
    is_short = has_gaps or mission.status != "completed"
    return bool(
        mission.has_answers and is_short and not (mission.rows_deleted or mission.follow_on)
    )


def command(connection: Connection, verb: str, mission_id: UUID, out: Path | None = None) -> str:
    words = ["procuregraph", "missions", verb, str(mission_id)[:8]]
    words += ["--out", str(out)] if out else []
    return shlex.join(words + ["--sandbox"] * connection.sandbox)
