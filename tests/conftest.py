import pytest

from tests.support.databases import fresh_database
from tests.support.servers import nats_server, postgres_server


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    with postgres_server(tmp_path_factory.mktemp("postgres")) as server:
        yield server


@pytest.fixture
def nats(tmp_path):
    with nats_server(tmp_path / "broker") as server:
        yield server


@pytest.fixture
async def empty_database(postgres):
    async with fresh_database(postgres.admin_url) as url:
        yield url
