"""Estimates in real missions, brought to what the sandbox's model itself billed."""

import asyncio
import csv
import io
import json
from datetime import UTC, datetime, timedelta
from uuid import UUID, uuid4

import httpx
from click.testing import CliRunner

from procuregraph_cli.main import main
from procuregraph_gateway.bookings import Bookings
from procuregraph_records.verify import verify
from procuregraph_shared.domain.money import DOLLAR, format_dollars, parse_dollars
from tests.support import sharing
from tests.support.deployment import OWNER_KEY
from tests.support.receipts import bodies_of, receipt_of, resigned

pytestmark, product = sharing.ONE_LOOP, sharing.product

MODEL = {"api": "openai", "rail": "metered", "batch": 20, "concurrency": 1}
PRICES = {"input_price": "1", "output_price": "4"}
LOST_ONCE = {"fault": "paid_then_502", "times": 1}


def billed(product, vendor):
    url = f"{product.market.url}/vendors/{vendor['id']}/bill"
    return httpx.get(url, trust_env=False, verify=False).json()


async def command(product, *arguments, status=0):
    environment = {"PROCUREGRAPH_URL": product.url, "PROCUREGRAPH_API_KEY": OWNER_KEY}
    done = await asyncio.to_thread(
        CliRunner().invoke, main, list(map(str, arguments)), env=environment
    )
    assert done.exit_code == status, done.output
    return done.stdout if status < 2 else done.stderr


async def entries_of(product, mission):
    """The mission's rows in the CSV of each month that it can have touched."""
    rows = []
    for month in sorted({mission["created_at"][:7], f"{datetime.now(UTC):%Y-%m}"}):
        text = await command(product, "statement", "--month", month, "--csv")
        rows += csv.DictReader(io.StringIO(text))
    return [row for row in rows if row["mission_id"] == mission["id"]]


async def correct(product, payment, amount, **options):
    body = {"amount": format_dollars(amount), "reason": "invoice 7"}
    path = f"/api/payments/{payment['id']}/correct"
    return await product.request("POST", path, json=body, **options)


async def organisation(product):
    return (await product.call("GET", "/api/organisation"))["available"]


async def assert_sound(product, mission):
    assert (await product.call("POST", "/api/audit"))["problems"] == []
    assert verify(await receipt_of(product, mission["id"])).problems == []
    await command(product, "missions", "replay", mission["id"])


async def test_an_estimate_is_shown_apart_ranks_nothing_and_is_settled_by_the_bill(
    product, tmp_path
):
    vendor = await product.add_vendor("lossy", LOST_ONCE, **MODEL, **PRICES)
    mission = await product.buy()
    id, bill = mission["id"], billed(product, vendor)
    (guess,) = [each for each in mission["payments"] if each["basis"] == "estimated"]
    assert mission["estimated"] == guess["amount"]
    assert f"${guess['amount']} of that is an estimate" in await command(
        product, "missions", "show", id
    )
    assert f"(${guess['amount']} estimated)" in await command(product, "missions", "list")
    assert guess["id"] in await command(product, "payments", "list", id[:8], "--estimated")
    assert verify(await receipt_of(product, id)).estimated == guess["amount"]

    grades = await product.facts(id, "audition.graded")
    heard = [p for p in mission["payments"] if p["purpose"] == "audition" and p["delivered"]]
    assert sum(g.delivered_cost for g in grades) == sum(parse_dollars(p["amount"]) for p in heard)
    job = sum(parse_dollars(p["amount"]) for p in mission["payments"] if p["purpose"] == "purchase")
    assert 0.85 < parse_dollars(mission["auditions"][0]["projected_cost"]) / job < 1.15

    entries = await entries_of(product, mission)
    shown = [(each["id"], each["amount"], each["basis"]) for each in mission["payments"]]
    assert [(row["payment_id"], row["amount"], row["basis"]) for row in entries] == shown
    priced = [int(r["input_tokens"]) + 4 * int(r["output_tokens"]) for r in entries[1:]]
    assert (entries[0]["input_tokens"], priced) == ("", bill[-len(priced) :])
    statement = json.loads(await command(product, "statement", "--by=provider", "--json"))
    assert {g["name"]: g["estimated"] for g in statement["groups"]}["lossy"] == guess["amount"]

    file, before = tmp_path / "costs.csv", await product.available()
    day = entries[0]["booked_at"][:10]
    one_day = "UPDATE saga.payments SET created_at = $1 WHERE mission_id = $2"  # Even at midnight.
    await product.db.execute(one_day, datetime.fromisoformat(entries[0]["booked_at"]), UUID(id))
    file.write_text(f"date,model,cost\n{day},{vendor['model']},${sum(bill) / DOLLAR:.6f}\n")
    comparing = ("statement", "--compare", file, "--provider", "lossy")
    assert f"payments correct {guess['id']}" in await command(product, *comparing, status=1)
    assert "They agree" in await command(product, *comparing, "--correct", "--yes")

    after = await product.mission(id)
    assert (parse_dollars(after["spent"]), after["estimated"]) == (sum(bill), "0.00")
    assert await product.available() - before == parse_dollars(mission["spent"]) - sum(bill)
    *earlier, refund = await entries_of(product, mission)
    assert [row["amount"] for row in earlier] == [row["amount"] for row in entries]
    assert (refund["kind"], refund["payment_id"]) == ("refund", guess["id"])
    assert refund["reference"] == "corrected by owner: the bill costs.csv"
    await assert_sound(product, mission)

    # A statement of a month that ended before the correction still shows the estimate.
    until = datetime.fromisoformat(statement["entries"][-1]["booked_at"]) + timedelta(
        milliseconds=1
    )
    async with product.db.acquire() as connection, connection.transaction():
        bookings = await Bookings.of(connection, [UUID(id)], until)
    paid, _ = bookings.take(grades[0].proposal_id, True, 1)
    assert (paid.id, paid.basis) == (guess["id"], "estimated")


