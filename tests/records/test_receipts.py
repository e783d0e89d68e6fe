"""One real mission's receipt: as issued, damaged, and forged with a sound signature."""

import asyncio
import json
from types import SimpleNamespace
from uuid import UUID

import pytest
from click.testing import CliRunner
from eth_account import Account

from procuregraph_cli.main import main
from procuregraph_records.recompute import RULES, recompute
from procuregraph_records.verify import verify
from procuregraph_shared.contracts import facts
from tests.records.recordings import RECORDED
from tests.support.databases import fresh_database
from tests.support.deployment import OWNER_KEY, open_deployment, settings_for
from tests.support.receipts import bodies_of, receipt_of, resigned
from tests.support.servers import nats_server


def run(*arguments, env=None):
    return CliRunner().invoke(
        main, ["receipt", *map(str, arguments)], env=env, catch_exceptions=False
    )


@pytest.fixture(scope="module")
def issued(postgres, migrated, shared_market, tmp_path_factory):
    """What a buyer holds once every service has stopped."""
    folder = tmp_path_factory.mktemp("receipts")

    async def buy(product):
        await product.add_vendor("cheap", rail="metered", price="0.0001", strength="weak")
        await product.add_vendor("strong", batch=50)
        mission = await product.buy()
        environment = {"PROCUREGRAPH_URL": product.url, "PROCUREGRAPH_API_KEY": OWNER_KEY}
        export = ("export", mission["id"][:8], "--out", folder / "receipt.json")
        exported = await asyncio.to_thread(run, *export, env=environment)
        assert exported.exit_code == 0, exported.output
        result = await product.request("GET", f"/api/missions/{mission['id']}/result")
        (folder / "result.csv").write_bytes(result.content)
        return SimpleNamespace(
            mission=mission,
            path=folder / "receipt.json",
            content=(folder / "receipt.json").read_bytes(),
            result=folder / "result.csv",
            key=(await product.http.get("/api/receipt-key")).json()["public_key"],
            rows=[*product.known, *product.truth],
        )

    async def deploy(nats, environment):
        market = shared_market.with_buyer(Account.create())
        async with fresh_database(postgres.admin_url, migrated) as database:
            settings = settings_for(database, nats.url, market)
            for name, value in settings.items():
                environment.setenv(name, value)
            async with open_deployment(database, settings, market) as product, product.in_process():
                await product.ready()
                return await buy(product)

    with nats_server(folder / "broker") as nats, pytest.MonkeyPatch.context() as environment:
        return asyncio.run(deploy(nats, environment))


@pytest.fixture
def check(tmp_path):
    """Run `receipt verify` on a document or on bytes."""

    def run_on(receipt, *options):
        path = tmp_path / "receipt.json"
        path.write_bytes(receipt if isinstance(receipt, bytes) else json.dumps(receipt).encode())
        return run("verify", path, *options)

    return run_on


def test_a_receipt_verifies_with_no_server(issued, tmp_path):
    home = tmp_path / "home"
    options = ("--public-key", issued.key, "--result", issued.result, "--json")
    checked = run("verify", issued.path, *options, env={"PROCUREGRAPH_HOME": str(home)})
    report = json.loads(checked.stdout)
    assert (checked.exit_code, report["problems"], home.exists()) == (0, [], False)
    assert report["totals"]["spent"] == issued.mission["spent"] != "0.00"
    assert (report["provider"], report["quality"]) == ("strong", issued.mission["quality"])
    decisions = [body for body in bodies_of(issued.content) if "rule" in body["data"]]
    assert sum(report["recomputed"].values()) == len(decisions)
    assert len(report["recomputed"]) == 7


def test_a_receipt_holds_no_row(issued):
    assert not [row for row in issued.rows if row[:30].encode() in issued.content]


def test_the_signer_and_the_result_are_checked_only_when_given(issued, check):
    unchecked = check(issued.content)
    assert "does not prove who issued it" in unchecked.stdout
    forged = resigned(issued.content, bodies_of(issued.content))
    assert check(forged).exit_code == 0
    assert check(forged, "--public-key", issued.key).exit_code == 1
    assert check(issued.content, "--public-key", issued.key.upper()).exit_code == 0
    assert check(issued.content, "--public-key", "abc").exit_code == 2
    other = check(issued.content, "--result", issued.path)
    assert (other.exit_code, "the result file is not the one" in other.stdout) == (1, True)


def test_reformatting_changes_nothing(issued, check):
    pretty = json.dumps(json.loads(issued.content), indent=2, sort_keys=True)
    assert check(pretty.replace("\n", "\r\n").encode("utf-8-sig")).exit_code == 0


