"""Card issuers and a card merchant of a test's own, served on loopback."""

import asyncio
import hmac
import json
import socket
from contextlib import asynccontextmanager, nullcontext
from datetime import UTC, datetime

import httpx
import uvicorn
from standardwebhooks import Webhook

from procuregraph_sandbox.cards import CardMarket


@asynccontextmanager
async def serving(app, listener):
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, lifespan="off"))
    server.capture_signals = nullcontext
    task = asyncio.create_task(server.serve([listener.dup()]))
    try:
        yield
    finally:
        server.should_exit = True
        await task


class Cards:
    """`settings` belongs in a deployment's environment, and `entry` in its catalogue."""

    def __init__(self, issuer, market, url, http, labeller):
        self.issuer, self.url, self.http, self.labeller = issuer, url, http, labeller
        self.settings = market.settings[issuer]
        self.entry = market.catalogue_entry | {"max_batch": 500, "max_examples": 100}

    async def control(self, method, path, body=None):
        reply = await self.http.request(method, f"{self.url}/control/{path}", json=body)
        assert reply.is_success, reply.text
        return reply.json()

    async def switch_issuer(self, **switches):
        await self.control("PATCH", self.issuer, switches)

    async def switch_merchant(self, **switches):
        await self.control("PATCH", "merchants/legacybatch", switches)

    async def issued(self):
        """The issuer's own records: each card with its number and its charges, in cents."""
        return await self.control("GET", f"{self.issuer}/cards")

    def event(self, event_id, card_id):
        """The least that each issuer's webhook says about a card."""
        rain = {"id": event_id, "resource": "card", "action": "updated", "body": {"id": card_id}}
        return json.dumps(rain if self.issuer == "rain" else {"card_token": card_id}).encode()

    def signature(self, event_id, body):
        secret = self.settings[f"PROCUREGRAPH_GATEWAY_{self.issuer.upper()}_WEBHOOK_SECRET"]
        if self.issuer == "rain":
            return {"Signature": hmac.new(secret.encode(), body, "sha256").hexdigest()}
        now = datetime.now(UTC)
        return {
            "webhook-id": event_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": Webhook(secret).sign(event_id, now, body.decode()),
        }

    async def happen(self, kind, cents=None):
        """Have the card network do something to the latest card."""
        path = f"{self.issuer}/cards/{(await self.issued())[-1]['id']}/events"
        return await self.control("POST", path, {"type": kind, "cents": cents})


@asynccontextmanager
async def open_cards(issuer, folder, market, gateway_url):
    """The merchant passes its work on to a vendor of the practice market, `labeller`."""
    labeller = market.add_vendor(rail="metered")
    async with httpx.AsyncClient(verify=False, trust_env=False, timeout=60) as http:

        async def label(request):
            return (await http.post(labeller["url"], json=request)).raise_for_status().json()

        with socket.create_server(("127.0.0.1", 0)) as listener:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            simulators = CardMarket(folder, url, label, f"{gateway_url.rstrip('/')}/webhooks")
            async with serving(simulators.app, listener):
                yield Cards(issuer, simulators, url, http, labeller["id"])
            simulators.close()
