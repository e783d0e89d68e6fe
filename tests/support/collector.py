"""An OTLP/HTTP receiver on loopback, which decodes what it gets with the protocol's own schema."""

import threading
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import UUID

from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span as WireSpan

from tests.support.waiting import eventually

SCHEMAS = {"/v1/traces": ExportTraceServiceRequest, "/v1/metrics": ExportMetricsServiceRequest}


@dataclass
class Span:
    service: str
    name: str
    kind: str
    trace_id: str
    id: str
    parent: str
    causes: list
    attributes: dict
    error: str
    start_ns: int
    end_ns: int


class Collector:
    def __init__(self, url):
        self.received = {path: [] for path in SCHEMAS}
        self.settings = {
            "OTEL_EXPORTER_OTLP_ENDPOINT": url,
            "OTEL_BSP_SCHEDULE_DELAY": "100",
            "OTEL_METRIC_EXPORT_INTERVAL": "500",
            "no_proxy": "127.0.0.1",
        }

    def spans(self, run_id=None):
        spans = [
            _span(_plain(source.resource.attributes)["service.name"], span)
            for request in self.received["/v1/traces"]
            for source in request.resource_spans
            for scope in source.scope_spans
            for span in scope.spans
        ]
        return [span for span in spans if not run_id or span.trace_id == UUID(run_id).hex]

    async def trace_through(self, run_id, name):
        """A run's spans, once one of this name has arrived."""

        async def arrived():
            return any(span.name == name for span in self.spans(run_id))

        await eventually(arrived)
        return self.spans(run_id)

    def points(self, name):
        """(attributes, value) as each service last reported it. A histogram gives its count."""
        latest = {}
        for request in self.received["/v1/metrics"]:
            for source in request.resource_metrics:
                about = _plain(source.resource.attributes)
                instance = about["service.name"], about["service.instance.id"]
                for metric in (m for scope in source.scope_metrics for m in scope.metrics):
                    if metric.name == name:
                        latest[instance] = getattr(metric, metric.WhichOneof("data")).data_points
        return [
            (_plain(point.attributes), point.as_int if hasattr(point, "as_int") else point.count)
            for points in latest.values()
            for point in points
        ]

    async def until_reported(self, name, attributes, value):
        async def reported():
            return (attributes, value) in self.points(name)

        await eventually(reported)

    def text(self):
        """Every byte received, in which strings stand as they were written."""
        requests = [request for requests in self.received.values() for request in requests]
        return b"".join(each.SerializeToString() for each in requests).decode(errors="replace")


def _plain(attributes):
    return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in attributes}


def _span(service, span):
    return Span(
        service=service,
        name=span.name,
        kind=WireSpan.SpanKind.Name(span.kind).removeprefix("SPAN_KIND_"),
        trace_id=span.trace_id.hex(),
        id=span.span_id.hex(),
        parent=span.parent_span_id.hex(),
        causes=[link.span_id.hex() for link in span.links],
        attributes=_plain(span.attributes),
        error=span.status.message,
        start_ns=span.start_time_unix_nano,
        end_ns=span.end_time_unix_nano,
    )


@contextmanager
def open_collector():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            collector.received[self.path].append(SCHEMAS[self.path].FromString(body))
            self.send_response(200)
            self.send_header("Content-Type", "application/x-protobuf")
            self.send_header("Content-Length", "0")
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        collector = Collector(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield collector
        finally:
            server.shutdown()
