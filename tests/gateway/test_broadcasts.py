import asyncio
from uuid import uuid4

import pytest

from procuregraph_gateway.broadcasts import Broadcasts

RUN = uuid4()


class Ledger:
    """Events 1 to 3 at once, then 4 and 5 when `goes_on` is set."""

    def __init__(self):
        self.goes_on, self.readings, self.closed = asyncio.Event(), [], asyncio.Event()

    async def __call__(self, after):
        self.readings.append(after)
        try:
            yield [b"1", b"2", b"3"][after:]
            await self.goes_on.wait()
            yield [b"4", b"5"]
        finally:
            self.closed.set()


@pytest.mark.parametrize(("starts", "readings"), [([0, 2, 0], [0]), ([2, 1, 2], [2, 1])])
async def test_subscribers_share_a_reading_that_reaches_far_enough_back(starts, readings):
    broadcasts, ledger = Broadcasts(), Ledger()
    streams = [broadcasts.subscribe(RUN, after, ledger) for after in starts]
    heard = [await anext(stream) for stream in streams]
    ledger.goes_on.set()
    for after, first, stream in zip(starts, heard, streams, strict=True):
        assert first + b"".join([chunk async for chunk in stream]) == b"12345"[after:]
    assert ledger.readings == readings


async def test_a_reading_lasts_until_its_last_subscriber_leaves():
    broadcasts, ledger = Broadcasts(), Ledger()
    first, second = (broadcasts.subscribe(RUN, 0, ledger) for _ in range(2))
    assert await anext(first) == await anext(second)
    await first.aclose()
    await asyncio.sleep(0)
    assert not ledger.closed.is_set()
    await second.aclose()
    await asyncio.sleep(0)
    assert ledger.closed.is_set()
