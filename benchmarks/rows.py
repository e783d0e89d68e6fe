"""Time and memory for one mission, from upload to download, as its file grows. Linux only."""

import re
import time
from collections import defaultdict
from collections.abc import Awaitable
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import TypeVar

import psutil
import uvloop

from benchmarks.support.deployment import PROCESS_EACH, deployed
from benchmarks.support.figures import print_table, print_target, spread
from benchmarks.support.missions import completed, files, start_mission, upload
from benchmarks.support.provider import running_providers
from tests.support.deployment import Deployment

T = TypeVar("T")

SIZES, ROUNDS = (10_000, 100_000, 1_000_000), 3
ROW_BYTES = 268
"""A million such rows make 255.6 MB, and a file may have 256."""
GROWTH_MAX = 1.25
MEMORY_MAX_MB = 500


async def time_mission(product: Deployment, rows: int, round: int) -> dict[str, float]:
    seconds = {}

    async def timed(phase: str, work: Awaitable[T]) -> T:
        began = time.perf_counter()
        result = await work
        seconds[phase] = time.perf_counter() - began
        return result

    # Each round has other rows, because a file that was read before is not read again.
    content = files(rows, first=round * rows, row_bytes=ROW_BYTES)
    request = await timed("Upload", upload(product, content))
    id = await timed("Read", start_mission(product, request))
    await timed("Buy", completed(product, id))
    result = await timed("Download", product.request("GET", f"/api/missions/{id}/result"))
    right = re.findall(rb"^(\w+) .*,\1$", result.raise_for_status().content, re.MULTILINE)
    if len(right) != rows:
        raise RuntimeError(f"only {len(right):,} of {rows:,} rows came back with their label")
    return seconds | {"All": sum(seconds.values())}


def peak_mb(process: psutil.Process) -> int:
    """The kernel's own record, which no brief peak escapes."""
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return int(kilobytes) // 1024


async def main() -> None:
    seconds = {rows: defaultdict[str, list[float]](list) for rows in SIZES}
    peaks = {}
    with running_providers() as providers:
        async with deployed(PROCESS_EACH) as running:
            running.product.http.timeout = 600
            await running.product.list_provider("instant", providers.entry("instant"))
            for rows in SIZES:
                for round in range(ROUNDS):
                    for phase, took in (await time_mission(running.product, rows, round)).items():
                        seconds[rows][phase].append(took)
                peaks[rows] = {name: peak_mb(each) for name, each in running.processes.items()}

    largest = max(SIZES)
    print_table(
        [f"Rows of {ROW_BYTES} bytes", *(f"{phase}, s" for phase in seconds[largest])],
        ([f"{rows:,}", *map(spread, phases.values())] for rows, phases in seconds.items()),
    )
    print()
    print_table(
        ["Peak memory, MB", *peaks[largest]],
        ([f"{rows:,}", *peak.values()] for rows, peak in peaks.items()),
    )
    # Differences leave out a mission's fixed cost, which would flatter the larger files.
    earlier, later = (
        (median(seconds[more]["All"]) - median(seconds[fewer]["All"])) / (more - fewer)
        for fewer, more in pairwise(seconds)
    )
    print_target(
        f"an added row costs at most {GROWTH_MAX} times as much in the largest file",
        f"{1e6 * earlier:.0f} µs, then {1e6 * later:.0f} µs",
        met=later <= GROWTH_MAX * earlier,
    )
    most = max(peaks[largest].values())
    print_target(f"no service exceeds {MEMORY_MAX_MB} MB", f"{most} MB", met=most <= MEMORY_MAX_MB)


if __name__ == "__main__":
    uvloop.run(main())
