"""Reservations against one agent's grant: the policy service against pgbench.

pgbench calls `policy.reserve` and nothing else, as the policy role, with the number of clients that
suits it best. The service does its whole step for each: it takes the message from JetStream, reads
the mission's situation, runs every rule, and commits the reservation with its two ledger events
and the next message. Both commit durably to the same tables, in alternating rounds, while the other
services are suspended.
"""

import asyncio
import re
import subprocess
from dataclasses import replace
from statistics import median
from uuid import UUID, uuid4

from benchmarks.support.deployment import Running, deployed
from benchmarks.support.figures import print_table, print_target, spread
from benchmarks.support.missions import mission_request, start_mission
from procuregraph_cli.local import programs
from procuregraph_shared.contracts.messages import Authorize
from procuregraph_shared.contracts.policy import Proposal
from procuregraph_shared.domain.money import DOLLAR
from procuregraph_shared.graph import GRAPH
from procuregraph_shared.runtime import send
from procuregraph_shared.runtime.broker import open_broker
from procuregraph_shared.runtime.envelope import Outgoing
from procuregraph_shared.runtime.store import Store
from procuregraph_shared.runtime.topology import Topology
from tests.support.deployment import Deployment
from tests.support.waiting import eventually

RATIO_MIN = 0.5
MISSIONS, ROUNDS = 400, 15
PGBENCH_CLIENTS = (1, 2, 8)
GATE = "authorize_and_reserve"

# Without the saga, each mission stays where its first audition has been reserved.
_LAYOUT = [["policy"], ["gateway", "mandate", "evidence"]]
_PGBENCH_MISSIONS = """
    SELECT policy.allocate(md5(n::text)::uuid, 'local', $2, $2, 'owner')
    FROM generate_series(1, $1) n
"""
_PGBENCH_SCRIPT = f"""
\\set n random(1, :missions)
SELECT policy.reserve(jsonb_build_object(
    'id', gen_random_uuid(), 'mission_id', md5(:n::text)::uuid, 'purpose', 'audition',
    'provider', 'acme', 'rail', 'metered', 'payee', 'acme', 'amount', 200, 'digest', '',
    'authorization_seconds', 600
), {1000 * DOLLAR}, {5000 * DOLLAR}, 24);
"""
_FIRST_PROPOSALS = """
    SELECT run_id, body::jsonb->'data'->'proposal' FROM runtime.ledger
    WHERE type = 'payment.proposed'
"""
_SAME_CALLS = """
    WITH copied AS (
        INSERT INTO evidence.orders
        SELECT $2, mission_id, provider, purpose, $3, number, offer
        FROM evidence.orders WHERE id = $1
    ) INSERT INTO evidence.calls (proposal_id, number, tranche, row_ids)
    SELECT $2, number, tranche, row_ids FROM evidence.calls WHERE proposal_id = $1
"""
_RESERVED = "SELECT count(*) = $2 FROM policy.reservations WHERE id = ANY($1)"
_RATE = """
    SELECT (count(*) - 1) / extract(epoch FROM max(booked_at) - min(booked_at))::float8
    FROM policy.entries WHERE kind = 'reserve' AND reservation_id = ANY($1)
"""


async def main() -> None:
    service, pgbench = list[float](), {clients: list[float]() for clients in PGBENCH_CLIENTS}
    async with deployed(_LAYOUT) as running:
        proposals = await _funded_missions(running.product)
        running.processes["gateway"].suspend()
        for version in range(2, ROUNDS + 2):
            service.append(await _service_rate(running, proposals, version))
            for clients, rates in pgbench.items():
                rates.append(_pgbench_rate(running.product, clients))

    rows = [[f"pgbench, clients: {clients}", spread(pgbench[clients], 0)] for clients in pgbench]
    print_table(
        ["Caller", "Reservations a second"], [*rows, ["policy service", spread(service, 0)]]
    )
    ratio = median(service) / max(map(median, pgbench.values()))
    print_target(f"at least {RATIO_MIN}x pgbench's best", f"{ratio:.2f}x", met=ratio >= RATIO_MIN)


async def _funded_missions(product: Deployment) -> dict[UUID, Proposal]:
    never_called = {"url": "http://127.0.0.1:1/", "rail": "metered", "price_per_item": "0.00001"}
    await product.list_provider("acme", never_called)
    request = await mission_request(product, work=1, known=40)
    for _ in range(MISSIONS):
        await start_mission(product, request)
    query = "SELECT count(*) = $1 FROM policy.reservations"
    await eventually(lambda: product.db.fetchval(query, MISSIONS))
    await product.db.execute(_PGBENCH_MISSIONS, MISSIONS, DOLLAR)
    await product.db.execute("UPDATE runtime.nodes SET entry = true WHERE name = $1", GATE)
    await product.db.execute("ANALYZE")
    return {id: Proposal(**terms) for id, terms in await product.db.fetch(_FIRST_PROPOSALS)}


async def _service_rate(running: Running, firsts: dict[UUID, Proposal], version: int) -> float:
    """One more round of each mission's audition, all proposed while the service is suspended."""
    db, policy = running.product.db, running.processes["policy"]
    store, ids, outgoing = Store(db, _open_at_the_gate()), [], list[Outgoing]()
    policy.suspend()
    for mission_id, first in firsts.items():
        proposal = first.model_copy(update={"id": uuid4(), "version": version, "ceiling": DOLLAR})
        ids.append(proposal.id)
        await db.execute(_SAME_CALLS, first.id, proposal.id, version)
        asking = send(GATE, Authorize(proposal=proposal))
        outgoing += await store.submit(mission_id, asking)
    # The wait was of our making, so the relay is not to send them all a second time.
    await db.execute(
        "UPDATE runtime.messages SET due_at = now() + interval '1 minute'"
        " WHERE node = $1 AND handled_at IS NULL",
        GATE,
    )
    policy.resume()
    await asyncio.sleep(1)  # It may have to ask JetStream for messages again.
    async with open_broker(running.nats_url, GRAPH) as broker:
        await broker.publish(outgoing)
    await eventually(lambda: db.fetchval(_RESERVED, ids[-1:], 1))
    await eventually(lambda: db.fetchval(_RESERVED, ids, len(ids)))
    rate: float = await db.fetchval(_RATE, ids)
    return rate


def _open_at_the_gate() -> Topology:
    nodes = (replace(node, entry=node.name == GATE) for node in GRAPH.nodes.values())
    return GRAPH.with_nodes(nodes)


def _pgbench_rate(product: Deployment, clients: int) -> float:
    url = product.settings["PROCUREGRAPH_POLICY_DATABASE_URL"]
    size = [f"--client={clients}", f"--transactions={2 * MISSIONS // clients}"]
    command = [programs.find("pgbench"), "--no-vacuum", "--protocol=prepared", "--file=-", *size]
    command.append(f"--define=missions={MISSIONS}")
    report = subprocess.run(
        [*command, url], input=_PGBENCH_SCRIPT, stdout=subprocess.PIPE, text=True, check=True
    )
    (rate,) = re.findall(r"^tps = ([0-9.]+)", report.stdout, re.MULTILINE)
    return float(rate)


if __name__ == "__main__":
    asyncio.run(main())
