"""OpenAI. A model that thinks is one of its reasoning models."""

from typing import Any

from procuregraph_sandbox.catalogue import Offer, ProfileName
from procuregraph_sandbox.models.bill import Charge
from procuregraph_sandbox.models.chat import Chat
from procuregraph_sandbox.models.profiles.compatible import (
    Errors,
    Json,
    Profile,
    bare_card,
    unknown_fields,
)
from procuregraph_sandbox.models.profiles.schemas import is_open_object, subschemas
from procuregraph_sandbox.models.refusal import Refusal

_FIELDS = """frequency_penalty logit_bias logprobs max_completion_tokens max_tokens metadata n
parallel_tool_calls prediction presence_penalty prompt_cache_key prompt_cache_retention
reasoning_effort response_format safety_identifier seed service_tier stop store stream
stream_options temperature tool_choice tools top_logprobs top_p user verbosity"""
_ENUM_VALUES_MAX = 1000


def _limit(period: str) -> Refusal:
    words = f"Rate limit reached for {{model}} on requests per {period}: Limit {{limit}}."
    return Refusal(429, words + " Please try again in {wait}s.", "rate_limit_exceeded", "requests")


class OpenAI(Profile):
    name: ProfileName = "openai"
    context_tokens = 128_000
    ceiling_takes_context = True
    efforts = ("minimal", "low", "medium", "high")
    cache = (1024, 128)
    errors: Errors = {
        "wrong_key": Refusal(401, "Incorrect API key provided.", "invalid_api_key"),
        "unknown_model": Refusal(404, "The model `{model}` does not exist.", "model_not_found"),
        "too_long": Refusal(
            400,
            "This model's maximum context length is {context} tokens. Yours has {tokens}.",
            "context_length_exceeded",
            param="messages",
        ),
        "filtered": Refusal(
            400, "Invalid prompt: it was flagged as violating our usage policy.", "invalid_prompt"
        ),
        "no_credit": Refusal(
            429, "You exceeded your current quota.", "insufficient_quota", "insufficient_quota"
        ),
        "rate_limit": _limit("min (RPM)"),
        "daily_quota": _limit("day (RPD)"),
        "concurrency": Refusal(
            429, "Too many concurrent requests.", "rate_limit_exceeded", "requests"
        ),
    }

    def check(self, chat: Chat, offer: Offer) -> None:
        unknown = unknown_fields(chat, _FIELDS)
        if chat.reasoning_effort and not offer.thinks:
            unknown.append("reasoning_effort")
        if unknown and offer.thinks:
            name = unknown[0]
            raise Refusal(400, f"Unknown parameter: '{name}'.", "unknown_parameter", param=name)
        if unknown:
            raise Refusal(400, f"Unrecognized request argument supplied: {unknown[0]}")
        if offer.thinks:
            self._check_for_reasoning(chat, offer)
        if chat.max_tokens and chat.max_completion_tokens:
            words = "'max_tokens' and 'max_completion_tokens' cannot be set at the same time."
            raise Refusal(400, words, "invalid_parameter_combination", param="max_tokens")
        check_format(chat)

    def _check_for_reasoning(self, chat: Chat, offer: Offer) -> None:
        if chat.max_tokens:
            words = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
            raise Refusal(400, words, "unsupported_parameter", param="max_tokens")
        if chat.temperature not in (None, 1):
            raise _unsupported("temperature", f"{chat.temperature:g}")
        if not self.takes_effort(chat, offer):
            raise _unsupported("reasoning_effort", repr(chat.reasoning_effort))

    def message(self, text: str, thoughts: str) -> Json:
        return {"role": "assistant", "content": text, "refusal": None, "annotations": []}

    def usage(self, charge: Charge) -> Json:
        return super().usage(charge) | token_details(charge)

    def envelope(self, refusal: Refusal) -> object:
        kind = refusal.type or ("invalid_request_error" if refusal.status < 500 else "server_error")
        error = {"message": refusal.message, "type": kind, "param": refusal.param}
        return {"error": error | {"code": refusal.code}}

    def card(self, offer: Offer) -> Json:
        return bare_card(offer.model_name, "system")


def token_details(charge: Charge) -> Json:
    return {
        "prompt_tokens_details": {"cached_tokens": charge.cached_tokens},
        "completion_tokens_details": {"reasoning_tokens": charge.reasoning_tokens},
    }


def check_format(chat: Chat) -> None:
    kind, described = chat.response_format.type, chat.response_format.json_schema
    if kind == "json_object" and not any("json" in m.content.lower() for m in chat.messages):
        words = "'messages' must contain the word 'json' for a 'response_format' of 'json_object'."
        raise Refusal(400, words, param="messages")
    if kind == "json_schema" and not described.name:
        name = "response_format.json_schema.name"
        words = f"Missing required parameter: '{name}'."
        raise Refusal(400, words, "missing_required_parameter", param=name)
    for schema in subschemas(described.body):
        if flaw := _flaw(schema, bool(described.strict)):
            words = f"Invalid schema for response_format '{described.name}': {flaw}."
            raise Refusal(400, words, param="response_format")


def _flaw(schema: dict[str, Any], strict: bool) -> str | None:
    if schema.get("type") == "array" and "items" not in schema:
        return "array schema missing items"
    if not strict:
        return None
    if banned := schema.keys() & {"prefixItems", "oneOf", "allOf", "not", "if", "uniqueItems"}:
        return f"'{min(banned)}' is not permitted"
    if not schema.keys() & {"type", "anyOf", "$ref"}:
        return "schema must have a 'type' key"
    if is_open_object(schema):
        return "'additionalProperties' is required to be supplied and to be false"
    if set(schema.get("properties", ())) - set(schema.get("required", ())):
        return "'required' must include every key in properties"
    values = [str(value) for value in schema.get("enum", ())]
    if len(values) > _ENUM_VALUES_MAX or (len(values) > 250 and sum(map(len, values)) > 15_000):
        return "too many enum values"
    for mark, shown in (('"', '"'), ("\n", "\\n")):
        if any(mark in value for value in values):
            return f"{shown} is not allowed in string literals for structured outputs (strict=true)"
    return None


def _unsupported(name: str, value: str) -> Refusal:
    words = f"Unsupported value: '{name}' does not support {value} with this model."
    return Refusal(400, words, "unsupported_value", param=name)
