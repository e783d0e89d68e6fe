"""The simulators keep the issuers' traps. Lithic's SDK checks every reply against its types."""

import asyncio
from uuid import uuid4

import pytest
from lithic import AsyncLithic, BadRequestError, UnprocessableEntityError
from lithic.types import CardTransactionUpdatedWebhookEvent, CardUpdatedWebhookEvent


@pytest.fixture
async def sdk(world):
    settings = world.market.settings["lithic"]
    async with AsyncLithic(
        base_url=settings["PROCUREGRAPH_CARD_BASE_URL"],
        api_key=settings["PROCUREGRAPH_CARD_API_KEY"],
        webhook_secret=settings["PROCUREGRAPH_GATEWAY_LITHIC_WEBHOOK_SECRET"],
        max_retries=0,
        _strict_response_validation=True,
    ) as sdk:
        yield sdk


async def charge(sdk, card, cents=100, merchant="SHOP"):
    try:
        reply = await sdk.transactions.simulate_authorization(
            pan=card.pan, amount=cents, descriptor="Shop", merchant_acceptor_id=merchant
        )
        return await sdk.transactions.retrieve(reply.token)
    except UnprocessableEntityError as error:
        return await sdk.transactions.retrieve(error.body["token"])


async def outcome(*args, **kwargs):
    return (await charge(*args, **kwargs)).events[0].detailed_results[0]


async def test_a_limit_of_zero_is_no_limit_and_only_forever_adds_up(sdk):
    unlimited = await sdk.cards.create(type="VIRTUAL", spend_limit=0)
    assert await outcome(sdk, unlimited, 400_000) == "APPROVED"
    for duration, second in (("TRANSACTION", "APPROVED"), ("FOREVER", "CARD_SPEND_LIMIT_EXCEEDED")):
        card = await sdk.cards.create(
            type="VIRTUAL", spend_limit=100, spend_limit_duration=duration
        )
        assert [await outcome(sdk, card) for _ in range(2)] == ["APPROVED", second]


async def test_a_rule_enforces_nothing_until_promoted(sdk):
    card = await sdk.cards.create(type="VIRTUAL")
    condition = {"attribute": "MERCHANT_ID", "operation": "IS_NOT_ONE_OF", "value": ["OTHER"]}
    rule = await sdk.auth_rules.v2.create(
        type="CONDITIONAL_ACTION",
        entities={"include": [{"type": "CARD", "token": card.token}]},
        parameters={"action": "DECLINE", "conditions": [condition]},
    )
    assert await outcome(sdk, card) == "APPROVED"
    await sdk.auth_rules.v2.promote(rule.token)
    assert await outcome(sdk, card) == "AUTH_RULE"
    assert [r.token async for r in sdk.auth_rules.v2.list(card_token=card.token)] == [rule.token]


async def test_a_merchant_locked_card_binds_to_the_first_comer(sdk):
    card = await sdk.cards.create(type="MERCHANT_LOCKED")
    assert await outcome(sdk, card, merchant="FIRST") == "APPROVED"
    assert await outcome(sdk, card) == "MERCHANT_LOCKED_CARD_ATTEMPTED_ELSEWHERE"


async def test_only_a_uuid_key_makes_a_create_repeatable_and_lists_hide_numbers(sdk):
    key = {"Idempotency-Key": str(uuid4())}
    for headers in (key, key, None, None):
        await sdk.cards.create(type="SINGLE_USE", extra_headers=headers)
    with pytest.raises(BadRequestError):
        await sdk.cards.create(type="SINGLE_USE", extra_headers={"Idempotency-Key": "one"})
    cards = [card.to_dict() async for card in sdk.cards.list(page_size=2)]
    assert len(cards) == 3
    assert not any("pan" in card for card in cards)


async def test_lithics_sdk_drives_and_reads_each_life_of_a_charge(sdk):
    card, api = await sdk.cards.create(type="VIRTUAL"), sdk.transactions
    pending, cleared, voided, expired = [await charge(sdk, card) for _ in range(4)]
    assert (pending.amount, pending.amounts.hold.amount) == (100, -100)
    await api.simulate_clearing(token=cleared.token, amount=70)
    await api.simulate_clearing(token=cleared.token, amount=70)
    await api.simulate_void(token=voided.token)
    await api.simulate_void(token=expired.token, type="AUTHORIZATION_EXPIRY")
    refund = await api.simulate_return(pan=card.pan, amount=30, descriptor="Shop")
    await api.simulate_return_reversal(token=refund.token)
    await sdk.cards.update(card.token, state="PAUSED")
    await charge(sdk, card)

    listed = [(t.status, t.settled_amount) async for t in api.list(page_size=2)]
    assert listed[::-1] == [
        ("PENDING", 0),
        ("SETTLED", 140),
        ("VOIDED", 0),
        ("EXPIRED", 0),
        ("SETTLED", 0),
        ("DECLINED", 0),
    ]


async def test_lithics_sdk_verifies_and_types_the_webhooks(world, sdk):
    await charge(sdk, await sdk.cards.create(type="SINGLE_USE"))
    async with asyncio.timeout(20):
        webhooks = [await world.webhooks.get() for _ in range(2)]
    events = [sdk.webhooks.parse(body.decode(), headers=headers) for body, headers in webhooks]
    assert {type(event) for event in events} == {
        CardTransactionUpdatedWebhookEvent,
        CardUpdatedWebhookEvent,
    }


@pytest.mark.parametrize("settings", ["rain"], indirect=True)
async def test_rain_pads_names_pages_by_twenty_and_replays_refusals(world, settings, issuer):
    async def call(method, path, body=None, **headers):
        headers["Api-Key"] = settings.api_key.get_secret_value()
        return await world.http.request(
            method, settings.base_url + path, json=body, headers=headers
        )

    card = await world.issue(issuer)
    simulated = {"cardId": card.id, "amount": 100, "currency": "USD", "merchantName": "Shop"}
    simulated["merchantCategoryCode"] = world.scope.category
    approved = (await call("POST", "/simulate/transactions/authorize", simulated)).json()
    path = f"/simulate/transactions/{approved['transactionId']}"
    await call("POST", f"{path}/reverse", {"newAmount": 60})
    assert (await issuer.activity(card.id)).held == 600_000
    await call("POST", f"{path}/settle", {"amount": 50})
    for _ in range(20):
        await call("POST", f"{path}/refund", {"amount": 1})
    activity = await issuer.activity(card.id)
    assert (activity.held, activity.captured, activity.refunded) == (0, 500_000, 200_000)

    page = (await call("GET", "/issuing/transactions")).json()
    assert (len(page), page[0]["spend"]["merchantName"]) == (20, "Shop".ljust(25))
    key = {"Idempotency-Key": "k"}
    await call("POST", f"{path}/refund", {"amount": 0}, **key)
    replay = await call("POST", f"{path}/refund", {"amount": 1}, **key)
    assert (replay.status_code, replay.headers["Idempotency-Cached"]) == (400, "true")
