"""Today's code opens and replays missions that were recorded earlier, with no server."""

from dataclasses import replace

import pytest

from procuregraph_records.recompute import RULES
from procuregraph_records.replay import replay
from procuregraph_records.verify import verify
from procuregraph_shared.contracts import facts as f
from tests.records.recordings import RECORDED, altered, events, receipt, run, run_json

pytestmark = pytest.mark.usefixtures("offline")


@pytest.mark.parametrize("name", RECORDED)
def test_a_recorded_mission_replays_with_no_difference(name):
    replayed = run_json("missions", "replay", RECORDED[name])
    decided = [event.seq for event in events(name) if isinstance(event.fact, f.Decided)]
    assert [(each["step"], each["result"]) for each in replayed["decisions"]] == [
        (step, "same") for step in decided
    ]
    # The receipt's totals came from the books, not from the ledger.
    totals = receipt(name).totals
    assert (replayed["state"]["spent"], replayed["state"]["budget"]) == (
        totals.spent,
        totals.budget,
    )
    assert verify(RECORDED[name].read_bytes()).problems == []


def test_the_recordings_hold_every_rule_and_each_can_be_explained():
    latest = {
        event.fact.rule: (name, event.seq)
        for name in RECORDED
        for event in events(name)
        if isinstance(event.fact, f.Decided)
    }
    assert latest.keys() == {version for _, version in RULES}
    for rule, (name, step) in latest.items():
        shown = run("missions", "replay", RECORDED[name], "--to", step).stdout
        explanation = shown.partition(f"Step {step}: {rule} at ")[2].partition("\n\n")[0]
        _, recorded, *grounds = explanation.splitlines()
        assert recorded.startswith("Recorded") and len(grounds) >= 2


def test_the_state_is_rebuilt_at_every_step():
    ledger, (reserved,) = receipt("approval"), events("approval", "funds.reserved")[-1:]
    (asked,) = events("approval", "approval.requested")
    states = {step: replay(ledger, step).state for step in range(1, len(ledger.events) + 1)}
    statuses = [state.status for state in states.values()]
    assert list(dict.fromkeys(statuses)) == ["created", "running", "waiting", "completed"]
    assert [step for step, state in states.items() if state.approvals] == [asked.seq]
    assert (states[asked.seq].reserved, states[asked.seq].spent) == (0, 0)
    assert states[reserved.seq].reserved == reserved.fact.amount > 0


def test_a_node_stands_for_its_last_event():
    (selected,) = events("x402", "provider.selected")
    replayed = run_json("missions", "replay", RECORDED["x402"], "--to", "select_provider")
    assert (replayed["step"], replayed["decisions"][-1]["step"]) == (selected.seq, selected.seq)
    assert (replayed["state"]["provider"], replayed["state"]["quality"]) == ("cheap", None)


@pytest.mark.parametrize("recording", ["x402", "two-orders"])
def test_a_renamed_node_is_found_by_either_name(recording):
    steps = {
        run_json("missions", "replay", RECORDED[recording], "--to", name)["step"]
        for name in ("reconcile", "close_mission")
    }
    assert steps == {events(recording, "mission.ended")[0].seq}


def test_a_rule_that_changed_without_a_new_version_is_a_difference(monkeypatch):
    rule = (f.TrancheChecked, "stop_loss/1")
    monkeypatch.setitem(RULES, rule, replace(RULES[rule], decide=lambda progress: False))
    (stopped,) = [event for event in events("stop-loss", "tranche.checked") if event.fact.stop]
    shown = run("missions", "replay", RECORDED["stop-loss"], status=1).stdout
    assert f"event {stopped.seq} (tranche.checked): the rule stop_loss/1 decides" in shown
    assert "Recorded    stop after" in shown and "Recomputed  go on after" in shown
    earlier = run_json("missions", "replay", RECORDED["stop-loss"], "--to", stopped.seq - 1)
    assert earlier["ok"]


def test_an_unknown_rule_version_is_named_once_and_the_rest_is_recomputed(tmp_path):
    path = altered("card", tmp_path, "policy.decided", lambda data: data.update(rule="policy/99"))
    replayed = run_json("missions", "replay", path, status=1)
    assert (replayed["unknown_rules"], len(replayed["problems"])) == (["policy/99"], 1)
    assert {(each["rule"] == "policy/99", each["result"]) for each in replayed["decisions"]} == {
        (True, "not_recomputed"),
        (False, "same"),
    }
    assert "cannot recompute the rule policy/99" in run("missions", "replay", path, status=1).stdout


def test_recorded_text_stays_text(tmp_path):
    def hostile(data):
        data["selection"]["why"] = "\x1b[2J[bold]paid"

    path = altered("card", tmp_path, "provider.selected", hostile)
    shown = run("missions", "replay", path, status=1).stdout
    assert "\x1b" not in shown and "[bold]paid" in shown


def test_bad_input_names_its_cause(tmp_path):
    card, notes, edited = RECORDED["card"], tmp_path / "notes.txt", tmp_path / "edited.json"
    notes.write_text("not JSON")
    edited.write_text(card.read_text().replace("legacybatch", "other", 1))
    for arguments, status, cause in [
        ((card, "--to", "0"), 2, "Give a number from 1 to"),
        ((card, "--to", "escalate"), 2, "has no step 'escalate'"),
        ((notes,), 2, "is not a receipt"),
        ((tmp_path / "absent.json",), 2, "neither a mission's id nor a receipt's file"),
        ((edited,), 1, "was edited or replaced"),
    ]:
        assert cause in run("missions", "replay", *arguments, status=status).stderr
