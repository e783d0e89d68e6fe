"""Candidate policies, tried on recorded missions with no server."""

import pytest

from procuregraph_shared.domain.money import format_dollars, parse_dollars
from tests.records.recordings import RECORDED, altered, events, receipt, run, run_json

pytestmark = pytest.mark.usefixtures("offline")


@pytest.fixture
def candidate(tmp_path):
    def write(toml):
        (tmp_path / "candidate.toml").write_text(toml)
        return tmp_path / "candidate.toml"

    return write


def purchase_of(name):
    proposals = [event.fact.proposal for event in events(name, "payment.proposed")]
    return next(proposal for proposal in proposals if proposal.purpose == "purchase")


def test_the_policy_of_the_time_changes_nothing(candidate):
    under_defaults = [path for name, path in RECORDED.items() if name != "approval"]
    result = run_json("backtest", candidate(""), *under_defaults, *under_defaults)
    assert (result["changes"], result["totals"]) == ([], {})
    assert result["missions"] == len(under_defaults) < result["decisions"]


def test_a_lower_cap_blocks_a_purchase_and_counts_its_money_once(candidate):
    # This purchase was judged twice: before its approval, and after.
    amount, cap = format_dollars(purchase_of("approval").amount), '[caps]\nper_payment = "1"'
    result = run_json("backtest", candidate(cap), *RECORDED.values())
    (change,) = result["changes"]
    assert change["mission_id"] == str(receipt("approval").mission_id)
    assert change["would_be"] == f"block ${amount} to acme (purchase): payment_cap_exceeded"
    # Its auditions were free.
    spent = receipt("approval").totals.spent
    assert result["totals"] == {
        "blocked": {"decisions": 1, "amount": amount, "spent": spent, "instead": None}
    }


def test_a_higher_threshold_lets_through_what_needed_approval(candidate):
    (change,) = run_json("backtest", candidate(""), RECORDED["approval"])["changes"]
    assert (change["effect"], change["was"].endswith("approval_needed")) == ("allowed", True)


def test_denying_a_provider_accounts_for_all_that_it_was_paid(candidate):
    deny = candidate('[data]\ndeny = ["weak", "cheap", "dear"]')
    result = run_json("backtest", deny, RECORDED["x402"])
    assert result["totals"]["blocked"]["spent"] == receipt("x402").totals.spent
    first, *later = (change["follows_a_change"] for change in result["changes"])
    assert (first, set(later)) == (False, {True})
    assert "A step with * follows a change" in run("backtest", deny, RECORDED["x402"]).stdout


def test_a_higher_bar_chooses_another_provider_at_its_projected_cost(candidate):
    bars = candidate("[selection]\nadequate_bp = 9990\nproven_bp = 9990")
    result = run_json("backtest", bars, RECORDED["x402"])
    (selected,) = events("x402", "provider.selected")
    costs = {each.provider: each.cost for each in selected.fact.selection.ranking}
    (change,) = (each for each in result["changes"] if each["effect"] == "other_provider")
    assert (change["step"], change["would_be"].split(":")[0]) == (selected.seq, "choose dear")
    assert parse_dollars(change["amount"]) == costs["cheap"] < costs["dear"]
    assert parse_dollars(change["instead"]) == costs["dear"]
    auditions = result["totals"]["other_auditions"]
    assert parse_dollars(auditions["instead"]) > parse_dollars(auditions["amount"])


@pytest.mark.parametrize(
    ("toml", "limit"),
    [
        ('[approvals]\nthreshold = "0.01"', "that an admin sponsored"),
        ("[approvals]\nexpire_seconds = 60", "expire_seconds is not tested"),
        ("[caps]\nwindow_hours = 48", "window_hours is not tested"),
        ("[x402]\nauthorization_seconds = 60", "authorization_seconds is not tested"),
    ],
)
def test_a_setting_that_records_cannot_test_is_named(candidate, toml, limit):
    assert limit in run("backtest", candidate(toml), RECORDED["card"]).stdout
    assert limit not in run("backtest", candidate(""), RECORDED["card"]).stdout


def test_a_mission_that_does_not_replay_is_left_out_and_named(candidate, tmp_path):
    odd = altered("card", tmp_path, "policy.decided", lambda data: data.update(rule="policy/99"))
    result = run_json("backtest", candidate(""), odd, RECORDED["attack"], status=1)
    assert result["missions"] == 1
    assert "policy/99" in result["left_out"][str(receipt("card").mission_id)]


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        ("[selection]\nadequate = 9000", "selection adequate: "),
        ("[selection]\nadequate_bp = 0.9", "adequate_bp: Input should be a valid integer"),
        ("[selection]\nadequate_bp = 9900", "must lie between unlikely_bp (1000) and proven_bp"),
        ("[selection", "candidate.toml"),
    ],
)
def test_a_bad_candidate_is_refused_before_any_server_is_asked(candidate, toml, cause):
    for command in (["backtest"], ["policy", "promote"]):
        assert cause in run(*command, candidate(toml), status=2).stderr
