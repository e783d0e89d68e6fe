"""Three NATS servers as the manifests configure them, and two replicas of every service."""

import asyncio
import itertools

import httpx
import nats
import pytest

from procuregraph_cli.local.ports import HOST
from procuregraph_shared.graph import GRAPH
from procuregraph_shared.runtime.broker import open_broker
from tests.deploy import manifests
from tests.deploy.rehearsal import Container
from tests.faults.purchases import LASTING, signatures_seen
from tests.support.deployment import open_deployment, settings_for
from tests.support.processes import open_processes, start_fork_server
from tests.support.waiting import eventually

pytestmark = [pytest.mark.long, pytest.mark.timeout(900)]

SERVERS = ["nats-0", "nats-1", "nats-2"]
MISSIONS_AT_ONCE = 8


def nats_containers(resources):
    files = manifests.contents(resources, "Secret", "nats")
    files["nats.conf"] = (manifests.ROOT / "deploy/k8s/base/nats.conf").read_text()
    mounts, probes = {"/etc/nats": files, "/var/lib/nats": {}}, [(8222, "/healthz")]
    command = ["nats-server", "--config=/etc/nats/nats.conf"]
    return {n: Container(n, [*command, f"--name={n}"], {}, mounts, probes) for n in SERVERS}


class Replica:
    def __init__(self, processes, service, nats_url, ports):
        self.processes, self.service = processes, service
        self.settings = {"nats_url": nats_url, "gateway_port": ports(), "health_port": ports()}
        self.url = f"http://{HOST}:{self.settings['gateway_port']}"
        self.start()

    def start(self):
        self.running = self.processes.serve(self.service, **self.settings)

    async def ready(self):
        async with httpx.AsyncClient(trust_env=False, verify=False) as http:

            async def answers():
                assert self.running.alive, self.running.log.read_text()
                try:
                    url = f"http://{HOST}:{self.settings['health_port']}/readyz"
                    return (await http.get(url)).is_success
                except httpx.TransportError:
                    return False

            await eventually(answers)

    async def restart(self, gently):
        process = self.running.process
        process.terminate() if gently else process.kill()
        await asyncio.to_thread(process.join, 35)
        assert process.exitcode == (0 if gently else -9)
        self.start()
        await self.ready()


class Load:
    """Keeps missions in flight until it is told to stop."""

    def __init__(self, product):
        self.product, self.missions = product, []
        self.using_gateway, self.stopping = asyncio.Lock(), False

    async def open_missions(self):
        query = "SELECT count(DISTINCT run_id) FROM runtime.pending WHERE NOT aside"
        return await self.product.db.fetchval(query)

    async def run(self):
        while not self.stopping:
            if await self.open_missions() < MISSIONS_AT_ONCE:
                async with self.using_gateway:
                    self.missions.append(await self.product.start())
            await asyncio.sleep(0.1)

    async def use(self, gateway):
        """As a load balancer would, before the other replica goes."""
        async with self.using_gateway:
            self.product.http.base_url = gateway.url

    async def replaces_a_mission(self):
        async def has_begun_another():
            return len(self.missions) > MISSIONS_AT_ONCE

        await eventually(has_begun_another, seconds=300)

    async def pays_again(self):
        count = "SELECT count(*) FROM saga.payments"
        before = await self.product.db.fetchval(count)
        await eventually(lambda: self.product.db.fetchval(f"SELECT ({count}) > $1", before))


async def stream_leader(broker, other_than=None):
    """Once all three servers keep the stream and are up to date, unless one is known to be gone."""

    async def leader():
        try:
            cluster = (await broker.client.jetstream(timeout=2).stream_info(broker.stream)).cluster
        except nats.errors.Error:
            return None
        whole = [replica.current for replica in cluster.replicas or []] == [True, True]
        return cluster.leader != other_than and (whole or other_than) and cluster.leader

    return await eventually(leader)


async def test_losing_the_leader_and_restarting_every_replica_loses_and_repeats_nothing(
    rehearsal, secrets, database, own_wallet, tmp_path, monkeypatch
):
    start_fork_server()
    secrets.for_production()
    resources = manifests.generated(secrets.path)
    servers, rehearsal.nats_servers = nats_containers(resources), SERVERS
    for server in servers.values():
        rehearsal.launch(server)
    rehearsal.wait_until_ready(servers.values())

    def url_of(user):
        url = f"tls://{user}:{secrets.entries()[f'user/{user}']}@nats:4222"
        return rehearsal.relocated(url, servers["nats-0"])

    monkeypatch.setenv("PROCUREGRAPH_NATS_CA_FILE", ca_file := str(secrets.path / "nats-ca.pem"))
    settings = settings_for(database, "", own_wallet)
    settings |= {"PROCUREGRAPH_NATS_CA_FILE": ca_file, "PROCUREGRAPH_NATS_REPLICAS": "3"}
    numbers = itertools.count()
    with open_processes(settings, tmp_path) as processes:
        replicas = [
            Replica(processes, service, url_of(service), lambda: rehearsal.port("", next(numbers)))
            for service in GRAPH.services * 2
        ]
        gateways = [replica for replica in replicas if replica.service == GRAPH.gateway]
        async with (
            open_deployment(database, settings, own_wallet) as product,
            open_broker(url_of("operator"), GRAPH) as broker,
            asyncio.TaskGroup() as group,
        ):
            for replica in replicas:
                await replica.ready()
            load = Load(product)
            await load.use(gateways[0])
            await product.add_vendor("seller", LASTING, trial=True, batch=20, concurrency=2)
            loading = group.create_task(load.run())
            await load.pays_again()

            first = await stream_leader(broker)
            rehearsal.children[first].process.kill()
            await stream_leader(broker, other_than=first)
            for turn, replica in enumerate(replicas):
                await load.use(next(gateway for gateway in gateways if gateway is not replica))
                await load.pays_again()
                await replica.restart(gently=turn < len(GRAPH.services))

            rehearsal.launch(servers[first])
            second = await stream_leader(broker)
            rehearsal.children[second].process.kill()
            await stream_leader(broker, other_than=second)
            await load.pays_again()
            await load.replaces_a_mission()
            load.stopping = True
            await loading

            missions = [await product.ended(id) for id in load.missions]
            assert {mission["status"] for mission in missions} == {"completed"}
            for mission in missions:
                assert (await product.result(mission["id"])).keys() == product.truth.keys()
            await product.assert_money_is_right(*missions)
            # The same work costs the same, so rows bought twice would show even if booked.
            assert len({mission["spent"] for mission in missions}) == 1
            assert len(signatures_seen(product)) == len(product.transfers())
            assert rehearsal.nats_refusals() == []
            print(f"{len(missions)} missions, {len(product.transfers())} transfers")
