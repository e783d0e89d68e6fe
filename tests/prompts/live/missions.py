"""The product with the real model in its roles, and as the provider."""

from itertools import product as combinations

from tests.support.deployment import AGENT_KEY, as_csv
from tests.support.waiting import eventually

THINGS = ("food", "room", "film", "staff", "book", "hotel", "music", "trip")
WORDS = {"good": ("great", "lovely", "superb"), "bad": ("awful", "dreadful", "terrible")}
ROWS = [
    (f"The {thing} was {WORDS[label][word]}.", label)
    for thing, word, label in combinations(THINGS, range(3), WORDS)
]
KNOWN, WORK = ROWS[:44], ROWS[44:]


async def request_for(product, sentence):
    data = as_csv(["text"], ([text] for text, _ in WORK))
    return {
        "sentence": sentence,
        "data": await product.upload("reviews.csv", data),
        "answer_key": await product.upload("known.csv", as_csv(["text", "label"], KNOWN)),
    }


async def test_a_free_form_brief_and_a_purchase(real_model, llama, product):
    entry = {"api": "openai", "url": llama, "model": real_model, "rail": "metered"}
    entry |= {"input_price": "0", "output_price": "0", "max_batch": 4, "concurrency": 1}
    await product.list_provider("smol", entry | {"docs": "Labels up to 4 texts a request."})

    brief = "Label reviews of the $90 menu. We can afford $2 here. I want 20% right."
    body = await request_for(product, brief)
    preview = await product.request("POST", "/api/previews", json=body, key=AGENT_KEY)
    print("\nfree-form brief:", preview.json().get("budget") or preview.json()["detail"])
    assert preview.json().get("budget") == "2.00" or preview.json()["code"] == "mandate_unclear"

    body = await request_for(product, "Label each review good or bad, 20% right, under $1")
    id = (await product.call("POST", "/api/missions", body, key=AGENT_KEY))["id"]
    await product.call("POST", f"/api/missions/{id}/run", {"sponsor": True})

    async def told():
        if not (await product.mission(id))["ended_at"]:
            return None
        story = await product.call("GET", f"/api/missions/{id}/story")
        return None if story["pending"] else story

    story, mission = await eventually(told, seconds=900), await product.mission(id)
    print("purchase:", {name: mission[name] for name in ("status", "reason", "spent", "quality")})
    print("labels:", await product.result(id), "\nstory:", story)
    for call in await product.facts(id, "model.called"):
        print(f"{call.role}: {call.failure or 'accepted'} after {call.attempts} attempts")
    assert mission["quality"] and (mission["spent"], mission["rows"]["blank"]) == ("0.00", 0)
    calls = await product.facts(id, "call.ended")
    assert all(call.request_id and call.output_tokens and not call.failure for call in calls)
    assert set((await product.result(id)).values()) <= set(WORDS)
    await product.assert_money_is_right(mission)


async def test_a_generated_prompt_is_active_only_if_it_passes(real_model, product):
    prompts = "/api/agents/local/prompts"
    await product.call("PUT", "/api/agents/local/definition", {"description": "Labels reviews."})
    generated = await product.request("POST", prompts, json={"role": "buyer"}, timeout=300)
    if generated.is_error:
        print("\ngeneration:", generated.json()["detail"])
        assert generated.json()["code"] == "model_failed"
        return
    version = await product.call("POST", f"{prompts}/1/evaluate", {"seconds": 500}, timeout=700)
    print("\ngenerated prompt:", version["objections"] or "passed")
    activation = await product.request("POST", f"{prompts}/1/activate")
    assert activation.is_success == (not version["objections"])
