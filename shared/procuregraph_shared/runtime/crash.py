"""Named points at which a test can stop the process.

`PROCUREGRAPH_CRASH_AT=POINT[:WHERE][#N]` sends SIGKILL the Nth time (default: the first) that
POINT is passed, counting only passes at WHERE if that is given. `PROCUREGRAPH_CRASH_SIGNAL=SIGSTOP`
freezes the process instead.
"""

import os
import signal
from collections import Counter
from functools import cache

_passes: Counter[str] = Counter()


@cache
def _setting() -> tuple[str, int]:
    wanted, _, nth = os.environ.get("PROCUREGRAPH_CRASH_AT", "").partition("#")
    return wanted, int(nth or 1)


def is_armed(point: str, where: str) -> bool:
    wanted, _ = _setting()
    return bool(wanted) and wanted in (point, f"{point}:{where}")


def crash_point(point: str, where: str) -> None:
    if is_armed(point, where):
        wanted, nth = _setting()
        _passes[wanted] += 1
        if _passes[wanted] == nth:
            name = os.environ.get("PROCUREGRAPH_CRASH_SIGNAL", "SIGKILL")
            os.kill(os.getpid(), signal.Signals[name])
