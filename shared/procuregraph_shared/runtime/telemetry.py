"""Whose work the running code is, and the spans and measures that describe it.

A run's trace has the run's id, and its root span's id follows from that too. So any process can
add to the trace with nothing in hand but the run's id: after a crash, a replay or a week's wait.
Each step hangs from the root and links to its cause, so a span lost in a crash orphans no other.

A process may hold several services, so the tracer and the meter belong to the task, not the
process. Where there is no tracer, a span costs one look at a context variable.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from uuid import UUID

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.metrics import CallbackOptions, Meter, Observation
from opentelemetry.trace import INVALID_SPAN, Link, Span, SpanContext, SpanKind, StatusCode, Tracer

from procuregraph_shared.runtime.envelope import span_context
from procuregraph_shared.runtime.errors import describe

log = logging.getLogger(__name__)

GAUGE_SECONDS = 2

Attributes = Mapping[str, str | int | bool]


@dataclass(frozen=True)
class Observer:
    service: str | None = None
    tracer: Tracer | None = None
    meter: Meter | None = None


_UNOBSERVED = Observer()
_NO_SPAN = nullcontext(INVALID_SPAN)

observer = ContextVar("observer", default=_UNOBSERVED)
current_run = ContextVar[UUID | None]("current_run", default=None)
dictated_ids = ContextVar[SpanContext | None]("dictated_ids", default=None)
"""The ids that the tracer must give to the span that it is starting."""


def root_of(run_id: UUID) -> SpanContext:
    sampled = trace.TraceFlags(trace.TraceFlags.SAMPLED)
    return SpanContext(run_id.int, run_id.int % 2**64, is_remote=True, trace_flags=sampled)


def is_traced() -> bool:
    return observer.get().tracer is not None


def call_span(name: str, attributes: Attributes | None = None) -> AbstractContextManager[Span]:
    """For a call to the outside from within a step. Give it ids, counts and our own words only."""
    if (tracer := observer.get().tracer) is None:
        return _NO_SPAN
    return _current(tracer.start_span(name, kind=SpanKind.CLIENT, attributes=attributes))


def run_span(
    run_id: UUID, name: str, kind: SpanKind, cause: str | None = None
) -> AbstractContextManager[Span]:
    """A child of the run's root. `cause` is the `traceparent` of what led to it."""
    if (tracer := observer.get().tracer) is None:
        return _NO_SPAN
    parent = trace.set_span_in_context(trace.NonRecordingSpan(root_of(run_id)))
    links = [Link(linked)] if (linked := span_context(cause)).is_valid else []
    return _current(tracer.start_span(name, parent, kind, {"run.id": str(run_id)}, links))


def root_span(run_id: UUID, name: str) -> AbstractContextManager[Span]:
    """For whoever opens the run."""
    if (tracer := observer.get().tracer) is None:
        return _NO_SPAN
    token = dictated_ids.set(root if (root := root_of(run_id)).is_valid else None)
    span = tracer.start_span(name, Context(), SpanKind.PRODUCER, {"run.id": str(run_id)})
    dictated_ids.reset(token)
    return _current(span)


def mark_failed(span: Span, code: str | None) -> None:
    if code:
        span.set_status(StatusCode.ERROR, code)


@contextmanager
def _current(span: Span) -> Iterator[Span]:
    # Left to itself, the SDK would record an error's text.
    with trace.use_span(span, True, record_exception=False, set_status_on_exception=False):
        try:
            yield span
        except Exception as error:
            mark_failed(span, describe(error))
            raise


def gauge(
    name: str, unit: str, description: str, read: Callable[[], Awaitable[Iterable[Observation]]]
) -> None:
    """Have `read` run at each export. If it fails, the gauge has a gap and never a stale value."""
    if (meter := observer.get().meter) is None:
        return
    loop = asyncio.get_running_loop()

    async def bounded() -> Iterable[Observation]:
        async with asyncio.timeout(GAUGE_SECONDS):
            return await read()

    def collect(_: CallbackOptions) -> Iterable[Observation]:  # In the exporter's thread.
        try:
            return asyncio.run_coroutine_threadsafe(bounded(), loop).result(2 * GAUGE_SECONDS)
        except Exception as error:
            log.debug("%s was not measured: %s", name, describe(error))
            return []

    meter.create_observable_gauge(name, [collect], unit, description)
