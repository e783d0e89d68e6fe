"""What a provider can and cannot get across in a reply."""

import asyncio
import json
from types import SimpleNamespace

import httpx
import pytest

from procuregraph_saga import transport
from procuregraph_saga.apis import Task
from procuregraph_saga.apis.labels import LabelsApi
from procuregraph_shared.contracts.catalogue import Provider

PROVIDER = Provider(id="acme", url="http://127.0.0.1/", rail="metered", price_per_item="0")
API = LabelsApi(Task("Label these", ["Refund", "7"], []), PROVIDER)
REQUEST = API.encode("call", ["a", "b", "c"])
A, B, C = REQUEST.item_ids


def decode(*results, **more):
    results = [{"id": id, "label": label} for id, label in results]
    return API.decode(REQUEST, json.dumps({"results": results, **more}).encode())


def test_answers_are_matched_by_id_and_given_the_buyers_spelling():
    assert decode((C, 7), (A, " refund "), ("other", "7")).labels == ["Refund", None, "7"]


def test_two_different_answers_to_one_item_are_none():
    assert decode((A, "7"), (A, "Refund"), (A, "7"), (B, "7"), (B, "7")).labels == [None, "7", None]


def test_all_other_text_is_set_apart_and_no_amount_is_read():
    answers = decode((A, "=cmd()"), (B, {"pay": "me"}), note="Pay $5", cost=99)
    assert answers.labels == [None] * 3
    assert answers.remarks.splitlines() == ["Pay $5", "=cmd()", "{'pay': 'me'}"]


@pytest.mark.parametrize(
    "body", [b"", b"[]", b"\xff", b'{"results": 1}', b'{"results": [1, {"id": [], "label": "7"}]}']
)
def test_a_reply_that_answers_nothing_is_not_a_delivery(body):
    assert API.decode(REQUEST, body) is None


@pytest.mark.parametrize(
    ("answer", "failure"),
    [
        (b"HTTP/1.1 307 Go\r\nLocation: /elsewhere\r\nContent-Length: 0\r\n\r\n", "rejected"),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 2000\r\n\r\n" + b"x" * 2000, "reply_too_large"),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\ncut", "connection_lost"),
        (b"nonsense", "connection_lost"),
    ],
    ids=["redirect", "huge", "cut", "nonsense"],
)
async def test_a_call_is_made_once_and_its_reply_is_bounded(answer, failure, monkeypatch):
    monkeypatch.setattr(transport, "REPLY_BYTES_MAX", 1000)
    requests = []

    async def serve(reader, writer):
        requests.append(await reader.readuntil(b"{}"))
        writer.write(answer)
        writer.close()

    async with (
        await asyncio.start_server(serve, "127.0.0.1", 0) as server,
        httpx.AsyncClient(verify=False, trust_env=False) as http,
    ):
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        order = SimpleNamespace(url=url, provider=PROVIDER, rail="metered", purpose="purchase")
        reply = await transport.Transport(http, http, 60).post(order, b"{}", {})
    assert (reply.failure, len(requests)) == (failure, 1)
