"""The model servers' HTTP routes, and their bills."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Query, Request, Response

from procuregraph_sandbox.catalogue import BASE_PATHS
from procuregraph_sandbox.models.bill import Bill, openai_export, openrouter_export
from procuregraph_sandbox.models.host import Host, Sell
from procuregraph_sandbox.models.model import Model
from procuregraph_sandbox.models.profiles import PROFILES

VendorIds = Annotated[list[str], Query(alias="vendor")]


class Hosts:
    def __init__(self) -> None:
        self._common = Host(PROFILES["compatible"], shares_key=False)
        self._named: dict[str, Host] = {}
        self._models: dict[str, Model] = {}

    def add(self, model: Model) -> None:
        offer, host = model.offer, self._common
        name = model.profile.model_name(offer.model_name)
        if offer.profile:
            host = self._named.setdefault(offer.host_name, Host(model.profile))
            if host.profile is not model.profile or name in host.models:
                raise HTTPException(409, f"{offer.host_name} has another profile, or this model.")
        host.models[name] = self._models[offer.id] = model

    def routes(self, sell: Sell) -> APIRouter:
        router = APIRouter()

        @router.post("/v1/chat/completions")
        async def common_chat(request: Request) -> Response:
            return await self._common.chat(request, sell)

        @router.get("/v1/{path:path}")
        async def common_get(path: str, request: Request) -> Response:
            return self._common.get(path, request)

        @router.post("/hosts/{name}/{base:path}/chat/completions")
        async def chat(name: str, base: str, request: Request) -> Response:
            host, rest = self._find(name, f"{base}/")
            if rest:
                raise HTTPException(404)
            return await host.chat(request, sell)

        @router.get("/hosts/{name}/{path:path}")
        async def get(name: str, path: str, request: Request) -> Response:
            host, rest = self._find(name, path)
            return host.get(rest, request)

        @router.get("/vendors/{vendor_id}/bill")
        async def amounts(vendor_id: str) -> list[int]:
            return [charge.micros for charge in self._bill([vendor_id]).charges]

        @router.get("/usage")
        async def usage(ids: VendorIds) -> dict[str, Any]:
            return self._bill(ids).summary()

        @router.get("/usage/{form}.csv")
        async def export(form: Literal["openrouter", "openai"], ids: VendorIds) -> Response:
            write = openrouter_export if form == "openrouter" else openai_export
            return Response(write(self._bill(ids)), media_type="text/csv")

        return router

    def _find(self, name: str, path: str) -> tuple[Host, str]:
        """A host, and the rest of a path after its base address."""
        host = self._named.get(name)
        if host is None or not path.startswith(base := f"{BASE_PATHS[host.profile.name]}/"):
            raise HTTPException(404)
        return host, path.removeprefix(base)

    def _bill(self, ids: list[str]) -> Bill:
        if unknown := [id for id in ids if id not in self._models]:
            raise HTTPException(404, f"No model is sold as {unknown[0]}.")
        return Bill.joined([self._models[id].bill for id in dict.fromkeys(ids)])
