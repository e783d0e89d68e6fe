"""The market's HTTP routes: the facilitator, the vendors and their controls."""

import asyncio
from typing import Annotated, Any

from fastapi import Body, FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse
from starlette.requests import ClientDisconnect

from procuregraph_sandbox.bazaar import bazaar_routes
from procuregraph_sandbox.catalogue import Entry, Offer, as_toml, bazaar_toml, models_toml
from procuregraph_sandbox.facilitator import Facilitator
from procuregraph_sandbox.labelling import Labeller
from procuregraph_sandbox.models import Model, model_card
from procuregraph_sandbox.seller import Seller
from procuregraph_sandbox.store import Store
from procuregraph_sandbox.switches import Switches
from procuregraph_sandbox.vendor import Vendor


def create_app(
    url: str, store: Store, facilitator: Facilitator, labeller: Labeller, merchant: Entry
) -> FastAPI:
    app = FastAPI(title="ProcureGraph practice market", docs_url=None, redoc_url=None)
    app.include_router(facilitator.routes(), prefix="/facilitator")
    app.add_exception_handler(ClientDisconnect, lambda *_: Response(status_code=400))
    seller = Seller(facilitator, store)

    def open_shop(offer: Offer) -> Vendor:
        return (Model if offer.api == "openai" else Vendor)(offer, labeller)

    vendors = {offer.id: open_shop(offer) for offer in store.offers()}
    app.include_router(bazaar_routes(url, vendors))

    def find(vendor_id: str) -> Vendor:
        if vendor_id not in vendors:
            raise HTTPException(404, f"No vendor is called {vendor_id}. See /providers.toml.")
        return vendors[vendor_id]

    def models() -> dict[str, Vendor]:
        return {v.offer.model_name: v for v in vendors.values() if v.offer.api == "openai"}

    @app.post("/vendors/{vendor_id}/label")
    async def label(vendor_id: str, request: Request) -> Response:
        return await sell(find(vendor_id), request)

    @app.post("/v1/chat/completions")
    async def chat(model: Annotated[str, Body(embed=True)], request: Request) -> Response:
        try:
            if model not in models():
                raise HTTPException(404, f"No model is called {model}. See /v1/models.")
            return await sell(models()[model], request)
        except HTTPException as refusal:
            error = {"message": refusal.detail, "code": refusal.status_code}
            return JSONResponse({"error": error}, refusal.status_code, refusal.headers)

    @app.get("/v1/models")
    async def list_models() -> dict[str, Any]:
        return {"object": "list", "data": [model_card(each.offer) for each in models().values()]}

    async def sell(vendor: Vendor, request: Request) -> Response:
        job = await vendor.admit(request)
        try:
            if vendor.offer.rail == "metered":
                return await vendor.serve_metered(job)
            return await seller.serve(vendor, job, request)
        except asyncio.CancelledError:  # The market is stopping while this call is held or slow.
            raise HTTPException(503, "The market is closing.") from None

    @app.post("/vendors/{vendor_id}/trial")
    async def trial(vendor_id: str, request: Request) -> Response:
        vendor = find(vendor_id)
        if not vendor.offer.trial:
            raise HTTPException(404, f"{vendor_id} has no free trial.")
        job = await vendor.admit(request)
        return JSONResponse(await vendor.answer(job, vendor.conduct.now()))

    @app.post("/vendors", status_code=201)
    async def add_vendor(offer: Offer) -> Entry:
        if offer.id in vendors:
            raise HTTPException(409, f"A vendor is called {offer.id} already. Choose another id.")
        store.add_offer(offer)
        vendors[offer.id] = open_shop(offer)
        return offer.entry(url)

    @app.put("/switches/{vendor_id}", status_code=204)
    async def switch(vendor_id: str, switches: Switches) -> None:
        find(vendor_id).switch(switches)

    @app.get("/vendors/{vendor_id}/requests")
    async def requests(vendor_id: str) -> list[dict[str, Any]]:
        return find(vendor_id).requests

    @app.get("/vendors/{vendor_id}/bill")
    async def bill(vendor_id: str) -> list[int]:
        return find(vendor_id).bill

    @app.get("/providers.toml", response_class=PlainTextResponse)
    async def every_vendor() -> str:
        offers = (vendor.offer for vendor in vendors.values())
        entries = [o.entry(url) for o in offers if o.api == "labels" and not o.bazaar]
        return as_toml([*entries, merchant])

    @app.get("/models.toml", response_class=PlainTextResponse)
    async def five_models() -> str:
        return models_toml(url)

    @app.get("/bazaar.toml", response_class=PlainTextResponse)
    async def one_bazaar() -> str:
        return bazaar_toml(url)

    return app
