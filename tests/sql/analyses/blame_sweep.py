"""Seeded simulated jobs with planted causes, and how their findings compare with reruns."""

from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from statistics import mean
from tempfile import TemporaryDirectory

from fixtures.gpu_job import (
    Job,
    SlowHost,
    SlowKernels,
    Stalls,
    UnevenBatches,
    UntracedDelay,
    simulate,
)
from tests.support import load, records

CODES = ("straggler", "stage_imbalance", "work_imbalance", "host_stalls")
# Tensor, data and pipeline parallelism.
SHAPES = [(1, 4, 1), (1, 8, 1), (2, 2, 1), (2, 3, 1), (1, 2, 2), (1, 3, 2), (1, 2, 3), (2, 2, 2)]
SHAPES += [(1, 1, 3), (2, 1, 2), (1, 2, 1)]
LEAST_FRAC, COST_ERROR = 0.05, 0.1


@dataclass(frozen=True)
class Outcome:
    seed: int
    planted: dict[str, float]  # The share of the step that a rerun without each gains.
    first: str | None
    innocents: set[int]
    is_right: bool
    cost_error: float | None  # Of a right first finding that is a planted cause.


def step_ns(job):
    return mean(step.duration_ns for step in simulate(job).job_steps[1:])


def planted_job(seed):
    """A job, and for each of its causes the changes that take it out and the ranks at fault."""
    random = Random(seed)
    tensor, data, stages = random.choice(SHAPES)
    job = Job(
        seed=seed,
        tensor_parallel=tensor,
        data_parallel=data,
        pipeline_parallel=stages,
        steps=random.choice([5, 6]),
        microbatches=random.choice([3, 4] if stages > 1 else [1, 2]),
        schedule=random.choice(["gpipe", "1f1b"]),
        kernel_scale=random.uniform(6, 12),
        noise=random.choice([0.01, 0.03, 0.06]),
        blocking_call=random.choice(["stream", "event", "device"]),
        sync_records=random.random() < 0.5,
        seq=random.random() < 0.5,
        unrecorded_barrier=random.random() < 0.25,
        clock_offsets_ns=tuple(random.randrange(10**8) for _ in range(tensor * data * stages)),
    )
    possible = {
        "straggler": tensor * data > 1,
        "stage_imbalance": stages > 1,
        "work_imbalance": data > 1,
        "host_stalls": True,
    }
    codes = random.sample(
        [code for code in CODES if possible[code]], random.choice([0, 1, 1, 2, 2])
    )
    healthy, usual_ns, causes = job, step_ns(job), {}
    for code in codes:
        change, ranks = _cause(code, healthy, usual_ns, random)
        causes[code] = {option: getattr(healthy, option) for option in change}, ranks
        job = replace(job, **change)
    return job, causes


def _cause(code, job, usual_ns, random):
    lost_ns = round(usual_ns * random.uniform(0.2, 0.8))
    if code == "straggler":
        rank = random.choice(job.ranks)
        slow = SlowKernels(rank, random.uniform(1.3, 2.2))
        kinds = slow, slow, SlowHost(rank, "data_load", lost_ns / 6e5), UntracedDelay(rank, lost_ns)
        return {"stragglers": (random.choice(kinds),)}, {rank}
    if code == "stage_imbalance":
        stages = range(job.pipeline_parallel)
        heavy = random.choice(stages)
        layers = tuple(job.layers + (len(stages) - 1 if s == heavy else -1) for s in stages)
        return {"stage_layers": layers}, {r for r in job.ranks if job.stage_of(r) == heavy}
    if code == "work_imbalance":
        in_turns = random.random() < 0.5
        factor = random.uniform(1.5, 2.5) if in_turns else random.uniform(1.3, 1.6)
        return {"uneven_batches": UnevenBatches(factor, in_turns)}, set()
    label = random.choice([None, None, "Python GC"])
    return {"stalls": Stalls(lost_ns, random.random() < 0.5, label)}, set()


def outcome(seed, loses_a_trace=False):
    job, causes = planted_job(seed)
    untraced = {Random(f"lost {seed}").choice(job.ranks)} if loses_a_trace else set()
    measured_ns = step_ns(job)
    gains = {
        code: measured_ns - step_ns(replace(job, **undo)) for code, (undo, _) in causes.items()
    }
    with TemporaryDirectory() as folder:
        paths = simulate(job).write(Path(folder, "job"))
        for rank in untraced:
            paths[rank].unlink()
        warehouse = load(Path(folder, "job"), Path(folder))
        findings = records(warehouse.findings())
        slow = warehouse.analysis("stragglers").filter("is_straggler").select("rank").fetchall()
    blamed = [row for row in findings if row["code"].removeprefix("hidden_") in CODES]
    named = {rank for (rank,) in slow} | {rank for row in blamed for rank in row["ranks"]}
    innocents = named.difference(*(ranks for _, ranks in causes.values()))
    first = findings[0] if findings else {"code": None}
    code, greatest = first["code"], max(gains.values(), default=0)
    # Two causes that are as great, within the error allowed, are both right.
    is_cause = code in gains and gains[code] >= (1 - COST_ERROR) * greatest
    if is_cause:
        is_right = set(first["ranks"]) == causes[code][1] - untraced
    else:
        is_right = greatest < (1 + COST_ERROR) * LEAST_FRAC * measured_ns and code not in CODES
    error = first["cost_ns"] / gains[code] - 1 if is_cause and is_right else None
    planted = {code: gain / measured_ns for code, gain in gains.items()}
    return Outcome(seed, planted, code, innocents, is_right, error)
