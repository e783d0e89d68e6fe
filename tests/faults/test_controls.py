"""Pause, cancel, the spending stop and deadlines, met by missions that are paying."""

from datetime import datetime, timedelta
from functools import partial
from uuid import UUID

import pytest

from procuregraph_cli import services
from procuregraph_shared.runtime.actor import Actor
from tests.faults import tour
from tests.faults.purchases import (
    LASTING,
    assert_each_call_was_paid_once,
    assert_nothing_is_left_over,
    assert_result_is_complete,
    assert_unharmed,
    held_in_mid_purchase,
    opened_between,
    release,
    signatures_seen,
    until_held_back,
)
from tests.support.waiting import eventually

pytestmark = pytest.mark.usefixtures("quick_relay")


class Tourist:
    """A touring mission that meets a control just as the handler of one stop begins."""

    def __init__(self, product, control, target):
        self.product, self.control, self.target = product, control, target
        self.name = f"{tour.STOPS[target]}-{target}"
        self.stop, self.reply = 0, None

    async def reach(self, node):
        if self.stop < len(tour.STOPS) and node == tour.STOPS[self.stop]:
            stop, self.stop = self.stop, self.stop + 1
            tour.arrive(self.product, self.name, stop)
            if stop == self.target:
                path = f"/api/missions/{self.id}/{self.control}"
                self.reply = await self.product.request("POST", path)

    async def met_the_control(self):
        async def replied():
            return self.reply is not None

        await eventually(replied, seconds=600)
        return self.reply


@pytest.fixture
async def tourists(unstarted, monkeypatch):
    """Starts one mission for each stop given, side by side."""
    product, by_run = unstarted, {}

    async def watched(node, handler, step):
        if tourist := by_run.get(step.run_id):
            await tourist.reach(node)
        return await handler(step)

    def watched_actor(service, handlers, *arguments, **options):
        handlers = {node: partial(watched, node, handler) for node, handler in handlers.items()}
        return Actor(service, handlers, *arguments, **options)

    async def start(control, stops):
        tourists = [Tourist(product, control, stop) for stop in stops]
        for tourist in tourists:
            tourist.id, key = await tour.create_tour(product, tourist.name)
            by_run[UUID(tourist.id)] = tourist
            await product.call("POST", f"/api/missions/{tourist.id}/run", key=key)
        return tourists

    monkeypatch.setattr(services, "Actor", watched_actor)
    async with product.in_process(), tour.approving(product):
        await product.ready()
        yield start


# By the last stop, `close_mission`, a mission is ending and takes no more controls.
EVERY_STOP = range(len(tour.STOPS) - 1)
PAYING_STOPS = range(tour.PURCHASE_BEGINS + 1, tour.STOPS.index("parse_provider_response"))
at_any_node = pytest.mark.parametrize(
    "stops",
    [
        pytest.param(PAYING_STOPS, id="paying"),
        pytest.param(EVERY_STOP, id="all", marks=[pytest.mark.long, pytest.mark.timeout(900)]),
    ],
)


async def assert_paid_work_downloads(product, id, vendor="seller"):
    """The result holds just the work rows that the seller took payment for."""
    entry = product.vendors[vendor]
    paid = [each for each in product.market.requests(entry["id"]) if each["payment"]]
    assert len(signatures_seen(product, vendor)) == len(product.market.transfers(entry["pay_to"]))
    bought = {item["text"] for each in paid for item in each["body"]["items"]} & set(product.truth)
    if bought:
        assert {text for text, label in (await product.result(id)).items() if label} == bought
    return bought


@at_any_node
async def test_a_mission_paused_at_any_node_signs_nothing_and_then_finishes(
    unstarted, tourists, stops
):
    product, started = unstarted, await tourists("pause", stops)
    for tourist in started:
        assert (await tourist.met_the_control()).status_code == 200, tourist.name
        await until_held_back(product, tourist.id)
    paused = [await product.mission(tourist.id) for tourist in started]
    assert {mission["status"] for mission in paused} == {"paused"}
    await product.assert_money_is_right(*paused)

    for tourist in started:
        await product.call("POST", f"/api/missions/{tourist.id}/resume")
    missions = [await product.ended(tourist.id) for tourist in started]
    for tourist, mission in zip(started, missions, strict=True):
        assert tourist.stop == len(tour.STOPS), tourist.name
        assert await opened_between(product, tourist.id, "mission.paused", "mission.resumed") == []
        await assert_result_is_complete(product, tourist.id)
        await assert_each_call_was_paid_once(product, tourist.id, tourist.name)
        await assert_nothing_is_left_over(product, mission, agent=tourist.name)
    await product.assert_money_is_right(*missions)


@at_any_node
async def test_a_mission_cancelled_at_any_node_keeps_its_work_and_returns_the_rest(
    unstarted, tourists, stops
):
    product, missions = unstarted, []
    purchase_is_sent = tour.STOPS.index("execute_payment", tour.PURCHASE_BEGINS)
    for tourist in await tourists("cancel", stops):
        assert (await tourist.met_the_control()).status_code == 200, tourist.name
        missions.append(mission := await product.ended(tourist.id))
        assert mission["status"] == "cancelled", tourist.name
        assert await opened_between(product, tourist.id, "mission.cancel_requested") == []
        bought = await assert_paid_work_downloads(product, tourist.id, tourist.name)
        assert bool(bought) == (tourist.target > purchase_is_sent), tourist.name
        await assert_nothing_is_left_over(product, mission, agent=tourist.name)
    await product.assert_money_is_right(*missions)


