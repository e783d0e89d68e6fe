"""Decides what becomes of a tranche's calls, from their results and what the rail has proved.

A failed call is bought again only once its payment can take nothing more. Until then the only
thing that may be repeated is the very same request with the very same authorisation.
"""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal
from uuid import UUID

from procuregraph_saga.decisions.records import Call, Payment

TRIES_MAX = 3
BUSY_TRIES_MAX = 20
"""A provider that says "later" has not failed, so it is given more tries."""
PAUSE_MAX = timedelta(seconds=60)
HURRIED_PATIENCE = timedelta(seconds=30)
INCLUSION_WAIT = timedelta(seconds=10)
LOOK_AGAIN = timedelta(seconds=1)

REQUEST_CHANGED = "request_changed"
"""The call cannot be sent again. Its rows can be bought anew once its payment is dead."""

_PASSING = {
    REQUEST_CHANGED,
    "busy",
    "connection_lost",
    "interrupted",
    "malformed_reply",
    "payment_not_accepted",
    "provider_unavailable",
    "rail_unavailable",
    "server_error",
    "timeout",
}
"""Failures that another try might not meet."""

Move = Literal["none", "wait", "resend", "rebuy"]


@dataclass(frozen=True)
class Circumstances:
    now: datetime
    hurried: bool
    can_resend: bool
    proof_wait: timedelta
    stop: str | None


@dataclass
class Recovery:
    stop: str | None
    resend: list[UUID] = field(default_factory=list)
    rebuy: list[UUID] = field(default_factory=list)
    waiting: bool = False
    pause: timedelta = timedelta()

    @property
    def settled(self) -> bool:
        return not (self.stop or self.resend or self.rebuy or self.waiting)


def recover(calls: list[Call], payments: list[Payment], given: Circumstances) -> Recovery:
    by_call = {payment.call_id: payment for payment in payments}
    stop = "settlement_mismatch" if any(p.mismatch for p in payments) else given.stop
    moves = []
    for call in calls:
        move, reason = _next_move(call, by_call.get(call.id), given)
        moves.append((call, move))
        stop = stop or reason

    recovery = Recovery(stop)
    for call, move in moves:
        payment = by_call.get(call.id)
        if stop and not (payment and payment.captured and move == "resend"):
            continue  # Once stopping, only go after work that has been paid for.
        if move == "wait":
            recovery.waiting = True
        elif move != "none":
            (recovery.resend if move == "resend" else recovery.rebuy).append(call.id)
            recovery.pause = max(recovery.pause, _pause(call))
    return recovery


def _next_move(
    call: Call, payment: Payment | None, given: Circumstances
) -> tuple[Move, str | None]:
    """The move, and the reason to stop buying if this call gives one."""
    if call.state == "abandoned":
        return "none", None
    if call.state == "delivered":
        # A seller that is slow to settle is left as a hold, which the reservation still covers.
        late = payment and payment.held and given.now < payment.created_at + INCLUSION_WAIT
        return "wait" if late else "none", None

    failure = call.failure or "interrupted"
    if payment is None or not (payment.held or _surely_paid(payment)):
        # A restart that cost nothing is no fault of the provider's either.
        harmless = failure == "interrupted" and not (payment and payment.captured)
        if _may_try_again(call, failure, call.attempt, given) or (
            harmless and call.attempt < BUSY_TRIES_MAX
        ):
            return "rebuy", None
        return "none", failure
    if (
        given.can_resend
        and failure != REQUEST_CHANGED
        and _may_try_again(call, failure, call.sends, given)
    ):
        return "resend", None
    if payment.captured:
        return "none", "paid_not_delivered"
    give_up_at = payment.created_at + given.proof_wait
    expires_soon = payment.expires_at is not None and payment.expires_at < give_up_at
    if expires_soon and given.now < give_up_at and not given.hurried:
        return "wait", None
    return "none", "settlement_unknown"


def _surely_paid(payment: Payment) -> bool:
    return payment.captured > 0 and payment.basis != "estimated"


def _may_try_again(call: Call, failure: str, tries: int, given: Circumstances) -> bool:
    if given.hurried and (failure == "timeout" or tries * _pause(call) > HURRIED_PATIENCE):
        return False
    return failure in _PASSING and tries < (BUSY_TRIES_MAX if failure == "busy" else TRIES_MAX)


def _pause(call: Call) -> timedelta:
    if call.failure is None:
        return timedelta()  # It was cut off here, and the wait for its lease is over.
    seconds = call.retry_after_seconds or 0.25 * 2 ** max(call.attempt, call.sends)
    return min(timedelta(seconds=seconds), PAUSE_MAX)
