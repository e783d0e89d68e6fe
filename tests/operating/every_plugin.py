"""One plugin of each kind that the example package lacks. Tests install this file as a package."""

from contextlib import asynccontextmanager
from dataclasses import replace

from procuregraph_policy.decisions.engine import Objection
from procuregraph_saga.apis import Api, Request
from procuregraph_saga.decisions.records import Observation
from procuregraph_saga.rails.rail import Rail, call_payment, price_limit

ENTRY_POINTS = """
[procuregraph.rails]
vouchers = every_plugin:open_vouchers
[procuregraph.apis]
lines = every_plugin:Lines
[procuregraph.rules]
second_opinion = every_plugin:second_opinion
[procuregraph.checks]
all_alike = every_plugin:all_alike
chatty = every_plugin:chatty
"""


class Vouchers(Rail):
    """A call carries a voucher, and an issuer says which have been redeemed."""

    def __init__(self, transport):
        self.transport = transport

    async def prepare(self, order, payment, save):
        pass

    async def authorize(self, order, call_id, request):
        payment = call_payment(order, call_id, price_limit(order, request))
        return replace(payment, details={"issuer": order.provider.settings["issuer"]})

    async def execute(self, order, request, payment):
        voucher = {"Voucher": f"{payment.id} {payment.amount}"}
        return await self.transport.post(order, request.body, voucher), {}

    async def observe(self, order, payment):
        return Observation(held=0, captured=await self._redeemed(payment))

    async def audit(self, load):
        return [f"{p.id} differs" for p in await load() if p.captured != await self._redeemed(p)]

    async def _redeemed(self, payment):
        redeemed = (await self.transport.http.get(payment.details["issuer"])).json()
        return redeemed.get(str(payment.id), 0)


@asynccontextmanager
async def open_vouchers(transport):
    yield Vouchers(transport)


class Lines(Api):
    def encode(self, call_name, texts):
        return Request(list(map(str, range(len(texts)))), "\n".join(texts).encode())

    def decode(self, request, body):
        pairs = zip(request.item_ids, body.decode().split("\n"), strict=False)
        return self.answers_from(request, pairs, [])


def second_opinion(situation):
    situation.calls.clear()  # On the real situation, this would cause a security block.
    if situation.proposal.provider == "shady":
        return {"verdict": "allow"}
    if situation.proposal.purpose == "purchase":
        return Objection(code="wants_a_look", can_be_approved=True)
    return None


def all_alike(delivered):
    if delivered.provider == "kiosk" and len(set(delivered.answers)) < len(delivered.answers):
        yield "answers_repeat"


def chatty(delivered):
    return [f"Look at {delivered.answers[0]}"]
