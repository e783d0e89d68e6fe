import asyncio

from procuregraph_saga.pace import Pace


async def in_flight(pace):
    """How many of twenty calls get a turn at once."""
    entered = []

    async def call():
        async with pace.turn() as began:
            entered.append(began)
            await asyncio.Event().wait()

    calls = [asyncio.create_task(call()) for _ in range(20)]
    await asyncio.sleep(0)
    count = len(entered)
    for each in calls:
        each.cancel()
    await asyncio.gather(*calls, return_exceptions=True)
    return count


async def test_it_halves_once_for_calls_that_met_the_same_limit_and_grows_back_by_rounds():
    pace = Pace(8, warily=False)
    assert await in_flight(pace) == 8
    for _ in range(8):
        pace.busy(began=0)
    assert await in_flight(pace) == 4
    for _ in range(5):
        pace.answered()
    assert await in_flight(pace) == 5
    for _ in range(100):
        pace.answered()
    assert await in_flight(pace) == 8


async def test_after_a_failure_one_call_goes_first():
    pace = Pace(8, warily=True)
    assert await in_flight(pace) == 1
    pace.answered()
    assert await in_flight(pace) == 2
