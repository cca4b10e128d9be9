"""Memory snapshots: worked out by hand, simulated, and real."""

import gzip
import os
import pickle
import shutil
from dataclasses import replace
from random import Random

import pytest

from fixtures.allocator import LEAK_SITE, Allocator, OutOfMemory, Training, train
from fixtures.allocator.allocator import MIB
from tests.support import CORPUS, FIXTURES, cli, load, records, rows

SEEDS = int(os.environ.get("SNAPSHOT_SEEDS", 12))


def at(line):
    return [
        {"filename": "??", "line": 0, "name": "torch::unwind::unwind()"},
        {"filename": "/env/site-packages/torch/nn/functional.py", "line": 9, "name": "linear"},
        {"filename": "/home/torch/run.py", "line": line, "name": "main"},
    ]


def site(line):
    return f"/home/torch/run.py:{line} in main"


def failing(requested, **options):
    """Of 110 MiB, a segment of 100 has 30 free on each side of a tensor of 40."""
    memory = Allocator(110 * MIB, **options)
    memory.free(memory.allocate(100 * MIB, at(1)), [])
    left = memory.allocate(30 * MIB, at(2))
    memory.annotate("START", "attention")
    memory.allocate(40 * MIB, at(3))
    memory.annotate("END", "attention")
    memory.free(left, [])
    with pytest.raises(OutOfMemory):
        memory.allocate(requested * MIB, at(4))
    return memory


def write_example(folder):
    job = Training(layers=3, leak_bytes=9 * MIB, steps=40, capacity=400 * MIB, ring=300)
    train(job).write(folder / "rank0_memory_snapshot.pickle")
    train(replace(job, leak_bytes=0, steps=4, device=1)).write(
        folder / "rank1_memory_snapshot.pickle"
    )
    return folder


@pytest.mark.parametrize(
    ("requested", "is_expandable", "cause", "advice"),
    [
        (60, False, "fragmentation", "Set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True"),
        (60, True, "fragmentation", "already on"),
        (70, False, "fragmentation", "would fill 100%, so use less"),
        (71, False, "capacity", "No setting of the allocator"),
        (111, False, "capacity", "The request alone"),
    ],
)
def test_a_failure_has_its_figures_its_cause_and_fitting_advice(
    requested, is_expandable, cause, advice, tmp_path
):
    path = failing(requested, is_expandable=is_expandable).write(
        tmp_path / "rank2_memory_snapshot.pickle"
    )
    warehouse = load(path, tmp_path)
    columns = "requested_bytes, free_bytes, allocated_bytes, reserved_bytes"
    assert rows(warehouse, f"SELECT rank, device, {columns}, cause, call_site FROM oom_events") == [
        (2, 0, requested * MIB, 10 * MIB, 40 * MIB, 100 * MIB, cause, site(4))
    ]
    first = records(warehouse.findings())[0]
    assert (first["code"], first["severity"], first["ranks"]) == ("out_of_memory", "critical", [2])
    assert advice in first["advice"] and "holders: run.py:3 in main (41.9 MB)." in first["advice"]


def test_what_was_live_before_the_history_counts(tmp_path):
    memory = Allocator(2**40, ring=4)
    memory.allocate(1000, at(1))
    gone = memory.allocate(300, at(2))
    memory.annotate("START", "forward")
    memory.allocate(50, at(3))
    memory.annotate("END", "forward")
    memory.allocate(7, [])
    memory.free(gone, at(9))
    warehouse = load(memory.write(tmp_path / "snapshot.pickle"), tmp_path)
    series = "SELECT rank, change_bytes, allocated_bytes FROM memory_series ORDER BY event_id"
    assert rows(warehouse, series) == [
        (0, 1300, 1300),
        (0, 50, 1350),
        (0, 7, 1357),
        (0, -300, 1057),
    ]
    assert rows(warehouse, "SELECT op_name, held_bytes FROM memory_holders ORDER BY 2 DESC") == [
        (site(1), 1000), ("(before the recording)", 300), (site(3), 50), ("(no Python frame)", 7)
    ]  # fmt: skip
    by_annotation = "SELECT annotation, held_bytes FROM memory_holders_by_annotation ORDER BY 2"
    assert rows(warehouse, by_annotation) == [("forward", 50), (None, 1307)]
    assert rows(warehouse, "SELECT frames FROM memory_holders_by_stack WHERE held_bytes = 50") == [
        (["/env/site-packages/torch/nn/functional.py:9 in linear", site(3)],)
    ]
    assert rows(warehouse, "SELECT count(*) FROM allocator_stacks") == [(3,)]


