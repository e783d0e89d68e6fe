"""Card issuers' events. One is only a cue for the saga to ask the issuer about a card."""

import hashlib
from contextlib import suppress
from typing import Literal
from uuid import uuid5

from fastapi import APIRouter, Request

from procuregraph_gateway import webhook_signatures as signatures
from procuregraph_gateway.gateway import TheGateway
from procuregraph_gateway.problems import Problem
from procuregraph_shared.contracts.messages import ReviewPayment
from procuregraph_shared.procedures.cases import ORGANISATION, open_case
from procuregraph_shared.runtime import Refusal, send, sql

router = APIRouter(prefix="/webhooks", tags=["webhooks"])

_STORE_ONCE = """
    WITH stored AS (
        INSERT INTO gateway.webhooks (issuer, event_id, sha256, card_id)
        VALUES ($1->>'issuer', $1->>'event_id', $1->>'sha256', $1->>'card_id')
        ON CONFLICT DO NOTHING RETURNING event_id
    ) SELECT runtime.refuse('seen_before') WHERE NOT EXISTS (SELECT FROM stored)
"""


@router.post("/{issuer}", status_code=204)
async def receive_webhook(
    issuer: Literal["rain", "lithic"], request: Request, gateway: TheGateway
) -> None:
    body = await request.body()
    verify, secret = {
        "rain": (signatures.verify_rain, gateway.settings.rain_webhook_secret),
        "lithic": (signatures.verify_lithic, gateway.settings.lithic_webhook_secret),
    }[issuer]
    try:
        event = verify(body, request.headers, secret.get_secret_value())
    except signatures.BadSignature as error:
        raise Problem(401, "bad_signature", str(error)) from None
    except signatures.MalformedEvent as error:
        raise Problem(422, "malformed_event", str(error)) from None

    sha256 = hashlib.sha256(body).hexdigest()
    query = "SELECT id, mission_id FROM saga.payment_states WHERE rail = 'card' AND card_id = $1"
    payment = await gateway.db.fetchrow(query, event.card_id)
    mission_id = payment["mission_id"] if payment else None
    effects = sql(
        _STORE_ONCE, issuer=issuer, event_id=event.id, sha256=sha256, card_id=event.card_id
    )
    if payment:
        # This message is the event's processed mark: it is handled in the step that books it.
        effects += send(
            "review_payment", ReviewPayment(payment_id=payment["id"], keep_watching=False)
        )
    with suppress(Refusal):
        await gateway.submit(mission_id or ORGANISATION, effects)
        return

    query = "SELECT sha256 FROM gateway.webhooks WHERE issuer = $1 AND event_id = $2"
    if await gateway.db.fetchval(query, issuer, event.id) != sha256:
        subject = uuid5(ORGANISATION, f"{issuer}/{event.id}")
        incident = open_case("incident", "webhook_changed", mission_id=mission_id, subject=subject)
        with suppress(Refusal):
            await gateway.submit(mission_id or ORGANISATION, incident)
        raise Problem(409, "webhook_changed", "That event id came before with other content.")
