"""Each run's hash chain of facts. PostgreSQL appends to it; this module writes and checks it."""

import hashlib
from datetime import datetime
from typing import Any, ClassVar
from uuid import UUID

import orjson
from pydantic import BaseModel, ConfigDict


class Fact(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    type: ClassVar[str]


def canonical(value: Any) -> bytes:
    """Compact UTF-8 JSON with sorted keys, so equal values have equal bytes."""
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS | orjson.OPT_UTC_Z)


def digest(value: Any) -> str:
    return hashlib.sha256(canonical(value)).hexdigest()


def event_body(fact: Fact, node: str, at: datetime, topology: str) -> str:
    """Each event names the digest of its topology, since a run may outlast an upgrade."""
    origin = {"node": node, "at": at, "topology": topology}
    return canonical({"type": fact.type, "data": fact.model_dump(mode="json"), **origin}).decode()


def first_hash(run_id: UUID) -> bytes:
    """A chain starts from its run's id, so events cannot be moved to another run."""
    return hashlib.sha256(str(run_id).encode()).digest()


def next_hash(previous: bytes, body: str) -> bytes:
    return hashlib.sha256(previous + body.encode()).digest()
