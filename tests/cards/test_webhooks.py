import asyncio
import json
from datetime import UTC, datetime, timedelta

import pytest
from standardwebhooks import Webhook

from procuregraph_gateway.webhook_signatures import (
    BadSignature,
    Event,
    MalformedEvent,
    verify_lithic,
    verify_rain,
)

SECRET = "whsec_b3Vycw=="
OTHER_SECRET = "whsec_dGhlaXJz"

one_issuer = pytest.mark.parametrize("settings", ["rain"], indirect=True)


@pytest.fixture
def verify(world, issuer):
    secret = world.market.settings[issuer.name][
        f"PROCUREGRAPH_GATEWAY_{issuer.name.upper()}_WEBHOOK_SECRET"
    ]
    function = {"rain": verify_rain, "lithic": verify_lithic}[issuer.name]
    return lambda body, headers, secret=secret: function(body, headers, secret)


async def receive(world, count):
    async with asyncio.timeout(20):
        return [await world.webhooks.get() for _ in range(count)]


async def quiet_card(world, issuer, **switches):
    await world.switch(issuer.name, webhooks="drop")
    card = await world.issue(issuer)
    await world.switch(issuer.name, **{"webhooks": "deliver"} | switches)
    return card


async def test_charge_and_card_events_verify_and_name_the_card(world, issuer, verify):
    card = await quiet_card(world, issuer)
    await world.happen(issuer, card, "authorize", 100)
    events = [verify(*webhook) for webhook in await receive(world, 2)]
    assert [event.card_id for event in events] == [card.id] * 2
    assert events[0].id != events[1].id


async def test_any_change_to_body_headers_or_secret_is_refused(world, issuer, verify):
    await issuer.retire((await quiet_card(world, issuer)).id)
    [(body, headers)] = await receive(world, 1)
    garbled = {name: "é" if "signature" in name else value for name, value in headers.items()}
    for attempt in (
        (body + b" ", headers),
        (body, {}),
        (body, garbled),
        (body, headers, OTHER_SECRET),
        (body, headers, ""),
    ):
        with pytest.raises(BadSignature):
            verify(*attempt)


async def test_a_duplicate_has_the_same_id_and_body(world, issuer, verify):
    await issuer.retire((await quiet_card(world, issuer, webhooks="duplicate")).id)
    first, second = await receive(world, 2)
    assert (verify(*first), first[0]) == (verify(*second), second[0])


@one_issuer
@pytest.mark.parametrize(
    "first_event, order",
    [
        ({"webhooks": "reorder"}, [2, 1]),
        ({"webhook_delay_seconds": 1}, [2, 1]),
        ({"webhooks": "drop"}, [2]),
    ],
)
async def test_events_can_be_overtaken_or_lost(world, issuer, first_event, order):
    card = await quiet_card(world, issuer, **first_event)
    await world.happen(issuer, card, "force_capture", 1)
    await world.switch("rain", webhooks="deliver", webhook_delay_seconds=0)
    await world.happen(issuer, card, "force_capture", 2)
    bodies = [json.loads(body) for body, _ in await receive(world, len(order))]
    assert [body["body"]["spend"]["amount"] for body in bodies] == order


@one_issuer
async def test_rains_secondary_signature_counts_during_rotation(world, issuer, verify):
    await issuer.retire((await quiet_card(world, issuer)).id)
    [(body, headers)] = await receive(world, 1)
    rotating = {"Signature": "0" * 64, "Secondary-Signature": headers["signature"]}
    assert verify(body, rotating) == verify(body, headers)


def lithic_headers(body, minutes_ago=0, secrets=(SECRET,)):
    at = datetime.now(UTC) - timedelta(minutes=minutes_ago)
    return {
        "Webhook-Id": "msg_1",
        "Webhook-Timestamp": str(int(at.timestamp())),
        "Webhook-Signature": " ".join(Webhook(s).sign("msg_1", at, body) for s in secrets),
    }


def test_lithic_may_list_several_signatures_and_send_events_about_no_card():
    headers = lithic_headers(b"{}", 4, (OTHER_SECRET, SECRET))
    assert verify_lithic(b"{}", headers, SECRET) == Event("msg_1", None)


@pytest.mark.parametrize("minutes_ago", [6, -6])
def test_lithics_timestamp_must_be_within_five_minutes(minutes_ago):
    with pytest.raises(BadSignature, match="timestamp"):
        verify_lithic(b"{}", lithic_headers(b"{}", minutes_ago), SECRET)


@pytest.mark.parametrize("body", [b"[]", b"\xff", b""])
def test_a_signed_body_must_be_an_event(body):
    with pytest.raises(MalformedEvent):
        verify_lithic(body, lithic_headers(body), SECRET)


async def test_the_sandbox_sends_webhooks_only_to_loopback(world):
    # No card exists, so nothing would be sent even if the address were taken.
    reply = await world.http.patch(
        f"{world.url}/control/rain", json={"webhook_url": "http://shop.invalid/"}
    )
    assert (reply.status_code, "loopback" in reply.text) == (400, True)
