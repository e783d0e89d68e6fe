"""When anything is exported, and what becomes of an error's text."""

import json
import logging
import os
import subprocess
import sys
import time
from uuid import uuid4

import pytest
from opentelemetry.trace import SpanKind

from procuregraph_cli.json_logs import JsonLines
from procuregraph_shared.runtime import otlp, telemetry
from tests.support.ports import free_port

ROW = "My card was charged twice"


async def test_an_error_is_named_by_type_and_place_and_never_by_its_text(collector):
    run_id = uuid4()
    async with otlp.open_observers("toy", ["actor"]) as (observer,):
        telemetry.observer.set(observer)
        with (
            pytest.raises(ValueError) as raised,
            telemetry.run_span(run_id, "step", SpanKind.CONSUMER),
            telemetry.call_span("call"),
        ):
            raise ValueError(ROW)
    errors = [span.error for span in collector.spans(str(run_id))]
    assert len(errors) == 2 and all(error.startswith("ValueError at ") for error in errors)
    assert ROW not in collector.text()

    record = logging.makeLogRecord({"msg": "failed", "exc_info": (None, raised.value, None)})
    line = JsonLines("actor").format(record)
    assert json.loads(line)["error"].startswith("ValueError at ") and ROW not in line


@pytest.mark.parametrize(
    ("setting", "value", "traced", "measured"),
    [
        ("OTEL_EXPORTER_OTLP_ENDPOINT", "", False, False),
        ("OTEL_SDK_DISABLED", "true", False, False),
        ("OTEL_METRICS_EXPORTER", "none", True, False),
        ("OTEL_TRACES_EXPORTER", "none", False, True),
    ],
)
async def test_the_standard_variables_switch_each_signal_off(
    collector, monkeypatch, setting, value, traced, measured
):
    monkeypatch.setenv(setting, value)
    async with otlp.open_observers("toy", ["actor"]) as (observer,):
        assert (bool(observer.tracer), bool(observer.meter)) == (traced, measured)


@pytest.mark.long
async def test_a_collector_that_is_down_does_not_keep_a_process_from_ending(collector, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"http://127.0.0.1:{free_port()}")
    script = """if True:
        import asyncio, time
        from procuregraph_shared.runtime.otlp import open_observers
        async def main():
            async with open_observers("toy", ["one", "two"]) as observers:
                for observer in observers:
                    observer.tracer.start_span("step").end()
                    observer.meter.create_counter("steps").add(1)
                print(time.time())
        asyncio.run(main())
    """
    patient = os.environ | {"OTEL_EXPORTER_OTLP_TIMEOUT": "60"}
    stopping = subprocess.run([sys.executable, "-c", script], env=patient, capture_output=True)
    assert stopping.returncode == 0
    assert time.time() - float(stopping.stdout) < otlp.FLUSH_SECONDS + 10
