"""The topology audit."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path

import pytest

from procuregraph_saga.service import open_handlers
from procuregraph_shared.graph import GRAPH, mermaid, problems
from procuregraph_shared.runtime.topology import Obeys, Topology


def changed(name, **changes):
    nodes = [
        replace(node, **changes) if node.name == name else node for node in GRAPH.nodes.values()
    ]
    return Topology(GRAPH.name, nodes, start=GRAPH.start, exit=GRAPH.exit, door=GRAPH.door)


def test_the_graph_passes_its_audit():
    assert list(problems(GRAPH)) == []


@pytest.mark.parametrize(
    ("graph", "problem"),
    [
        (
            changed("demo_attack_gate", goes_to=("verify_outcome",)),
            "propose_payment_attack cannot be reached",
        ),
        (changed("remediate_outcome", goes_to=()), "remediate_outcome cannot reach reconcile"),
        (changed("reconcile", goes_to=("fund_mission",)), "reconcile is the exit"),
        (changed("fund_mission", goes_to=("nowhere", "reconcile")), "unknown node, nowhere"),
        (changed("check_tranche", model="buyer"), "check_tranche handles payment"),
        (
            changed("remediate_outcome", goes_to=("propose_payment",)),
            "leads to authorize_and_reserve",
        ),
        (changed("interpret_brief", leased=False), "must be leased"),
        (changed("verify_outcome", model="outcome_verifier", leased=True), "must be aside"),
        (changed("prepare_rail", obeys=Obeys.EVERYTHING), "with its reservation still open"),
    ],
)
def test_the_audit_names_what_is_wrong(graph, problem):
    assert any(problem in found for found in problems(graph))


@pytest.mark.parametrize("service", sorted(set(GRAPH.services) - {GRAPH.door}))
async def test_each_service_handles_exactly_its_own_nodes(service):
    if service == "saga":
        async with open_handlers() as handlers:
            handled = set(handlers)
    else:
        handled = {
            each.__name__ for each in import_module(f"procuregraph_{service}.service").HANDLERS
        }
    assert handled == {node.name for node in GRAPH.nodes.values() if node.service == service}


def test_the_diagram_in_the_docs_is_current():
    page = (Path(__file__).parents[2] / "docs" / "architecture.md").read_text()
    assert f"```mermaid\n{mermaid(GRAPH)}\n```" in page, "paste in `procuregraph graph`"
