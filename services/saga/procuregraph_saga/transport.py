"""One bounded POST to a provider. It is never repeated here, and never follows a redirect."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field

import httpx

REPLY_BYTES_MAX = 16 * 2**20

NOT_WORKED_ON = {"provider_unavailable", "busy", "unauthorized", "rejected", "payment_not_accepted"}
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
        return int(value) if value.isascii() and value.isdecimal() and len(value) < 7 else None


class Transport:
    def __init__(self, http: httpx.AsyncClient, timeout_seconds: float) -> None:
        self.http = http
        self.timeout_seconds = timeout_seconds

    async def post(self, url: str, body: bytes, headers: Mapping[str, str]) -> Reply:
        # Without compression, a small reply cannot unpack into a huge one.
        headers = {"Content-Type": "application/json", "Accept-Encoding": "identity", **headers}
        try:
            async with (
                asyncio.timeout(self.timeout_seconds),
                self.http.stream("POST", url, content=body, headers=headers) as response,
            ):
                content = bytearray()
                async for chunk in response.aiter_raw():
                    content += chunk
                    if len(content) > REPLY_BYTES_MAX:
                        return Reply("reply_too_large")
        except (httpx.ConnectError, httpx.ConnectTimeout):
            return Reply("provider_unavailable")
        except TimeoutError:
            return Reply("timeout")
        except httpx.HTTPError:
            return Reply("connection_lost")
        status = response.status_code
        return Reply(_failure(status), status, response.headers, bytes(content))


def _failure(status: int) -> str | None:
    if 200 <= status < 300:
        return None
    return _FAILURES.get(status, "server_error" if status >= 500 else "rejected")
