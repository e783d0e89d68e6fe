"""A change of graph under missions in flight."""

from datetime import timedelta
from uuid import uuid4

import pytest

from procuregraph_cli import dependencies, services
from procuregraph_shared.contracts.messages import Propose, ReviewPayment
from procuregraph_shared.graph import GRAPH
from procuregraph_shared.runtime import send
from procuregraph_shared.runtime.migrate import MigrationError, migrate
from procuregraph_shared.runtime.store import OtherTopology, Store
from tests.support.graphs import changed
from tests.support.processes import all_but
from tests.support.vendors import add_metered, receipt_problems
from tests.support.waiting import eventually

PACKAGES = [f"procuregraph_{service}" for service in GRAPH.services]


@pytest.fixture
async def in_flight(unstarted):
    """A mission that has paid for its purchase and waits at `verify_outcome`'s service."""
    async with unstarted.in_process(all_but("verifier")):
        await unstarted.ready()
        await add_metered(unstarted, "acme", "0.001")
        id = await unstarted.start()
        query = "SELECT true FROM runtime.pending WHERE node = 'check_tranche'"
        await eventually(lambda: unstarted.db.fetchval(query))
    return id


async def test_a_mission_in_flight_survives_an_upgrade_and_records_both_versions(
    unstarted, in_flight, monkeypatch
):
    newer = changed("verify_outcome", attempts_max=9)
    await migrate(unstarted.database_url, newer, PACKAGES, {})

    with pytest.raises(OtherTopology, match=f"{GRAPH.digest}.*{newer.digest}"):
        await services.run_services(["verifier"])

    monkeypatch.setattr(services, "GRAPH", newer)
    monkeypatch.setattr(dependencies, "GRAPH", newer)
    async with unstarted.in_process():
        await unstarted.ready()
        mission = await unstarted.ended(in_flight)
        assert mission["status"] == "completed"
        assert mission["versions"]["topology"] == [GRAPH.digest, newer.digest]
        assert await receipt_problems(unstarted, mission) == []


async def test_an_upgrade_that_would_strand_a_mission_is_refused(unstarted, in_flight):
    without_it = GRAPH.with_nodes(
        node for node in GRAPH.nodes.values() if node.name != "check_tranche"
    )
    for newer, reason in [
        (without_it, "lacks that node"),
        (changed("check_tranche", message=Propose), "cannot read its message"),
    ]:
        with pytest.raises(MigrationError, match=f"{in_flight} waits at check_tranche.*{reason}"):
            await migrate(unstarted.database_url, newer, PACKAGES, {})
    assert await unstarted.db.fetchval("SELECT digest FROM runtime.deployment") == GRAPH.digest


async def test_a_plugin_can_go_only_once_no_mission_is_in_flight(unstarted, in_flight):
    await unstarted.db.execute("UPDATE runtime.deployment SET digest = '', extensions = '{apis/x}'")
    with pytest.raises(MigrationError, match="lacks apis/x"):
        await migrate(unstarted.database_url, GRAPH, PACKAGES, {})

    # What is left of an ended mission, such as the timer that watches a card.
    await unstarted.db.execute("UPDATE runtime.messages SET handled_at = now()")
    watch = send("review_payment", ReviewPayment(payment_id=uuid4()), after=timedelta(days=1))
    await Store(unstarted.db, GRAPH).submit(uuid4(), watch)
    await migrate(unstarted.database_url, GRAPH, PACKAGES, {})
    await Store(unstarted.db, GRAPH).check_topology()
