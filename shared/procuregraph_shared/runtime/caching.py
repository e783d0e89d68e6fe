"""Lets a process keep what it has read, where that never changes once it is stored."""

from collections.abc import Awaitable, Callable, Hashable
from functools import wraps
from typing import TypeVar, TypeVarTuple

RESULTS_MAX = 1024
"""For each function. The oldest goes first, and is simply read again if it is still needed."""

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")


def cached(
    read: Callable[[*Arguments], Awaitable[Result]],
) -> Callable[[*Arguments], Awaitable[Result]]:
    """The service's reader is one of the arguments, so services in one process share nothing."""
    results: dict[Hashable, Result] = {}

    @wraps(read)
    async def recall(*arguments: *Arguments) -> Result:
        if arguments not in results:
            results[arguments] = await read(*arguments)
            if len(results) > RESULTS_MAX:
                del results[next(iter(results))]
        return results[arguments]

    return recall
