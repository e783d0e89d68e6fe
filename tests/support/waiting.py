import asyncio
from contextlib import asynccontextmanager, suppress


async def eventually(probe, seconds=90, pause=0.05):
    """The first truthy value of `await probe()`. The limit only catches hangs."""
    async with asyncio.timeout(seconds):
        while not (value := await probe()):
            await asyncio.sleep(pause)
        return value


@asynccontextmanager
async def running(coroutine):
    task = asyncio.create_task(coroutine)
    try:
        yield task
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task
