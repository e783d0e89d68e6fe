"""Two replicas of every service, one of which freezes past its lease and later carries on."""

import pytest

from procuregraph_shared.graph import GRAPH
from tests.faults.purchases import LASTING, assert_unharmed, until_true
from tests.support.ports import free_port

long = pytest.mark.long


async def frozen_in_a_purchase(product, processes, point):
    """The test talks to a gateway of its own, which never freezes."""
    first = processes.serve(*GRAPH.services, freeze_at=point, gateway_port=free_port())
    processes.serve("gateway")
    await product.ready()
    await product.add_vendor("seller", LASTING, trial=True, batch=20, concurrency=2)
    id = await product.start()
    await first.frozen()
    return id, first


@pytest.mark.parametrize(
    "point",
    [
        "before_call:purchase#3",
        pytest.param("after_signature:purchase#3", marks=long),
        pytest.param("after_call:purchase#3", marks=long),
        pytest.param("before_commit:check_tranche", marks=long),
        pytest.param("before_commit:confirm_settlement#3", marks=long),
        pytest.param("before_commit:authorize_and_reserve", marks=long),
    ],
)
async def test_a_replica_that_thaws_after_its_mission_has_ended_changes_nothing(
    unstarted, processes, point
):
    product = unstarted
    id, first = await frozen_in_a_purchase(product, processes, point)
    second = processes.serve(*GRAPH.services, gateway_port=free_port())
    await assert_unharmed(product, id)
    facts = await product.facts(id)

    second.kill()
    first.thaw()
    await product.call("POST", "/api/audit")  # Only the thawed replica is left to answer this.
    assert await product.facts(id) == facts
    await assert_unharmed(product, id)


async def test_a_replica_that_thaws_during_the_takeover_is_fenced_out(unstarted, processes):
    """Its message is still unhandled then, so only the fence stops it."""
    product = unstarted
    id, first = await frozen_in_a_purchase(product, processes, "after_signature:purchase")
    cut_short = await product.db.fetch("SELECT id FROM saga.calls WHERE state = 'sent'")
    second = processes.serve(
        *GRAPH.services, freeze_at="before_commit:execute_payment", gateway_port=free_port()
    )
    await second.frozen()
    await until_true(product, "SELECT fence = 2 FROM runtime.messages WHERE handled_at IS NULL")

    first.thaw()
    await until_true(product, "SELECT NOT EXISTS (SELECT FROM saga.calls WHERE state = 'sent')")
    second.thaw()
    await assert_unharmed(product, id)
    paid = "SELECT count(*) FROM saga.payments WHERE call_id = ANY($1)"
    assert cut_short
    assert await product.db.fetchval(paid, [call for (call,) in cut_short]) == 0
