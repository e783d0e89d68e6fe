"""Puts the issuers and merchants in one app, with /control for switches and for the truth."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel
from starlette.requests import Request
from starlette.routing import Router

from .api import Api, Faults, Json, Problem, found
from .issuer import Issuer
from .lithic import Lithic
from .merchant import Labeller, Merchant, MerchantProfile
from .merchant_formats import Session
from .rain import Rain
from .records import Acceptor, Cents, Charge
from .store import Table, connect

LEGACY_BATCH = MerchantProfile(
    id="legacybatch", name="LegacyBatch", merchant_id="LEGACYBATCH", price_per_item="0.001"
)


class _NetworkEvent(BaseModel, extra="forbid"):
    type: Literal[
        "authorize", "capture", "force_capture", "reverse", "expire", "refund", "reverse_refund"
    ]
    cents: Cents | None = None
    charge_id: str | None = None
    acceptor: Acceptor | None = None


class CardMarket:
    """Mount `app` at `base_url`. Webhooks go to `webhook_base` + /rain and + /lithic."""

    def __init__(
        self,
        state_dir: Path,
        base_url: str,
        labeller: Labeller,
        webhook_base: str | None = None,
        merchant: MerchantProfile = LEGACY_BATCH,
    ) -> None:
        self.app = Router()
        self._db, self._url, self._labeller = connect(state_dir), base_url.rstrip("/"), labeller
        self._issuers: dict[str, Issuer] = {"rain": Rain(self._db), "lithic": Lithic(self._db)}
        for name, issuer in self._issuers.items():
            issuer.switches.set(webhook_url=webhook_base and f"{webhook_base.rstrip('/')}/{name}")
            self.app.mount(f"/{name}", issuer.app)
        self.settings = {name: self._settings(issuer) for name, issuer in self._issuers.items()}

        self._merchants: dict[str, Merchant] = {}
        self._profiles = Table(self._db, "profiles", MerchantProfile)
        self._profiles.put(merchant.id, merchant)
        for profile in self._profiles.all():
            self._open(profile)
        self.catalogue_entry = self._merchants[merchant.id].catalogue_entry()

        control = Api(self._db, "control", Faults())
        control.route("POST", "/merchants", self._add_merchant, 201)
        control.route("PATCH", "/merchants/{merchant}", self._switch_merchant)
        control.route("GET", "/merchants/{merchant}/sessions", self._list_sessions)
        control.route("PATCH", "/{issuer}", self._switch_issuer)
        control.route("GET", "/{issuer}/cards", self._list_cards)
        control.route("POST", "/{issuer}/cards/{id}/events", self._apply_event)
        self.app.mount("/control", control.app)

    def close(self) -> None:
        self._db.close()

    def _settings(self, issuer: Issuer) -> dict[str, str]:
        settings = {"ISSUER": issuer.name, "API_KEY": issuer.keys.api, "SIMULATION": "true"}
        settings |= issuer.settings(f"{self._url}/{issuer.name}")
        return {
            f"PROCUREGRAPH_{'GATEWAY' if name.endswith('WEBHOOK_SECRET') else 'CARD'}_{name}": value
            for name, value in settings.items()
        }

    def _open(self, profile: MerchantProfile) -> Merchant:
        path, issuers = f"/merchants/{profile.id}", list(self._issuers.values())
        merchant = Merchant(self._db, profile, self._url + path, issuers, self._labeller)
        self._merchants[profile.id] = merchant
        self.app.mount(path, merchant.app)
        return merchant

    def _issuer(self, request: Request) -> Issuer:
        issuer = found(self._issuers.get(request.path_params["issuer"]), "Issuer")
        issuer.capture_due()
        return issuer

    def _merchant(self, request: Request) -> Merchant:
        return found(self._merchants.get(request.path_params["merchant"]), "Merchant")

    async def _add_merchant(self, request: Request, body: Json) -> dict[str, str]:
        profile = MerchantProfile.model_validate(body)
        if profile.id in self._merchants:
            raise Problem(400, f"There is already a merchant called {profile.id}")
        self._profiles.put(profile.id, profile)
        return self._open(profile).catalogue_entry()

    async def _switch_merchant(self, request: Request, body: Json) -> Faults:
        return self._merchant(request).switches.set(**body)

    async def _list_sessions(self, request: Request, body: Json) -> list[Session]:
        return self._merchant(request).sessions.all()

    async def _switch_issuer(self, request: Request, body: Json) -> Faults:
        return self._issuer(request).switches.set(**body)

    async def _list_cards(self, request: Request, body: Json) -> list[dict[str, Any]]:
        issuer = self._issuer(request)
        return [c.model_dump() | {"charges": issuer.charges.all(c.id)} for c in issuer.cards.all()]

    async def _apply_event(self, request: Request, body: Json) -> Charge:
        """Act as the card network. What is left out comes from the card's latest real charge."""
        issuer, event = self._issuer(request), _NetworkEvent.model_validate(body)
        card = issuer.card(request.path_params["id"])
        candidates = [
            charge
            for charge in issuer.charges.all(card.id)
            if charge.id == event.charge_id or not (event.charge_id or charge.declined)
        ]
        if event.type in ("authorize", "force_capture", "refund"):
            acceptor = event.acceptor or (candidates[-1].acceptor if candidates else None)
            if acceptor is None or event.cents is None:
                raise Problem(400, f"{event.type} needs cents, and an acceptor on an unused card")
            if event.type == "force_capture":
                return issuer.capture(Charge(card_id=card.id, acceptor=acceptor), event.cents)
            start = issuer.authorize if event.type == "authorize" else issuer.refund
            return start(card, acceptor, event.cents)

        charge = found(candidates[-1] if candidates else None, "Transaction")
        if event.type == "reverse_refund":
            return issuer.reverse_refund(charge)
        if event.type == "capture":
            return issuer.capture(charge, event.cents or charge.held or charge.events[0].cents)
        if event.type == "expire":
            return issuer.release(charge, charge.held, "expiry")
        return issuer.release(charge, event.cents or charge.held, "reversal")
