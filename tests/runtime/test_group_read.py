"""Steps that read at the same moment."""

import asyncio

import asyncpg
import pytest

from procuregraph_shared.runtime import database
from procuregraph_shared.runtime.group_read import GroupRead
from tests.support.waiting import eventually

# The query gives `n` rows, each of which is `n`.
N_ROWS = "SELECT $1::int AS n FROM generate_series(1, $1)"


@pytest.fixture
async def reads(empty_database):
    db = await database.connect(empty_database, connections_max=4)
    yield GroupRead(db)
    await db.close()


async def together(reads, query, arguments):
    asking = (reads.row(query, argument) for argument in arguments)
    return await asyncio.gather(*asking, return_exceptions=True)


async def test_each_gets_its_own_row_from_one_transaction(reads):
    rows = await together(reads, "SELECT $1::int AS n, txid_current()", range(20))
    assert [row["n"] for row in rows] == list(range(20))
    assert len({row["txid_current"] for row in rows}) == 1


async def test_a_missing_row_is_not_made_up_for_by_anothers_second(reads):
    none, two, one = await together(reads, N_ROWS, [0, 2, 1])
    assert isinstance(none, LookupError)
    assert (two["n"], one["n"]) == (2, 1)


@pytest.mark.parametrize(
    ("bad", "error"), [(0, asyncpg.DivisionByZeroError), ("text", asyncpg.DataError)]
)
async def test_a_failure_reaches_only_the_step_that_caused_it(reads, bad, error):
    before, failed, after = await together(reads, "SELECT 12 / $1::int", [3, bad, 4])
    assert isinstance(failed, error)
    assert (before[0], after[0]) == (4, 3)


async def test_a_cancelled_step_leaves_the_others_their_rows(reads):
    first, *others = [asyncio.create_task(reads.row(N_ROWS, n)) for n in (1, 2, 3)]
    await asyncio.sleep(0)
    first.cancel()
    assert [row["n"] for row in await asyncio.gather(*others)] == [2, 3]


async def test_a_step_never_joins_a_read_that_has_begun(reads):
    """It might miss what was committed before it asked."""
    query = "SELECT txid_current(), pg_advisory_xact_lock($1)"
    blocked = "SELECT true FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
    async with reads.db.acquire() as gate, gate.transaction():
        await gate.execute("SELECT pg_advisory_xact_lock(1)")
        early = asyncio.create_task(together(reads, query, [1, 1]))
        await eventually(lambda: gate.fetchval(blocked))
        late = await reads.row(query, 2)
    assert late[0] not in {row[0] for row in await early}


async def test_each_gets_all_its_own_values_in_order(reads):
    query = "SELECT ROW(n, txid_current()) FROM generate_series(1, $1::int) n ORDER BY n DESC"
    found = await asyncio.gather(*(reads.values(query, count) for count in (3, 0, 1)))
    assert [[n for n, _ in values] for values in found] == [[3, 2, 1], [], [1]]
    assert len({transaction for values in found for _, transaction in values}) == 1


async def test_a_value_may_be_missing_but_not_ambiguous(reads):
    asking = (reads.value(N_ROWS, count) for count in (0, 1, 2))
    none, one, two = await asyncio.gather(*asking, return_exceptions=True)
    assert (none, one) == (None, 1)
    assert isinstance(two, asyncpg.CardinalityViolationError)
