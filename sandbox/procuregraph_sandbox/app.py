"""The market's HTTP routes: the facilitator, the vendors and their controls."""

import asyncio
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse
from starlette.requests import ClientDisconnect

from procuregraph_sandbox.catalogue import Entry, Offer, as_toml
from procuregraph_sandbox.facilitator import Facilitator
from procuregraph_sandbox.labelling import Labeller
from procuregraph_sandbox.seller import Seller
from procuregraph_sandbox.store import Store
from procuregraph_sandbox.switches import Switches
from procuregraph_sandbox.vendor import Vendor


def create_app(url: str, store: Store, facilitator: Facilitator, labeller: Labeller) -> FastAPI:
    app = FastAPI(title="ProcureGraph practice market", docs_url=None, redoc_url=None)
    app.include_router(facilitator.routes(), prefix="/facilitator")
    app.add_exception_handler(ClientDisconnect, lambda *_: Response(status_code=400))
    seller = Seller(facilitator, store)
    vendors = {offer.id: Vendor(offer, labeller) for offer in store.offers()}

    def find(vendor_id: str) -> Vendor:
        if vendor_id not in vendors:
            raise HTTPException(404, f"No vendor is called {vendor_id}. See /providers.toml.")
        return vendors[vendor_id]

    @app.post("/vendors/{vendor_id}/label")
    async def label(vendor_id: str, request: Request) -> Response:
        vendor = find(vendor_id)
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
        vendors[offer.id] = Vendor(offer, labeller)
        return offer.entry(url)

    @app.put("/switches/{vendor_id}", status_code=204)
    async def switch(vendor_id: str, switches: Switches) -> None:
        find(vendor_id).switch(switches)

    @app.get("/vendors/{vendor_id}/requests")
    async def requests(vendor_id: str) -> list[dict[str, Any]]:
        return find(vendor_id).requests

    @app.get("/providers.toml", response_class=PlainTextResponse)
    async def every_vendor() -> str:
        return as_toml(vendor.offer.entry(url) for vendor in vendors.values())

    return app
