"""Commands against a server at PROCUREGRAPH_URL, where buyer, approver and admin all differ."""

import asyncio

import pytest

from tests.support.commands import BUY, User
from tests.support.deployment import OWNER_KEY


@pytest.fixture
def admin(product, tmp_path):
    settings = {"PROCUREGRAPH_URL": product.url, "PROCUREGRAPH_API_KEY": OWNER_KEY}
    return User(tmp_path, tmp_path / "home", **settings)


async def test_an_agent_buys_from_its_grant_once_a_person_approves(product, admin):
    await product.add_vendor("acme")
    await product.set_policy('[approvals]\nthreshold = "0.31"')

    def story():
        admin.run("fund", "$50")
        admin.run("agents", "create", "bot")
        assert "$30.00" in admin.run("agents", "grant", "bot", "30").stdout
        bot = {"PROCUREGRAPH_API_KEY": admin.run("keys", "create", "--agent", "bot").stdout}

        waiting = admin.json(*BUY, "--yes", status=3, **bot)
        (request,), id = waiting["approvals"], waiting["id"][:8]
        admin.run("missions", "approve", id, "--yes", status=2, **bot)
        admin.run("missions", "approve", id, status=2)  # There is no terminal to ask at.
        admin.run("missions", "approve", id, "--yes", "--proposal", "other", status=2)
        shown = admin.run("missions", "approve", id, "--yes", "--out", "labelled.csv").stderr
        assert all(request[part] in shown for part in ("digest", "payee", "amount", "proposal_id"))

        assert all(row["label"] for row in admin.read("labelled.csv"))
        fetched = admin.run("missions", "result", id, **bot).stdout
        assert fetched == (admin.folder / "labelled.csv").read_text()
        assert "owner approved the proposal" in admin.run("missions", "events", id).stdout
        return admin.json("missions", "show", id)

    await product.assert_money_is_right(await asyncio.to_thread(story))
    assert not admin.home.root.exists()

    product.market.send("0x" + "11" * 20, 5)
    assert "1 problem found" in (await asyncio.to_thread(admin.run, "audit", status=1)).stdout


async def test_an_admin_stops_spending_and_revokes_keys(product, admin):
    await product.add_vendor("acme")

    def story():
        admin.run("spending", "stop")
        held = admin.json(*BUY, "--yes", status=3)
        assert (held["reason"], held["spent"]) == ("spending_stopped", "0.00")
        assert admin.json("missions", "cancel", held["id"])["spent"] == "0.00"
        assert admin.json("spending", "resume")["spending_stopped"] is False
        assert admin.json("agents", "freeze", "local")["frozen_because"] == "frozen by owner"

        key = admin.json("keys", "create", "maria", "--role", "viewer")
        assert admin.json("cases", "list", PROCUREGRAPH_API_KEY=key["key"]) == []
        admin.run("keys", "revoke", key["id"][:8])
        assert "revoked" in admin.run("audit", status=2, PROCUREGRAPH_API_KEY=key["key"]).stderr
        assert admin.json("audit")["ok"]

    await asyncio.to_thread(story)
