"""How long `procuregraph up` takes to start again, and how much CPU it then uses with no work.

It runs without the sandbox, in a home of its own. The CPU is that of every process of the stack.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median

import psutil

from benchmarks.support.figures import print_table, print_target, spread
from procuregraph_cli.local.home import Home
from procuregraph_cli.local.roster import Roster

CORE_PERCENT_MAX, START_SECONDS_MAX = 2, 5
WARM_STARTS = 3
SETTLE_SECONDS, WINDOW_SECONDS, WINDOWS = 2, 10, 3


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        starts = []
        for _ in range(WARM_STARTS):  # The first of these is the cold one, and the last is below.
            with _up(folder) as (_, seconds):
                starts.append(seconds)
        with _up(folder) as (command, seconds):
            starts.append(seconds)
            roster = Roster.of(Home(Path(folder), sandbox=False)).processes
            parts = {name: psutil.Process(process.pid) for name, process in roster.items()}
            time.sleep(SETTLE_SECONDS)
            windows = [_core_percents(parts | {"up": command}) for _ in range(WINDOWS)]

    cold, *warm = starts
    totals = [sum(window.values()) for window in windows]
    rows = [[name, spread([window[name] for window in windows], 2)] for name in windows[0]]
    print_table(["Idle process", "% of a core"], [*rows, ["all", spread(totals, 2)]])
    print()
    print_table(["Start", "Seconds"], [["first", f"{cold:.1f}"], ["warm", spread(warm)]])
    idle, start = median(totals), median(warm)
    print_target(
        f"under {CORE_PERCENT_MAX}% of a core", f"{idle:.2f}%", met=idle < CORE_PERCENT_MAX
    )
    print_target(
        f"a warm start in under {START_SECONDS_MAX} s",
        f"{start:.1f} s",
        met=start < START_SECONDS_MAX,
    )


@contextmanager
def _up(home: str) -> Iterator[tuple[psutil.Process, float]]:
    """The command, and the seconds until it said that the stack was ready."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("PROCUREGRAPH_")}
    inherited.pop("PYTHONDONTWRITEBYTECODE", None)  # A start that compiles is not warm.
    began = time.monotonic()
    with subprocess.Popen(
        [sys.executable, "-m", "procuregraph_cli", "up"],
        env=inherited | {"PROCUREGRAPH_HOME": home},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as command:
        try:
            said = []
            for line in command.stdout or ():
                if "is ready" in line:
                    break
                said.append(line)
            else:
                raise RuntimeError(f"the stack did not start: {''.join(said)}")
            yield psutil.Process(command.pid), time.monotonic() - began
        finally:
            command.terminate()
            command.communicate()


def _core_percents(parts: dict[str, psutil.Process]) -> dict[str, float]:
    before, began = _cpu_seconds(parts), time.monotonic()
    time.sleep(WINDOW_SECONDS)
    after, elapsed = _cpu_seconds(parts), time.monotonic() - began
    return {name: 100 * (after[name] - before[name]) / elapsed for name in parts}


def _cpu_seconds(parts: dict[str, psutil.Process]) -> dict[str, float]:
    """PostgreSQL's includes its workers, those that have ended too."""
    seconds = defaultdict[str, float](float)
    for name, part in parts.items():
        for process in [part, *(part.children() if name == "postgres" else [])]:
            with suppress(psutil.NoSuchProcess):
                own = process.cpu_times()
                seconds[name] += own.user + own.system + own.children_user + own.children_system
    return seconds


if __name__ == "__main__":
    main()
