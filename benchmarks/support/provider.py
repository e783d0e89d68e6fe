"""A metered provider that costs almost no CPU: a row's label is the first word of its text.

One process serves any number of providers. A POST to `/NAME/MILLISECONDS` is answered after that
delay, and one to `/NAME/hang` never. `/NAME/picky` passes auditions, and gives no answer to a call
with the first row of work. A GET of `/NAME` returns that provider's calls and forgets them.
"""

import asyncio
import re
import socket
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import httpx
import orjson
import uvloop

Delay = int | Literal["hang", "picky"]

_LENGTH = re.compile(rb"content-length: *([0-9]+)", re.IGNORECASE)
_REPLY = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s"


class Call(NamedTuple):
    began: float
    ended: float
    items: int


@dataclass(frozen=True)
class Providers:
    address: str

    def url(self, id: str, delay_ms: Delay = 0) -> str:
        return f"{self.address}/{id}/{delay_ms}"

    def entry(self, id: str, delay_ms: Delay = 0, **terms: Any) -> dict[str, Any]:
        """For the catalogue. `terms` are its other fields, such as `max_batch`."""
        usual = {"rail": "metered", "price_per_item": "0.00001"}
        return {"id": id, "url": self.url(id, delay_ms), **usual, **terms}

    def take_calls(self, id: str) -> list[Call]:
        """Those answered since this was last asked, timed by the provider's clock."""
        reply = httpx.get(f"{self.address}/{id}", trust_env=False, verify=False)
        return [Call(*call) for call in reply.json()]


@contextmanager
def running_providers() -> Iterator[Providers]:
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        command = [sys.executable, "-m", __name__, str(listener.fileno())]
        with subprocess.Popen(command, pass_fds=[listener.fileno()]) as process:
            try:
                yield Providers(f"http://127.0.0.1:{listener.getsockname()[1]}")
            finally:
                process.kill()


async def _serve(listener: socket.socket) -> None:
    calls = defaultdict[str, list[tuple[float, float, int]]](list)

    async def answer(method: str, path: str, body: bytes) -> object:
        _, id, *delay = path.split("/")
        if method == "GET":
            return calls.pop(id, [])
        began, items = time.monotonic(), orjson.loads(body)["items"]
        if delay != ["picky"]:
            await (asyncio.Future() if delay == ["hang"] else asyncio.sleep(int(delay[0]) / 1000))
        elif any(item["text"].split()[1] == "0" for item in items):
            return {}
        results = [{"id": item["id"], "label": item["text"].partition(" ")[0]} for item in items]
        calls[id].append((began, time.monotonic(), len(items)))
        return {"results": results}

    async def converse(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(asyncio.IncompleteReadError, ConnectionError):
            while head := await reader.readuntil(b"\r\n\r\n"):
                method, path, _ = head.decode().split(" ", 2)
                length = int(found[1]) if (found := _LENGTH.search(head)) else 0
                reply = orjson.dumps(await answer(method, path, await reader.readexactly(length)))
                if not writer.is_closing():
                    writer.write(_REPLY % (len(reply), reply))

    await (await asyncio.start_server(converse, sock=listener, backlog=1024)).serve_forever()


if __name__ == "__main__":
    uvloop.run(_serve(socket.socket(fileno=int(sys.argv[1]))))
