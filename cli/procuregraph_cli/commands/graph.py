import click

from procuregraph_cli.commands import json_option, sandbox_option
from procuregraph_cli.terminal import answer, table
from procuregraph_shared.graph import GRAPH, mermaid


@click.command("graph")
@click.option("--mermaid", "as_mermaid", is_flag=True, help="Print a Mermaid diagram.")
@sandbox_option
@json_option
def command(as_mermaid: bool, sandbox: bool, as_json: bool) -> None:
    """Print the graph that every mission follows. It needs no server."""
    if as_mermaid and not as_json:
        click.echo(mermaid(GRAPH))
        return
    nodes = GRAPH.nodes.values()
    rows = [
        (node.stage, node.name, node.service, ", ".join(node.goes_to + node.tells))
        for node in nodes
    ]
    document = {"digest": GRAPH.digest, **GRAPH.describe()}
    answer(as_json, document, table(["Stage", "Node", "Service", "Goes to"], rows))
