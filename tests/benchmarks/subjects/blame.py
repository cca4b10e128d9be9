"""Findings on simulated jobs with planted causes, and their cost at ten times the ranks."""

import shutil
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from statistics import median

from fixtures.gpu_job import Job, SlowKernels, Stalls, UnevenBatches, simulate
from tests.sql.analyses.blame_sweep import COST_ERROR, Outcome, outcome

from ..harness import Bench, Row, seconds
from ..processes import Usage

JOBS = 200
LEAST_RIGHT = 0.95
FEW_RANKS = 128
GROWTH = 10
MOST_TIME = 12


def run(bench: Bench) -> Iterator[Row]:
    yield _growth(bench)
    yield from _accuracy(max(1, round(JOBS * bench.scale)))


def _accuracy(jobs: int) -> list[Row]:
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        found = list(pool.map(outcome, range(jobs)))
        partial = list(pool.map(_without_one_trace, range(jobs // 2)))
    wronged = [o.seed for o in found if o.innocents]
    wrong = [o.seed for o in found if not o.is_right]
    errors = {o.seed: abs(o.cost_error) for o in found if o.cost_error is not None}
    costly = [seed for seed, error in errors.items() if error > COST_ERROR]

    def row(measure: str, seeds: list[int], of: int, most: float) -> Row:
        ours = f"{len(seeds)} of {of}" + (f" (seeds {', '.join(map(str, seeds))})" if seeds else "")
        return Row(measure, ours, target=f"at most {int(most)}", is_met=len(seeds) <= most)

    return [
        row("jobs with an innocent rank named", wronged, jobs, 0),
        row("wrong first findings", wrong, jobs, round((1 - LEAST_RIGHT) * jobs)),
        row(f"costs over {COST_ERROR:.0%} from the rerun", costly, len(errors), 0),
        row(
            "jobs with an innocent rank named, without one rank's trace",
            [o.seed for o in partial if o.innocents],
            len(partial),
            0,
        ),
        _partial_costs([abs(o.cost_error) for o in partial if o.cost_error is not None]),
    ]


def _without_one_trace(seed: int) -> Outcome:
    return outcome(seed, loses_a_trace=True)


def _partial_costs(errors: list[float]) -> Row:
    ours = f"median {median(errors):.0%}, worst {max(errors):.0%}" if errors else "none priced"
    return Row(f"error of {len(errors)} costs, without one rank's trace", ours)


def _growth(bench: Bench) -> Row:
    replicas = max(2, round(FEW_RANKS * bench.scale) // 2)
    small, large = (_analyze(bench, count) for count in (replicas, GROWTH * replicas))
    ratio = large.wall_s / small.wall_s
    return Row(
        f"analyze, {2 * replicas:,} to {2 * GROWTH * replicas:,} ranks with all four causes",
        ours=f"{seconds(small)} to {seconds(large)}",
        ratio=f"{ratio:.2f}x the time",
        target=f"at most {MOST_TIME}x",
        is_met=ratio <= MOST_TIME,
    )


def _analyze(bench: Bench, replicas: int) -> Usage:
    job = Job(
        data_parallel=replicas,
        pipeline_parallel=2,
        stage_layers=(1, 2),
        steps=4,
        kernel_scale=8,
        stragglers=(SlowKernels(1, 3),),
        uneven_batches=UnevenBatches(1.5),
        stalls=Stalls(20_000_000),
    )
    simulate(job).write(bench.folder / "traces")
    usage = bench.tracelake("analyze", "traces", "-w", "warehouse")
    for folder in ("traces", "warehouse"):
        shutil.rmtree(bench.folder / folder)
    return usage
