"""What each node run took, and its sums."""

from procuregraph_shared.domain.money import parse_dollars
from procuregraph_shared.graph import GRAPH
from procuregraph_verifier import verify_outcome
from tests.support.vendors import add_metered, spent
from tests.support.waiting import eventually


def total(usages, name):
    return sum(parse_dollars(each[name]) if name == "spend" else each[name] for each in usages)


async def telemetry_of(product, mission):
    async def settled():
        found = await product.call("GET", f"/api/missions/{mission['id']}/telemetry")
        return all(run["ended_at"] for run in found["node_runs"]) and found

    return await eventually(settled)


async def test_node_runs_add_up_to_the_mission_and_missions_to_the_fleet(product):
    await product.add_vendor("acme", {"delay": 0.2})
    missions = [await product.buy(), await product.buy()]
    found = [await telemetry_of(product, mission) for mission in missions]

    runs, stages = found[0]["node_runs"], found[0]["stages"]
    assert all((run["sender"], run["node"]) in GRAPH.edges for run in runs)
    assert total(runs, "spend") == total(stages, "spend") == spent(missions[0]) > 0
    assert {stage["stage"] for stage in stages if stage["spend"] != "0.00"} == {"payment"}
    assert total(stages, "runs") == len(runs)
    assert all(run["duration_ms"] >= 200 for run in runs if run["node"] == "execute_payment")

    fleet = await product.call("GET", "/api/telemetry")
    both = found[0]["stages"] + found[1]["stages"]
    for name in ("runs", "attempts", "spend", "duration_ms"):
        assert total(fleet["stages"], name) == total(both, name)
    latest = await product.call("GET", "/api/telemetry", params={"last": 1})
    assert latest == {"missions": 1, "stages": found[1]["stages"]}
    stranger = await product.create_agent("bot", "1")
    assert await product.call("GET", "/api/telemetry", key=stranger) == {
        "missions": 0,
        "stages": [],
    }


async def test_a_failed_attempt_is_counted_and_the_pause_after_it_is_waiting(product, monkeypatch):
    judge, faults = verify_outcome.judge, [RuntimeError()]

    def fails_once(*arguments):
        if faults:
            raise faults.pop()
        return judge(*arguments)

    monkeypatch.setattr(verify_outcome, "judge", fails_once)
    await add_metered(product, "acme", "0.001")
    runs = (await telemetry_of(product, await product.buy()))["node_runs"]
    (verdict,) = [run for run in runs if run["node"] == "verify_outcome"]
    assert verdict["attempts"] == 2 and verdict["wait_ms"] >= 250
