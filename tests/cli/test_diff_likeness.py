"""`diff` on runs that differ in their labels, steps or recording, and not only in speed."""

from random import Random

import pytest

import tracelake
from fixtures.gpu_job import Job, SlowHost, simulate
from tests.support import cli, kernel, launch, load, load_ranks, records, span, step

MS = 1_000_000
OPERATORS = ("aten::mm", "aten::relu", "aten::sum")


def job(parts_of, steps=4, *, marked=True, rows=None, category="user_annotation"):
    """Each part of a step is a label or None, the milliseconds of Python, and passes of 3 ms."""
    events, at = [], 0
    for number in range(1, steps + 1):
        began, at = at, at + MS
        for label, python_ms, passes in parts_of(number) if callable(parts_of) else parts_of:
            start = at
            for name in OPERATORS * passes:
                shapes = {"Input Dims": [[rows, 8], [8, 8]]} if rows else {}
                events.append(span("cpu_op", name, at, at + MS, **shapes))
                at += MS
            at += python_ms * MS
            events += [span(category, label, start, at)] if label else []
        events += [step(number, began, at)] * marked
    return events


def on_gpu(steps, recorded):
    events = []
    for number in range(steps):
        at = 100 * MS * number
        events += [step(number, at, at + 100 * MS), span("cpu_op", "aten::mm", at, at + 100 * MS)]
        for place in range(20):
            start, correlation = at + 5 * MS * place, 20 * number + place + 1
            events.append(launch(correlation, start, start + MS))
            if place < recorded:
                events.append(kernel("gemm", start + MS, start + 2 * MS, correlation=correlation))
    return events


def saving(ms, when=4):
    return lambda number: [*USUAL, *[("save", ms, 0)] * (number % when == 0)]


USUAL = [("forward", 20, 2), ("logging", 4, 0)]
RUNS = {
    "usual": job(USUAL),
    "renamed": job([("fwd", 20, 2), ("logging", 9, 0)]),
    "unlabelled": job([(None, 20, 2), ("logging", 4, 0)]),
    "split": job([("forward", 10, 1), ("attention", 10, 1), ("logging", 4, 0)]),
    "extended": job([*USUAL, ("metrics", 2, 1)]),
    "shifted": job([("forward", 5, 2), ("logging", 4, 0), ("upload", 20, 0)]),
    "checked": job([("forward", 20, 1), ("logging", 4, 0), ("checks", 0, 2)]),
    "swapped": job([("forward", 20, 2), ("tracing", 7, 0)]),
    "renamed_slow": job([("fwd", 40, 2), ("logging", 4, 0)]),
    "sized": job(lambda n: [(f"bucket_{2**n}", 20, 2)]),
    "sized_slow": job(lambda n: [(f"bucket_{2**n}", 20 + 9 * (n == 3), 2)]),
    "fused": job([("forward", 23, 1), ("logging", 4, 0)], rows=16),
    "bare": job([(None, 20, 2)]),
    "stacks": job([("train.py(3): forward", 20, 2)], category="python_function"),
    "numbered": job(lambda n: [(f"forward_{n}", 20, 2), ("layer_1", 4, 0), ("layer_2", 4, 0)]),
    "numbered_slow": job(lambda n: [(f"forward_{n}", 30, 2), ("layer_1", 4, 0), ("layer_2", 5, 0)]),
    "accumulating": job([("forward", 60, 8)]),
    "unmarked": job(USUAL, marked=False),
    "unmarked_slow": job([("forward", 30, 2), ("logging", 4, 0)], marked=False),
    "unmarked_short": job([("forward", 30, 2), ("logging", 4, 0)], steps=2, marked=False),
    "rows8": job(USUAL, rows=8),
    "rows16": job(USUAL, rows=16),
    "saves": job(saving(20), steps=9),
    "saves_slowly": job(saving(80), steps=9),
    "long_start": job(lambda n: [*USUAL, *[("save", 90, 0)] * (n == 1)]),
    "drifts": job(lambda n: [("forward", 20 + 3 * n, 2)], steps=8),
    "drifts_longer": job(lambda n: [("forward", 20 + 3 * n, 2)], steps=16),
    "spread": job([(name, 10, 0) for name in "abcdef"] + [("z", 12, 0)]),
    "offset": job([(name, 12, 0) for name in "abcdef"] + [("z", 2, 0)]),
    "gpu": on_gpu(5, 20),
    "gpu_bare": [event for event in on_gpu(5, 20) if event["cat"] != "cpu_op"],
    "gpu_lost": on_gpu(5, 10),
    "gpu_short_lost": on_gpu(1, 10),
}


@pytest.fixture(scope="module")
def wh(tmp_path_factory):
    root = tmp_path_factory.mktemp("likeness")
    for run, events in RUNS.items():
        path = load_ranks(root, events, run=run).path
    return tracelake.open(path)


