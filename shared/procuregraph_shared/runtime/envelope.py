"""A message as it is stored and published: the same bytes in both places."""

from dataclasses import dataclass
from typing import Any, Literal
from uuid import UUID

from opentelemetry.trace import SpanContext, get_current_span
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator
from pydantic import BaseModel

_propagator = TraceContextTextMapPropagator()


class Envelope(BaseModel):
    v: Literal[1] = 1
    id: UUID
    run: UUID
    sender: str
    node: str
    body: dict[str, Any]
    laps: dict[str, int] = {}
    """How often the messages that led to this one have gone round each loop."""


@dataclass(frozen=True)
class Outgoing:
    run_id: UUID
    node: str
    payload: str
    traceparent: str | None


def current_traceparent() -> str | None:
    if not get_current_span().get_span_context().is_valid:
        return None
    headers: dict[str, str] = {}
    _propagator.inject(headers)
    return headers.get("traceparent")


def span_context(traceparent: str | None) -> SpanContext:
    context = _propagator.extract({"traceparent": traceparent} if traceparent else {})
    return get_current_span(context).get_span_context()
