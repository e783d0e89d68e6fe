import asyncio
import os

import hypothesis
import pytest
from eth_account import Account

from procuregraph_shared.graph import GRAPH
from procuregraph_shared.models.vendors import VENDORS
from procuregraph_shared.runtime.migrate import migrate
from tests.support.cards import open_cards
from tests.support.collector import open_collector
from tests.support.databases import PASSWORD, execute, fresh_database, url_of
from tests.support.deployment import IMPATIENT, open_deployment, settings_for
from tests.support.market import running_market
from tests.support.servers import nats_server, postgres_server
from tests.support.sharing import module_deployment  # noqa: F401

pytest_plugins = ["tests.support.fixed_costs", "tests.support.selection"]

# The same examples on every run, however slow the machine is.
hypothesis.settings.register_profile(
    "repeatable",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[hypothesis.HealthCheck.too_slow],
)
hypothesis.settings.load_profile("repeatable")


# With a developer's own key in the environment, `buy` would propose that vendor's real models.
for vendor in VENDORS.values():
    for variable in (*vendor.key_variables, *vendor.address_variables, "OLLAMA_CONTEXT_LENGTH"):
        os.environ.pop(variable, None)


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    # Only a crash of the whole machine needs these. A killed server loses nothing without them.
    unsynced = {"fsync": "off", "full_page_writes": "off"}
    with postgres_server(tmp_path_factory.mktemp("postgres"), **unsynced) as server:
        yield server


@pytest.fixture
def nats(tmp_path):
    with nats_server(tmp_path / "broker") as server:
        yield server


@pytest.fixture(scope="session")
def shared_market(tmp_path_factory):
    with running_market(tmp_path_factory.mktemp("market")) as market:
        market.wait_until_warm()
        yield market


@pytest.fixture
async def empty_database(postgres):
    async with fresh_database(postgres.admin_url) as url:
        yield url


@pytest.fixture(scope="session")
def migrated(postgres):
    """The name of a migrated database to copy."""

    async def build():
        await execute(postgres.admin_url, "CREATE DATABASE migrated")
        url = url_of(postgres.admin_url, "migrated")
        packages = [f"procuregraph_{service}" for service in GRAPH.services]
        await migrate(url, GRAPH, packages, dict.fromkeys(GRAPH.services, PASSWORD))
        # A fixed key gives every test the same split, and so the same scores.
        await execute(url, "UPDATE evidence.secret SET key = 'tests'")

    asyncio.run(build())
    return "migrated"


@pytest.fixture
async def database(postgres, migrated):
    async with fresh_database(postgres.admin_url, migrated) as url:
        yield url


@pytest.fixture
def own_wallet(shared_market):
    """The market, seen from a newly funded wallet, so that no other test's transfers show."""
    return shared_market.with_buyer(Account.create())


@pytest.fixture
def more_settings():
    """Override or parametrize this to change a deployment's settings."""
    return {}


@pytest.fixture
async def unstarted(database, nats, own_wallet, more_settings, monkeypatch):
    """A deployment whose services the test starts itself."""
    settings = settings_for(database, nats.url_of("services"), own_wallet)
    settings |= IMPATIENT | more_settings
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    async with open_deployment(database, settings, own_wallet) as deployment:
        await deployment.fix_mission_ids()
        yield deployment


@pytest.fixture
async def product(unstarted):
    """All seven services, running, with an empty catalogue."""
    async with unstarted.in_process():
        await unstarted.ready()
        yield unstarted


@pytest.fixture(params=["rain", "lithic"])
async def cards(request, unstarted, tmp_path, monkeypatch):
    """Each issuer in turn, added to the settings of `unstarted`. List it before `product`."""
    async with open_cards(request.param, tmp_path, unstarted.market, unstarted.url) as cards:
        unstarted.settings.update(cards.settings)
        for name, value in cards.settings.items():
            monkeypatch.setenv(name, value)
        yield cards


@pytest.fixture
def collector(monkeypatch):
    """An OTLP receiver, named in the environment. List it before `product`."""
    with open_collector() as collector:
        for name, value in collector.settings.items():
            monkeypatch.setenv(name, value)
        yield collector
