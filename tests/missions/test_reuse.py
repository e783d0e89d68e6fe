"""Auditions are skipped only when asked, and only on proof."""

from procuregraph_sandbox import tickets
from tests.support import sharing
from tests.support.deployment import AGENT_KEY, KNOWN_ROWS, SENTENCE, as_csv
from tests.support.vendors import add_metered, purposes, receipt_problems

pytestmark, product = sharing.ONE_LOOP, sharing.product

REUSE = {"reuse_prior": True}


def scores(mission):
    return [(a["provider"], a["n"], a["correct"], a["latency_ms"]) for a in mission["auditions"]]


async def test_auditions_are_reused_for_new_data_and_never_by_inference(product):
    await add_metered(product, "weak", "0.0001", "weak")
    await add_metered(product, "strong", "0.002")
    first = await product.buy(options=REUSE)
    assert "no auditions in the last 24 hours" in first["reuse"]

    for work in 30, 20:
        later = await product.buy(work=work, options=REUSE)
        assert (later["status"], purposes(later)) == ("completed", {"purchase"})
        assert later["reused_from"] == first["id"], "reused evidence is never the source"
        assert scores(later) == scores(first)
        assert later["quality"]["n"] == 100 and len(await product.result(later["id"])) == work
    assert await receipt_problems(product, later) == []

    unasked = await product.buy(work=20)
    assert (unasked["reused_from"], unasked["reuse"]) == (None, None)
    assert purposes(unasked) == {"audition", "purchase"}


async def test_any_change_that_could_move_a_score_means_new_auditions(product):
    async def declined(sentence=SENTENCE, **changes):
        # A target that nobody meets ends each mission after one round.
        mission = await product.buy(sentence, quality_bp=9900, **{"options": REUSE} | changes)
        assert mission["reused_from"] is None and purposes(mission) == {"audition"}
        return mission["reuse"]

    await add_metered(product, "weak", "0.0001", "weak")
    await declined()
    key = await product.create_agent("other", "20")
    assert "no auditions in the last 24 hours" in await declined(key=key)

    (text, _), *rest = tickets.generate(KNOWN_ROWS, seed=1)
    other_label = next(label for _, label in rest if label != product.known[text])
    corrected = as_csv(["text", "label"], [(text, other_label), *rest])
    changes = {}
    for name, change in {
        "task": {"sentence": SENTENCE.replace("Label", "Sort")},
        "instructions": {"instructions": "Mind the refunds."},
        "labels": {"labels": ["spam"]},
        "answer key": {"answer_key": await product.upload("known.csv", corrected, AGENT_KEY)},
        "examples": {"options": REUSE | {"examples": 50}},
    }.items():
        changes |= change
        assert f"differ in their {name}" in await declined(**changes)
    await product.list_provider("weak", product.vendors["weak"] | {"price_per_item": "0.0002"})
    assert (await declined(**changes)).endswith("differ in their offers")

    await product.db.execute(
        "ALTER TABLE runtime.events DISABLE TRIGGER append_only;"
        """UPDATE runtime.events SET body = replace(body, '"n":30', '"n":31')"""
        " WHERE type = 'audition.graded'"
    )
    assert "does not match its hashes" in await declined(**changes)


async def test_auditions_that_the_purchase_belied_are_not_reused(product):
    await add_metered(product, "fadewell", "0.001", degrades_after=60)
    first = await product.buy()
    second = await product.buy(options=REUSE)
    assert f"mission {first['id']} did not bear the auditions out" in second["reuse"]
    assert second["reason"] == "no_feasible_provider"