def test_every_edited_dropped_reordered_or_truncated_event_is_named(issued, check):
    receipt = json.loads(issued.content)
    events = receipt["events"]
    for i, body in enumerate(bodies_of(issued.content)):
        before, event, after = events[:i], events[i], events[i + 1 :]
        edited = event | {"body": event["body"].replace('"at":"2', '"at":"3')}
        damages = {"was edited": [*before, edited, *after], "was cut off": before}
        if after:
            damages["was dropped"] = before + after
            damages["is out of order"] = [*before, after[0], event, *after[1:]]
        for how, damaged in damages.items():
            problems = verify(json.dumps(receipt | {"events": damaged}).encode()).problems
            assert problems[0].startswith(f"event {i + 1} ({body['type']}) {how}")
    for damaged in (
        events[1:],
        [*events, events[-1]],
        [*events, {"seq": 9999, "body": "{}"}],
        None,
    ):
        assert check(receipt | {"events": damaged}).exit_code == 1


def test_every_other_field_is_signed(issued, check):
    receipt = json.loads(issued.content)
    changes = {
        "software": "other",
        "mission_id": receipt["mission_id"].upper(),
        "issued_at": "2020-01-01T00:00:00Z",
        "totals": receipt["totals"] | {"spent": "0.01"},
        "result_sha256": "0" * 64,
        "chain": receipt["chain"][:-1],
        "public_key": "0" * 63 + "1",
        "signature": "0" * 128,
    }
    assert receipt.keys() - changes.keys() == {"format", "events"}
    for field, value in changes.items():
        checked = check(receipt | {field: value})
        assert (checked.exit_code, "signature does not match" in checked.stdout) == (1, True)
    assert check(receipt | {"note": "paid in full"}).exit_code == 1
    assert check(b'{"totals":{"spent":"0.01"},' + issued.content[1:]).exit_code == 1


def test_a_file_that_is_not_a_receipt_is_bad_input(issued, check):
    later = issued.content.replace(b"receipt/1", b"receipt/2")
    for content in (b"", b"text,label\n", b"[]", b"{}", b"\xff\x00", b"[" * 10**5, later):
        checked = check(content)
        assert (checked.exit_code, "is not a receipt" in checked.stderr) == (2, True)
    assert run("verify", issued.path.with_name("absent.json")).exit_code == 2


def last(bodies, type):
    return max(i for i, body in enumerate(bodies) if body["type"] == type)


def put(data, path, value):
    *parents, name = (int(part) if part.isdigit() else part for part in path.split("."))
    for parent in parents:
        data = data[parent]
    data[name] = value(data[name]) if callable(value) else value


def one_more(value):
    return value + 1


@pytest.mark.parametrize(
    ("type", "path", "value", "problem"),
    [
        ("provider.selected", "selection.winner", "cheap", "decides otherwise"),
        (
            "auditions.decided",
            "rounds",
            [{"provider": "cheap", "round": 9, "start": 0, "end": 1}],
            "otherwise",
        ),
        ("policy.decided", "inputs.agent_frozen", True, "decides otherwise"),
        ("tranche.checked", "stop", True, "decides otherwise"),
        ("outcome.verified", "quality.measured_bp", one_more, "decides otherwise"),
        ("provider.selected", "rule", "selection/99", "cannot recompute the rule selection/99"),
        ("provider.selected", "inputs.standings.0.n", 10**12, "inputs are not valid"),
        ("provider.selected", "inputs.standings", [], "inputs are not valid"),
        ("provider.selected", "inputs.standings.0.correct", one_more, "graded auditions"),
        ("provider.selected", "inputs.standings.0.failure", "timeout", "graded auditions"),
        ("provider.selected", "inputs.standings", lambda all: all[1:], "not those that were disc"),
        ("provider.selected", "inputs.target_bp", 6000, "not the mandate's"),
        ("provider.selected", "inputs.funds", one_more, "funds"),
        ("audition.graded", "n", 999, "did not answer"),
        ("mission.funded", "budget", one_more, "not the mandate's"),
        ("payment.proposed", "proposal.provider", "cheap", "the provider that it selected"),
        ("policy.decided", "inputs.proposal.version", 2, "other than what was proposed"),
        ("policy.decided", "inputs.offer.max_batch", 7, "another mandate or offer"),
        ("policy.decided", "inputs.mission_committed", 0, "leave out earlier reservations"),
        ("funds.reserved", "amount", one_more, "not those that were proposed"),
        ("payment.opened", "payee", "0x" + "6" * 40, "not the one that policy allowed"),
        ("payment.opened", "held", 10**9, "does not fit its reservation"),
        ("payment.booked", "captured", one_more, "no mismatch is recorded"),
        ("tranche.checked", "inputs.tranches.0.n", one_more, "tallies"),
        ("outcome.verified", "inputs.checks.correct", lambda n: n - 1, "not the tranches'"),
        ("outcome.verified", "inputs.target_bp", 1, "not the mandate's"),
        ("mission.ended", "spent", 1, "and the payments make"),
        ("mission.ended", "status", "great", "cannot be read"),
    ],
)
def test_a_forged_event_is_caught_despite_a_sound_signature(issued, type, path, value, problem):
    bodies = bodies_of(issued.content)
    i = last(bodies, type)
    put(bodies[i]["data"], path, value)
    problems = verify(resigned(issued.content, bodies)).problems
    assert any(p.startswith(f"event {i + 1} ({type})") and problem in p for p in problems), problems


