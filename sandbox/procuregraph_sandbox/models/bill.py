"""What a model server itself counts as owed, and the files in which vendors export that."""

import csv
import io
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

_OPENROUTER_COLUMNS = """generation_id created_at cost_total cost_web_search cost_cache
cost_file_processing byok_usage_inference tokens_prompt tokens_completion tokens_reasoning
tokens_cached model_permaslug provider_name variant cancelled streamed user finish_reason_raw
finish_reason_normalized generation_time_ms time_to_first_token_ms app_name api_key_name"""
_OPENAI_COLUMNS = """start_time end_time start_time_iso end_time_iso project_id num_model_requests
user_id api_key_id model batch service_tier input_tokens output_tokens input_cached_tokens
input_uncached_tokens"""


@dataclass(frozen=True)
class Charge:
    request_id: str
    """As in the reply's header or, where the vendor sends none, the completion's id."""
    completion_id: str
    at: datetime
    model: str
    endpoint: str
    input_tokens: int
    """With `cached_tokens`, as `output_tokens` is with `reasoning_tokens`."""
    cached_tokens: int
    output_tokens: int
    reasoning_tokens: int
    micros: int
    finish_reason: str

    @property
    def dollars(self) -> Decimal:
        return Decimal(self.micros).scaleb(-6)


@dataclass
class Bill:
    charges: list[Charge] = field(default_factory=list)
    refused: Counter[str] = field(default_factory=Counter)

    @classmethod
    def joined(cls, bills: Sequence["Bill"]) -> "Bill":
        charges = sorted((each for bill in bills for each in bill.charges), key=lambda c: c.at)
        return cls(charges, sum((bill.refused for bill in bills), Counter()))

    def total(self, name: str) -> int:
        return sum(getattr(charge, name) for charge in self.charges)

    def summary(self) -> dict[str, Any]:
        summed = ("micros", "input_tokens", "cached_tokens", "output_tokens", "reasoning_tokens")
        counts = {"served": len(self.charges), "refused": self.refused.total()}
        details = {"refusals": self.refused, "charges": self.charges}
        return {name: self.total(name) for name in summed} | counts | details


def openrouter_export(bill: Bill) -> str:
    """A line for each request."""
    return _csv(_OPENROUTER_COLUMNS, map(_generation, bill.charges))


def openai_export(bill: Bill) -> str:
    """A line for each day and model, with tokens and no cost."""
    days: dict[tuple[date, str], Bill] = defaultdict(Bill)
    for charge in bill.charges:
        days[charge.at.date(), charge.model].charges.append(charge)
    return _csv(_OPENAI_COLUMNS, (_day(day, model, part) for (day, model), part in days.items()))


def _generation(charge: Charge) -> dict[str, object]:
    return {
        "generation_id": charge.request_id,
        "created_at": charge.at.replace(tzinfo=None).isoformat(" ", "milliseconds"),
        "cost_total": f"{charge.dollars:f}",
        "byok_usage_inference": 0,
        "tokens_prompt": charge.input_tokens,
        "tokens_completion": charge.output_tokens,
        "tokens_reasoning": charge.reasoning_tokens,
        "tokens_cached": charge.cached_tokens,
        "model_permaslug": charge.model,
        "provider_name": charge.endpoint,
        "variant": "standard",
        "cancelled": "false",
        "streamed": "false",
        "finish_reason_raw": charge.finish_reason,
        "finish_reason_normalized": charge.finish_reason,
    }


def _day(day: date, model: str, bill: Bill) -> dict[str, object]:
    start = datetime.combine(day, time(), UTC)
    end = start + timedelta(days=1)
    return {
        "start_time": int(start.timestamp()),
        "end_time": int(end.timestamp()),
        "start_time_iso": start.isoformat(),
        "end_time_iso": end.isoformat(),
        "num_model_requests": len(bill.charges),
        "model": model,
        "input_tokens": bill.total("input_tokens"),
        "output_tokens": bill.total("output_tokens"),
        "input_cached_tokens": bill.total("cached_tokens"),
        "input_uncached_tokens": bill.total("input_tokens") - bill.total("cached_tokens"),
    }


def _csv(columns: str, rows: Iterable[dict[str, object]]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, columns.split(), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()