def older(snapshot, layout):
    del snapshot["allocator_settings"], snapshot["external_annotations"]
    for event in snapshot["device_traces"][0]:
        del event["time_us"]
    for block in (block for segment in snapshot["segments"] for block in segment["blocks"]):
        if layout != "2024":
            lain = {"addr": block.pop("address"), "real_size": block.pop("requested_size")}
            block["history"] = [lain | {"frames": block.pop("frames")}]
    return snapshot["segments"] if layout == "segments" else snapshot


@pytest.mark.parametrize(("layout", "peak"), [("2024", 70), ("2023", 70), ("segments", 40)])
def test_older_layouts(layout, peak, tmp_path):
    path = tmp_path / "old.pickle"
    path.write_bytes(pickle.dumps(older(failing(70, ring=4).snapshot(), layout)))
    warehouse = load(path, tmp_path)
    assert rows(warehouse, "SELECT peak_allocated_bytes FROM memory_peaks") == [(peak * MIB,)]
    assert (site(3), 40 * MIB) in rows(warehouse, "SELECT op_name, held_bytes FROM memory_holders")
    assert cli("analyze", path, "-w", warehouse.path).status == 0


class Trap:
    def __reduce__(self):
        return os.getcwd, ()


@pytest.mark.parametrize(
    ("spoil", "code"),
    [
        (lambda snapshot: pickle.dumps(snapshot)[:-200], "unreadable_snapshot"),
        (lambda snapshot: pickle.dumps(snapshot | {"segments": [{}]}), "unreadable_snapshot"),
        (lambda snapshot: pickle.dumps(snapshot | {"more": Trap()}), "unsafe_pickle"),
        (lambda _: pickle.dumps({"segments": [], "device_traces": [[]]}), "empty_snapshot"),
    ],
)
def test_a_bad_snapshot_is_named_and_stops_no_other(spoil, code, tmp_path):
    failing(70).write(tmp_path / "job/rank0.pickle")
    (tmp_path / "job/rank1.pickle").write_bytes(spoil(failing(70).snapshot()))
    warehouse = load(tmp_path / "job", tmp_path)
    assert rows(warehouse, "SELECT parse_filename(path), code FROM problems") == [
        ("rank1.pickle", code)
    ]
    assert rows(warehouse, "SELECT rank FROM oom_events") == [(0,)]


@pytest.mark.parametrize(
    ("files", "ranks"),
    [
        ({"a.pickle": 3}, [0]),
        ({"oom_0.pickle": 0, "oom_1.pickle": 1, "oom_2.pickle": 0}, [0, 1, 2]),
        ({"pid_4711.pickle": 1, "pid_4713.pickle": 0}, [1, 0]),
        ({"oom_10.pickle": 2, "oom_13.pickle": 5}, [10, 13]),
        ({"pid_41000.pickle": 0, "pid_41001.pickle": 1}, [0, 1]),
        ({"oom_rank5.pickle": 5, "snapshot.pickle": 7}, [5, 7]),
        ({"step_10.pickle": 0, "step_20.pickle": 0}, [0, 0]),
        ({"rank_3/step_10.pickle": 0, "rank_4/step_10.pickle": 0}, [3, 4]),
    ],
)
def test_ranks_are_told_from_a_series(files, ranks, tmp_path):
    for more, (name, device) in enumerate(files.items()):
        failing(70 + more, device=device).write(tmp_path / "job" / name)
    found = rows(load(tmp_path / "job", tmp_path), "SELECT rank FROM sources ORDER BY path")
    assert found == [(rank,) for rank in ranks]


