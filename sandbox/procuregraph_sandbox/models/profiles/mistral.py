"""Mistral. Its errors are not wrapped in `error`, and it takes no field that it does not know."""

import uuid

from procuregraph_sandbox.catalogue import Offer, ProfileName
from procuregraph_sandbox.models.chat import Chat
from procuregraph_sandbox.models.profiles.compatible import (
    Errors,
    Json,
    Profile,
    bare_card,
    unknown_fields,
)
from procuregraph_sandbox.models.refusal import Refusal

_FIELDS = """frequency_penalty max_tokens metadata n parallel_tool_calls prediction presence_penalty
prompt_cache_key prompt_mode random_seed reasoning_effort response_format safe_prompt stop stream
temperature tool_choice tools top_p"""
_LIMITED = Refusal(429, "Rate limit exceeded", "1300", "rate_limited")


class Mistral(Profile):
    name: ProfileName = "mistral"
    request_id_header = "mistral-correlation-id"
    context_tokens = 131_072
    efforts = ("none", "high")
    cache = (64, 64)
    sends_retry_after = ()
    errors: Errors = {
        "wrong_key": Refusal(401, "Unauthorized"),
        "unknown_model": Refusal(400, "Invalid model: {model}", "1500", "invalid_model"),
        "too_long": Refusal(
            400,
            "Prompt contains {tokens} tokens and 0 draft tokens, too large for model with "
            "{context} maximum context length",
            "3051",
            "invalid_request_invalid_args",
        ),
        "rate_limit": _LIMITED,
        "concurrency": _LIMITED,
        "daily_quota": _LIMITED,
    }

    def check(self, chat: Chat, offer: Offer) -> None:
        if unknown := unknown_fields(chat, _FIELDS):
            flaw = {"type": "extra_forbidden", "msg": "Extra inputs are not permitted"}
            raise Refusal(422, {"detail": [flaw | {"loc": ["body", name]} for name in unknown]})
        if chat.reasoning_effort and not (offer.thinks and self.takes_effort(chat, offer)):
            words = f"reasoning_effort {chat.reasoning_effort} is not supported for this model"
            raise Refusal(400, words, "3051", "invalid_request_invalid_args")

    def ceiling(self, chat: Chat) -> int | None:
        return chat.max_tokens

    def new_ids(self) -> tuple[str, str]:
        return str(uuid.uuid4()), uuid.uuid4().hex

    def message(self, text: str, thoughts: str) -> Json:
        chunks: list[Json] = [
            {"type": "thinking", "thinking": [{"type": "text", "text": thoughts}]}
        ]
        chunks += [{"type": "text", "text": text}] if text else []
        return {"role": "assistant", "tool_calls": None, "content": chunks if thoughts else text}

    def envelope(self, refusal: Refusal) -> object:
        if refusal.status == 401:
            return {"detail": refusal.message}
        usual = "invalid_request_error" if refusal.status < 500 else "internal_server_error"
        error = {"object": "error", "message": refusal.message, "type": refusal.type or usual}
        return error | {"param": None, "code": refusal.code}

    def card(self, offer: Offer) -> Json:
        able = {"completion_chat": True, "reasoning": bool(offer.thinks)}
        facts = {"capabilities": able, "max_context_length": self.context(offer), "aliases": []}
        return bare_card(offer.model_name, "mistralai") | facts
