"""One bounded POST to a provider. It is never repeated here, and never follows a redirect."""

import asyncio
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from math import ceil

import httpx

from procuregraph_saga.decisions.records import Order
from procuregraph_shared.runtime.guard import NotPublic, read_at_most
from procuregraph_shared.runtime.telemetry import call_span, mark_failed

REPLY_BYTES_MAX = 16 * 2**20

NOT_WORKED_ON = {
    "address_not_public",
    "provider_unavailable",
    "busy",
    "unauthorized",
    "rejected",
    "payment_not_accepted",
}
"""The request never left, or the provider turned it away. Any other failure is an unknown."""

_FAILURES = {
    401: "unauthorized",
    402: "payment_not_accepted",
    403: "unauthorized",
    409: "busy",
    429: "busy",
    503: "provider_unavailable",
}


@dataclass(frozen=True)
class Reply:
    failure: str | None
    status: int | None = None
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    body: bytes = field(default=b"", repr=False)

    @property
    def retry_after_seconds(self) -> int | None:
        value = self.headers.get("retry-after", "")
        if re.fullmatch(r"[0-9]{1,6}(\.[0-9]{1,9})?", value):
            return ceil(float(value))
        with suppress(ValueError, TypeError, OverflowError):
            wait = parsedate_to_datetime(value) - datetime.now(UTC)
            return min(max(1, ceil(wait.total_seconds())), 999_999)
        return None


class Transport:
    def __init__(
        self, http: httpx.AsyncClient, guarded: httpx.AsyncClient, timeout_seconds: float
    ) -> None:
        self.http = http
        self.guarded = guarded
        self.timeout_seconds = timeout_seconds

    async def post(self, order: Order, body: bytes, headers: Mapping[str, str]) -> Reply:
        about = {"provider.id": order.provider.id, "rail": order.rail, "purpose": order.purpose}
        with call_span(f"provider {order.provider.id}", about) as span:
            reply = await self._post(order, body, headers)
            if reply.status:
                span.set_attribute("http.response.status_code", reply.status)
            if reply.status != 402:  # That is how an x402 seller names its price.
                mark_failed(span, reply.failure)
            return reply

    async def _post(self, order: Order, body: bytes, headers: Mapping[str, str]) -> Reply:
        http = self.guarded if order.provider.public_only else self.http
        # Without compression, a small reply cannot unpack into a huge one.
        headers = {"Content-Type": "application/json", "Accept-Encoding": "identity", **headers}
        try:
            async with (
                asyncio.timeout(self.timeout_seconds),
                http.stream("POST", order.url, content=body, headers=headers) as response,
            ):
                content = await read_at_most(response, REPLY_BYTES_MAX)
        except NotPublic:
            return Reply("address_not_public")
        except (httpx.ConnectError, httpx.ConnectTimeout):
            return Reply("provider_unavailable")
        except TimeoutError:
            return Reply("timeout")
        except httpx.HTTPError:
            return Reply("connection_lost")
        if content is None:
            return Reply("reply_too_large")
        status = response.status_code
        return Reply(_failure(status), status, response.headers, content)


def _failure(status: int) -> str | None:
    if 200 <= status < 300:
        return None
    return _FAILURES.get(status, "server_error" if status >= 500 else "rejected")
