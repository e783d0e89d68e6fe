import pytest

from tests.support.books import open_books


@pytest.fixture
async def books(database):
    async with open_books(database, connections_max=16) as opened:
        yield opened
