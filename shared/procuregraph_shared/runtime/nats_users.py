"""Who may do what on NATS, worked out from a topology."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from procuregraph_shared.runtime.topology import OUTSIDE, Topology

OPERATOR = "operator"
"""A person who watches runs, reads their history and republishes messages."""
EVENTS = "events"
"""Another system, which reads the feed of ledger events."""

_API = "$JS.API"


@dataclass(frozen=True)
class Rights:
    publish: frozenset[str]
    subscribe: frozenset[str]
    never_publish: frozenset[str] = frozenset()


def inbox_prefix(user: str | None) -> str:
    """Deliveries arrive in inboxes, so with a common prefix any user could read them all."""
    return f"_INBOX_{user}" if user else "_INBOX"


def stream_keeper(topology: Topology) -> str:
    """The only service that may reconfigure the stream: the one that can stall any run anyway."""
    return topology.nodes[topology.exit].service


def users(topology: Topology) -> dict[str, Rights]:
    """A user for each service, named after it, then the operator and the feed's reader."""
    services = {name: rights_of(topology, name, [name]) for name in topology.services}
    return services | {OPERATOR: _operator(topology), EVENTS: _feed_reader(topology)}


def rights_of(topology: Topology, user: str, services: Iterable[str]) -> Rights:
    """For a process that runs these services."""
    publish, subscribe = {topology.ledger_subject("*")}, {f"{inbox_prefix(user)}.>"}
    for service in services:
        publish |= _along_edges(topology, service)
        if service == topology.gateway:
            publish |= _as_gateway(topology)
            subscribe.add(topology.ledger_subject("*"))
        else:
            publish |= _as_actor(topology, service)
    return Rights(frozenset(publish), frozenset(subscribe))


def authorization(rights: Mapping[str, Rights], passwords: Mapping[str, str]) -> dict[str, Any]:
    """The `authorization` block of nats-server's configuration."""

    def permissions(own: Rights) -> dict[str, Any]:
        denied = {"deny": sorted(own.never_publish)} if own.never_publish else {}
        return {
            "publish": {"allow": sorted(own.publish)} | denied,
            "subscribe": {"allow": sorted(own.subscribe)},
        }

    return {
        "users": [
            {"user": user, "password": passwords[user], "permissions": permissions(own)}
            for user, own in rights.items()
        ]
    }


def _stream(topology: Topology) -> str:
    return topology.name.upper()


def _feed(topology: Topology) -> tuple[str, str]:
    return f"{_stream(topology)}_EVENTS", f"{topology.name}.events.*"


def _along_edges(topology: Topology, service: str) -> set[str]:
    owners = {OUTSIDE: topology.gateway} | {n.name: n.service for n in topology.nodes.values()}
    return {
        topology.subject(target, "*")
        for sender, target in topology.edges
        if owners[sender] == service != owners[target]
    }


def _as_actor(topology: Topology, service: str) -> set[str]:
    # All of its own subjects, so that its relay delivers to a node that NATS has not heard of.
    stream, own = _stream(topology), f"{topology.name}.{service}.*.*"
    verbs = ["INFO", "CREATE", *(["UPDATE"] if service == stream_keeper(topology) else [])]
    return {
        own,
        *(f"{_API}.STREAM.{verb}.{stream}" for verb in verbs),
        f"{_API}.CONSUMER.CREATE.{stream}.{service}.{own}",
        f"{_API}.CONSUMER.INFO.{stream}.{service}",
        *_consuming(stream, service),
    }


def _as_gateway(topology: Topology) -> set[str]:
    feed, subjects = _feed(topology)
    verbs = ("INFO", "CREATE", "UPDATE", "PURGE", "MSG.GET")
    lags = f"{_API}.CONSUMER.INFO.{_stream(topology)}.*"
    return {subjects, lags, *(f"{_API}.STREAM.{verb}.{feed}" for verb in verbs)}


def _consuming(stream: str, consumer: str) -> set[str]:
    return {
        f"{_API}.CONSUMER.MSG.NEXT.{stream}.{consumer}",
        f"$JS.ACK.{stream}.{consumer}.>",
        f"$JS.ACK.*.*.{stream}.{consumer}.>",  # The longer form, with a domain and an account.
    }


def _controlling(stream: str, consumer: str) -> set[str]:
    return {
        f"{_API}.CONSUMER.CREATE.{stream}.{consumer}",
        f"{_API}.CONSUMER.CREATE.{stream}.{consumer}.>",
        f"{_API}.CONSUMER.DURABLE.CREATE.{stream}.{consumer}",
        f"{_API}.CONSUMER.DELETE.{stream}.{consumer}",
        *_consuming(stream, consumer),
    }


def _reading(stream: str) -> set[str]:
    return {
        f"{_API}.INFO",
        f"{_API}.STREAM.NAMES",
        *(f"{_API}.STREAM.{verb}.{stream}" for verb in ("INFO", "MSG.GET")),
        *(f"{_API}.CONSUMER.{verb}.{stream}" for verb in ("NAMES", "LIST", "CREATE")),
        f"{_API}.CONSUMER.INFO.{stream}.*",
        f"$JS.FC.{stream}.>",
        *_controlling(stream, "*"),
    }


def _operator(topology: Topology) -> Rights:
    stream, (feed, _) = _stream(topology), _feed(topology)
    publish = {f"{topology.name}.*.*.*", f"{_API}.STREAM.LIST"} | _reading(stream) | _reading(feed)
    taken = {subject for service in topology.services for subject in _controlling(stream, service)}
    return Rights(frozenset(publish), frozenset({">"}), frozenset(taken))


def _feed_reader(topology: Topology) -> Rights:
    feed, subjects = _feed(topology)
    return Rights(frozenset(_reading(feed)), frozenset({subjects, f"{inbox_prefix(EVENTS)}.>"}))
