"""Laps are counted in the stored messages, and a chain that passes its limit is parked."""

import pytest

from procuregraph_shared.graph import GRAPH
from procuregraph_shared.runtime import send
from procuregraph_shared.runtime.topology import TooManyLaps
from tests.runtime.toy import Say, does, said


async def test_a_handler_that_would_loop_for_ever_is_parked_at_the_limit(toy):
    await toy.serve(first=does(said("lap") + send("first", Say())))
    await toy.submit(send("first", Say()))
    error = await toy.until("SELECT error FROM runtime.pending WHERE parked_at IS NOT NULL")
    assert error.startswith("TooManyLaps") and await toy.words() == ["lap"] * 3


def test_an_outer_lap_starts_the_inner_counts_afresh_and_never_the_other_way():
    laps = {"plan_next_order": 2, "check_tranche": 5, "reconcile_rail_status": 9}
    assert GRAPH.laps_after(laps, "prepare_rail", "execute_payment") == laps
    onward = GRAPH.laps_after(laps, "check_tranche", "prepare_rail")
    assert onward == {"plan_next_order": 2, "check_tranche": 6}
    with pytest.raises(TooManyLaps):
        GRAPH.laps_after({"demo_attack_gate": 1}, "demo_attack_gate", "propose_payment_attack")
