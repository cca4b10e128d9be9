"""What only a row of steps shows: compiling that comes back, growth, and a loader that lags."""

import pytest

from tests.support import by_code, cli, load, load_ranks, records, span, step, write_trace

MS = 1_000_000
COMPILING = "_compile.compile_inner (dynamo_timed)"


def job(*steps, held_bytes=()):
    """A CPU job whose steps are each a list of labels and their milliseconds."""
    events, now = [], 0
    for number, parts in enumerate(steps):
        began = now
        events.append(step(number, now, now + sum(ms for _, ms in parts) * MS))
        for name, ms in parts:
            category = "cpu_op" if "compile" in name.lower() else "user_annotation"
            events.append(span(category, name, now, now := now + ms * MS))
        for total in held_bytes[number : number + 1]:
            stated = {"Device Type": 1, "Device Id": 0, "Bytes": 512, "Total Allocated": total}
            events.append(span("cpu_instant_event", "[memory]", began + 1, began + 1, **stated))
    return events


@pytest.mark.parametrize(
    ("compiling_steps", "code", "cost_ns"),
    [({1, 2}, "warm_up", None), ({0, 6}, "warm_up", None), ({4, 7}, "recompilation", 10 * MS)],
)
def test_compiling_is_warm_up_until_it_comes_back_twice(compiling_steps, code, cost_ns, tmp_path):
    steps = [[("forward", 10), *[(COMPILING, 45)] * (n in compiling_steps)] for n in range(10)]
    found = by_code(load_ranks(tmp_path, job(*steps)))
    assert {name: row["cost_ns"] for name, row in found.items()} == {code: cost_ns}


def compiling(function, version):
    record = f"entire_frame_compile_data: fn_name=compile_inner, compile_id={function}/{version}"
    return [(record, 1), (COMPILING, 45)]


@pytest.mark.parametrize(
    ("compiled", "runs_until", "said"),
    [
        ({1: (0, 5), 6: (0, 6)}, 10, "torch.compile compiles again and again"),
        ({4: (1, 0), 7: (2, 0)}, 10, None),
        ({0: (0, 0), 1: (0, 1), 2: (0, 2)}, 10, None),
        ({0: (0, 5), 1: (0, 6), 2: (0, 7)}, 10, None),
        ({2: (1, 0), 4: (2, 0), 6: (3, 0), 8: (4, 0)}, 10, "torch.compile compiles again"),
        ({0: (0, 5), 1: (0, 6), 2: (0, 7)}, 3, None),
        ({0: (0, 6), 1: (0, 7), 2: (0, 8)}, 2, "torch.compile has probably hit its limit"),
    ],
)
def test_numbered_versions_tell_recompiling_from_warm_up(compiled, runs_until, said, tmp_path):
    steps = [
        [
            *(compiling(*compiled[n]) if n in compiled else []),
            ("Torch-Compiled Region: 0/0" if n < runs_until else "forward", 10),
        ]
        for n in range(10)
    ]
    found = by_code(load_ranks(tmp_path, job(*steps)))
    assert found["recompilation"]["title"].startswith(said) if said else list(found) == ["warm_up"]


def test_a_long_step_is_put_down_to_its_own_label_also_when_it_is_left_out(tmp_path):
    extra = {0: {"validation": 200}, 3: {"log": 80}, 6: {"save": 60}}
    steps = [list(({"forward": 20, "log": 1} | extra.get(n, {})).items()) for n in range(10)]
    outliers, note = records(load_ranks(tmp_path, job(*steps)).findings())
    assert outliers["advice"].endswith("It spends that mostly in log, and others in save.")
    assert note["title"].endswith("took up to 200 ms longer, mostly in validation")


def test_a_first_step_that_is_slow_in_its_usual_work_gets_no_note(tmp_path):
    assert not by_code(load_ranks(tmp_path, job([("forward", 90)], *[[("forward", 20)]] * 4)))


def test_a_cpu_job_is_told_what_runs_outside_its_operators(tmp_path):
    events = [step(1, 0, 10 * MS), span("cpu_op", "aten::mm", 0, 4 * MS)]
    events.append(span("python_function", "train.py(7): tokenise", 4 * MS, 10 * MS))
    summary = load_ranks(tmp_path, events).summary()
    assert "outside operators: tokenise (train.py:7) 60.0%" in summary
    assert "No cause found, but 60% of the step is in tokenise" in summary


def test_steps_that_grow_are_noted_with_the_label_that_does(tmp_path):
    steps = [[("forward", 20), ("log", 1 + 2 * number)] for number in range(10)]
    warehouse = load_ranks(tmp_path, job(*steps))
    found = by_code(warehouse)["step_drift"]
    assert found["title"].endswith(
        "25.0 ms in the first third to 37.0 ms in the last, mostly in log"
    )
    assert warehouse.sql(found["evidence_sql"]).fetchall()
    summary = warehouse.summary()
    assert "the job slows down" in summary and "by label: forward 64.5%, log 35.5%" in summary