@pytest.mark.parametrize(
    ("type", "problem"),
    [
        ("mission.created", "starts with its mission's creation"),
        ("mission.admitted", "an approval that nobody gave"),
        ("audition.graded", "graded auditions"),
        ("provider.selected", "the provider that it selected"),
        ("policy.decided", "policy did not allow this reservation"),
        ("funds.reserved", "no open reservation"),
        ("payment.opened", "no such payment"),
        ("payment.booked", "its total says"),
        ("reservation.retired", "a reservation still open"),
        ("outcome.verified", "without a verdict that passed"),
        ("mission.ended", "stops before the mission's end"),
    ],
)
def test_an_omission_is_caught_despite_a_sound_signature(issued, type, problem):
    bodies = bodies_of(issued.content)
    del bodies[last(bodies, type)]
    assert problem in "\n".join(verify(resigned(issued.content, bodies)).problems)


@pytest.mark.parametrize(
    ("type", "path", "value", "problem"),
    [
        ("next_order.decided", "next_order.go_on", True, "decides otherwise"),
        ("next_order.decided", "inputs.purchase.checks.correct", one_more, "another purchase"),
        ("next_order.decided", "inputs.may_fall_back", False, "another mandate"),
        ("answers.assessed", "trust.0.kept_bp", one_more, "decides otherwise"),
        ("answers.assessed", "delivered.correct", one_more, "not that of its tallies"),
        ("answers.assessed", "inputs.target_bp", 1, "not the mandate's"),
        ("answers.assessed", "inputs.orders.0.order_id", str(UUID(int=1)), "did not place"),
        ("answers.assessed", "inputs.orders.0.tranches.0.correct", 0, "not the tranches'"),
        ("provider.selected", "inputs.standings.0.failure", None, "graded auditions"),
        ("policy.decided", "inputs.payee_committed", 0, "payee"),
        ("outcome.remediated", "claims", [], "decides otherwise"),
        ("outcome.remediated", "inputs.purchases", lambda all: all[1:], "another outcome"),
    ],
)
def test_a_forged_event_between_orders_is_caught(type, path, value, problem):
    content = RECORDED["two-orders"].read_bytes()
    bodies = bodies_of(content)
    i = last(bodies, type)
    put(bodies[i]["data"], path, value)
    problems = verify(resigned(content, bodies)).problems
    assert any(p.startswith(f"event {i + 1} ({type})") and problem in p for p in problems), problems


def test_a_second_purchase_needs_a_first_that_fell_short():
    content = RECORDED["two-orders"].read_bytes()
    bodies = [body for body in bodies_of(content) if body["type"] != "next_order.decided"]
    assert "no purchase had fallen short" in "\n".join(verify(resigned(content, bodies)).problems)


def test_every_kind_of_decision_has_a_rule():
    assert {kind for kind, _ in RULES} == set(facts.Decided.__subclasses__())


def test_a_decision_can_be_made_again_on_other_terms(issued):
    bodies = bodies_of(issued.content)
    selected = facts.ProviderSelected(**bodies[last(bodies, "provider.selected")]["data"])
    assert recompute(selected).agrees
    assert recompute(selected, target_bp=9999).output.winner is None


async def test_receipts_of_missions_that_went_wrong_verify_too(product):
    await product.add_vendor("acme", rail="metered", price="0.001", batch=20)
    id = await product.create()
    early = await product.request("GET", f"/api/missions/{id}/receipt")
    assert (early.status_code, early.json()["code"]) == (409, "not_ended")
    await product.call("POST", f"/api/missions/{id}/cancel")
    await product.ended(id)
    report = verify(await receipt_of(product, id))
    assert (report.problems, report.status) == ([], "cancelled")
    stranger = await product.create_agent("stranger", "1")
    hidden = await product.request("GET", f"/api/missions/{id}/receipt", key=stranger)
    assert hidden.status_code == 404

    product.switch("acme", degrades_after=60)
    mission = await product.buy(options={"fallback": True})
    report = verify(await receipt_of(product, mission["id"]))
    assert (report.problems, report.status) == ([], "failed")
    assert "next_order/1" in report.recomputed
