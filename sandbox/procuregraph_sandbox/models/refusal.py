"""Why a model server gives no answer, before it is put in a vendor's words."""

from dataclasses import dataclass, field
from typing import Any, Literal

Trouble = Literal[
    "bad_request",
    "wrong_key",
    "unknown_model",
    "too_long",
    "filtered",
    "no_credit",
    "rate_limit",
    "concurrency",
    "in_flight_budget",
    "daily_quota",
    "failure",
    "outage",
    "error_in_200",
    "finish_error",
]


@dataclass(eq=False)
class Refusal(Exception):
    """A refused request is never billed."""

    status: int
    message: Any
    code: str | None = None
    type: str | None = None
    param: str | None = None
    extra: dict[str, Any] = field(default_factory=dict)
    """More fields for the error object."""
    trouble: Trouble = "bad_request"
    wait_seconds: float | None = None
    headers: dict[str, str] = field(default_factory=dict)
    proxy_page: bool = False
