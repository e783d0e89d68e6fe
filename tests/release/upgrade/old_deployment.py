"""Runs under the release, with a folder as its argument.

It fills a database, stops its services and prints what they served. The servers and the market run
until standard input closes, when it prints what the chain, the issuer and the vendors have seen.
"""

import asyncio
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import httpx

from procuregraph_cli.services import migrate_database
from procuregraph_sandbox.catalogue import as_toml
from tests.release.archive import ROOT, assert_imports_are_from_this_tree
from tests.release.upgrade import user_program
from tests.release.upgrade.missions import list_vendors, run_missions
from tests.release.upgrade.observing import observe, open_api
from tests.release.upgrade.stopping import Stops
from tests.support.deployment import open_deployment, settings_for
from tests.support.market import running_market
from tests.support.servers import nats_server, postgres_server

_PENDING = "SELECT run_id::text, node FROM runtime.pending"
# This spares the wait for the leases of the steps that died.
_EXPIRE_LEASES = "UPDATE runtime.messages SET leased_until = now() WHERE leased_until > now()"


async def fill_database(folder, database_url, settings, market):
    await migrate_database()
    (stops := Stops()).install()
    async with open_deployment(database_url, settings, market) as product:
        await product.db.execute("UPDATE evidence.secret SET key = 'tests'")  # It fixes the split.
        async with product.in_process():
            await product.ready()
            await product.set_policy('[approvals]\nthreshold = "1"\n')
            shop = as_toml([market.add_vendor("shop", rail="metered", price="0.02", trial=True)])
            await product.call("PUT", "/api/providers", content=shop)
            program = await asyncio.to_thread(user_program.run, ROOT, folder / "old", settings)
            await list_vendors(product)
            ids = await run_missions(product, stops)
            with open_api(settings) as api:
                seen = await asyncio.to_thread(observe, api, ids)
            await product.call("POST", "/api/organisation/stop")
        await product.db.execute(_EXPIRE_LEASES)
        pending = [list(row) for row in await product.db.fetch(_PENDING)]
    more = {"ids": ids, "pending": pending, "program": program, "shop": shop, "settings": settings}
    return seen | more, product.vendors


def witness(market, vendors):
    cards = httpx.get(f"{market.url}/cards/control/lithic/cards", trust_env=False).json()
    return {
        "cards": cards,
        "transfers": {
            id: [[each.transaction, each.amount] for each in market.transfers(entry["pay_to"])]
            for id, entry in vendors.items()
            if entry["rail"] == "x402"
        },
        "texts_sent": {
            id: [
                item["text"]
                for request in market.requests(id)
                if not request["path"].endswith("/trial")
                for item in request["body"]["items"]
            ]
            for id, entry in vendors.items()
            if entry["rail"] != "card"
        },
    }


def main(folder):
    with ExitStack() as stack:
        with ThreadPoolExecutor() as pool:
            servers = (
                postgres_server(folder / "postgres", fsync="off"),
                nats_server(folder / "nats"),
                running_market(folder / "market"),
            )
            postgres, nats, market = pool.map(stack.enter_context, servers)
        settings = settings_for(postgres.admin_url, nats.url_of("services"), market)
        settings |= market.card_settings["lithic"]
        settings["PROCUREGRAPH_ADMIN_DATABASE_URL"] = postgres.admin_url
        settings["PROCUREGRAPH_LEASE_SECONDS"] = "300"  # So that a slow machine loses no lease.
        os.environ.update(settings)

        seen, vendors = asyncio.run(fill_database(folder, postgres.admin_url, settings, market))
        assert_imports_are_from_this_tree()
        seen |= {"tree": str(ROOT), "outside": witness(market, vendors)}
        print(json.dumps(seen), flush=True)
        sys.stdin.read()
        print(json.dumps(witness(market, vendors)), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
