"""Payments that wait for a person, through the HTTP API."""

import asyncio
import base64
from uuid import uuid4

import pytest
from standardwebhooks import Webhook

from procuregraph_policy.announce_approval import SECRET_SETTING
from procuregraph_policy.decisions.engine import RULES
from procuregraph_records.verify import verify
from procuregraph_shared.domain.money import DOLLAR
from tests.support.deployment import AGENT_KEY
from tests.support.receipts import receipt_of

# The purchase costs a little over $1.60. Auditions are free trials, unless a test says otherwise.
LOW_THRESHOLD = '[approvals]\nthreshold = "0.50"\n'


@pytest.fixture
async def office(product):
    await product.add_vendor("acme", rail="metered", price="0.01", trial=True, batch=20)
    await product.set_policy(LOW_THRESHOLD)
    product.agent = await product.create_agent("bot", "100")
    product.approver = await product.create_key("ann", "approver")
    return product


async def waiting(office, *sentence):
    """Start a mission, and return the request that it waits on."""
    id = await office.start(*sentence, key=office.agent)
    mission = await office.until(id, lambda m: m["status"] == "waiting" or m["ended_at"])
    (request,) = mission["approvals"]
    return request


async def decide(office, request, action="approve", key=None, **changes):
    """The status, and the error's code if there is one."""
    body = {name: request[name] for name in ("mission_id", "proposal_id", "version", "digest")}
    path = f"/api/missions/{request['mission_id']}/{action}"
    reply = await office.request("POST", path, json=body | changes, key=key or office.approver)
    return reply.status_code, reply.json().get("code")


async def assert_nothing_was_bought(office, id, reason):
    mission = await office.ended(id)
    assert (mission["status"], mission["reason"]) == ("failed", reason)
    assert {fact.purpose for fact in await office.facts(id, "funds.reserved")} == {"audition"}
    assert await office.available("bot") == 100 * DOLLAR


async def test_requests_are_paged_by_longest_wait_and_leave_the_list_with_their_mission(office):
    async def listed(key=office.approver, **query):
        page = await office.call("GET", "/api/approvals", params=query, key=key)
        return [each["mission_id"] for each in page["items"]], page["next_cursor"]

    first, second = [(await waiting(office))["mission_id"] for _ in range(2)]
    ids, cursor = await listed(limit=1)
    assert ids == [first]
    assert await listed(cursor=cursor) == await listed(mission_id=second) == ([second], None)
    assert await listed(key=AGENT_KEY) == ([], None)

    await office.call("POST", f"/api/missions/{first}/cancel")
    await office.ended(first)
    assert (await listed(key=office.agent, limit=1))[0] == [second]


async def test_a_request_waits_with_nothing_reserved_for_a_decision_that_names_it(office):
    request = await waiting(office)
    id = request["mission_id"]
    assert await office.db.fetchval("SELECT reserved FROM policy.mission_states") == 0
    assert (await office.mission(id))["reason"] == "approval_needed"

    bare = await office.request("POST", f"/api/missions/{id}/approve", json={"approved": True})
    assert bare.status_code == 422
    for wrong in (
        {"mission_id": str(uuid4())},
        {"proposal_id": str(uuid4())},
        {"version": 2},
        {"digest": "0" * 64},
    ):
        assert await decide(office, request, **wrong) == (409, "approval_mismatch")
    other = await office.create(key=office.agent)
    assert await decide(office, request | {"mission_id": other}) == (409, "approval_mismatch")
    for key, code in {
        office.agent: "forbidden",
        await office.create_key("vic", "viewer"): "forbidden",
        await office.create_key("bot", "admin"): "own_request",
    }.items():
        assert await decide(office, request, key=key) == (403, code)
    assert await office.facts(id, "approval.decided") == []

    assert await decide(office, request) == (200, None)
    assert (await office.ended(id))["status"] == "completed"
    assert [fact.by for fact in await office.facts(id, "approval.decided")] == ["ann"]
    decisions = [fact.decision for fact in await office.facts(id, "policy.decided")]
    assert [decision.verdict for decision in decisions[-2:]] == ["escalate", "allow"]
    for decision in decisions:
        assert [result.rule for result in decision.results] == [r.__name__ for r, _, _ in RULES]
    assert verify(await receipt_of(office, id)).problems == []


