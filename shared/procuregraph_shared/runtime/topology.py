"""A graph of nodes as data. Subjects, consumers, enforced edges and diagrams derive from it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from pydantic import BaseModel, ConfigDict

from procuregraph_shared.runtime.ledger import digest

OUTSIDE = "outside"
"""The sender of messages that enter through the door rather than from a node."""


class Message(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Exit(Message):
    """Sent to the exit node. The first reason halts the run; other branches then follow it."""

    reason: str
    detail: str | None = None


class Obeys(StrEnum):
    """Which of a run's control flags the runtime applies before a node's step."""

    EVERYTHING = "everything"
    """Waits while the run is paused, and goes straight to the exit once it is halted."""
    PAUSE = "pause"
    """Waits while the run is paused. Once it is halted, the handler runs and winds down."""
    NOTHING = "nothing"
    """Always runs: it follows something that is already in flight."""


@dataclass(frozen=True)
class Node:
    name: str
    service: str
    stage: str
    message: type[Message]
    goes_to: tuple[str, ...] = ()
    tells: tuple[str, ...] = ()
    """Nodes aside from the flow that it may also write to."""
    obeys: Obeys = Obeys.EVERYTHING
    leased: bool = False
    """It makes slow outside calls, so it runs under a renewed lease and may save as it goes."""
    independent: bool = False
    """No other branch can invalidate what it read, so it never reads again for their sake."""
    attempts_max: int = 5
    model: str | None = None
    entry: bool = False
    """The door may write to it."""
    aside: bool = False
    """It is not part of the flow: the exit does not wait for it, and it may outlive the run."""
    standby: bool = False
    """It starts no work, so it also runs on a service that must advance no run."""


class UndeclaredEdge(Exception):
    pass


class Topology:
    def __init__(
        self,
        name: str,
        nodes: Iterable[Node],
        *,
        start: str,
        exit: str,
        door: str,
        extensions: Iterable[str] = (),
    ) -> None:
        self.name = name
        self.nodes = {node.name: node for node in nodes}
        self.start = start
        self.exit = exit
        self.door = door
        """The service that opens and controls runs."""
        self.extensions = sorted(extensions)
        """The names of optional parts that runs may come to rely on."""
        self.edges = frozenset(self._edges())
        self.digest = digest(self.describe())[:16]
        """All the services of one deployment have the same."""

    def describe(self) -> dict[str, Any]:
        nodes = [
            vars(node) | {"message": {node.message.__name__: sorted(node.message.model_fields)}}
            for node in self.nodes.values()
        ]
        ends = {"start": self.start, "exit": self.exit, "door": self.door}
        return {**ends, "nodes": nodes, "extensions": self.extensions}

    def _edges(self) -> Iterator[tuple[str, str]]:
        for node in self.nodes.values():
            for target in (node.name, *node.goes_to, *node.tells):
                yield node.name, target
            if node.entry:
                yield OUTSIDE, node.name
            if node.obeys is Obeys.EVERYTHING:
                yield node.name, self.exit

    @property
    def services(self) -> list[str]:
        return sorted({self.door, *(node.service for node in self.nodes.values())})

    def role(self, service: str) -> str:
        return f"{self.name}_{service}"

    def subject(self, node: str, run_id: object) -> str:
        return f"{self.name}.{self.nodes[node].service}.{node}.{run_id}"

    def ledger_subject(self, run_id: object) -> str:
        """Where to hear that a run's ledger has grown."""
        return f"{self.name}.ledger.{run_id}"

    def check_edge(self, sender: str, node: str, message: Message) -> None:
        if (sender, node) not in self.edges:
            raise UndeclaredEdge(f"{sender} may not send to {node}")
        if not isinstance(message, self.nodes[node].message):
            raise UndeclaredEdge(f"{node} does not take {type(message).__name__}")

    def reachable_from(self, origin: str) -> set[str]:
        seen, frontier = {origin}, [origin]
        while frontier:
            node = self.nodes[frontier.pop()]
            found = {name for name in (*node.goes_to, *node.tells) if name in self.nodes} - seen
            seen |= found
            frontier.extend(found)
        return seen

    def problems(self) -> Iterator[str]:
        """Everything that would let a run get lost in this graph."""
        entries = [node.name for node in self.nodes.values() if node.entry]
        entered = set().union(*map(self.reachable_from, entries))
        for node in self.nodes.values():
            for target in (*node.goes_to, *node.tells):
                if target not in self.nodes:
                    yield f"{node.name} names an unknown node, {target}"
                elif self.nodes[target].aside != (target in node.tells):
                    yield f"{node.name} → {target}: `tells` is for nodes aside, and only for them"
            if node.name not in entered:
                yield f"{node.name} cannot be reached"
            if node.aside:
                if node.goes_to or node.obeys is not Obeys.NOTHING:
                    yield f"{node.name} is aside, so it can neither join nor obey the flow"
            elif self.exit not in self.reachable_from(node.name):
                yield f"{node.name} cannot reach {self.exit}"
        if self.nodes[self.exit].goes_to:
            yield f"{self.exit} is the exit, yet the flow goes on from it"
