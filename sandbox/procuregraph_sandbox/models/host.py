"""A base address, with its key and its models."""

from collections.abc import Awaitable, Callable

from fastapi import HTTPException, Request, Response
from fastapi.responses import JSONResponse

from procuregraph_sandbox.models.model import Model
from procuregraph_sandbox.models.profiles.compatible import Profile
from procuregraph_sandbox.models.refusal import Refusal
from procuregraph_sandbox.vendor import Vendor

Sell = Callable[[Vendor, Request], Awaitable[Response]]


class Host:
    def __init__(self, profile: Profile, *, shares_key: bool = True) -> None:
        self.profile = profile
        self.models: dict[str, Model] = {}
        self._shares_key = shares_key

    async def chat(self, request: Request, sell: Sell) -> Response:
        model = None
        try:
            name = await _model_asked_for(request)
            if model := self.models.get(self.profile.model_name(name)):
                await model.record(request)
            if (key := self._key(model)) and key != self.profile.key_in(request.headers):
                raise self.profile.refusal("wrong_key")
            if model is None:
                raise self.profile.refusal("unknown_model", model=name)
            return await sell(model, request)
        except HTTPException as error:
            refusal = Refusal(error.status_code, error.detail, headers=dict(error.headers or {}))
        except Refusal as error:
            refusal = error
        if model:
            model.bill.refused[refusal.trouble] += 1
        return self.profile.response(refusal)

    def get(self, path: str, request: Request) -> Response:
        """Answer for a path under the base address, such as `models`."""
        offers = {name: model.offer for name, model in self.models.items()}
        try:
            self.profile.check_reader(path, request.headers, self._key(None))
            body = self.profile.get(path, offers)
        except Refusal as refusal:
            return self.profile.response(refusal)
        return JSONResponse(body, headers=self.profile.headers(self.profile.new_ids()[0]))

    def _key(self, model: Model | None) -> str | None:
        """The `api_key` switch of any one model rotates the key of all."""
        holders = list(self.models.values()) if self._shares_key else [model] if model else []
        keys = [each.conduct.switches.api_key for each in holders]
        return next(filter(None, keys + [each.offer.key for each in holders]), None)


async def _model_asked_for(request: Request) -> str:
    try:
        name = (await request.json())["model"]
    except (ValueError, LookupError, TypeError):
        name = None
    if not isinstance(name, str):
        raise Refusal(400, "Send a JSON object that names a model.", param="model")
    return name
