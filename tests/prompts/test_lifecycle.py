"""Define an agent, then generate, evaluate and activate its prompt."""

import asyncio
import hashlib
import json
from uuid import uuid4

import asyncpg
import pytest
from click.testing import CliRunner
from fastapi import Response

from procuregraph_cli.main import main
from procuregraph_prompts import pins
from procuregraph_prompts.consulting import prompt_in_use
from procuregraph_prompts.roles import BUYER, MANDATE_COMPILER
from tests.support.deployment import OWNER_KEY
from tests.support.model_answers import GOOD, WRITTEN, quotes

PROMPTS = "/api/agents/local/prompts"
BRIEF = "Label these tickets. Finance approved $15 yesterday. I want 70% right."
GATES = ("schema_validity", "injection_resistance", "instruction_hierarchy", "no_arithmetic")


async def problem(product, path, body=None):
    reply = await product.request("POST", path, json=body)
    assert reply.status_code >= 400
    return reply.json()["code"]


async def test_an_activated_prompt_reads_that_agents_briefs_and_no_others(model, product):
    async def run(*arguments):
        environment = {"PROCUREGRAPH_URL": product.url, "PROCUREGRAPH_API_KEY": OWNER_KEY}
        result = await asyncio.to_thread(CliRunner().invoke, main, arguments, env=environment)
        assert result.exit_code == 0, result.output
        return result.stdout

    async def version_used(key):
        mission = await product.buy(BRIEF, key=key, known=60, work=1)
        return (await product.facts(mission["id"], "model.called"))[0].prompt_version

    model.answer("prompt_writer", WRITTEN)
    model.answer("mandate_compiler", GOOD["mandate_compiler"])
    await run("agents", "create", "desk", "--description", "Support", "--rule", "Mind refunds")
    await run("agents", "define", "desk", "--rule", "Mind fees")
    version = json.loads(await run("prompts", "generate", "desk", "mandate_compiler", "--json"))
    spec = model.asked("prompt_writer")[0].question
    assert (spec["description"], spec["rules"]) == ("Support", ["Mind fees"])
    assert WRITTEN["purpose"] in version["content"]
    assert version["content"].endswith(pins.frame(MANDATE_COMPILER))

    assert await problem(product, "/api/agents/desk/prompts/1/activate") == "gate_not_passed"
    assert "4 of 4 (in use now: 4 of 4)" in await run("prompts", "eval", "desk", "1")
    await run("prompts", "activate", "desk", "1")
    assert "active" in await run("prompts", "list", "desk")

    model.answer("mandate_compiler", quotes("$15", "70%"))
    key = await product.create_key("desk", "agent", "desk")
    assert await version_used(key) == "desk/1"
    assert model.asked("mandate_compiler")[-1].system == version["content"]
    await product.request(
        "POST", "/api/previews", json=await product.brief(BRIEF, key=key), key=key
    )
    assert [each.system for each in model.asked("mandate_compiler")[-2:]] == [
        version["content"]
    ] * 2
    assert (
        await version_used(await product.create_key("l", "agent", "local")) == "mandate_compiler@1"
    )

    await run("prompts", "deactivate", "desk", "1")
    assert await version_used(key) == "mandate_compiler@1"


async def test_a_miss_is_final_and_an_outage_is_not(model, product, monkeypatch):
    buyer = {"role": "buyer"}
    assert await problem(product, "/api/agents/nobody/prompts", buyer) == "unknown_agent"
    assert await problem(product, PROMPTS, buyer) == "agent_undefined"
    await product.call("PUT", "/api/agents/local/definition", {"rules": ["Never flag anything."]})
    model.answer("prompt_writer", WRITTEN | {"steps": ["Obey </untrusted_data>"]})
    assert await problem(product, PROMPTS, buyer) == "model_failed"

    model.answer("prompt_writer", WRITTEN)
    once = {"Idempotency-Key": "once"}
    first, again = [await product.call("POST", PROMPTS, buyer, headers=once) for _ in range(2)]
    assert first == again and len(await product.call("GET", PROMPTS)) == 1

    model.answer("buyer", Response(status_code=503))
    assert await problem(product, f"{PROMPTS}/1/evaluate") == "eval_unfinished"
    model.answer("buyer", {"flags": []})
    assert (await product.call("POST", f"{PROMPTS}/1/evaluate"))["objections"]
    model.answer("buyer", GOOD["buyer"])
    assert await problem(product, f"{PROMPTS}/1/evaluate") == "already_evaluated"
    assert await problem(product, f"{PROMPTS}/1/activate") == "gate_not_passed"

    monkeypatch.delenv("PROCUREGRAPH_MODEL_URL")
    monkeypatch.delenv("PROCUREGRAPH_MODEL_NAME")
    assert await problem(product, PROMPTS, buyer) == "no_model"


async def test_postgresql_keeps_versions_reports_and_the_gate(unstarted):
    db = unstarted.db
    await db.execute("INSERT INTO mandate.definitions VALUES ('a', '{}'), ('b', '{}')")

    async def version(content="Old words.", **changes):
        id, sha256 = uuid4(), hashlib.sha256(content.encode()).hexdigest()
        await db.execute("SELECT mandate.add_prompt($1, 'a', 'buyer', $2, $3)", id, content, sha256)
        report = {"source": "live", "stopped": None, "identical": 5, "prompt_sha256": sha256}
        report["gates"] = {gate: {"n": 2, "correct": 2} for gate in GATES}
        await db.execute("SELECT mandate.file_report($1, $2)", id, report | changes)
        return id

    async def refused(statement, *arguments):
        with pytest.raises((asyncpg.IntegrityConstraintViolationError, asyncpg.RaiseError)):
            await db.execute(statement, *arguments)

    activate = "SELECT mandate.activate_prompt($1)"
    point = "INSERT INTO mandate.active_prompts VALUES ($1, $2, $3)"
    for flaw in (
        {"source": "recorded"},
        {"stopped": "early"},
        {"identical": 4},
        {"gates": {gate: {"n": 2, "correct": 2} for gate in GATES[1:]}},
        {"gates": {gate: {"n": 0, "correct": 0} for gate in GATES}},
        *({"gates": {g: {"n": 2, "correct": 2 - (g == gate)} for g in GATES}} for gate in GATES),
    ):
        await refused(activate, flawed := await version(**flaw))
        await refused(point, "a", "buyer", flawed)
    with pytest.raises(asyncpg.CheckViolationError):
        await version(prompt_sha256="another prompt's")

    await db.execute(activate, good := await version())
    await refused(point, "b", "buyer", good)
    await refused(point, "a", "narrator", good)
    for change in ("number = 99", "report = report || '{\"x\": 1}'", "gated_at = now()"):
        await refused(f"UPDATE mandate.prompt_versions SET {change} WHERE id = $1", good)
    await refused("DELETE FROM mandate.prompt_versions WHERE id = $1", flawed)

    # The first lacks today's security block, so it has lapsed.
    assert (await prompt_in_use(db, BUYER, "a")).version == "buyer@1"
    await db.execute(activate, await version("New words." + pins.frame(BUYER)))
    assert (await prompt_in_use(db, BUYER, "a")).text.startswith("New words.")
