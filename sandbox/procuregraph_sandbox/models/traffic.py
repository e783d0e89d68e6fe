"""Limits, outages and regular failures. They count calls and read a clock, and use no luck."""

from procuregraph_sandbox.models.refusal import Trouble
from procuregraph_sandbox.switches import Switches


class Traffic:
    """One model's calls since its switches were set. Times are in seconds."""

    def __init__(self, switches: Switches) -> None:
        self._switches = switches
        self._arrived = 0
        self._admitted = 0
        self._outage_ends: float | None = None
        self._minute = _Window(switches.requests_max, switches.window_seconds)
        if switches.requests_max and switches.limiter == "bucket":
            self._minute = _Bucket(switches.requests_max, switches.window_seconds)
        self._day = _Window(switches.daily_max, switches.day_seconds)

    def arrives_in_outage(self, now: float) -> bool:
        if self._arrived == self._switches.outage_after:
            self._outage_ends = now + self._switches.outage_seconds
        self._arrived += 1
        return self._outage_ends is not None and now < self._outage_ends

    def admit(self, now: float, in_flight: int) -> tuple[Trouble, float] | None:
        """Count a call against the limits, or say which one stops it and for how long."""
        switches = self._switches
        if wait := self._day.wait(now):
            return "daily_quota", wait
        if wait := self._minute.wait(now):
            return "rate_limit", wait
        if switches.concurrent_max and in_flight >= switches.concurrent_max:
            return "concurrency", 1
        if switches.in_flight_max and in_flight >= switches.in_flight_max:
            return "in_flight_budget", 1
        self._day.used += 1
        self._minute.used += 1
        self._admitted += 1
        return None

    def is_due_to_fail(self) -> bool:
        """About the call that was admitted last."""
        every = self._switches.fails_every
        return every is not None and self._admitted % every == 0


class _Window:
    """Opens with a call, and forgets all calls when it closes."""

    def __init__(self, calls: int | None, seconds: float) -> None:
        self.calls, self.seconds = calls, seconds
        self.used = 0.0
        self.since = float("-inf")

    def wait(self, now: float) -> float:
        if now >= self.since + self.seconds:
            self.since, self.used = now, 0
        full = self.calls is not None and self.used >= self.calls
        return self.since + self.seconds - now if full else 0


class _Bucket(_Window):
    """Starts with a whole window's calls, and gets them back one by one."""

    def wait(self, now: float) -> float:
        assert self.calls
        rate = self.calls / self.seconds
        self.since, self.used = now, max(0, self.used - (now - self.since) * rate)
        return max(0, self.used + 1 - self.calls) / rate