async def test_the_first_decision_wins_a_race(office):
    request = await waiting(office)
    actions = ["reject", "approve"] * 5
    replies = await asyncio.gather(*(decide(office, request, action) for action in actions))
    assert sorted(replies) == [(200, None), *[(409, "already_decided")] * 9]
    approved = actions[replies.index((200, None))] == "approve"
    (decided,) = await office.facts(request["mission_id"], "approval.decided")
    mission = await office.ended(request["mission_id"])
    assert decided.approved == approved == (mission["status"] == "completed")


async def test_a_rejection_ends_the_mission(office):
    request = await waiting(office)
    assert await decide(office, request, "reject") == (200, None)
    await assert_nothing_was_bought(office, request["mission_id"], "approval_rejected")


async def test_a_request_expires_by_itself(office):
    await office.set_policy(LOW_THRESHOLD + "expire_seconds = 1")
    id = await office.start(key=office.agent)
    await assert_nothing_was_bought(office, id, "approval_expired")
    (asked,) = await office.facts(id, "approval.requested")
    request = {"mission_id": id, "proposal_id": str(asked.proposal.id), "version": 1}
    late = await decide(office, request | {"digest": asked.proposal.digest})
    assert late == (409, "approval_expired")


async def test_an_approved_proposal_meets_the_whole_policy_again(office):
    request = await waiting(office)
    await office.set_policy(LOW_THRESHOLD + '[caps]\nper_payment = "1"')
    assert await decide(office, request) == (200, None)
    await assert_nothing_was_bought(office, request["mission_id"], "payment_cap_exceeded")


async def test_one_approval_covers_all_of_an_offers_rounds(office):
    await office.add_vendor("acme", rail="metered", price="0.01")
    id = await office.start(key=office.agent, options={"compare_only": True})
    (request,) = (await office.until(id, lambda mission: mission["approvals"]))["approvals"]
    assert (request["purpose"], await office.facts(id, "call.sent")) == ("audition", [])
    await decide(office, request)
    mission = await office.until(id, lambda m: m["ended_at"] or m["approvals"])
    assert mission["status"] == "completed"
    assert len(await office.facts(id, "audition.graded")) > 1
    assert len(await office.facts(id, "approval.requested")) == 1


async def test_a_payee_that_was_never_listed_has_a_lower_threshold(office):
    await office.set_policy("")
    assert (await office.buy(key=office.agent))["status"] == "completed"
    # Every offer that comes from the catalogue is listed, so this one is marked as it is stored.
    await office.db.execute(
        """
        CREATE FUNCTION unlist() RETURNS trigger LANGUAGE plpgsql AS
            $$ BEGIN NEW.offer := NEW.offer || '{"listed": false}'; RETURN NEW; END $$;
        CREATE TRIGGER unlist BEFORE INSERT ON evidence.offers
            FOR EACH ROW EXECUTE FUNCTION unlist()
        """
    )
    assert (await waiting(office))["purpose"] == "purchase"


async def test_a_signed_webhook_tells_approvers_and_is_retried(office, monkeypatch):
    secret = "whsec_" + base64.b64encode(b"s" * 32).decode()
    monkeypatch.setenv(SECRET_SETTING, secret)
    statuses, received = [200, 503], asyncio.Queue()

    async def receive(reader, writer):
        lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().splitlines()[1:]
        headers = {name.lower(): value for name, value in (line.split(": ") for line in lines)}
        received.put_nowait((await reader.readexactly(int(headers["content-length"])), headers))
        writer.write(f"HTTP/1.1 {statuses.pop()} X\r\nContent-Length: 0\r\n\r\n".encode())
        writer.close()

    async with await asyncio.start_server(receive, "127.0.0.1", 0) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/private-path"
        await office.set_policy(f'{LOW_THRESHOLD}webhook_url = "{url}"')
        request = await waiting(office)
        for body, headers in [await received.get(), await received.get()]:
            told = Webhook(secret).verify(body, headers)
            assert headers["webhook-id"] == request["proposal_id"]
            assert told == {"type": "approval.requested"} | {
                name: request[name]
                for name in told.keys() - {"type"} | {"mission_id", "proposal_id", "amount"}
            }
    assert "private-path" not in str(await office.facts(request["mission_id"]))
