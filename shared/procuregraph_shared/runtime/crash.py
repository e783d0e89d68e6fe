"""Named points at which a test can stop the process.

`PROCUREGRAPH_CRASH_AT=POINT[:WHERE][#N]` sends SIGKILL the Nth time (default: the first) that
POINT is passed, counting only passes at WHERE if that is given. `PROCUREGRAPH_CRASH_SIGNAL=SIGSTOP`
freezes the process instead.
"""

import asyncio
import os
import signal
from collections import Counter
from collections.abc import Awaitable, Callable
from functools import cache

_passes: Counter[str] = Counter()
_waiting = asyncio.Lock()


@cache
def _setting() -> tuple[str, int]:
    wanted, _, nth = os.environ.get("PROCUREGRAPH_CRASH_AT", "").partition("#")
    return wanted, int(nth or 1)


def crash_point(point: str, where: str) -> None:
    if _is_armed(point, where):
        _pass()


async def late_crash_point(point: str, where: str, first: Callable[[], Awaitable[None]]) -> None:
    """If this point is armed, it waits for `first` before it is passed."""
    if _is_armed(point, where):
        async with _waiting:
            await first()
            _pass()


async def outwait_crash() -> None:
    """Keeps a new step from running on past the place where the process is about to stop."""
    if _waiting.locked():
        async with _waiting:
            pass


def _is_armed(point: str, where: str) -> bool:
    wanted, _ = _setting()
    return bool(wanted) and wanted in (point, f"{point}:{where}")


def _pass() -> None:
    wanted, nth = _setting()
    _passes[wanted] += 1
    if _passes[wanted] == nth:
        name = os.environ.get("PROCUREGRAPH_CRASH_SIGNAL", "SIGKILL")
        os.kill(os.getpid(), signal.Signals[name])
