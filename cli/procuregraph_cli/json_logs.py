"""A service's log: one JSON object a line, on standard error."""

import faulthandler
import logging
from datetime import UTC, datetime
from typing import Annotated, Literal

import orjson
from opentelemetry import trace
from pydantic import BeforeValidator

from procuregraph_shared.runtime.errors import describe
from procuregraph_shared.runtime.settings import Settings
from procuregraph_shared.runtime.telemetry import current_run, observer


class LogSettings(Settings):
    log_level: Annotated[
        Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)
    ] = "info"


class JsonLines(logging.Formatter):
    def __init__(self, services: str) -> None:
        super().__init__()
        self.services = services

    def format(self, record: logging.LogRecord) -> str:
        message = record.getMessage()
        if record.name == "asyncio":  # Its further lines quote an error's text.
            message = message.partition("\n")[0]
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "service": observer.get().service or self.services,
            "logger": record.name,
            "message": message.encode(errors="replace").decode(),
        }
        if (run_id := current_run.get()) and run_id.int:
            line |= {"mission_id": run_id, "trace_id": run_id.hex}
        if (span := trace.get_current_span().get_span_context()).is_valid:
            line |= {"trace_id": f"{span.trace_id:032x}", "span_id": f"{span.span_id:016x}"}
        if record.exc_info and record.exc_info[1]:
            line["error"] = describe(record.exc_info[1])
        return orjson.dumps(line, option=orjson.OPT_UTC_Z).decode()


def start_logging(services: list[str]) -> None:
    level = logging.getLevelNamesMapping()[LogSettings().log_level.upper()]

    def is_wanted(record: logging.LogRecord) -> bool:
        # Below a warning, libraries log addresses, headers and bodies.
        return record.name.startswith("procuregraph") or record.levelno >= logging.WARNING

    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines(",".join(services)))
    handler.addFilter(is_wanted)
    logging.basicConfig(level=level, handlers=[handler], force=True)
    logging.captureWarnings(True)
    # A crash in a C library would otherwise leave no trace. This prints places, and no values.
    faulthandler.enable(file=2)