def path_changes(wh, *runs):
    rows = records(wh.diff(*runs).filter("section = 'critical_path' AND abs(change_ns) > 1"))
    return {row["name"]: pytest.approx(row["change_ns"] / MS) for row in rows}


def gate(wh, runs):
    return cli("diff", *runs.split(), "-w", wh.path, "--fail-over", 5)


@pytest.mark.parametrize(
    ("runs", "changes"),
    [
        ("usual renamed", {"logging": 5}),
        ("usual unlabelled", {}),
        ("unlabelled usual", {}),
        ("usual split", {}),
        ("bare stacks", {}),
        ("usual extended", {"metrics": 5}),
        ("extended usual", {"metrics": -5}),
        ("usual shifted", {"upload": 20, "forward": -15}),
        ("usual checked", {"checks": 6, "forward": -3}),
        ("usual swapped", {"tracing": 7, "logging": -4}),
        ("usual renamed_slow", {"fwd": 20}),
        ("sized sized_slow", {"bucket_8": 3}),
        ("numbered numbered_slow", {"forward_N": 10, "layer_2": 1}),
    ],
)
def test_only_work_changes_the_path_and_names_do_not(wh, runs, changes):
    assert path_changes(wh, *runs.split()) == changes


def test_random_labels_over_the_same_work_change_nothing(tmp_path):
    random = Random(0)
    for run in "abc":
        parts = [(random.choice([None, f"{run}_{letter}"]), 4, 1) for letter in "stuvwxyz"]
        wh = load_ranks(tmp_path, job(parts), run=run)
    assert [path_changes(wh, *runs) for runs in ("ab", "bc", "ca")] == [{}] * 3


@pytest.mark.parametrize(
    ("runs", "status", "words"),
    [
        ("unmarked usual", 2, "Run unmarked has no step markers"),
        ("usual unmarked", 2, "but the runs cannot be compared"),
        ("unmarked unmarked_short", 2, "Neither run has step markers"),
        ("unmarked unmarked_slow", 1, "The typical step grew"),
        ("gpu gpu_short_lost", 2, "GPU records of run gpu_short_lost are lost"),
        ("gpu gpu_lost", 0, "GPU records of run gpu_lost are lost"),
        ("usual accumulating", 1, "Perhaps not like for like: most operators run 4 times as often"),
        ("rows16 rows8", 0, "Not like for like: matrix products do 0.5 times the arithmetic"),
        ("rows16 rows8", 0, "For the work that it does, the step grew by 100%"),
        ("usual rows8", 0, "Only run rows8 recorded shapes"),
        ("gpu gpu_bare", 0, "Only run gpu recorded operators"),
        ("stacks bare", 0, "Only run stacks recorded stacks"),
        ("usual renamed", 1, "for work that both seem to do: forward, fwd."),
        ("usual long_start", 0, "The first step of run long_start took 121 ms"),
        ("drifts drifts_longer", 1, "grow steadily longer"),
    ],
)
def test_what_weakens_a_comparison_is_told(wh, runs, status, words):
    result = gate(wh, runs)
    assert result.status == status and words in " ".join((result.out + result.err).split())


@pytest.mark.parametrize(
    "runs", ["usual usual", "usual extended", "rows8 rows8", "long_start usual", "drifts drifts"]
)
def test_runs_that_are_alike_raise_no_doubt(wh, runs):
    assert records(wh.diff(*runs.split()))[0]["doubt"] is None


def test_fewer_calls_are_not_taken_for_less_work(wh):
    assert gate(wh, "accumulating usual").err == ""
    assert "like for like" not in gate(wh, "rows8 fused").out


def test_periodic_work_that_got_slower_is_no_noise(wh):
    cause = records(wh.diff("saves", "saves_slowly"))[1]
    assert (cause["name"], cause["change_ns"], cause["is_noise"]) == ("save", 15 * MS, False)


def test_a_large_opposite_change_is_shown_beyond_the_first_rows(wh):
    table = gate(wh, "spread offset").out.split("\n\n")[1]
    assert [line.split()[0] for line in table.splitlines()[2:]] == [*"abcde", "z"]


def test_slowness_that_went_to_another_rank_is_put_down_to_that_one(tmp_path):
    for run, slow in {
        "old": [SlowHost(0, "data_load", 14)],
        "new": [SlowHost(2, "data_load", 12)],
        "even": [],
    }.items():
        simulate(Job(data_parallel=3, stragglers=tuple(slow))).write(tmp_path / run)
        wh = load(tmp_path / run, tmp_path)
    moved = wh.diff("old", "new").filter("section = 'critical_path' AND detail IS NOT NULL")
    assert moved.select("name, rank, detail").fetchall() == [("data_load", 2, "was on rank 0")]
    assert "was on rank 0" in gate(wh, "old new").out
    assert "was on rank" not in gate(wh, "even new").out + gate(wh, "old even").out
