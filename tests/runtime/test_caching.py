import asyncio

import pytest

from procuregraph_shared.runtime.caching import RESULTS_MAX, cached


@pytest.fixture
def reads():
    return []


@pytest.fixture
def recall(reads):
    @cached
    async def read(db, key):
        reads.append((db, key))
        await asyncio.sleep(0)
        return 1 / key

    return read


async def test_a_result_is_read_once_for_each_database(recall, reads):
    assert [await recall(db, 2) for db in "aab"] == [0.5] * 3
    assert reads == [("a", 2), ("b", 2)]


async def test_what_is_not_there_yet_is_looked_for_again(recall, reads):
    for _ in range(2):
        with pytest.raises(ZeroDivisionError):
            await recall("a", 0)
    assert len(reads) == 2


async def test_only_the_oldest_result_makes_room(recall, reads):
    await asyncio.gather(*(recall("a", key) for key in range(1, RESULTS_MAX + 2)))
    reads.clear()
    assert [await recall("a", 2), await recall("a", 1)] == [0.5, 1]
    assert reads == [("a", 1)]