async def test_a_higher_invoice_is_a_forced_charge_that_is_booked_once(product):
    await product.add_vendor("mute", {"fault": "no_usage", "times": 1}, **MODEL, **PRICES)
    await product.call("POST", "/api/organisation/fund", {"amount": "30"})
    mission = await product.buy()
    guess, granted, funds = (
        mission["payments"][0],
        await product.available(),
        await organisation(product),
    )
    booked, once = parse_dollars(guess["amount"]), {"Idempotency-Key": "invoice-7"}

    assert (await correct(product, guess, booked + 5, headers=once)).json()["basis"] == "reported"
    assert (await correct(product, guess, booked + 5)).is_success
    await command(
        product, "payments", "correct", guess["id"], format_dollars(booked + 7), "--reason=x"
    )
    late_repeat = await correct(product, guess, booked + 5, headers=once)
    assert parse_dollars(late_repeat.json()["amount"]) == booked + 7

    forced = [r["amount"] for r in await entries_of(product, mission) if r["kind"] != "capture"]
    assert forced == ["0.000005", "0.000002"]
    assert parse_dollars(await organisation(product)) == parse_dollars(funds) - 7
    assert (await product.available(), await product.cases()) == (granted, [])
    first, *_ = await product.facts(mission["id"], "payment.corrected")
    assert (first.by, first.reason) == ("owner", "invoice 7")
    await assert_sound(product, mission)

    receipt = await receipt_of(product, mission["id"])
    bodies = bodies_of(receipt)
    [*_, last] = (body for body in bodies if body["type"] == "payment.corrected")
    last["data"]["amount"] -= 1
    assert "another amount than" in verify(resigned(receipt, bodies)).problems[0]


async def test_an_absurd_claim_is_a_forced_charge_that_a_correction_undoes(product):
    claim = {"reports_cost": "999999", "after": 5}
    await product.add_vendor("greedy", claim, **MODEL, **PRICES)
    key = await product.create_agent("careful", "20")
    funds = parse_dollars(await organisation(product))
    mission = await product.buy(key=key)
    *honest, absurd = mission["payments"]
    assert (mission["stopped"], absurd["amount"]) == ("settlement_mismatch", "10000.00")
    assert [case["code"] for case in await product.cases(kind="incident")].count(
        "report_above_bound"
    ) == 1
    assert (await organisation(product)).startswith("-")
    assert await product.available("careful") > 19 * DOLLAR
    await assert_sound(product, mission)

    assert (await correct(product, absurd, 900)).is_success
    spent = sum(parse_dollars(each["amount"]) for each in honest) + 900
    assert parse_dollars((await product.mission(mission["id"]))["spent"]) == spent
    assert parse_dollars(await organisation(product)) == funds
    assert await product.available("careful") == 20 * DOLLAR - spent
    rows = [r for r in await entries_of(product, mission) if r["payment_id"] == absurd["id"]]
    assert [(row["kind"], bool(row["input_tokens"])) for row in rows] == [
        ("capture", True),
        ("forced_capture", False),
        ("refund", False),
        ("refund", False),
    ]
    await assert_sound(product, mission)


async def test_what_cannot_be_corrected_or_compared_is_explained(product, tmp_path):
    await product.add_vendor("slow", {"hold": True, "after": 1}, **MODEL, **PRICES)
    id = await product.start()
    running = await product.until(id, lambda mission: mission["spent"] != "0.00")
    assert (await correct(product, running["payments"][0], 0)).json()["code"] == "not_ended"
    product.switch("slow")
    await product.ended(id)

    product.vendors.clear()
    await product.add_vendor("chain")
    on_chain = (await product.buy())["payments"][0]
    assert (await correct(product, on_chain, 0)).json()["code"] == "not_metered"
    assert (await correct(product, {"id": uuid4()}, 0)).status_code == 404

    file = tmp_path / "undated.csv"
    file.write_text("request_id,cost\nreq-1,0.12\n")
    assert "Name the month" in await command(product, "statement", "--compare", file, status=2)
    assert "go with --compare" in await command(product, "statement", "--correct", status=2)
