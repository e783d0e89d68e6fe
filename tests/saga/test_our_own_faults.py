"""A fault in our own code gets a bounded number of tries, and strands no money."""

from dataclasses import replace
from itertools import count

import pytest

from procuregraph_saga.apis.labels import LabelsApi
from tests.faults.purchases import LASTING, assert_nothing_is_left_over, assert_unharmed
from tests.support.waiting import eventually


def broken(*_):
    raise RuntimeError("a bug")


async def parked_at_the_first_call(product, monkeypatch, method):
    await product.db.execute("UPDATE runtime.nodes SET attempts_max = 3")
    await product.add_vendor("seller", LASTING)
    monkeypatch.setattr(LabelsApi, method, broken)
    id = await product.start()
    mission = await product.until(id, lambda mission: mission["reason"] == "message_parked")
    tries = await product.db.fetch(
        "SELECT failures FROM runtime.messages WHERE node = 'execute_payment'"
    )
    assert [failures for (failures,) in tries] == [3] and mission["reserved"] != "0.00"
    return id


@pytest.mark.parametrize("method", ["encode", "__init__"])
async def test_an_api_that_raises_is_parked_and_a_cancel_returns_the_money(
    product, monkeypatch, method
):
    id = await parked_at_the_first_call(product, monkeypatch, method)
    await product.call("POST", f"/api/missions/{id}/cancel")
    mission = await product.ended(id)
    assert (mission["status"], mission["spent"]) == ("cancelled", "0.00")
    await assert_nothing_is_left_over(product, mission)


async def test_once_the_api_is_mended_an_admins_retry_finishes_the_mission(product, monkeypatch):
    with monkeypatch.context() as bug:
        id = await parked_at_the_first_call(product, bug, "encode")
    (case,) = await product.cases()
    await product.call("POST", f"/api/cases/{case['id']}/resolve", {"reason": "mended"})
    await assert_unharmed(product, id)


@pytest.mark.parametrize("change", ["other bytes", "an error"])
async def test_a_call_that_cannot_be_resent_as_it_was_paid_for_ends_its_order(
    product, monkeypatch, change
):
    encode, calls = LabelsApi.encode, count()

    def upgraded(api, name, texts):
        request = encode(api, name, texts)
        if next(calls) == 0:
            return request
        return broken() if change == "an error" else replace(request, body=request.body + b" ")

    monkeypatch.setattr(LabelsApi, "encode", upgraded)
    await product.add_vendor("seller", LASTING | {"fault": "paid_then_502", "serves_resend": True})
    mission = await product.buy()

    assert mission["auditions"][0]["rejected"] == "paid_not_delivered"
    assert [call.resent for call in await product.facts(mission["id"], "call.sent")] == [False]
    assert len(product.transfers()) == 1
    await assert_nothing_is_left_over(product, mission)
    await product.assert_money_is_right(mission)


async def test_a_rail_that_raises_in_every_call_runs_out_of_tries(product, monkeypatch):
    monkeypatch.setattr("procuregraph_saga.rails.metered.Metered.execute", broken)
    await product.add_vendor("seller", rail="metered")
    id = await product.start()
    await eventually(lambda: product.facts(id, "mission.ended"))
    assert len(await product.facts(id, "call.sent")) <= 3
    await assert_nothing_is_left_over(product, await product.mission(id))
