"""What the release stored opens whole, and its missions go on to their ends."""

import json

import pytest

from tests.release import rows
from tests.release.command_line import run_json
from tests.release.comparing import losses, shape
from tests.release.surface import receipts
from tests.release.upgrade.scenarios import FINISHED, SCENARIOS, UNFINISHED

pytestmark = pytest.mark.timeout(600)  # The first test to run waits for the whole upgrade.


def each_of(scenarios):
    return pytest.mark.parametrize("scenario", scenarios, ids=lambda each: each.name)


def chains(upgraded, scenario):
    return (upgraded[side]["missions"][scenario.name] for side in ("before", "after"))


@each_of(UNFINISHED)
def test_a_mission_in_flight_ends_with_its_whole_result(upgraded, scenario):
    (old, *_), (new, *follow_ons) = chains(upgraded, scenario)
    assert old["mission"]["status"] == scenario.left
    if scenario.stop:
        run = old["mission"]["follow_on" if scenario.stop.of_follow_on else "id"]
        assert [run, scenario.stop.node] in upgraded["before"]["pending"]

    if scenario.ends:
        assert new["mission"]["status"] == scenario.ends
        assert new["mission"]["follow_on"] == old["mission"]["follow_on"]
        assert {each["mission"]["status"] for each in follow_ons} <= {"completed"}
    assert {each["mission"]["reserved"] for each in (new, *follow_ons)} == {"0.00"}
    assert new["merged"]["blank_rows"] == "0"
    if scenario.all_right:
        assert rows.read(new["merged"]["file"]) == rows.filled_in(scenario.file)


def test_a_mission_that_waited_for_a_person_still_does(upgraded):
    fields = ("status", "reason", "spent", "reserved", "approvals", "after", "deadline")
    for name, new in upgraded["after"]["waiting"].items():
        old = upgraded["before"]["missions"][name][0]["mission"]
        assert list(losses({field: old[field] for field in fields}, new, name)) == []


@each_of(FINISHED)
def test_a_finished_mission_reads_as_it_did(upgraded, scenario):
    olds, news = chains(upgraded, scenario)
    assert len(olds) == (2 if scenario.runner_up else 1)
    assert (olds[0]["own"] != olds[0]["merged"]) == bool(scenario.runner_up)
    for old, new in zip(olds, news, strict=True):
        assert (new["merged"], new["own"]) == (old["merged"], old["own"])
        assert list(losses(old["mission"], new["mission"])) == []
        events = [list(map(json.loads, each["events"])) for each in (old, new)]
        assert events[0] and list(losses(events[0], events[1][: len(events[0])])) == []


def test_ledgers_have_only_grown(upgraded):
    for scenario in SCENARIOS:
        for old, new in zip(*chains(upgraded, scenario), strict=False):
            assert new["ledger"][: len(old["ledger"])] == old["ledger"] != [], scenario.name


def test_the_catalogue_the_policy_and_open_cases_are_kept(upgraded):
    before, after = upgraded["before"], upgraded["after"]
    assert list(losses(before["stored"], after["stored"])) == []
    old, new = ({case["id"]: case for case in side["cases"]} for side in (before, after))
    assert old and list(losses(old, new)) == []


def test_the_audit_is_clean(upgraded):
    status, audit = upgraded["after"]["audit"]
    assert (status, audit["problems"]) == (0, [])
    assert audit["missions"] >= len(SCENARIOS) and audit["payments_checked"] > 0


@pytest.mark.parametrize("issued", ["before", "after"])
def test_receipts_verify_and_replay(upgraded, issued, tmp_path):
    key = upgraded["before"]["stored"]["/api/receipt-key"]["public_key"]
    file, result = tmp_path / "receipt.json", tmp_path / "result.csv"
    missions = upgraded[issued]["missions"].values()
    ended = [(each, len(chain)) for chain in missions for each in chain if each["receipt"]]
    assert len(ended) >= len(FINISHED if issued == "before" else SCENARIOS)
    for each, linked in ended:
        file.write_text(each["receipt"])
        outcome = receipts.outcome(file)
        assert outcome["exit_statuses"] == [0, 0], (each["mission"]["tags"], outcome)
        assert outcome["replay"]["state"]["spent"] == each["mission"]["spent"]
        if linked == 1:
            result.write_bytes(each["merged"]["file"].encode())
            checked = run_json("receipt", "verify", file, "--public-key", key, "--result", result)
            assert checked[0] == 0, checked


@pytest.mark.parametrize("commands_and_client_of", ["checkout", "release"])
def test_a_script_gets_the_same_exit_statuses_and_fields(upgraded, commands_and_client_of):
    old, new = upgraded["before"]["program"], upgraded["after"]["programs"][commands_and_client_of]
    assert {status for status, _ in old.values()} == {0, 1, 2, 3}
    for command, (status, document) in old.items():
        assert (new[command][0], shape(document) - shape(new[command][1])) == (status, set()), (
            command
        )
