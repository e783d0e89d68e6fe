"""Reads a receipt's file, and finds the events in it that are not as they were signed."""

import json
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import orjson
from pydantic import ValidationError

from procuregraph_shared.contracts.base import explain
from procuregraph_shared.contracts.facts import Event, MissionCreated, read_event
from procuregraph_shared.contracts.mission_ledger import MissionLedger
from procuregraph_shared.contracts.receipt import FORMAT, Receipt, is_signed
from procuregraph_shared.runtime.ledger import canonical, first_hash, next_hash

UNSIGNED = "the signature does not match: the receipt was changed after signing"


class NotAReceipt(ValueError):
    pass


class Damaged(ValueError):
    """The file says that it is a receipt, but is not shaped like one."""


def parse(content: bytes) -> tuple[Receipt, dict[str, Any]]:
    """The receipt, and the document as it is written, which is what the signature covers."""
    try:
        document = json.loads(content, object_pairs_hook=_each_key_once)
    except Damaged:
        raise
    except (ValueError, RecursionError):
        raise NotAReceipt("it is not complete JSON") from None
    if not isinstance(document, dict) or "format" not in document:
        raise NotAReceipt("it has no `format`")
    if document["format"] != FORMAT:
        raise NotAReceipt(f"its format is not {FORMAT}, the one that this version reads")
    try:
        canonical(document)
        return Receipt.model_validate(document), document
    except ValidationError as error:
        raise Damaged(explain(error.errors())) from None
    except orjson.JSONEncodeError:
        raise Damaged("it holds a value that no receipt has") from None


def open_receipt(content: bytes) -> Receipt:
    """A receipt that is as the key that it names signed it. Raises `NotAReceipt` or `Damaged`."""
    receipt, document = parse(content)
    if not is_signed(document):
        raise Damaged(UNSIGNED)
    return receipt


def _each_key_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    # Otherwise a person, or another parser, could read the copy that was not checked.
    members = dict(pairs)
    if len(members) != len(pairs):
        raise Damaged("a field is written twice")
    return members


def name(seq: int, type: str) -> str:
    return f"event {seq} ({type})"


def chain_problems(receipt: Receipt | MissionLedger) -> Iterator[str]:
    """Each event is held against its own two signed links, so one fault hides no other."""
    hashes = [first_hash(receipt.mission_id), *(bytes.fromhex(link.hash) for link in receipt.chain)]
    names = {seq: name(seq, link.type) for seq, link in enumerate(receipt.chain, 1)}
    seen: dict[int, None] = {}
    for event in receipt.events:
        if event.seq not in names:
            yield f"event {event.seq} was added: the chain has {len(names)} events"
        elif event.seq in seen:
            yield f"{names[event.seq]} is there twice"
        else:
            seen[event.seq] = None
            if next_hash(hashes[event.seq - 1], event.body) != hashes[event.seq]:
                yield f"{names[event.seq]} was edited or replaced: it does not match its hash"
    for before, after in pairwise(seen):
        if after < before:
            yield f"{names[after]} is out of order: it comes after {names[before]}"
    last = max(seen, default=0)
    for seq in sorted(names.keys() - seen.keys()):
        yield f"{names[seq]} {'was dropped' if seq < last else 'was cut off the end'}"


def events_of(receipt: Receipt | MissionLedger) -> list[Event]:
    """The events of a receipt whose chain holds. Raises `Damaged` at the first unreadable one."""
    events = []
    for stored, link in zip(receipt.events, receipt.chain, strict=True):
        try:
            event = read_event(stored.seq, stored.body)
            is_canonical = canonical(orjson.loads(stored.body)) == stored.body.encode()
        except (ValueError, LookupError, TypeError):
            raise Damaged(
                f"{name(stored.seq, link.type)} cannot be read by this version; "
                f"it was issued by {receipt.software}"
            ) from None
        if not is_canonical or event.fact.type != link.type:
            raise Damaged(f"{name(stored.seq, link.type)} is not written as the ledger writes it")
        events.append(event)
    return events


def intact_events(ledger: Receipt | MissionLedger) -> list[Event]:
    """A mission's events. Raises `Damaged`, which names the first fault."""
    if problem := next(chain_problems(ledger), None):
        raise Damaged(problem)
    if isinstance(ledger, MissionLedger) and all(link.hash != ledger.head for link in ledger.chain):
        raise Damaged("its latest events are missing")
    events = events_of(ledger)
    if not (events and isinstance(events[0].fact, MissionCreated)):
        raise Damaged("the ledger does not start with its mission's creation")
    return events
