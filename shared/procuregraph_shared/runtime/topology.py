"""A graph of nodes as data. Subjects, consumers, enforced edges and diagrams derive from it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from graphlib import CycleError, TopologicalSorter
from typing import Any

from pydantic import BaseModel, ConfigDict

from procuregraph_shared.runtime.ledger import digest

OUTSIDE = "outside"
"""The sender of messages that enter through the gateway rather than from a node."""


class Message(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Exit(Message):
    """Sending one halts the run. The first reason stands, and other branches then follow it."""

    reason: str
    detail: str | None = None


class Obeys(StrEnum):
    """Which of a run's control flags the runtime applies before a node's step."""

    EVERYTHING = "everything"
    """Waits while the run is paused, and is passed over once it is halted."""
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
    """The gateway may write to it."""
    aside: bool = False
    """It is not part of the flow: the exit does not wait for it, and it may outlive the run."""
    standby: bool = False
    """It starts no work, so it also runs on a service that must advance no run."""
    formerly: tuple[str, ...] = ()
    """Names under which an earlier release may have stored messages for it."""


@dataclass(frozen=True)
class Loop:
    """Edges that close a cycle, and how often one chain of messages may take them.

    Each stored message carries the laps that led to it, so a restart forgets none.
    """

    sender: str
    targets: tuple[str, ...]
    laps_max: int


class TooManyLaps(Exception):
    pass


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
        gateway: str,
        on_halt: str | None = None,
        loops: Iterable[Loop] = (),
        extensions: Iterable[str] = (),
    ) -> None:
        self.name = name
        self.nodes = {node.name: node for node in nodes}
        self.addressed = {
            name: node for node in self.nodes.values() for name in (node.name, *node.formerly)
        }
        """The node that takes a stored message, by the name that the message has."""
        self.start = start
        self.exit = exit
        self.on_halt = on_halt or exit
        """Where the branches of a halted run go."""
        self.loops = {loop.sender: loop for loop in loops}
        """Outermost first: a lap of one starts the count of those after it afresh."""
        self.gateway = gateway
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
        # `graph --json` was released with the key "door".
        ends = {
            "start": self.start,
            "exit": self.exit,
            "on_halt": self.on_halt,
            "door": self.gateway,
        }
        loops = list(map(vars, self.loops.values()))
        return {**ends, "nodes": nodes, "loops": loops, "extensions": self.extensions}

    def with_nodes(self, nodes: Iterable[Node]) -> "Topology":
        ends = {"start": self.start, "exit": self.exit, "on_halt": self.on_halt}
        return Topology(self.name, nodes, gateway=self.gateway, loops=self.loops.values(), **ends)

    def _edges(self) -> Iterator[tuple[str, str]]:
        for node in self.nodes.values():
            for target in (*node.goes_to, *node.tells):
                yield node.name, target
            if self._is_lap(node.name, node.name):
                yield node.name, node.name
            if node.entry:
                yield OUTSIDE, node.name
            if node.obeys is Obeys.EVERYTHING:
                yield node.name, self.on_halt

    @property
    def services(self) -> list[str]:
        return sorted({self.gateway, *(node.service for node in self.nodes.values())})

    def role(self, service: str) -> str:
        return f"{self.name}_{service}"

    def subject(self, node: str, run_id: object) -> str:
        return f"{self.name}.{self.addressed[node].service}.{node}.{run_id}"

    def ledger_subject(self, run_id: object) -> str:
        """Where to hear that a run's ledger has grown."""
        return f"{self.name}.ledger.{run_id}"

    def check_edge(self, sender: str, node: str, message: Message) -> None:
        if (sender, node) not in self.edges:
            raise UndeclaredEdge(f"{sender} may not send to {node}")
        if not isinstance(message, self.nodes[node].message):
            raise UndeclaredEdge(f"{node} does not take {type(message).__name__}")

    def laps_after(self, laps: Mapping[str, int], sender: str, node: str) -> dict[str, int]:
        """The laps of a message along this edge, given those of the message that caused it."""
        if not self._is_lap(sender, node):
            return dict(laps)
        if (lap := laps.get(sender, 0) + 1) > self.loops[sender].laps_max:
            raise TooManyLaps(sender)
        outer = list(self.loops)[: list(self.loops).index(sender)]
        return {name: laps[name] for name in outer if name in laps} | {sender: lap}

    def _is_lap(self, sender: str, node: str) -> bool:
        return sender in self.loops and node in self.loops[sender].targets

    def reachable_from(self, origin: str, *, halted: bool = True) -> set[str]:
        """With `halted`, also by the way out that a halt opens."""
        seen, frontier = {origin}, [origin]
        while frontier:
            node = self.nodes[frontier.pop()]
            way_out = [self.on_halt] if halted and node.obeys is Obeys.EVERYTHING else []
            found = {*node.goes_to, *node.tells, *way_out}.intersection(self.nodes) - seen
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
            elif self.exit not in self.reachable_from(node.name, halted=False):
                yield f"{node.name} cannot reach {self.exit}"
        if self.nodes[self.exit].goes_to:
            yield f"{self.exit} is the exit, yet the flow goes on from it"
        yield from self._unbounded_cycles()

    def _unbounded_cycles(self) -> Iterator[str]:
        """If the edges that count no lap form no cycle, every chain of messages ends.

        An endless chain would take some loop for ever. The outermost such loop would at last be
        started afresh by none, and would then pass its limit.
        """
        uncounted = TopologicalSorter[str]()
        for sender, target in sorted(self.edges):
            if not self._is_lap(sender, target):
                uncounted.add(target, sender)
        try:
            uncounted.prepare()
        except CycleError as cycle:
            yield f"nothing bounds the cycle {' → '.join(cycle.args[1])}"
