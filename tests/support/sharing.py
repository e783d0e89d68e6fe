"""One deployment for all tests of a module, if they inject no fault into it and keep its settings.

    pytestmark, product = sharing.ONE_LOOP, sharing.product

Each test starts with the default policy, and sees no earlier test's cases. Its first vendor
replaces the catalogue. Missions, agents and tables do hold what earlier tests left.
"""

import pytest
import pytest_asyncio
from eth_account import Account

from tests.support.databases import fresh_database
from tests.support.deployment import IMPATIENT, Deployment, open_deployment, settings_for
from tests.support.servers import nats_server

ONE_LOOP = pytest.mark.asyncio(loop_scope="module")


class Turn(Deployment):
    """One test's use of the deployment."""

    async def begin(self, name):
        self.number_ids(name)
        await self.set_policy("")
        # Or earlier keys would shape the split.
        await self.db.execute("TRUNCATE evidence.roles, evidence.known_texts")
        self._earlier_cases = {case["id"] for case in await super().cases()}

    async def brief(self, *sentence, **sizes):
        """The generator's labels are true, though an earlier test may have bought the same rows."""
        return await super().brief(*sentence, **sizes) | {"labels_checked": True}

    async def cases(self, **query):
        cases = await super().cases(**query)
        return [case for case in cases if case["id"] not in self._earlier_cases]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def module_deployment(postgres, migrated, shared_market, tmp_path_factory):
    market = shared_market.with_buyer(Account.create())
    with (
        nats_server(tmp_path_factory.mktemp("broker")) as nats,
        pytest.MonkeyPatch.context() as patch,
    ):
        async with fresh_database(postgres.admin_url, migrated) as database:
            settings = settings_for(database, nats.url_of("services"), market) | IMPATIENT
            for name, value in settings.items():
                patch.setenv(name, value)
            async with open_deployment(database, settings, market) as deployment:
                await deployment.fix_mission_ids()
                async with deployment.in_process():
                    await deployment.ready()
                    yield deployment


@pytest_asyncio.fixture(loop_scope="module")
async def product(module_deployment, request):
    whole = module_deployment
    turn = Turn(whole.settings, whole.database_url, whole.db, whole.http, whole.market)
    await turn.begin(request.node.name)
    return turn
