"""What a mix adds in time and memory as its file grows, and whether others wait. Linux only."""

import argparse
import asyncio
import time
import zlib
from dataclasses import dataclass
from itertools import pairwise
from random import Random
from statistics import median
from typing import Any

import psutil
import uvloop

from benchmarks.mixes.whole import local_model_settings
from benchmarks.rows import peak_mb
from benchmarks.support.deployment import PROCESS_EACH, Running, deployed
from benchmarks.support.figures import print_table, print_target, spread
from benchmarks.support.missions import completed, mission_request, start_mission
from benchmarks.support.provider import running_providers
from procuregraph_shared import weights
from tests.support.deployment import Deployment
from tests.support.scripted import request_for, scripted_providers

SIZES, KNOWN_ROWS, SMALL_ROWS = (10_000, 100_000), 900, 100
SENTENCE = "Label these rows, at least 90% right, for under $100"
TOPICS = ["card", "transfer", "refund", "password", "loan", "statement", "cash", "address"]
WORDS = [
    "why",
    "has",
    "my",
    "not",
    "been",
    "yet",
    "please",
    "help",
    "with",
    "the",
    "new",
    "I",
    "need",
    "to",
    "know",
    "about",
    "when",
    "will",
    "it",
    "arrive",
    "can",
    "you",
    "check",
    "this",
    "today",
    "again",
    "still",
    "pending",
    "wrong",
    "last",
    "week",
    "change",
    "cancel",
    "a",
    "how",
    "long",
    "does",
]
HARD_SHARE, PROVIDER_ERRS_ONE_IN = 0.4, 30
IDLE_ROUNDS, SECONDS_BETWEEN_SMALL = 5, 3
ADDED_SECONDS_MAX, AT_ROWS = 180, 100_000
GROWTH_MAX, MEMORY_MAX_MB, SLOWDOWN_MAX = 1.25, 1500, 2


def texts(count: int, seed: str) -> list[str]:
    """All different, and of about 60 characters. A hard one names no topic."""
    random, found = Random(seed), dict[str, None]()
    while len(found) < count:
        words = random.choices(WORDS, k=random.randint(7, 17))
        if random.random() >= HARD_SHARE:
            words[random.randrange(len(words))] = random.choice(TOPICS)
        found[" ".join(words)] = None
    return list(found)


def label_of(text: str) -> str:
    """Nothing that a model could learn gives a hard text's label, so it must be bought."""
    named = (word for word in text.split() if word in TOPICS)
    return next(named, TOPICS[zlib.crc32(text.encode()) % len(TOPICS)])


def answer(text: str) -> str:
    errs = zlib.adler32(text.encode()) % PROVIDER_ERRS_ONE_IN == 0
    return TOPICS[TOPICS.index(label_of(text)) - errs]


@dataclass(frozen=True)
class Measured:
    plain_seconds: float
    mix_seconds: float
    bought_share: float
    peak_mb: int
    small_seconds: list[float]

    @property
    def added(self) -> float:
        return self.mix_seconds - self.plain_seconds


async def large_request(product: Deployment, rows: int, *, mix: bool) -> dict[str, Any]:
    every = texts(rows + KNOWN_ROWS, f"{rows} {mix}")
    key = {text: label_of(text) for text in every[rows:]}
    options = {"mix": mix, "providers": ["large"]}
    request: dict[str, Any] = await request_for(
        product, SENTENCE, every[:rows], key, options=options, labels_checked=True
    )
    return request


async def timed(product: Deployment, request: dict[str, Any]) -> tuple[float, dict[str, Any]]:
    """From its start to its end. Reading the file comes before, and is the same with a mix."""
    id = await start_mission(product, request)
    began = time.perf_counter()
    mission = await completed(product, id)
    return time.perf_counter() - began, mission


def worker_seconds(verifier: psutil.Process) -> float:
    return sum(sum(worker.cpu_times()[:2]) for worker in verifier.children())


