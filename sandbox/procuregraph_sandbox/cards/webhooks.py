"""Delivers signed webhooks to a loopback address, as unreliably as the switches ask."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Literal
from urllib.parse import urlsplit

import httpx
from pydantic import AfterValidator

Signer = Callable[[], dict[str, str]]
Mode = Literal["deliver", "drop", "duplicate", "reorder"]


def _loopback(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme != "http" or parts.hostname not in ("127.0.0.1", "::1", "localhost"):
        raise ValueError("the sandbox sends webhooks only to http on loopback")
    return url


LoopbackUrl = Annotated[str, AfterValidator(_loopback)]


class Webhooks:
    """Tries each delivery once, and forgets those pending at a restart: they count as lost."""

    def __init__(self) -> None:
        self._held_back: list[tuple[bytes, Signer]] = []
        self._tasks: set[asyncio.Task[None]] = set()

    def send(self, url: str, body: bytes, sign: Signer, mode: Mode, delay_seconds: float) -> None:
        if mode == "drop":
            return
        if mode == "reorder" and not self._held_back:
            self._held_back = [(body, sign)]
            return
        batch = [(body, sign)] * (2 if mode == "duplicate" else 1) + self._held_back
        self._held_back = []
        task = asyncio.create_task(self._deliver(url, batch, delay_seconds))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _deliver(self, url: str, batch: list[tuple[bytes, Signer]], delay: float) -> None:
        await asyncio.sleep(delay)
        # The address is plain http, and loading certificates would stall the whole sandbox.
        async with httpx.AsyncClient(verify=False, trust_env=False) as http:
            for body, sign in batch:
                with suppress(httpx.HTTPError):
                    headers = {"Content-Type": "application/json", **sign()}
                    await http.post(url, content=body, headers=headers)
