from uuid import uuid4

import pytest

from procuregraph_gateway.problems import Problem
from procuregraph_gateway.rate_limit import RateLimit
from tests.support.deployment import AGENT_KEY


def test_a_key_has_a_minutes_allowance_at_most_and_earns_it_back():
    limit, key = RateLimit(per_minute=7), uuid4()
    for now in (100, 10_000):
        for _ in range(7):
            limit.admit(key, now)
        with pytest.raises(Problem) as refusal:
            limit.admit(key, now)
        assert refusal.value.headers == {"Retry-After": "9"}
        limit.admit(key, now + 9)


@pytest.mark.parametrize("more_settings", [{"PROCUREGRAPH_GATEWAY_REQUESTS_PER_MINUTE": "1"}])
async def test_each_key_has_its_own_rate_and_bodies_have_a_size(product):
    await product.call("GET", "/api/agents")
    refused = await product.request("GET", "/api/agents")
    assert (refused.status_code, refused.json()["code"]) == (429, "rate_limited")
    assert 0 < int(refused.headers["Retry-After"]) <= 60
    await product.call("GET", "/api/agents", key=AGENT_KEY)

    async def without_a_length():
        for _ in range(17):
            yield b" " * 2**16

    for content in (b" " * (2**20 + 1), without_a_length()):
        reply = await product.http.post("/api/session", content=content)
        assert (reply.status_code, reply.json()["code"]) == (413, "too_large")
