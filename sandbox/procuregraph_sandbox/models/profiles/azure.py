"""Azure OpenAI's v1 API. A request names a deployment, and no route lists those."""

import uuid
from collections.abc import Mapping

from procuregraph_sandbox.catalogue import Offer, ProfileName
from procuregraph_sandbox.models.profiles.compatible import Errors, Json, bare_card
from procuregraph_sandbox.models.profiles.openai import OpenAI
from procuregraph_sandbox.models.refusal import Refusal

BASE_MODELS = ("gpt-4o-2024-11-20", "gpt-4.1-2025-04-14")

_FILTER = {
    "code": "ResponsibleAIPolicyViolation",
    "content_filter_result": {"violence": {"filtered": True, "severity": "medium"}},
}
_RETRY = " Please retry after {wait} seconds."


class Azure(OpenAI):
    name: ProfileName = "azure"
    request_id_header = "apim-request-id"
    errors: Errors = OpenAI.errors | {
        "wrong_key": Refusal(401, "Access denied due to invalid subscription key.", "401"),
        "unknown_model": Refusal(
            404, "The API deployment for this resource does not exist.", "DeploymentNotFound"
        ),
        "filtered": Refusal(
            400,
            "The response was filtered under the content management policy.",
            "content_filter",
            param="prompt",
            extra={"type": None, "status": 400, "innererror": _FILTER},
        ),
        "rate_limit": Refusal(429, "Requests have exceeded call rate limit." + _RETRY, "429"),
        "daily_quota": Refusal(429, "Requests have exceeded call rate limit." + _RETRY, "429"),
        "concurrency": Refusal(429, "Too many concurrent requests.", "429"),
    }

    def key_in(self, headers: Mapping[str, str]) -> str | None:
        return headers.get("api-key") or super().key_in(headers)

    def new_ids(self) -> tuple[str, str]:
        return str(uuid.uuid4()), super().new_ids()[1]

    def envelope(self, refusal: Refusal) -> object:
        """Its gateway's own errors have no type."""
        if refusal.code not in ("401", "429", "DeploymentNotFound", "content_filter"):
            return super().envelope(refusal)
        place = {"param": refusal.param} if refusal.param else {}
        error = {"code": refusal.code, "message": refusal.message}
        return {"error": error | place | refusal.extra}

    def get(self, path: str, offers: Mapping[str, Offer]) -> Json:
        cards = {f"models/{name}": bare_card(name, "system") for name in BASE_MODELS}
        if path == "models":
            return self.listing(list(cards.values()))
        if path not in cards:
            raise Refusal(404, "Resource not found", "404")
        return cards[path]
