"""When a failed request is tried again, and for how long."""

import asyncio
import random
import time

import httpx

from procuregraph.errors import ApiError, ProcureGraphError, Unreachable

_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)
_PAUSE_SECONDS_MAX = 2.0


class Retries:
    """One request's tries. One that is not `repeatable` is resent only if it had no effect."""

    def __init__(self, url: str, seconds: float, repeatable: bool) -> None:
        self.url, self.seconds, self.repeatable = url, seconds, repeatable
        self.may_have_landed = False
        self.reset()

    def reset(self) -> None:
        self.give_up_at: float | None = None
        self.pause = 0.1

    async def after(self, failure: ApiError | httpx.TransportError) -> None:
        """Wait for the next try, or raise if there will be none."""
        error, had_no_effect = self._read(failure)
        error.retryable &= self.repeatable or had_no_effect
        error.repeated = self.may_have_landed
        self.may_have_landed |= not had_no_effect
        self.give_up_at = self.give_up_at or time.monotonic() + self.seconds
        asked = failure.retry_after if isinstance(failure, ApiError) else 0
        pause = max(asked, random.uniform(self.pause / 2, self.pause))
        if not error.retryable or time.monotonic() + pause > self.give_up_at:
            raise error
        self.pause = min(2 * self.pause, _PAUSE_SECONDS_MAX)
        await asyncio.sleep(pause)

    def _read(self, failure: ApiError | httpx.TransportError) -> tuple[ProcureGraphError, bool]:
        if isinstance(failure, ApiError):
            return failure, failure.status < 500
        message = f"No answer from {self.url} ({str(failure) or type(failure).__name__})."
        never_sent = isinstance(failure, _NEVER_SENT)
        if not (never_sent or self.repeatable):
            message += " The request may have taken effect, so check before repeating it."
        return Unreachable(message), never_sent