@pytest.mark.long
@pytest.mark.parametrize("control", ["pause", "cancel"])
async def test_a_mission_that_is_closing_refuses_a_control(unstarted, tourists, control):
    (tourist,) = await tourists(control, [len(tour.STOPS) - 1])
    assert (await tourist.met_the_control()).status_code == 409
    mission = await unstarted.ended(tourist.id)
    assert mission["status"] == "failed"
    await assert_nothing_is_left_over(unstarted, mission, agent=tourist.name)


async def assert_stopped_after_the_calls_in_flight(product, id, status, reason):
    mission = await product.ended(id)
    assert (mission["status"], mission["reason"]) == (status, reason)
    assert len(signatures_seen(product)) == 4
    assert set() < await assert_paid_work_downloads(product, id) < set(product.truth)
    await assert_nothing_is_left_over(product, mission)
    await product.assert_money_is_right(mission)


async def test_a_cancel_follows_the_calls_in_flight_to_their_end(product):
    id = await held_in_mid_purchase(product)
    cancelled = await product.call("POST", f"/api/missions/{id}/cancel")
    assert cancelled["ended_at"] is None and cancelled["reserved"] != "0.00"
    release(product)
    await assert_stopped_after_the_calls_in_flight(product, id, "cancelled", "cancelled")


@pytest.mark.parametrize("control", ["pause", pytest.param("cancel", marks=pytest.mark.long)])
async def test_a_signature_made_as_the_flag_goes_up_never_leaves(sagaless, processes, control):
    product = sagaless
    await product.add_vendor("seller", LASTING, trial=True, concurrency=1)
    saga = processes.serve("saga", freeze_at="after_signature:purchase", lease_seconds=600)
    id = await product.start()
    await saga.frozen()
    await product.call("POST", f"/api/missions/{id}/{control}")
    saga.thaw()
    if control == "pause":
        await until_held_back(product, id)
    else:
        await assert_nothing_is_left_over(product, await product.ended(id))
    assert signatures_seen(product) == set()
    if control == "pause":
        await product.call("POST", f"/api/missions/{id}/resume")
        await assert_unharmed(product, id)


async def test_the_spending_stop_holds_every_mission_until_it_is_lifted(product):
    paying = await held_in_mid_purchase(product)
    await product.call("POST", "/api/organisation/stop")
    await product.add_vendor("other", LASTING)
    key = await product.create_agent("latecomer", "20.00")
    late = await product.start(key=key, options={"providers": ["other"]})
    release(product)
    for id in (paying, late):
        await until_held_back(product, id)
        mission = await product.mission(id)
        assert (mission["status"], mission["reason"]) == ("waiting", "spending_stopped")
    assert len(signatures_seen(product)) == len(product.transfers()) == 4
    assert product.market.requests(product.vendors["other"]["id"]) == []

    await product.call("POST", "/api/organisation/resume")
    missions = [await product.ended(id) for id in (paying, late)]
    assert [mission["status"] for mission in missions] == ["completed", "completed"]
    await assert_each_call_was_paid_once(product, paying)
    await assert_each_call_was_paid_once(product, late, "other")
    await assert_nothing_is_left_over(product, missions[0])
    await assert_nothing_is_left_over(product, missions[1], agent="latecomer")
    await product.assert_money_is_right(*missions)


@pytest.mark.long
async def test_a_saga_that_crashes_as_spending_is_stopped_goes_on_when_it_is_lifted(
    sagaless, processes
):
    product = sagaless
    await product.add_vendor("seller", LASTING)
    id = await product.start()
    await processes.kill_in_turn(["saga"], ["before_commit:prepare_rail"])
    await product.call("POST", "/api/organisation/stop")
    processes.serve("saga")
    await until_held_back(product, id)
    await product.call("POST", "/api/organisation/resume")
    await assert_unharmed(product, id)


async def let_an_hour_pass(product):
    """As far as deadlines go. Like time itself, this wakes nothing and tells no service."""
    await product.db.execute(
        "UPDATE runtime.runs SET deadline = deadline - interval '1 hour';"
        "UPDATE runtime.messages SET due_at = due_at - interval '1 hour'"
        " WHERE handled_at IS NULL AND leased_until IS NULL"
    )


async def test_a_deadline_fires_by_itself_on_a_purchase_that_nothing_else_moves(product):
    id = await held_in_mid_purchase(product, deadline_seconds=3600)
    await product.call("POST", f"/api/missions/{id}/pause")
    release(product)
    await until_held_back(product, id)
    await let_an_hour_pass(product)
    await assert_stopped_after_the_calls_in_flight(product, id, "failed", "deadline_exceeded")


@pytest.mark.parametrize("extended", [pytest.param(False, marks=pytest.mark.long), True])
async def test_a_deadline_passes_in_mid_purchase_unless_it_was_extended(product, extended):
    id = await held_in_mid_purchase(product, deadline_seconds=3600)
    deadline = datetime.fromisoformat((await product.mission(id))["deadline"])
    path, more = f"/api/missions/{id}/extend", {"seconds": 3600}
    if extended:
        later = (await product.call("POST", path, more))["deadline"]
        assert datetime.fromisoformat(later) == deadline + timedelta(hours=1)
    await let_an_hour_pass(product)

    if extended:
        release(product)
        await assert_unharmed(product, id)
    else:
        assert (await product.request("POST", path, json=more)).status_code == 409
        release(product)
        await assert_stopped_after_the_calls_in_flight(product, id, "failed", "deadline_exceeded")