def drawn(seed):
    random = Random(seed)
    layers = random.randint(2, 9)
    has_backward, has_annotations, has_cpp_frames, is_expandable = (
        random.random() < 0.6 for _ in range(4)
    )
    job = Training(
        layers=layers,
        steps=random.randint(12, 30),
        activation_bytes=random.randint(MIB // 4, 60 * MIB),
        ring=random.randint(5, 9) * (layers * (9 if has_backward else 6) + 13)
        + random.randint(0, 40),
        leak_bytes=random.choice([0, 0, 4, 3 * MIB, 30 * MIB]),
        variation=random.choice([0, 0.3]),
        has_backward=has_backward,
        has_annotations=has_annotations,
        has_cpp_frames=has_cpp_frames,
        is_expandable=is_expandable,
        seed=seed,
    )
    return replace(job, capacity=int(train(job).reserved * (0.6, 0.95, 2)[seed % 3]))


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    """Each seed is a rank of one run."""
    folder, truths = tmp_path_factory.mktemp("snapshots"), []
    for seed in range(SEEDS):
        steps = []
        memory = train(drawn(seed), lambda _, step, steps=steps: steps.append(step))
        memory.write(folder / f"job/rank{seed}.pickle")
        truths.append((drawn(seed), memory, len(steps)))
    return load(folder / "job", folder), truths


def test_simulated_peaks_are_exact_and_their_holders_sum_to_them(simulated):
    warehouse, truths = simulated
    expected = [(max(map(max, memory.levels)),) for _, memory, _ in truths]
    assert any(len(memory.history) == job.ring for job, memory, _ in truths)
    assert (
        rows(warehouse, "SELECT peak_allocated_bytes FROM memory_peaks ORDER BY rank") == expected
    )
    for name in ("memory_holders", "memory_holders_by_stack", "memory_holders_by_annotation"):
        assert (
            rows(warehouse, f"SELECT sum(held_bytes) FROM {name} GROUP BY rank ORDER BY rank")
            == expected
        )


def test_simulated_failures_have_their_cause(simulated):
    warehouse, truths = simulated
    expected = []
    for rank, (job, memory, _) in enumerate(truths):
        if (last := memory.history[-1])["action"] == "oom":
            fits = memory.allocated + last["size"] <= job.capacity
            expected.append(
                (rank, memory.allocated, memory.reserved, "fragmentation" if fits else "capacity")
            )
    assert {row[-1] for row in expected} == {"fragmentation", "capacity"}
    query = "SELECT rank, allocated_bytes, reserved_bytes, cause FROM oom_events ORDER BY rank"
    assert rows(warehouse, query) == expected


def test_a_planted_leak_is_found_and_nothing_else_grows(simulated):
    warehouse, truths = simulated
    found = set(rows(warehouse, "SELECT rank, call_site FROM memory_growth"))
    planted = {
        (rank, LEAK_SITE): steps for rank, (job, _, steps) in enumerate(truths) if job.leak_bytes
    }
    assert found <= planted.keys()
    assert found >= {leak for leak, steps in planted.items() if steps >= 4} != set()


@pytest.mark.parametrize("has_backward", [True, False])
def test_layers_of_a_first_step_are_no_leak(has_backward, tmp_path):
    memory = train(Training(layers=40, steps=1, capacity=800 * MIB, has_backward=has_backward))
    assert rows(load(memory.write(tmp_path / "a.pickle"), tmp_path), "FROM memory_growth") == []


def test_layers_are_no_leak_when_the_snapshot_follows_their_release(tmp_path):
    memory = Allocator(2**40)
    kept = [memory.allocate(30 * MIB, at(line)) for _ in range(12) for line in (1, 2)]
    for tensor in kept:
        memory.free(tensor, [])
    assert rows(load(memory.write(tmp_path / "a.pickle"), tmp_path), "FROM memory_growth") == []


def stepping(memory, steps, each=lambda step: None):
    for step in range(steps):
        memory.free(memory.allocate(30 * MIB, at(1)), [])
        each(step)
        memory.annotate("START", "Optimizer.step#SGD.step")
        memory.annotate("END", "Optimizer.step#SGD.step")
    return memory


@pytest.mark.parametrize(
    ("dropped", "is_leak"),
    [
        (lambda step: 2 * (step % 5 == 4), True),
        (lambda step: 10 * (step % 10 == 9), False),  # A cycle that is collected.
        (lambda step: int(step >= 33), True),  # A pause, as for an evaluation.
        (lambda step: 10 * (step == 9), False),  # A buffer that was emptied.
        (lambda step: int(step >= 28), False),  # A queue that has filled.
    ],
)
def test_a_leak_may_give_a_little_back(dropped, is_leak, tmp_path):
    memory, kept = Allocator(2**40), []

    def keep(step):
        kept.append(memory.allocate(MIB, at(2)))
        for _ in range(dropped(step)):
            memory.free(kept.pop(0), [])

    warehouse = load(stepping(memory, 38, keep).write(tmp_path / "a.pickle"), tmp_path)
    assert rows(warehouse, "SELECT call_site FROM memory_growth") == [(site(2),)] * is_leak


def failure_of(memory, size, tmp_path, later_steps=0):
    with pytest.raises(OutOfMemory):
        memory.allocate(size * MIB, at(4))
    path = stepping(memory, later_steps).write(tmp_path / "a.pickle")
    return records(load(path, tmp_path).findings())[0]


def test_a_failure_far_above_the_usual_peak_says_so(tmp_path):
    memory = stepping(Allocator(200 * MIB), 5)
    for _ in range(6):
        memory.allocate(30 * MIB, at(3))
    advice = failure_of(memory, 30, tmp_path)["advice"]
    assert "Earlier steps peaked at 31.5 MB" in advice and "in 6 tensors" in advice


def test_memory_that_was_within_reach_before_has_been_taken(tmp_path):
    memory = Allocator(200 * MIB)
    memory.free(memory.allocate(180 * MIB, at(1)), [])
    with pytest.raises(OutOfMemory):
        memory.allocate(300 * MIB, at(2))  # The allocator gives back what it has cached.
    memory.capacity = 20 * MIB
    assert "another process or library has taken" in failure_of(memory, 30, tmp_path)["advice"]


@pytest.mark.parametrize(("later_steps", "severity"), [(0, "critical"), (1, "low")])
def test_one_more_step_of_the_optimizer_shows_that_a_failure_was_caught(
    later_steps, severity, tmp_path
):
    assert failure_of(Allocator(200 * MIB), 300, tmp_path, later_steps)["severity"] == severity


def test_a_series_without_histories_shows_a_leak_but_not_the_optimizer(tmp_path):
    def dump(memory, step):
        if step % 5 == 0:
            memory.write(tmp_path / f"job/iteration_{step}/rank0_memory_snapshot.pickle")

    train(Training(steps=16, ring=0, leak_bytes=MIB), dump)
    found = "SELECT call_site, basis, points, first_bytes, point_growth_bytes FROM memory_growth"
    assert rows(load(tmp_path / "job", tmp_path), found) == [
        (LEAK_SITE, "snapshot", 4, MIB, 5 * MIB)
    ]


@pytest.mark.parametrize(
    ("later_leak", "words"), [(20 * MIB, "grows by"), (0, "before a restart (inferred)")]
)
def test_each_attempt_of_a_restarted_job_is_judged_alone(later_leak, words, tmp_path):
    for attempt, leak in enumerate((30 * MIB, later_leak)):

        def dump(memory, step, attempt=attempt):
            if step % 5 == 0:
                snapshot = memory.snapshot()
                snapshot["external_annotations"] = [
                    {**mark, "time_us": mark["time_us"] + attempt * 10**9}
                    for mark in memory.annotations
                ]
                path = tmp_path / f"job/iteration_{100 * attempt + step}/rank0_snapshot.pickle"
                path.parent.mkdir(parents=True)
                path.write_bytes(pickle.dumps(snapshot))

        train(Training(steps=21, ring=0, leak_bytes=leak), dump)
    warehouse = load(tmp_path / "job", tmp_path)
    found = rows(warehouse, "SELECT call_site, point_growth_bytes FROM memory_growth")
    assert found == [(LEAK_SITE, 5 * (later_leak or 30 * MIB))]
    assert words in records(warehouse.findings())[0]["title"]


def test_a_failure_that_the_job_survived_is_listed_once_and_is_not_critical(tmp_path):
    def probe(memory, step):
        if step == 1:
            with pytest.raises(OutOfMemory):
                memory.allocate(2**41, at(1))
        memory.write(tmp_path / f"job/rank0_step{step}.pickle")

    train(Training(steps=5), probe)
    warehouse = load(tmp_path / "job", tmp_path)
    assert rows(warehouse, "SELECT count(*) FROM oom_events") == [(1,)]
    assert rows(warehouse, "SELECT code, severity FROM findings") == [("out_of_memory", "low")]


def test_a_rank_that_holds_much_more_is_shown_with_where(tmp_path):
    for rank in range(4):
        job = Training(steps=2, activation_bytes=(60 if rank == 2 else 24) * MIB, device=rank)
        train(job).write(tmp_path / f"job/rank{rank}.pickle")
    warehouse = load(tmp_path / "job", tmp_path)
    outliers = "SELECT rank, call_site, site_excess_bytes FROM memory_by_rank WHERE is_outlier"
    assert rows(warehouse, outliers) == [(2, "/srv/job/model.py:44 in forward", 6 * 36 * MIB)]


def test_analyze_tells_the_failure_and_charts_it(tmp_path):
    result = cli("analyze", write_example(tmp_path / "job"), "-w", tmp_path / "wh")
    assert "1. Rank 0 ran out of memory" in result.out and "train.py:61" in result.out
    warehouse = load(tmp_path / "job", tmp_path)
    *bands, _, mark = warehouse.plot("memory_history").data
    assert mark.name == "out of memory"
    peak = rows(warehouse, "SELECT peak_allocated_bytes FROM memory_peaks WHERE rank = 0")
    assert [(max(map(sum, zip(*(band.y for band in bands), strict=True))),)] == peak


def test_diff_compares_peaks_and_can_fail_on_them(tmp_path):
    for run, size in (("small", 24), ("large", 30)):
        path = train(Training(activation_bytes=size * MIB)).write(tmp_path / f"{run}.pickle")
        warehouse = load(path, tmp_path, run=run)
    peak, first, *_ = records(warehouse.diff("small", "large"))
    assert (peak["section"], first["name"]) == ("memory", "model.py:44 in forward")
    assert first["change_bytes"] == 6 * 6 * MIB
    flags = ["-w", warehouse.path, "--fail-over", 5, "--report", tmp_path / "diff.html"]
    assert [
        cli("diff", *runs, *flags).status for runs in (["small", "large"], ["large", "small"])
    ] == [1, 0]


@pytest.mark.parametrize(
    ("change", "words"),
    [({"capacity": 150 * MIB}, "ran out of memory"), ({"ring": 0}, "no history")],
)
def test_a_peak_that_is_unknown_passes_no_gate(change, words, tmp_path):
    for run, job in (("whole", Training()), ("other", Training(**change))):
        warehouse = load(train(job).write(tmp_path / f"{run}.pickle"), tmp_path, run=run)
    result = cli("diff", "whole", "other", "-w", warehouse.path, "--fail-over", 5)
    assert result.status == 2 and words in result.err


def test_a_candidate_that_died_passes_no_gate_on_its_steps_but_its_repair_does(tmp_path):
    for run in ("whole", "dead"):
        shutil.copytree(FIXTURES / "simulated_gpu", tmp_path / run)
    train(Training(capacity=150 * MIB)).write(tmp_path / "dead/rank0.pickle")
    for run in ("whole", "dead"):
        warehouse = load(tmp_path / run, tmp_path, run=run)
    flags = "-w", warehouse.path, "--fail-over", 5
    result = cli("diff", "whole", "dead", *flags)
    assert result.status == 2 and "Run dead ran out of memory" in result.err
    assert cli("diff", "dead", "whole", *flags).status == 0


def test_a_leak_is_seen_though_older_tensors_of_its_size_are_freed_at_first(tmp_path):
    wrapped = train(Training(steps=12, leak_bytes=24 * MIB // 16, ring=380))
    warehouse = load(wrapped.write(tmp_path / "job/rank0.pickle"), tmp_path)
    assert rows(warehouse, "SELECT call_site FROM memory_growth") == [(LEAK_SITE,)]


@pytest.mark.parametrize("is_in_a_loop", [True, False])
def test_outputs_kept_after_the_last_step_are_noted_but_not_a_copy_made_at_once(
    is_in_a_loop, tmp_path
):
    memory = train(Training(steps=4))
    for _ in range(40):
        if is_in_a_loop:
            memory.free(memory.allocate(MIB, at(6)), [])
        memory.allocate(8 * MIB, at(7))
    found = records(load(memory.write(tmp_path / "job/0.pickle"), tmp_path).findings())
    notes = [(row["severity"], row["title"].split(",")[0]) for row in found]
    assert notes == [("note", "run.py:7 in main holds 40 tensors")] * is_in_a_loop


def test_a_buffer_that_is_trimmed_now_and_then_is_no_leak(tmp_path):
    held = []

    def keep(memory, step):
        held.append(memory.allocate(7 * MIB, at(7)))
        if len(held) > 30:
            for _ in range(5):
                memory.free(held.pop(0), [])

    memory = train(Training(steps=60, ring=1000), keep)
    assert rows(load(memory.write(tmp_path / "job/0.pickle"), tmp_path), "FROM memory_growth") == []


def test_a_later_snapshot_shows_that_a_failure_was_caught(tmp_path):
    def probe(memory, step):
        if step == 1:
            with pytest.raises(OutOfMemory):
                memory.allocate(2**41, at(1))
        if step in (1, 9):
            memory.write(tmp_path / f"job/rank0_step{step}.pickle")

    train(Training(steps=10, ring=200), probe)
    [found] = records(load(tmp_path / "job", tmp_path).findings())
    assert (found["code"], found["severity"]) == ("out_of_memory", "low")


@pytest.mark.parametrize(
    ("rank", "minutes", "severity"),
    [(0, 0, "critical"), (0, 2, "low"), (1, 2, "critical"), (1, 20, "low")],
)
def test_steps_long_after_a_failure_show_that_it_was_not_the_end(rank, minutes, severity, tmp_path):
    failing(71).write(tmp_path / "job/oom_rank0.pickle")
    later = Allocator(200 * MIB, device=1)
    later._now_us += minutes * 60 * 10**6
    stepping(later, 8).write(tmp_path / f"job/later_rank{rank}.pickle")
    found = records(load(tmp_path / "job", tmp_path).findings())
    assert [row["severity"] for row in found if row["code"] == "out_of_memory"] == [severity]


@pytest.mark.parametrize(
    ("name", "logged", "title"),
    [("oom.pickle", 5, "Rank 5 ran out"), ("rank5.pickle", 13, "Rank 5 (inferred) ran out")],
)
def test_a_log_bears_on_the_rank_of_a_failure(name, logged, title, tmp_path):
    failing(71, device=5).write(tmp_path / "job" / name)
    lines = "Traceback (most recent call last):", "torch.OutOfMemoryError: CUDA out of memory."
    (tmp_path / "job/a.log").write_text("".join(f"[rank{logged}]: {line}\n" for line in lines))
    assert records(load(tmp_path / "job", tmp_path).findings())[0]["title"].startswith(title)


def test_a_site_that_grows_by_next_to_nothing_is_not_blamed_for_what_it_always_held(tmp_path):
    def grow(memory, step):
        memory.allocate(256 if step else 500 * MIB, at(7))

    memory = train(Training(steps=20, capacity=1000 * MIB, ring=600), grow)
    with pytest.raises(OutOfMemory):
        memory.allocate(499 * MIB, at(8))
    found = records(load(memory.write(tmp_path / "job/rank0.pickle"), tmp_path).findings())
    assert [row["code"] for row in found] == ["out_of_memory", "memory_growth"]
    assert "keeps growing" not in found[0]["advice"]


def test_holders_sum_to_the_peak_of_every_real_snapshot(corpus, tmp_path):
    files = sorted((CORPUS / "public/snapshots").glob("*/*.gz"))
    for rank, file in enumerate(files):
        (tmp_path / f"rank{rank}.pickle").write_bytes(gzip.decompress(file.read_bytes()))
    warehouse = load(str(tmp_path / "*.pickle"), tmp_path)
    peaks = rows(warehouse, "SELECT peak_allocated_bytes FROM memory_peaks ORDER BY rank")
    assert len(peaks) == len(files) > 0
    assert (
        rows(warehouse, "SELECT sum(held_bytes) FROM memory_holders GROUP BY rank ORDER BY rank")
        == peaks
    )
    assert rows(warehouse, "FROM memory_growth") == []


def test_diff_of_a_real_plain_and_a_fused_loss(corpus, tmp_path):
    for run in ("vanilla", "liger"):
        load(
            corpus / f"public/snapshots/cross_entropy/{run}_ce_snapshot.pickle.gz",
            tmp_path,
            run=run,
        )
    printed = cli("diff", "vanilla", "liger", "-w", tmp_path / "wh").out
    assert "1,049 MB" in printed and "262 MB" in printed
    assert "LogSoftmaxBackward0" in printed and "profile_vanilla_ce.py:10" in printed


@pytest.mark.parametrize(("shift_us", "is_noted"), [(0, False), (1, True), (10**9, False)])
def test_two_nodes_local_ranks_are_told_from_two_snapshots_of_a_rank(tmp_path, shift_us, is_noted):
    for node, steps in enumerate((3, 4)):
        snapshot = train(Training(layers=2, steps=steps)).snapshot()
        for event in snapshot["device_traces"][0]:
            event["time_us"] = 2 * event["time_us"] + node * shift_us
        (tmp_path / f"job/node{node}").mkdir(parents=True)
        (tmp_path / f"job/node{node}/rank0_snapshot.pickle").write_bytes(pickle.dumps(snapshot))
    titles = [row["title"] for row in records(load(tmp_path / "job", tmp_path).findings())]
    assert any("different processes" in title for title in titles) == is_noted
