"""What an OTLP receiver and the log get from a mission."""

import json
from urllib.parse import urlsplit
from uuid import UUID

import pytest

from procuregraph_shared.domain.money import parse_dollars
from procuregraph_shared.graph import GRAPH
from procuregraph_shared.runtime.broker import open_broker
from tests.faults.purchases import LASTING, signatures_seen
from tests.observability.missions import approve_until_it_ends, until_idle
from tests.support.databases import PASSWORD
from tests.support.model_answers import GOOD
from tests.support.processes import all_but
from tests.support.vendors import LARGE, SENTENCE, add_metered
from tests.support.waiting import eventually

PROVIDER_KEY = "sk-provider-" + "p" * 20


def assert_connected(spans, mission_id):
    """One root, which every other span leads up to."""
    by_id = {span.id: span for span in spans}
    assert len(by_id) == len(spans)
    (root,) = [span for span in spans if not span.parent]
    assert root.service == "gateway"
    assert [span.name for span in spans if span.parent and span.parent not in by_id] == []
    assert {span.trace_id for span in spans} == {UUID(mission_id).hex}


async def stop(*processes):
    for each in processes:
        each.process.terminate()

    async def ended():
        return not any(each.alive for each in processes)

    await eventually(ended)
    assert {each.process.exitcode for each in processes} == {0}


async def test_a_mission_is_one_trace_with_metrics_and_logs_that_hold_no_row_or_secret(
    collector, model, unstarted, processes
):
    product = unstarted
    model.answer("narrator", GOOD["narrator"])
    product.settings.update(collector.settings | model.settings, ACME_KEY=PROVIDER_KEY)
    services = [
        processes.serve(*group, log_level="debug")
        for group in (["gateway"], ["saga"], all_but("gateway", "saga"))
    ]
    await product.ready()
    await product.add_vendor("acme", LASTING | {"inject": True}, trial=True)
    keyed = await product.add_vendor(
        "keyed", {"api_key": PROVIDER_KEY}, rail="metered", price="0.003"
    )
    await product.list_provider("keyed", keyed | {"api_key_env": "ACME_KEY"})
    await product.set_policy('[approvals]\nthreshold = "0.31"')
    id = await product.start(key=await product.create_agent("bot", "50"), options={"attack": True})
    mission = await approve_until_it_ends(product, id)
    assert (mission["status"], mission["provider"]) == ("completed", "acme")
    await until_idle(product)
    handled = await product.db.fetch("SELECT id FROM runtime.messages WHERE run_id = $1", UUID(id))

    async def every_step_is_counted():
        steps = collector.points("procuregraph.step.duration")
        return sum(count for about, count in steps if about["outcome"] == "done") == len(handled)

    await eventually(every_step_is_counted)
    await collector.until_reported("procuregraph.spent", {}, parse_dollars(mission["spent"]))
    await stop(*services)

    spans = collector.spans(id)
    assert_connected(spans, id)
    assert {span.service for span in spans} == set(GRAPH.services)
    done = [span for span in spans if span.attributes.get("step.outcome") == "done"]
    assert sorted(span.attributes["message.id"] for span in done) == sorted(
        str(row["id"]) for row in handled
    )
    ids = {span.id for span in spans}
    assert all(len(span.causes) == 1 and span.causes[0] in ids for span in done)
    assert {
        "approval.decided",
        "escalate",
        "provider acme",
        "provider keyed",
        "chain eth_getTransactionReceipt",
        "model narrator",
    } <= {span.name for span in spans}
    calls = [span for span in collector.spans() if span.kind == "CLIENT"]
    assert all(span.parent for span in calls)

    assert collector.points("procuregraph.missions.ended") == [({"status": "completed"}, 1)]
    ((block, blocks),) = collector.points("procuregraph.blocks")
    assert (block["purpose"], blocks) == ("attack", 1)

    logs = "".join(each.log.read_text() for each in services)
    lines = [json.loads(line) for line in logs.splitlines()]
    ours = [line for line in lines if line.get("mission_id") == id]
    assert {line["service"] for line in ours} == set(GRAPH.services)
    assert {line["trace_id"] for line in ours} == {UUID(id).hex}
    assert {line["span_id"] for line in ours if "span_id" in line} <= ids

    secrets = [value for name, value in product.settings.items() if name.endswith("_KEY")]
    secrets += [PASSWORD, urlsplit(product.settings["PROCUREGRAPH_NATS_URL"]).password]
    signed = signatures_seen(product, "acme")
    assert signed
    for text in (collector.text(), logs):
        assert id in text
        private = [*product.known, *product.truth, *secrets, *signed]
        assert [each for each in private if each.removeprefix("0x") in text] == []


@pytest.mark.long
async def test_the_trace_survives_crashes_and_a_wiped_stream(collector, unstarted, processes, nats):
    product = unstarted
    product.settings.update(collector.settings)
    others = processes.serve(*all_but("saga"))
    doomed = processes.serve("saga", kill_at="after_save:execute_payment")
    await product.ready()
    await product.add_vendor("acme", LASTING)
    id = await product.start()
    await doomed.killed()
    async with open_broker(nats.url, GRAPH) as broker:
        await broker.client.jetstream().delete_stream(broker.stream)
    successor = processes.serve("saga")
    assert (await product.ended(id))["status"] == "completed"
    await until_idle(product)
    await stop(others, successor)

    spans = collector.spans(id)
    # A call that was exported just before the crash may have lost the step that made it.
    assert_connected([span for span in spans if span.kind != "CLIENT"], id)
    assert {span.service for span in spans} == set(GRAPH.services)
    assert any(span.attributes.get("step.lease") == 2 for span in spans)
    assert {span.trace_id for span in collector.spans() if span.kind != "PRODUCER"} == {
        UUID(id).hex
    }


@pytest.mark.long
async def test_a_fallback_stays_in_its_missions_trace(collector, unstarted):
    product = unstarted
    async with product.in_process():
        await product.ready()
        await add_metered(product, "fadewell", "0.001", degrades_after=400)
        await add_metered(product, "steady", "0.002")
        mission = await product.buy(SENTENCE, **LARGE, options={"fallback": True})
        await until_idle(product)
    assert len(mission["sources"]) == 2
    assert_connected(collector.spans(mission["id"]), mission["id"])
