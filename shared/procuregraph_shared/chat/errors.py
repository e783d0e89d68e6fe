"""Sorts a server's error by whose trouble it is. Its message may quote rows, and is never kept."""

import re
from dataclasses import dataclass
from typing import get_args

from procuregraph_shared.chat.completion import document_in
from procuregraph_shared.chat.request import Complaint
from procuregraph_shared.contracts.shapes import find

_BAD_REQUEST = (400, 413, 422)
_MESSAGE_CHARS_MAX = 4000

# The first whose status and words both fit decides. Vendors agree on little but the words.
_KINDS: list[tuple[tuple[int, ...], str, str]] = [
    (
        (400, 403),
        r"content.?(filter|policy|management)|moderation|flagged|invalid_prompt",
        "content_filtered",
    ),
    ((400,), r"credit balance|usage limits|billing_hard_limit", "no_credit"),
    ((400,), r"api.?key.?(not.valid|invalid|expired)|valid api key", "unauthorized"),
    ((400,), r"not a valid model|invalid.model", "unknown_model"),
    (
        (*_BAD_REQUEST, 500),
        r"context.?(length|size|window)|too (long|large)|input token count",
        "too_long",
    ),
    (_BAD_REQUEST, r"temperature", "temperature"),
    (_BAD_REQUEST, r"max_(completion_)?tokens", "token_limit"),
    (_BAD_REQUEST, r"response.?format|schema|json.?(mode|object)|m(in|ax).?items", "format"),
    ((404,), r"requested parameters", "format"),
    ((404,), r"", "unknown_model"),
    ((413,), r"", "too_long"),
    ((401,), r"", "unauthorized"),
    ((402,), r"in.flight", "busy"),
    ((402,), r"", "no_credit"),
    ((403,), r"limit exceeded", "no_credit"),
    ((403,), r"", "unauthorized"),
    ((429,), r"insufficient_quota|prepayment", "no_credit"),
    ((429,), r"per.?day|daily", "daily_limit"),
    ((429,), r"request too large", "too_long"),
    ((409, 429), r"", "busy"),
    ((503, 529), r"", "provider_unavailable"),
    ((408, *range(500, 600)), r"", "server_error"),
]


@dataclass(frozen=True)
class ServerError:
    status: int
    failure: str
    complaint: Complaint | None
    """The part of the request that it minds, if it names one."""
    is_free: bool
    """Vendors charge nothing for an error of their own. A proxy's may hide work that was done."""
    summary: str
    """Its status, code and parameter."""


def error_in(status: int, body: bytes) -> ServerError | None:
    """None if it is no error. A router that has begun to answer 200 reports its error inside."""
    reply = document_in(body)
    reply = reply[0] if isinstance(reply, list) and reply else reply  # As Gemini wraps it.
    error = find(reply, "/error") or find(reply, "/choices/0/error")
    if 200 <= status < 300:
        if not error and find(reply, "/choices/0/finish_reason") != "error":
            return None
        inner = find(error, "/code")
        status = inner if type(inner) is int and 400 <= inner < 600 else 502
    words = str(error or reply)[:_MESSAGE_CHARS_MAX].lower()
    fitting = (
        kind for statuses, sign, kind in _KINDS if status in statuses and re.search(sign, words)
    )
    kind = next(fitting, "rejected")
    complaint = next((each for each in get_args(Complaint) if each == kind), None)
    names = (find(error or reply, f"/{field}") for field in ("code", "type", "param"))
    return ServerError(
        status=status,
        failure="rejected" if complaint else kind,
        complaint=complaint,
        is_free=isinstance(reply, dict) or status < 500 or status == 503,
        summary=" ".join(dict.fromkeys([str(status), *filter(_is_a_name, names)])),
    )


def _is_a_name(value: object) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"[A-Za-z][A-Za-z0-9_.\[\]]{0,47}", value))
