"""How often, and how far apart, a failed call is tried."""

from datetime import timedelta

from procuregraph_saga.decisions.records import Call

TRIES_MAX = 3
BUSY_TRIES_MAX = 20
"""A provider that says "later" has not failed, so it is given more tries."""
PAUSE_MAX = timedelta(seconds=60)
HURRIED_PATIENCE = timedelta(seconds=30)

REQUEST_CHANGED = "request_changed"
"""The call cannot be sent again. Its rows can be bought anew once its payment is dead."""

OUTAGES = {"busy", "connection_lost", "provider_unavailable", "server_error"}
"""They fail quickly and cost little or nothing, so an account can afford to outlast them."""
PASSING = OUTAGES | {
    REQUEST_CHANGED,
    "interrupted",
    "malformed_reply",
    "payment_not_accepted",
    "rail_unavailable",
    "timeout",
}
"""Failures that another try might not meet."""

_BACKOFF_SECONDS_MAX = 4
"""Longer would leave a limit by the minute unused for a noticeable part of each minute."""


def may_try_again(call: Call, failure: str, tries: int, *, hurried: bool) -> bool:
    """Where each try is a payment of its own, or the same payment again."""
    if hurried and (failure == "timeout" or tries * pause(call) > HURRIED_PATIENCE):
        return False
    return failure in PASSING and tries < (BUSY_TRIES_MAX if failure == "busy" else TRIES_MAX)


def may_outlast(call: Call, outage: timedelta, *, hurried: bool, costly: bool) -> bool:
    """On an account. Others wait for a hurried order, which still sits out a minute's limit."""
    patience = outage / (3 if call.failure == "busy" else 15) if hurried else outage
    if call.retry_after_seconds:
        asked_for = call.attempt * timedelta(seconds=call.retry_after_seconds)
        return asked_for <= max(patience, timedelta(seconds=TRIES_MAX))
    return call.attempt < TRIES_MAX or call.attempt * backoff(call, costly=costly) <= patience


def pause(call: Call) -> timedelta:
    if call.failure is None:
        return timedelta()  # It was cut off here, and the wait for its lease is over.
    seconds = call.retry_after_seconds or 0.25 * 2 ** min(max(call.attempt, call.sends), 10)
    return min(timedelta(seconds=seconds), PAUSE_MAX)


def backoff(call: Call, *, costly: bool = False) -> timedelta:
    """The pause on an account. Tries that are booked as estimates come ever further apart."""
    if costly or call.retry_after_seconds:
        return pause(call)
    return min(pause(call), timedelta(seconds=_BACKOFF_SECONDS_MAX))
