"""The mission graph as another version of the program might have it."""

from dataclasses import replace

from procuregraph_shared.graph import GRAPH


def changed(name, **changes):
    nodes = GRAPH.nodes.values()
    return GRAPH.with_nodes(
        replace(node, **changes) if node.name == name else node for node in nodes
    )
