"""The runtime under real faults, on a plain chain served by real processes."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import orjson
import pytest

from benchmarks.engines import chain
from procuregraph_shared.runtime.broker import open_broker
from procuregraph_shared.runtime.database import UNAVAILABLE, connect
from procuregraph_shared.runtime.ledger import first_hash, next_hash
from procuregraph_shared.runtime.store import Store
from tests.support.databases import url_as
from tests.support.waiting import eventually


class Rig:
    def __init__(self, admin_url, nats, gateway, broker):
        self.admin_url, self.nats, self.gateway, self.broker = admin_url, nats, gateway, broker
        self.workers = []

    def launch(self, **environment):
        command = [sys.executable, "-m", "benchmarks.engines.chain", self.admin_url, self.nats.url]
        root = Path(__file__).parents[2]
        self.workers.append(subprocess.Popen(command, env=os.environ | environment, cwd=root))
        return self.workers[-1]

    async def start(self, count):
        return [await chain.start(self.gateway, self.broker) for _ in range(count)]

    async def count(self, view):
        try:
            return await self.gateway.db.fetchval(f"SELECT count(*) FROM runtime.{view}")
        except UNAVAILABLE:
            return None

    async def under_way(self):
        await eventually(lambda: self.count("ledger"))
        assert await self.count("pending"), "the runs finished before the fault"

    async def assert_each_step_ran_once(self, runs):
        async def settled():
            return await self.count("pending") == 0

        await eventually(settled)
        for run in runs:
            query = "SELECT body, hash FROM runtime.ledger WHERE run_id = $1 ORDER BY seq"
            events = await self.gateway.db.fetch(query, run)
            numbers = [orjson.loads(event["body"])["data"]["number"] for event in events]
            assert numbers == list(range(1, chain.STEPS + 1))
            link = first_hash(run)
            for event in events:
                link = next_hash(link, event["body"])
                assert event["hash"] == link


@pytest.fixture
async def rig(empty_database, nats):
    await chain.install(empty_database)
    gateway = Store(await connect(url_as(empty_database, "chain_gateway")), chain.CHAIN)
    async with open_broker(nats.url, chain.CHAIN) as broker:
        await broker.bind("worker")
        rig = Rig(empty_database, nats, gateway, broker)
        yield rig
    for worker in rig.workers:
        worker.kill()
        worker.wait()
    await gateway.db.close()


@pytest.mark.parametrize(
    "point", ["before_commit", "after_commit", "after_publish", "before_ack", "after_ack"]
)
async def test_a_kill_at_any_point_neither_loses_nor_repeats_a_step(rig, point):
    doomed = rig.launch(PROCUREGRAPH_CRASH_AT=f"{point}:step_7")
    runs = await rig.start(3)

    async def died():
        return doomed.poll() is not None

    await eventually(died)
    assert doomed.returncode == -signal.SIGKILL
    rig.launch()
    await rig.assert_each_step_ran_once(runs)


async def test_deleting_the_stream_loses_no_run(rig):
    runs = await rig.start(60)
    rig.launch()
    await rig.under_way()
    await rig.broker.client.jetstream().delete_stream(rig.broker.stream)
    await rig.assert_each_step_ran_once(runs)


async def test_a_broker_that_comes_back_empty_loses_no_run(rig):
    runs = await rig.start(60)
    rig.launch()
    await rig.under_way()
    rig.nats.stop()
    shutil.rmtree(rig.nats.jetstream_dir)
    rig.nats.start()
    await rig.assert_each_step_ran_once(runs)


async def test_restarting_postgresql_loses_no_run(rig, postgres):
    runs = await rig.start(60)
    rig.launch()
    await rig.under_way()
    postgres.restart()
    await rig.assert_each_step_ran_once(runs)


async def test_two_replicas_given_every_message_twice_run_each_step_once(rig):
    async def repeat(message):
        if not message.headers:
            await rig.broker.client.publish(message.subject, message.data, headers={"Again": "1"})

    await rig.broker.client.subscribe("chain.worker.>", cb=repeat)
    rig.launch()
    rig.launch()
    runs = await rig.start(40)
    await rig.assert_each_step_ran_once(runs)
    stream = await rig.broker.client.jetstream().stream_info(rig.broker.stream)
    assert stream.state.messages > 1.9 * len(runs) * chain.STEPS
