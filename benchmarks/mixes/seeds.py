"""Runs each case by every method, a seed at a time in each worker."""

import multiprocessing
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from random import Random

from benchmarks.mixes import on_bargain
from benchmarks.mixes.cases import Case, Data
from benchmarks.mixes.simulation import Run, from_one_provider, mixed
from procuregraph_verifier.local.features import Encoder
from procuregraph_verifier.local.ridge import Floats

WORKERS = 2
MIX, NO_MIX = "--mix", "--no-mix"
BLAS_THREADS = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")

Runs = Mapping[str, Sequence[Run]]
"""By method, one for each seed."""


def run_seed(case: Case, data: Data, vectors: Floats, seed: int) -> dict[str, Run]:
    job = case.job(data, vectors, seed)
    runs = {MIX: mixed(job, Random(seed))}
    if case.falls_after:
        return runs
    return runs | {NO_MIX: from_one_provider(job, Random(seed))} | on_bargain.cascades(job, seed)


def simulate(cases: Sequence[Case], seeds: range) -> Iterator[tuple[Case, Runs]]:
    encoder, data = Encoder(), {name: Data.read(name) for name in {case.data for case in cases}}
    vectors = {name: encoder.encode(each.texts) for name, each in data.items()}
    # Spawned, because BLAS reads these as it loads.
    os.environ.update(dict.fromkeys(BLAS_THREADS, "1"))
    with ProcessPoolExecutor(WORKERS, multiprocessing.get_context("spawn")) as pool:
        for case in cases:
            runs = defaultdict(list)
            run_case = partial(run_seed, case, data[case.data], vectors[case.data])
            for each in pool.map(run_case, seeds):
                for method, run in each.items():
                    runs[method].append(run)
            yield case, runs
    for name in BLAS_THREADS:  # Whole missions run as a user's would.
        del os.environ[name]
