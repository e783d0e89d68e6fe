"""Runs under the release: takes each scenario's mission as far as it is to go."""

from uuid import UUID, uuid5

from procuregraph_sandbox.catalogue import as_toml
from tests.release.rows import SENTENCE
from tests.release.upgrade.scenarios import PRICE, SCENARIOS
from tests.support.deployment import AGENT_KEY
from tests.support.waiting import eventually

# With one call at a time, a stop always falls at the same place.
_OFFER = {"price": PRICE, "strength": "fair", "batch": 60, "concurrency": 1}
_SWITCHES = {"record": True, "validity": 600}
_TIMERS = {"escalate", "await_dependencies", "review_payment"}


async def list_vendors(product):
    """Each mission has vendors of its own, so the chain and their records speak of it alone."""

    def add(id, rail, offer, switches):
        product.vendors[id] = product.market.add_vendor(id, rail=rail, **_OFFER | offer)
        product.market.switch(id, **_SWITCHES | switches)

    for each in SCENARIOS:
        if each.rail == "card":
            product.vendors[each.name] = product.market.vendors()["legacybatch"] | {"id": each.name}
        else:
            add(each.name, each.rail, each.offer, each.switches)
        if each.runner_up:
            add(each.runner_up, "metered", {}, {})
    await product.call("PUT", "/api/providers", content=as_toml(product.vendors.values()))


async def run_missions(product, stops):
    """Returns the missions' ids, by scenario, once nothing moves any more."""
    ids = {}
    for each in SCENARIOS:
        ids[each.name] = await _start(product, stops, each, ids)
    for each in SCENARIOS:
        await _come_to_rest(product, stops, each, ids[each.name])
    return ids


async def _start(product, stops, scenario, ids):
    key, sponsor = AGENT_KEY, scenario.name != "needs_approval"
    if scenario.options.get("attack") or not sponsor:  # An attack freezes its agent.
        key = await product.create_agent(scenario.name, "5")
    providers = list(filter(None, [scenario.name, scenario.runner_up]))
    request = {
        "sentence": f"{SENTENCE} within 2 hours",
        "data": await product.upload("tickets.csv", scenario.file.encode(), key),
        "options": {"providers": providers, **scenario.options},
        "after": [ids[scenario.after]] if scenario.after else [],
        "tags": [scenario.name],
        "quality_bp": scenario.quality_bp,
    }
    id = (await product.call("POST", "/api/missions", request, key=key))["id"]
    if scenario.stop:
        stops.wanted[_stopped_run(scenario, id)] = scenario.stop
    if scenario.left != "created":
        await product.call("POST", f"/api/missions/{id}/run", {"sponsor": sponsor})
    return id


def _stopped_run(scenario, id):
    return uuid5(UUID(id), "follow-on") if scenario.stop.of_follow_on else UUID(id)


async def _come_to_rest(product, stops, scenario, id):
    async def is_at_rest():
        query = "SELECT node FROM runtime.pending WHERE run_id IN ($1, $2)"
        pending = await product.db.fetch(query, UUID(id), uuid5(UUID(id), "follow-on"))
        nodes = {node for (node,) in pending} - _TIMERS
        if scenario.stop:
            return _stopped_run(scenario, id) in stops.reached and nodes == {scenario.stop.node}
        return not nodes

    def is_left_as_wanted(mission):
        is_settled = mission["reserved"] == "0.00" or not mission["ended_at"]
        return mission["status"] == scenario.left and is_settled

    try:
        await eventually(is_at_rest)
        if scenario.left == "paused":
            await product.call("POST", f"/api/missions/{id}/pause")
        await product.until(id, is_left_as_wanted)
    except TimeoutError:
        raise AssertionError(f"{scenario.name} is {await product.mission(id)}") from None