@pytest.mark.parametrize("lengths", [[20] * 5 + [24] * 5, range(100, 110), range(30, 20, -1)])
def test_a_slight_jump_or_rise_and_a_fall_are_no_drift(lengths, tmp_path):
    warehouse = load_ranks(tmp_path, job(*([("forward", ms)] for ms in lengths)))
    assert "step_drift" not in by_code(warehouse)


@pytest.mark.parametrize(
    ("megabytes", "title"),
    [
        ([100, 108, 116, 124, 132], "GPU memory grows by 8.00 MB a step on rank 0"),
        ([100, 108, 116, 116, 124], None),
        (
            [100, 100, 108, 108, 116, 116, 124, 124, 132, 132],
            "GPU memory grows by 4.00 MB a step on rank 0",
        ),
        ([100, 108, 116, 124, 132, 132], None),
        ([100, 100, 108, 116, 116, 116, 124, 132], None),
        ([100, 108, 116, 124, 108, 116, 124], None),
        ([9000, 9002, 9004, 9006, 9008], None),
        (
            [100 + 16 * (n // 4) for n in range(-1, 16)],
            "GPU memory grows by 4.00 MB a step on rank 0",
        ),
        (
            [100 + 4 * n + 7 * (n % 2) for n in range(17)],
            "GPU memory grows by 4.00 MB a step on rank 0",
        ),
        ([100 + n + 60 * (n % 2) for n in range(17)], None),
        ([100, *[120] * 4, *[160] * 4, *[170] * 4, *[175] * 4], None),
    ],
)
def test_memory_must_go_on_rising_and_by_enough_to_matter(megabytes, title, tmp_path):
    events = job(*[[("forward", 10)]] * len(megabytes), held_bytes=[mb * 10**6 for mb in megabytes])
    assert by_code(load_ranks(tmp_path, events)).get("memory_growth", {}).get("title") == title


@pytest.mark.parametrize(("jump_mb", "grows"), [(400, True), (0, False)])
def test_short_captures_count_together_unless_memory_fell_between_them(jump_mb, grows, tmp_path):
    for n in range(3):
        held = [(mb + n * jump_mb) * 10**6 for mb in (1000, 1100, 1200)]
        events = job(*[[("forward", 10)]] * 3, held_bytes=held)
        write_trace(tmp_path / "job" / f"{n}.json", [e | {"ts": e["ts"] + n * 1e6} for e in events])
    assert ("memory_growth" in by_code(load(tmp_path / "job", tmp_path))) == grows


def test_a_slight_rise_over_captures_far_apart_is_no_leak(tmp_path):
    for n in range(0, 4000, 1000):
        events = job(
            *[[("forward", 10)]] * 4, held_bytes=[10**9 + 200_000 * (n + k) for k in range(4)]
        )
        for k, marker in enumerate(e for e in events if "Step#" in e["name"]):
            marker["name"] = f"ProfilerStep#{n + k}"
        write_trace(tmp_path / "job" / f"{n}.json", [e | {"ts": e["ts"] + n * 1e6} for e in events])
    assert "memory_growth" not in by_code(load(tmp_path / "job", tmp_path))


def test_a_trace_without_markers_is_no_long_step_of_one_that_has_them(tmp_path):
    write_trace(tmp_path / "job/a.json", job(*[[("forward", 10)]] * 5))
    write_trace(tmp_path / "job/b.json", [span("cpu_op", "aten::mm", 1000 * MS, 2000 * MS)])
    warehouse = load(tmp_path / "job", tmp_path)
    assert list(by_code(warehouse)) == ["data_gap"]
    assert warehouse.sql("SELECT left_out FROM job_steps WHERE capture = 1").fetchall() == [
        ("unmarked",)
    ]


def test_a_rise_between_captures_is_spread_over_the_steps_between(tmp_path):
    for n in range(0, 25, 5):
        events = job([("forward", 10)], held_bytes=[(100 + 8 * n) * 10**6])
        events[0]["name"] = f"ProfilerStep#{n}"
        write_trace(tmp_path / "job" / f"{n}.json", [e | {"ts": e["ts"] + n * 1e6} for e in events])
    assert "8.00 MB a step" in by_code(load(tmp_path / "job", tmp_path))["memory_growth"]["title"]


@pytest.mark.parametrize(("at_ms", "severity"), [(5, "low"), (25, "medium")])
def test_a_failed_allocation_in_a_trace_is_told(at_ms, severity, tmp_path):
    events = job(*[[("forward", 10)]] * 3, held_bytes=[10**6] * 3)
    events.append(span("cpu_instant_event", "[OutOfMemory]", at_ms * MS, at_ms * MS, Bytes=10**9))
    found = by_code(load_ranks(tmp_path, events))["out_of_memory"]
    assert found["severity"] == severity and "1.00 GB failed" in found["title"]


@pytest.mark.parametrize("second_pid", [100, 200])
def test_captures_of_another_process_may_be_of_another_job(second_pid, tmp_path):
    for n, pid in enumerate((100, second_pid)):
        events = [e | {"ts": e["ts"] + n * 1e6, "pid": pid} for e in job(*[[("forward", 10)]] * 3)]
        write_trace(tmp_path / "job" / f"{n}.json", events)
    assert ("may blend several jobs" in load(tmp_path / "job", tmp_path).summary()) == (pid == 200)


def test_a_marker_that_matches_nothing_is_no_all_clear(tmp_path):
    warehouse = load_ranks(tmp_path, job([("forward", 10)]))
    [found] = records(warehouse.analysis("findings", step_annotation="typo"))
    assert found["title"] == "No step was found, so nothing is judged"


WORKERS = "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__"


@pytest.mark.parametrize(
    ("loader", "waits", "change", "is_doubted"),
    [
        (WORKERS, [20] * 8, "forward=0.5", True),
        (WORKERS, [1, 60, 1] * 3, "forward=0.5", True),  # Three workers deliver together.
        (WORKERS, [1, (1, 60), 1] * 3, "forward=0.5", False),  # Epochs of three batches.
        (WORKERS, [1, 1, 60, 1, 1, 1, 60, 1, 1], "forward=0.5", False),
        (WORKERS, [20] * 8, "*DataLoader*=0", False),
        (WORKERS, [1, 1, 1, 200, 1, 1, 1, 1], "forward=0.5", False),
        (WORKERS.replace("MultiProcessing", "SingleProcess"), [20] * 8, "forward=0.5", False),
    ],
)
def test_workers_that_keep_lagging_bound_any_other_gain(
    loader, waits, change, is_doubted, tmp_path
):
    fetches = [[(loader, ms) for ms in (own if type(own) is tuple else [own])] for own in waits]
    warehouse = load_ranks(tmp_path, job(*([*own, ("forward", 40)] for own in fetches)))
    result = cli("whatif", "-w", warehouse.path, "--scale", change)
    assert (result.status, "workers seem not to keep up on rank 0" in result.err) == (0, is_doubted)


def test_lagging_workers_come_before_a_costlier_cause(tmp_path):
    steps = [[(WORKERS, 10), ("forward", 40), (COMPILING, 30)]] * 8
    first, second = records(load_ranks(tmp_path, job(*steps)).findings())[:2]
    assert (first["code"], first["cost_ns"]) == ("input_starvation", 10 * MS)
    assert second["cost_ns"] == 30 * MS and "once the loader's workers" in second["advice"]


@pytest.mark.parametrize("own_fetches", [0, 1])
def test_an_evaluations_loader_does_not_pace_the_other_steps(tmp_path, own_fetches):
    training = [*[(WORKERS, 1)] * own_fetches, ("forward", 40)]
    evaluating = [*training, *[(WORKERS, 20), ("predict", 25)] * 10]
    steps = [evaluating if n % 5 == 4 else training for n in range(11)]
    first, second = records(load_ranks(tmp_path, job(*steps)).findings())[:2]
    assert (first["code"], first["cost_ns"]) == ("outlier_steps", 50 * MS)
    assert "mostly in predict" in first["advice"] and "workers" not in first["advice"]
    assert second["cost_ns"] == (40 + own_fetches) * MS
    assert "in 2 steps with far more batches" in second["advice"]


@pytest.mark.parametrize(
    ("before", "after", "status", "is_told"),
    [
        ([60, 90, 60, 90, 60, 90, 60, 60, 90], [90] * 7 + [60] * 2, 2, True),
        ([60, 90, 60], [90, 60, 90], 2, True),
        ([90] * 7 + [60] * 2, [84, 126, 84, 126, 84, 126, 84, 84, 126], 2, True),
        ([60, 90, 60], [150, 100, 150], 1, False),  # One odd step each, and no length in common.
        ([60, 90] * 3 + [60], [150, 100] * 3 + [150], 1, True),
        ([90, 60] * 3 + [90], [95, 145] * 3 + [95], 2, True),
        ([200, 30, 200], [38, 250, 38], 2, True),
        ([60, 60, 60, 100], [60, 60, 60, 40], 0, False),
    ],
)
def test_a_gate_does_not_judge_by_how_many_long_steps_were_drawn(
    tmp_path, before, after, status, is_told
):
    for run, lengths in (("before", before), ("after", after)):
        steps = [[("forward", ms)] for ms in [max(lengths), *lengths]]
        warehouse = load_ranks(tmp_path, job(*steps), run=run)
    result = cli("diff", "before", "after", "--fail-over", 10, "-w", warehouse.path)
    said = " ".join(result.err.split())
    assert (result.status, "long and short steps" in said) == (status, is_told)


def test_micro_batches_that_are_fetched_together_are_no_evaluation(tmp_path):
    steps = [[*[(WORKERS, 20)] * (4 * (n % 4 == 1)), ("forward", 40)] for n in range(13)]
    assert (
        "evaluation" not in by_code(load_ranks(tmp_path, job(*steps)))["input_starvation"]["advice"]
    )
