"""Builds a request that the server accepts, from what its refusals have taught.

No one request suits every model, and a table of models would be out of date within weeks. A refusal
costs nothing and names what it minds, so each one adds an *adjustment*, and the request goes again.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import urlsplit

Complaint = Literal["temperature", "token_limit", "format"]

ROOM = "room"
"""The model thinks before it answers, so its replies get a higher ceiling."""

_REMEDIES: dict[Complaint, tuple[str, ...]] = {
    "temperature": ("no_temperature",),
    "token_limit": ("other_token_limit",),
    "format": ("common_schema", "no_schema", "no_format"),
}
_TOKEN_LIMITS = ("max_tokens", "max_completion_tokens")
_OPENAI_HOSTS = (".openai.com", ".azure.com", ".azure.us", ".azure.cn")
_NOT_IN_COMMON = {"minItems", "maxItems", "minLength", "maxLength", "minimum", "maximum", "pattern"}


@dataclass(frozen=True)
class Schema:
    name: str
    common: dict[str, Any]
    """What every vendor accepts."""
    exact: dict[str, Any] | None = None
    """For a server that holds a reply to any schema, and charges nothing for reading it."""


def remedy_for(complaint: Complaint, sent_with: Collection[str]) -> str | None:
    """The next adjustment to try, if one is left."""
    return next((name for name in _REMEDIES[complaint] if name not in sent_with), None)


def usual_token_limit(url: str) -> str:
    """OpenAI's newer models refuse the older name, and Ollama silently ignores the newer."""
    return _TOKEN_LIMITS[(urlsplit(url).hostname or "").endswith(_OPENAI_HOSTS)]


def request_body(
    model: str,
    messages: list[dict[str, str]],
    schema: Schema,
    tokens_max: int,
    *,
    token_limit: str,
    adjustments: Collection[str],
    extra: Mapping[str, Any] = {},
) -> dict[str, Any]:
    if "other_token_limit" in adjustments:
        token_limit = _TOKEN_LIMITS[1 - _TOKEN_LIMITS.index(token_limit)]
    return {
        **({} if "no_temperature" in adjustments else {"temperature": 0}),
        **extra,
        "model": model,
        "messages": messages,
        token_limit: tokens_max,
        **_format(schema, adjustments),
    }


def in_common(schema: Any) -> Any:
    """Without the limits that some vendors refuse. Whoever reads the reply checks them anyway."""
    if isinstance(schema, list):
        return [in_common(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        key: in_common(value)
        for key, value in schema.items()
        if key not in _NOT_IN_COMMON or isinstance(value, dict)  # That would be a property.
    }


def message(role: str, content: str) -> dict[str, str]:
    return {"role": role, "content": content}


def _format(schema: Schema, adjustments: Collection[str]) -> dict[str, Any]:
    if "no_format" in adjustments:
        return {}
    if "no_schema" in adjustments:
        return {"response_format": {"type": "json_object"}}
    chosen = schema.common if "common_schema" in adjustments else schema.exact or schema.common
    named = {"name": schema.name, "strict": True, "schema": chosen}
    return {"response_format": {"type": "json_schema", "json_schema": named}}
