"""A catalogue entry's description of another JSON API: templates out, JSON Pointers back."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Self

import orjson
from pydantic import AfterValidator, Field, JsonValue, model_validator

from procuregraph_shared.contracts.base import Contract

TEMPLATE_BYTES_MAX = 20_000

_PLACEHOLDERS = {
    "request": ("$instructions", "$labels", "$examples", "$items", "$texts", "$text"),
    "item": ("$id", "$text"),
    "example": ("$text", "$label"),
}


def _storable(value: JsonValue) -> JsonValue:
    try:
        text = orjson.dumps(value)
    except TypeError:
        raise ValueError("a number is too large, or tables are nested too deeply") from None
    if len(text) > TEMPLATE_BYTES_MAX or rb"\u0000" in text:
        raise ValueError(f"keep this under {TEMPLATE_BYTES_MAX:,} bytes, without NUL characters")
    return value


def _pointer(value: str) -> str:
    if value and not (value.startswith("/") and value.isprintable()):
        raise ValueError('write a JSON Pointer, like "/data/0/label", or "" for the whole value')
    return value


Json = Annotated[JsonValue, AfterValidator(_storable)]
JsonTable = Annotated[dict[str, JsonValue], AfterValidator(_storable)]
Pointer = Annotated[str, Field(max_length=200), AfterValidator(_pointer)]


class Shape(Contract):
    request: Json
    item: Json = {"id": "$id", "text": "$text"}
    example: Json = {"text": "$text", "label": "$label"}
    results: Pointer | None = None
    """Where the reply has its list of results. Without one, the reply is a single result."""
    result_id: Pointer | None = None
    """Without one, results are matched to items by position."""
    result_label: Pointer
    result_confidence: Pointer | None = None
    """Where a result says how sure it is, from 0 to 1."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        for name, known in _PLACEHOLDERS.items():
            if unknown := set(_placeholders(getattr(self, name))) - set(known):
                raise ValueError(
                    f"{name} has {min(unknown)}, which is none of {', '.join(known)}; "
                    "write $$ for a dollar sign"
                )
        used, in_item = set(_placeholders(self.request)), set(_placeholders(self.item))
        if not (used & {"$texts", "$text"} or ("$items" in used and "$text" in in_item)):
            raise ValueError("the request sends no rows; use $items, $texts or $text")
        if self.result_id is not None and not ("$items" in used and "$id" in in_item):
            raise ValueError("result_id needs a request whose $items carry $id")
        return self

    @property
    def takes_one_row(self) -> bool:
        return self.results is None or "$text" in _placeholders(self.request)


def fill(template: JsonValue, values: Mapping[str, Any]) -> Any:
    """A placeholder is a whole JSON value, so no text that fills one can change the shape."""
    if isinstance(template, dict):
        return {key: fill(value, values) for key, value in template.items()}
    if isinstance(template, list):
        return [fill(value, values) for value in template]
    if isinstance(template, str) and template.startswith("$"):
        return template[1:] if template.startswith("$$") else values[template]
    return template


def find(document: Any, pointer: str) -> Any:
    """What an RFC 6901 pointer names, or None."""
    for part in pointer.split("/")[1:]:
        if isinstance(document, dict):
            document = document.get(part.replace("~1", "/").replace("~0", "~"))
        elif isinstance(document, list) and part.isdecimal() and int(part) < len(document):
            document = document[int(part)]
        else:
            return None
    return document


def _placeholders(template: JsonValue) -> Iterator[str]:
    if isinstance(template, dict | list):
        for value in template.values() if isinstance(template, dict) else template:
            yield from _placeholders(value)
    elif isinstance(template, str) and template.startswith("$") and not template.startswith("$$"):
        yield template
