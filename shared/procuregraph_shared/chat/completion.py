"""Reads a completion, in any of the shapes that vendors give it."""

import json
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from math import ceil
from typing import Any

from procuregraph_shared.contracts.shapes import find
from procuregraph_shared.contracts.tokens import Usage
from procuregraph_shared.domain.money import DOLLAR, Micros

_REPORT_MAX = 10**9
"""In dollars or tokens. Anything larger is just as far above every bound."""


@dataclass(frozen=True)
class Completion:
    text: str = field(repr=False)
    """Without the model's thoughts."""
    refusal: str = field(repr=False)
    is_cut_off: bool
    is_filtered: bool
    id: object
    usage: Usage | None
    cached_tokens: int
    """These are among the input tokens."""
    cost: Micros | None


def document_in(body: bytes) -> Any:
    try:
        return json.loads(body, parse_float=Decimal)
    except (ValueError, ArithmeticError, RecursionError):
        return None


def read_completion(body: bytes) -> Completion | None:
    """None for anything else. A refusal or a cut-off reply is a completion, and is charged for."""
    reply = document_in(body)
    message, finish = find(reply, "/choices/0/message"), find(reply, "/choices/0/finish_reason")
    is_filtered = str(finish).startswith("content_filter")  # Gemini adds why, and no message.
    if finish == "error" or not (isinstance(message, dict) or is_filtered or finish == "length"):
        return None
    text = _text(find(message, "/content")).rpartition("</think>")[2]
    usage = _usage(find(reply, "/usage"))
    cached = find(reply, "/usage/prompt_tokens_details/cached_tokens")
    return Completion(
        text="" if text.lstrip().startswith("<think>") else text,
        refusal=_text(find(message, "/refusal")),
        is_cut_off=finish in ("length", "model_length"),
        is_filtered=is_filtered,
        id=find(reply, "/id"),
        usage=usage,
        cached_tokens=cached if usage and type(cached) is int and 0 <= cached <= usage.input else 0,
        cost=_cost(find(reply, "/usage")),
    )


def encodable(text: str) -> str:
    return text.encode(errors="replace").decode()  # JSON can spell half of a surrogate pair.


def _text(content: object) -> str:
    """One string, or parts of which only some are text."""
    parts = content if isinstance(content, list) else [content]
    texts = (
        find(part, "/text") if find(part, "/type") in ("text", "output_text") else part
        for part in parts
    )
    return encodable("".join(text for text in texts if isinstance(text, str)))


def _usage(usage: object) -> Usage | None:
    read, written, total = (find(usage, f"/{n}_tokens") for n in ("prompt", "completion", "total"))
    if type(read) is not int or type(written) is not int or read <= 0 or written < 0:
        return None
    # Some servers count reasoning only in the total.
    written = max(written, total - read) if type(total) is int else written
    return Usage(min(read, _REPORT_MAX), min(written, _REPORT_MAX))


def _cost(usage: object) -> Micros | None:
    """OpenRouter's report. With the user's own key, the model's maker bills on top of it."""
    cost = _micros(find(usage, "/cost"))
    if cost is None or find(usage, "/is_byok") is not True:
        return cost
    upstream = _micros(find(usage, "/cost_details/upstream_inference_cost"))
    return None if upstream is None else cost + upstream


def _micros(dollars: object) -> Micros | None:
    if isinstance(dollars, bool) or not isinstance(dollars, int | Decimal) or dollars < 0:
        return None
    # Servers work in floats, so digits beyond the twelfth are noise.
    return ceil(Fraction(round(Decimal(min(dollars, _REPORT_MAX)), 12)) * DOLLAR)
