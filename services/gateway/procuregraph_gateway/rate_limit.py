"""A token bucket for each key, kept by each replica for itself."""

from math import ceil
from uuid import UUID

from procuregraph_gateway.problems import Problem

_MINUTE = 60


class RateLimit:
    def __init__(self, per_minute: int) -> None:
        self.per_minute = per_minute
        self._full_at: dict[UUID, float] = {}

    def admit(self, key_id: UUID, now: float) -> None:
        """A key may use a minute's allowance at once, and earns it back evenly."""
        full_at = max(self._full_at.get(key_id, now), now) + _MINUTE / self.per_minute
        if (wait := round(full_at - now - _MINUTE, 6)) > 0:
            detail = f"This key may make {self.per_minute:,} requests a minute. Wait, then retry."
            raise Problem(429, "rate_limited", detail, {"Retry-After": str(ceil(wait))})
        self._full_at[key_id] = full_at
