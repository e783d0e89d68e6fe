"""Checking, adding, testing and removing providers, over the HTTP API and the Python client."""

import asyncio

import pytest

from procuregraph import ApiError, AsyncClient
from tests.support import sharing
from tests.support.deployment import AGENT_KEY, OWNER_KEY
from tests.support.model_front import KEY, open_front
from tests.support.ports import free_port

pytestmark, product = sharing.ONE_LOOP, sharing.product

MINI = "openai/gpt-4o-mini"


@pytest.fixture
def front(shared_market, monkeypatch):
    with open_front(shared_market) as front:
        front.lists("gpt-4o-mini", "gpt-4o", "own")
        monkeypatch.setenv("OPENAI_BASE_URL", f"{front.url}/v1")
        for prefix in ("ANTHROPIC", "GEMINI", "OPENROUTER", "MISTRAL"):
            monkeypatch.setenv(f"{prefix}_BASE_URL", front.url)
        for name in ("AZURE_OPENAI_ENDPOINT", "OLLAMA_HOST"):
            monkeypatch.setenv(name, front.url)
        for prefix in ("OPENAI", "ANTHROPIC", "GEMINI", "OPENROUTER", "MISTRAL", "AZURE_OPENAI"):
            monkeypatch.setenv(f"{prefix}_API_KEY", KEY)
        yield front


@pytest.fixture
def admin(product):
    return AsyncClient(product.url, OWNER_KEY)


async def problem(admin, model):
    (check,) = await admin.check_models([model])
    return check.problem


async def test_each_mistake_is_named_and_no_key_is_kept(product, admin, front, monkeypatch, caplog):
    front.lists("gpt-4o-mini", f"gpt-4o-mni{KEY}", "gpt-4o-mni\x1b[2J", "own")
    nowhere = {"model": MINI, "url": f"http://127.0.0.1:{free_port()}/v1"}
    monkeypatch.setenv("WRONG", "sk-wrong-key")
    unset, wrong = ({"model": MINI, "api_key_env": name} for name in ("UNSET", "WRONG"))
    checks = await admin.check_models(
        [MINI, "openai/gpt-4o-mni", "openai/own", nowhere, unset, wrong]
    )
    assert [check.problem for check in checks] == [
        *(None, "model_not_listed", "price_unknown", "provider_unavailable"),
        *("provider_key_missing", "unauthorized"),
    ]
    assert checks[1].detail.endswith("Did you mean gpt-4o-mini?")
    assert (checks[0].entry["cached_price"], checks[0].price_source) == ("0.075", "genai-prices")
    assert front.chats == []
    kept = await product.dump() + caplog.text
    assert KEY not in kept and "sk-wrong-key" not in kept


@pytest.mark.parametrize(
    "page",
    [
        (404, {}),
        (500, {}),
        (401, {"error": {"message": "Missing scopes: api.model.read"}}),
        {"data": [{"id": "/models/file.gguf", "owned_by": "llamacpp"}]},
        {"data": [{"id": "*"}]},
    ],
)
async def test_a_server_that_proves_nothing_passes(admin, front, page):
    front.pages["/v1/models"] = page
    assert await problem(admin, MINI) is None


async def test_vendors_own_ways_of_listing_are_understood(admin, front, monkeypatch):
    front.lists("claude-haiku-4-5-20251001", "qwen3:latest")
    front.pages["/v1/models/claude-haiku-4-5"] = {"id": "claude-haiku-4-5-20251001"}
    front.lists("models/gemini-3.5-flash", at="/v1beta/openai")
    front.lists("gpt-4o", "gpt-4.1", at="/openai/v1")
    front.lists("a/m", at="/api/v1", pricing={"prompt": "1e-6", "completion": "1e-6"})
    front.pages["/openai/deployments"] = {"data": [{"id": "gpt-4o"}]}
    fine = [
        "anthropic/claude-haiku-4-5",
        "gemini/gemini-3.5-flash",
        "azure/gpt-4o",
        "openrouter/a/m",
    ]
    assert [check.problem for check in await admin.check_models(fine)] == [None] * 4
    assert await problem(admin, "azure/gpt-4.1") == "model_not_listed"

    monkeypatch.setenv("OPENROUTER_API_KEY", "sk-wrong-key")
    assert await problem(admin, "openrouter/a/m") == "unauthorized"
    front.pages["/v1beta/openai/models"] = (400, [{"error": {"message": "API key not valid."}}])
    assert await problem(admin, "gemini/gemini-3.5-flash") == "unauthorized"
    front.key = None
    assert await problem(admin, "ollama/qwen3") is None
    assert await problem(admin, "ollama/qwen3:70b") == "model_not_listed"


async def test_changes_made_at_once_all_last(product, admin, front):
    await product.add_vendor("acme", rail="metered")
    adding = [admin.add_providers([{"model": MINI, "id": f"m{n}"}]) for n in range(6)]
    await asyncio.gather(*adding, admin.remove_provider("acme"))
    assert [each["id"] for each in (await admin.providers()).providers] == [
        f"m{n}" for n in range(6)
    ]
    for refused in (admin.remove_provider("acme"), admin.add_providers("openai/gpt-4o-mni")):
        with pytest.raises(ApiError, match=r"no provider acme|Did you mean"):
            await refused


async def test_a_preview_leaves_out_a_model_that_fails_and_refuses_if_none_is_left(
    product, admin, front
):
    await product.add_vendor("acme", rail="metered")
    await admin.add_providers(MINI)
    front.key, brief = "rotated", await product.brief()
    preview = await product.call("POST", "/api/previews", brief, key=AGENT_KEY)
    assert [quote["provider"] for quote in preview["quotes"]] == ["acme"]
    assert preview["left_out"] == {"openai.gpt-4o-mini": "unauthorized"}
    assert "refused the key in OPENAI_API_KEY" in preview["warnings"][0]
    assert front.url not in str(preview)

    await admin.remove_provider("acme")
    reply = await product.request("POST", "/api/previews", json=brief, key=AGENT_KEY)
    assert (reply.status_code, reply.json()["code"], front.chats) == (422, "no_providers", [])


async def test_an_agent_cannot_reach_a_catalogue_that_is_not_in_force(product, admin, front):
    await product.add_vendor("acme", rail="metered")
    in_force, one_off = await admin.providers(), await admin.create_catalogue(MINI)
    assert await admin.providers() == in_force
    front.asked.clear()
    brief = await product.brief() | {"catalogue": one_off.catalogue}
    await product.call("POST", "/api/previews", brief, key=AGENT_KEY)
    id = await product.create(catalogue=one_off.catalogue)
    reply = await product.request("POST", f"/api/missions/{id}/run", key=AGENT_KEY)
    assert (reply.json()["code"], front.asked) == ("catalogue_changed", [])


async def test_a_test_is_one_paid_call_that_policy_can_refuse(product, admin, front):
    (added,) = (await admin.add_providers(MINI)).providers
    agent = AsyncClient(product.url, await product.create_agent("tester", "5"))
    mission = await agent.test_provider(added["id"])
    assert (mission.status, mission.auditions[0].n, len(front.chats)) == ("completed", 20, 1)
    assert 0 < mission.spent < 0.01

    await product.set_policy('[caps]\nper_payment = "0.000001"')
    blocked = await agent.test_provider(added["id"])
    assert (blocked.blocks[0].codes, len(front.chats)) == (["payment_cap_exceeded"], 1)
