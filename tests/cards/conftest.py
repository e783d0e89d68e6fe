"""The simulators on a loopback port, mounted under a prefix as the sandbox mounts them."""

import asyncio
import os
import socket
from datetime import UTC, datetime
from uuid import uuid4

import httpx
import pytest
from fastapi import FastAPI, Request

from procuregraph_saga.cards import CardSettings, Scope, open_issuer
from procuregraph_sandbox.cards import CardMarket
from tests.support.cards import serving


class World:
    scope = Scope("LEGACYBATCH", "7374")

    def __init__(self, folder, listener, http):
        self.folder, self.http = folder, http
        self.root = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.url = f"{self.root}/cards"
        self.webhooks = asyncio.Queue()
        self.app = FastAPI()
        self.app.post("/webhooks/{issuer}")(self._receive)
        self.app.mount("/cards", self)
        self._start()

    async def __call__(self, scope, receive, send):
        await self.market.app(scope, receive, send)

    def restart(self):
        self.market.close()
        self._start()

    async def control(self, method, path, body=None):
        reply = await self.http.request(method, f"{self.url}/control/{path}", json=body)
        assert reply.is_success, reply.text
        return reply.json()

    async def switch(self, target, **switches):
        await self.control("PATCH", target, switches)

    async def cards(self, issuer):
        return await self.control("GET", f"{issuer.name}/cards")

    async def happen(self, issuer, card, kind, cents=None, scope=scope, **more):
        acceptor = {"id": scope.merchant_id, "name": "Shop", "category": scope.category}
        event = {"type": kind, "cents": cents, "acceptor": acceptor, **more}
        return await self.control("POST", f"{issuer.name}/cards/{card.id}/events", event)

    async def issue(self, issuer, amount=1_000_000):
        return await issuer.issue(uuid4(), datetime.now(UTC), amount, self.scope)

    def _start(self):
        self.market = CardMarket(self.folder, self.url, self._label, f"{self.root}/webhooks")

    async def _label(self, request):
        await asyncio.sleep(0.01)
        return {"results": [{"id": item["id"], "label": "refund"} for item in request["items"]]}

    async def _receive(self, request: Request):
        self.webhooks.put_nowait((await request.body(), request.headers))


@pytest.fixture(autouse=True)
def no_outside_settings(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("PROCUREGRAPH_CARD_", "LITHIC_")):
            monkeypatch.delenv(name)


@pytest.fixture
async def world(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        async with httpx.AsyncClient(trust_env=False) as http:
            world = World(tmp_path, listener, http)
            async with serving(world.app, listener):
                yield world
    world.market.close()


@pytest.fixture(params=["rain", "lithic"])
def settings(request, world, monkeypatch):
    for name, value in world.market.settings[request.param].items():
        monkeypatch.setenv(name, value)
    return CardSettings()


@pytest.fixture
async def issuer(settings):
    async with open_issuer(settings) as issuer:
        yield issuer
