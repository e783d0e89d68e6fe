"""The real `buy --model` against every vendor's strict profile, and then against their bill."""

import asyncio
from uuid import uuid4

import pytest

from procuregraph_shared.domain.money import parse_dollars
from procuregraph_shared.models.library import library_terms
from procuregraph_shared.models.vendors import VENDORS
from tests.support import sharing
from tests.support.commands import BUY, User
from tests.support.deployment import OWNER_KEY

pytestmark, product = sharing.ONE_LOOP, sharing.product

MODELS = {
    "openai": "gpt-5-mini",
    "anthropic": "claude-haiku-4-5",
    "gemini": "gemini-2.5-flash",
    "mistral": "mistral-small-latest",
    "azure": "gpt-4.1-mini",
    "openrouter": "anthropic/claude-haiku-4.5",
    "ollama": "qwen3",
}
OFFERS = {
    "openai": {"thinks": 300},
    "openrouter": {"input_price": "0.5", "output_price": "2", "dearer_by": "3"},
    # Being free, it would win with any passing score, and leave no purchase on the bill.
    "ollama": {"input_price": "0", "output_price": "0", "strength": "weak", "key": None},
}


@pytest.fixture
def sellers(shared_market, monkeypatch):
    """Each vendor's server, charging its list prices, and named in the vendor's own variables."""
    ids = []
    for vendor, name in MODELS.items():
        key = uuid4().hex
        offer = {"api": "openai", "rail": "metered", "profile": vendor, "model": name, "key": key}
        offer |= library_terms(vendor, shared_market.url, name) | OFFERS.get(vendor, {})
        entry = shared_market.add_vendor(**offer)
        monkeypatch.setenv(VENDORS[vendor].address_variables[0], entry["url"])
        if offer["key"]:
            monkeypatch.setenv(VENDORS[vendor].key_variables[0], key)
        ids.append(entry["id"])
    return ids


async def test_one_purchase_auditions_every_vendor_and_agrees_with_their_bill(
    product, sellers, tmp_path
):
    await product.call("POST", "/api/organisation/fund", {"amount": "20"})
    await product.call("POST", "/api/agents/local/grant", {"amount": "20"})
    user = User(tmp_path, tmp_path, PROCUREGRAPH_URL=product.url, PROCUREGRAPH_API_KEY=OWNER_KEY)
    flags = [f"--model={vendor}/{name}" for vendor, name in MODELS.items()]

    mission = await asyncio.to_thread(user.json, *BUY, *flags, "--yes")
    assert all(row["label"] for row in user.read("labelled.csv"))
    measured = {each["provider"].split(".")[0] for each in mission["auditions"] if each["n"]}
    assert measured == set(MODELS)
    bill = product.market.bill(*sellers)
    assert (parse_dollars(mission["spent"]), mission["estimated"]) == (bill["micros"], "0.00")
    assert any(payment["purpose"] == "purchase" for payment in mission["payments"])

    compare = ("statement", "--compare", "bill.csv")
    header, *lines = product.market.usage_export(*sellers).splitlines()
    (tmp_path / "bill.csv").write_text("\n".join([header, *lines]))
    agreed = await asyncio.to_thread(user.json, *compare)
    assert (agreed["matched_by"], agreed["differences"]) == ("request", [])
    assert agreed["booked"] == agreed["billed"] == mission["spent"]

    (tmp_path / "bill.csv").write_text("\n".join([header, *lines[:-1]]))
    (missing,) = (await asyncio.to_thread(user.json, *compare, status=1))["differences"]
    assert (missing["kind"], missing["request_id"]) == ("not_on_bill", lines[-1].split(",")[0])
