"""Sends traces and metrics by OTLP over HTTP, as OpenTelemetry's standard variables say."""

import asyncio
import os
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from urllib.parse import urlsplit
from uuid import uuid4

from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import PeriodicExportingMetricReader
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.sdk.trace.id_generator import RandomIdGenerator
from opentelemetry.sdk.trace.sampling import ALWAYS_ON

from procuregraph_shared.runtime.telemetry import Observer, dictated_ids

FLUSH_SECONDS = 3


class BadOtelSetting(Exception):
    pass


class _Ids(RandomIdGenerator):
    def generate_trace_id(self) -> int:
        return ids.trace_id if (ids := dictated_ids.get()) else super().generate_trace_id()

    def generate_span_id(self) -> int:
        return ids.span_id if (ids := dictated_ids.get()) else super().generate_span_id()


@asynccontextmanager
async def open_observers(system: str, services: Iterable[str]) -> AsyncIterator[list[Observer]]:
    """One for each service, under that service's own name. On leaving, what is left is sent."""
    traced, measured = _is_exported("TRACES"), _is_exported("METRICS")
    observers = []
    shutdowns: list[Callable[[], object]] = []
    for service in services:
        tracer = meter = None
        if traced:
            traces = _traces(_resource(system, service))
            tracer = traces.get_tracer(system)
            shutdowns.append(traces.shutdown)
        if measured:
            metrics = _metrics(_resource(system, service))
            meter = metrics.get_meter(system)
            shutdowns.append(metrics.shutdown)
        observers.append(Observer(service, tracer, meter))
    try:
        yield observers
    finally:
        if shutdowns:
            await asyncio.to_thread(_flush, shutdowns)


def _is_exported(signal: str) -> bool:
    exporter = os.environ.get(f"OTEL_{signal}_EXPORTER", "").lower() or "otlp"
    name, endpoint = _otlp_setting(signal, "ENDPOINT")
    disabled = os.environ.get("OTEL_SDK_DISABLED", "").lower() == "true"
    if disabled or exporter == "none" or not endpoint:
        return False
    if exporter != "otlp":
        raise BadOtelSetting(f"OTEL_{signal}_EXPORTER must be otlp or none.")
    if not (endpoint.startswith(("http://", "https://")) and urlsplit(endpoint).hostname):
        raise BadOtelSetting(f"{name} must look like http://127.0.0.1:4318.")
    name, protocol = _otlp_setting(signal, "PROTOCOL")
    if protocol not in ("", "http/protobuf"):
        raise BadOtelSetting(f"{name} must be http/protobuf, which is all that is spoken here.")
    return True


def _otlp_setting(signal: str, key: str) -> tuple[str, str]:
    """The variable that counts for this signal, and its value."""
    own = f"OTEL_EXPORTER_OTLP_{signal}_{key}"
    name = own if os.environ.get(own) else f"OTEL_EXPORTER_OTLP_{key}"
    return name, os.environ.get(name, "")


def _resource(system: str, service: str) -> Resource:
    # Without an instance id, replicas' counters would overwrite each other.
    defaults = Resource({"service.namespace": system, "service.instance.id": str(uuid4())})
    return defaults.merge(Resource.create({"service.name": service}))


def _traces(resource: Resource) -> TracerProvider:
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter

    # A ratio sampler reads bits that are fixed in a UUID, so it would keep every run or none.
    provider = TracerProvider(ALWAYS_ON, resource, shutdown_on_exit=False, id_generator=_Ids())
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    return provider


def _metrics(resource: Resource) -> MeterProvider:
    from opentelemetry.exporter.otlp.proto.http.metric_exporter import OTLPMetricExporter

    reader = PeriodicExportingMetricReader(OTLPMetricExporter())
    return MeterProvider([reader], resource, shutdown_on_exit=False)


def _flush(shutdowns: list[Callable[[], object]]) -> None:
    """A collector that is down must not keep the process from ending."""
    threads = [threading.Thread(target=shutdown, daemon=True) for shutdown in shutdowns]
    deadline = time.monotonic() + FLUSH_SECONDS
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(max(0, deadline - time.monotonic()))
