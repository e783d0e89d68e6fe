"""The mission graph as another version of the program might have it."""

from dataclasses import replace

from procuregraph_shared.graph import GRAPH
from procuregraph_shared.runtime.topology import Topology


def with_nodes(nodes):
    return Topology(GRAPH.name, nodes, start=GRAPH.start, exit=GRAPH.exit, door=GRAPH.door)


def changed(name, **changes):
    nodes = GRAPH.nodes.values()
    return with_nodes(replace(node, **changes) if node.name == name else node for node in nodes)
