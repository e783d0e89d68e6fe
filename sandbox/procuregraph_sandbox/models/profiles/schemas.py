"""Walks a JSON schema."""

from collections.abc import Iterator
from typing import Any


def subschemas(schema: object) -> Iterator[dict[str, Any]]:
    """A schema, and all that are nested in it."""
    if isinstance(schema, list):
        for each in schema:
            yield from subschemas(each)
    elif isinstance(schema, dict):
        yield schema
        for keyword in ("items", "prefixItems", "anyOf", "oneOf", "allOf"):
            yield from subschemas(schema.get(keyword))
        for keyword in ("properties", "$defs"):
            if isinstance(named := schema.get(keyword), dict):
                yield from subschemas(list(named.values()))


def is_open_object(schema: dict[str, Any]) -> bool:
    return schema.get("type") == "object" and schema.get("additionalProperties") is not False