async def measure(running: Running, rows: int, small: dict[str, Any]) -> Measured:
    product, verifier = running.product, running.processes["verifier"]
    plain_seconds, _ = await timed(product, await large_request(product, rows, mix=False))
    mixing = asyncio.create_task(timed(product, await large_request(product, rows, mix=True)))
    beside = []
    # Seldom, as they take some of the mix's CPU. One counts only if the worker was at work.
    while not (await asyncio.wait([mixing], timeout=SECONDS_BETWEEN_SMALL))[0]:
        before = worker_seconds(verifier)
        seconds, _ = await timed(product, small)
        if worker_seconds(verifier) > before:
            beside.append(seconds)
    mix_seconds, mission = mixing.result()
    bought = sum(each["rows"] for each in mission["sources"] if each["source"] == "large")
    # The two peaks may not coincide, so their sum is an upper bound.
    peak = sum(map(peak_mb, [verifier, *verifier.children()]))
    return Measured(plain_seconds, mix_seconds, bought / rows, peak, beside)


def report(sizes: dict[int, Measured], idle: list[float]) -> None:
    print_table(
        ["Rows", "Without, s", "With, s", "Added, s", "Bought", "Peak, MB", "A small mission, s"],
        (
            [
                f"{rows:,}",
                *(f"{value:.1f}" for value in (each.plain_seconds, each.mix_seconds, each.added)),
                f"{each.bought_share:.0%}",
                each.peak_mb,
                spread(each.small_seconds, 2) if each.small_seconds else "",
            ]
            for rows, each in sizes.items()
        ),
    )
    print(f"On an idle stack, a small mission takes {spread(idle, 2)} s.")
    if at := sizes.get(AT_ROWS):
        target = f"{AT_ROWS:,} rows add at most {ADDED_SECONDS_MAX} s"
        print_target(target, f"{at.added:.0f} s", met=at.added <= ADDED_SECONDS_MAX)
    # Differences leave out the fixed cost of fitting, which would flatter the larger files.
    slopes = [(sizes[b].added - sizes[a].added) / (b - a) for a, b in pairwise(sizes)]
    if len(slopes) > 1:
        print_target(
            f"an added row costs at most {GROWTH_MAX} times as much in the largest file",
            f"{1e6 * slopes[-2]:.0f} µs, then {1e6 * slopes[-1]:.0f} µs",
            met=slopes[-1] <= GROWTH_MAX * slopes[-2],
        )
    largest = sizes[max(sizes)]
    target = f"the verifier and its worker stay under {MEMORY_MAX_MB:,} MB"
    print_target(target, f"{largest.peak_mb} MB", met=largest.peak_mb < MEMORY_MAX_MB)
    if largest.small_seconds:
        slowdown = median(largest.small_seconds) / median(idle)
        target = f"a small mission takes at most {SLOWDOWN_MAX} times as long beside a mix"
        print_target(target, f"{slowdown:.2f} times", met=slowdown <= SLOWDOWN_MAX)


async def main(sizes: list[int]) -> None:
    try:
        weights.find()
    except weights.WeightsMissing as missing:
        print(f"Skipped. {missing}")
        return
    with running_providers() as providers, scripted_providers() as scripts:
        async with deployed(PROCESS_EACH, **local_model_settings()) as running:
            product = running.product
            product.http.timeout = 3600
            await product.list_provider("small", providers.entry("small"))
            await product.list_provider("large", scripts.entry("large", answer))
            small = await mission_request(product, SMALL_ROWS) | {
                "options": {"providers": ["small"]}
            }
            await timed(product, small)  # The first warms the services.
            idle = [(await timed(product, small))[0] for _ in range(IDLE_ROUNDS)]
            # Smallest first, because a process's peak is never reset.
            measured = {rows: await measure(running, rows, small) for rows in sorted(set(sizes))}
    report(measured, idle)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.mix_scale", description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=SIZES, help="rows of work")
    uvloop.run(main(parser.parse_args().sizes))
