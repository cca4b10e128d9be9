"""Simulated jobs whose steps are of several kinds."""

import random
from itertools import accumulate

import pytest

from tests.graphs.jobs import label, marker, operator
from tests.support import cli, load_ranks, records, rows

#: Forward only; a backward pass too; a slow one; the optimizer too; a checkpoint after that;
#: a second pass and optimizer; a stall after those; a second optimizer and a checkpoint; a short
#: checkpoint; a short batch.
MS = {"f": 4, "b": 10, "s": 30, "U": 40, "C": 240, "G": 100, "S": 200}
MS |= {"X": 250, "c": 55, "u": 5}


def steps(kinds, pauses_ms=None):
    events, at = [], 0
    for number, kind in enumerate(kinds):
        end = at + 1000 * MS[kind]
        if kind == "u":
            events += [marker(at, end, number), operator("MmBackward0", at, at + 1000)]
            events.append(label("Optimizer.step#Adam.step", at + 1000, end))
            at = end
            continue
        end += 1000 * (pauses_ms or {}).get(number, 0)
        events += [marker(at, end, number), operator("aten::mm", at, at + 4000)]
        if kind != "f":
            events.append(operator("MmBackward0", at + 4000, at + 10_000))
        if kind in "UCGSXc":
            events.append(label("Optimizer.step#Adam.step", at + 10_000, at + 40_000))
            events.append(operator("aten::add_", at + 10_000, at + 40_000))
        if kind == "X":
            events.append(label("Optimizer.step#SGD.step", end - 10_000, end))
        if kind in "Cc":
            events.append(label("save", at + 40_000, end))
        if kind in "GS":
            events.append(operator("MmBackward0", at + 40_000, at + 90_000))
            events.append(label("Optimizer.step#Adam.step", at + 90_000, at + 100_000))
        at = end
    return events


@pytest.mark.parametrize(
    ("kinds", "typical", "code", "words"),
    [
        (
            "bbbUbbbUbbbU",
            range(4, 12),
            "step_cycle",
            "over 4 steps: one with the optimizer takes 40",
        ),
        ("bUbbUbbUb", range(3, 9), "step_cycle", "and the others 10.0 ms"),
        ("Ubbbbb", range(1, 6), "data_gap", "No typical step runs the optimizer"),
        ("bbbUbb", range(1, 6), "data_gap", "runs in 1 of 5 steps"),
        ("UUUffffff", range(1, 9), "data_gap", "Steps 3-8 have no backward pass"),
        ("UUbUUU", range(1, 6), None, None),  # A loss scaler's skip.
        (
            "UUUGUUUUGUUUUGU",
            range(5, 15),
            "step_cycle",
            "more often in 2 of 10 steps",
        ),
        (
            "UGUUGUUUGU",
            range(1, 10),
            "step_cycle",
            "such a step takes 100 ms, and the others 40.0 ms",
        ),
        ("UUUGUU", range(1, 6), "step_cycle", "more often in 1 of 5 steps"),
        ("bbbbUbbbu", range(1, 9), "step_cycle", "over 4 steps"),
        ("bbbbUbbbUffffffffff", range(1, 19), "data_gap", "Steps 9-18 have no backward pass"),
        ("GGUGGGGG", range(1, 8), None, None),
    ],
)
def test_steps_of_another_kind_are_no_outliers(tmp_path, kinds, typical, code, words):
    warehouse = load_ranks(tmp_path, steps(kinds))
    assert rows(warehouse, "SELECT list(step ORDER BY step) FROM job_steps WHERE is_typical") == [
        (list(typical),)
    ]
    found = records(warehouse.findings())
    assert not any(row["cost_ns"] for row in found)
    assert [row["code"] for row in found[:1]] == ([code] if code else [])
    assert not code or any(words in row["title"] for row in found)


@pytest.mark.parametrize(
    ("kinds", "cost_ms"),
    [
        ("bCbbbUbbbU", 200 / 8),
        ("bbbCbb", 200 / 5),
        ("bbbUbbbCbbbC", 400 / 8),
        ("bsbUbbbUbbbU", 20 / 8),
        ("bsbUbbbUbbsU", 40 / 8),
        ("UUUGUUUSUUUG", 100 / 8),
        ("bbbCbbbCbbbC", 400 / 8),
        ("UUUUXUUUUXU", 400 / 10),
        ("bUbcbUbUb", 15 / 8),
        ("bUsUb", 20 / 4),
        ("UUUXUU", 200 / 5),
        ("bbbbUbbbcbbbc", 30 / 12),
    ],
)
def test_a_stall_is_an_outlier_wherever_in_the_cycle_it_comes(tmp_path, kinds, cost_ms):
    first = records(load_ranks(tmp_path, steps(kinds)).findings())[0]
    assert (first["code"], first["cost_ns"]) == ("outlier_steps", round(cost_ms * 1e6))


@pytest.mark.parametrize(
    ("before", "after", "status", "words"),
    [
        ("UbUbUb", "bUbUbU", 0, "Typical step: +0.0%"),
        ("bUbUbUbUbU", "bUbUbCbUbU", 0, "Typical step: +0.0%"),
        ("UCUCUC", "CUCUCU", 2, "the median is nearer the long ones in run before"),
        ("bUbubUbUbU", "bUbUbUbUbU", 2, "nearer the long ones in run after"),
        ("bbbUbbbUb", "Ubbbbb", 0, "run after do not run the optimizer"),
    ],
)
def test_diff_does_not_depend_on_where_a_recording_starts(tmp_path, before, after, status, words):
    load_ranks(tmp_path, steps(before), run="before")
    warehouse = load_ranks(tmp_path, steps(after), run="after")
    result = cli("diff", "before", "after", "--fail-over", 10, "-w", warehouse.path)
    assert result.status == status
    assert words in " ".join((result.out + result.err).split())


def test_diff_counts_the_step_with_the_optimizer_in_a_long_cycle(tmp_path):
    kinds = "U" + "bbbU" * 3
    load_ranks(tmp_path, steps(kinds), run="before")
    # One stall moves no median.
    warehouse = load_ranks(tmp_path, steps(kinds, {2: 500, 4: 40, 8: 40, 12: 40}), run="after")
    step = records(warehouse.diff("before", "after"))[0]
    assert step["baseline_ns"] == (3 * MS["b"] + MS["U"]) / 4 * 1e6
    assert step["change_ns"] == 40e6 / 4


@pytest.mark.parametrize("cycles", [1, 2])
def test_one_checkpoint_in_few_cycles_moves_no_typical_step(tmp_path, cycles):
    kinds = "U" + "bbbU" * cycles
    load_ranks(tmp_path, steps(kinds), run="before")
    warehouse = load_ranks(tmp_path, steps(kinds, {4: 300}), run="after")
    assert records(warehouse.diff("before", "after"))[0]["change_ns"] == 0


def test_a_closure_does_not_excuse_a_stall_in_the_only_step_with_the_optimizer(tmp_path):
    events = [*steps("bbbsbb"), label("Optimizer.step#Adam.step", 30_000, 60_000)]
    first = records(load_ranks(tmp_path, events).findings())[0]
    assert (first["code"], first["cost_ns"]) == ("outlier_steps", 20e6 / 5)


def test_long_steps_without_a_backward_pass_are_outliers(tmp_path):
    events = [*steps("UUUUUU"), marker(240_000, 340_000, 6), marker(340_000, 440_000, 7)]
    events += [operator("aten::mm", at, at + 100_000) for at in (240_000, 340_000)]
    found = [row["code"] for row in records(load_ranks(tmp_path, events).findings())]
    assert found[0] == "outlier_steps" and "step_drift" not in found


def test_an_optimizer_between_labelled_steps_counts_in_the_later_one(tmp_path):
    events, at = [], 0
    for number in range(13):
        if number and number % 4 == 0:
            events.append(label("Optimizer.step#Adam.step", at, at + 30_000))
            at += 30_000
        events += [label("micro", at, at + 10_000), operator("MmBackward0", at, at + 10_000)]
        at += 10_000
    found = records(load_ranks(tmp_path, events, step_annotation="micro").findings())
    assert [(row["code"], row["title"]) for row in found[:1]] == [
        (
            "step_cycle",
            "Gradients accumulate over 4 steps: one with the optimizer takes 40.0 ms, "
            "and the others 10.0 ms",
        )
    ]


def products(*batches_of_steps):
    """A product takes a millisecond for each row. None is a pause of 30."""
    events, at = [], 0
    for number, batches in enumerate(batches_of_steps):
        start = at
        for batch in batches:
            if batch:
                shapes = {"Input Dims": [[batch, 8], [8, 8]]}
                events.append(operator("aten::mm", at, at + 1000 * batch) | {"args": shapes})
            at += 1000 * (batch or 30)
        events.append(marker(start, at, number))
    return events


@pytest.mark.parametrize(
    ("long_steps", "words"),
    [
        ([[40]], "do 4 times the usual arithmetic in as many calls, so its input is larger"),
        ([[10, 10, 10]], "do 3 times the usual arithmetic, in more calls"),
        ([[12, None]], "Look for garbage collection"),
        ([[60], [10, None]], "does not explain all of these steps"),
    ],
)
def test_shapes_tell_a_larger_input_from_a_stall(tmp_path, long_steps, words):
    events = products(*[[10]] * 4, *long_steps, *[[10]] * 4)
    first = records(load_ranks(tmp_path, events).findings())[0]
    assert first["code"] == "outlier_steps" and words in first["advice"]


def test_a_backward_pass_between_two_optimizers_is_no_closure(tmp_path):
    events = [*steps("bbbUbb"), label("Optimizer.step#SGD.step", 31_000, 32_000)]
    assert not any(row["cost_ns"] for row in records(load_ranks(tmp_path, events).findings()))


def test_an_optimizer_that_starts_midway_is_a_jump(tmp_path):
    found = records(load_ranks(tmp_path, steps("UUUGGGGGG")).findings())
    assert "from step 3 on" in next(row["title"] for row in found if row["code"] == "step_drift")


def test_a_larger_input_that_takes_no_longer_explains_no_stall(tmp_path):
    events = products(*[[10]] * 4, [10, None], *[[10]] * 4)
    events[8]["args"] = {"Input Dims": [[80, 8], [8, 8]]}
    first = records(load_ranks(tmp_path, events).findings())[0]
    assert "Look for garbage collection" in first["advice"]


@pytest.mark.parametrize("seed", range(6))
def test_a_pause_in_any_step_of_any_cycle_is_the_one_outlier(tmp_path, seed):
    chance = random.Random(seed)
    plain, heavy = chance.choice(["bU", "UG"])
    cycle, start = chance.randint(2, 5), chance.randrange(5)
    count = chance.randint(2 * cycle + 1, 4 * cycle)
    kinds = "".join(plain if (start + step) % cycle else heavy for step in range(count))
    # In the last step it would pass for the profiler stopping.
    paused, pause_ms = chance.randrange(1, count - 1), chance.choice([100, 500])
    warehouse = load_ranks(tmp_path, steps(kinds, {paused: pause_ms}))
    typical = [step for (step,) in rows(warehouse, "SELECT step FROM job_steps WHERE is_typical")]
    assert [kinds[step] for step in typical].count(heavy) * cycle == len(typical)
    first = records(warehouse.findings())[0]
    assert first["title"].startswith("1 of") and first["title"].endswith(f"step {paused}")
    assert first["cost_ns"] == pytest.approx(pause_ms * 1e6 / len(typical), abs=1)


@pytest.mark.parametrize("is_wrapped", [False, True])
def test_regular_work_after_the_optimizer_is_no_outlier(tmp_path, is_wrapped):
    events = steps("bUbUbUbUb", dict.fromkeys((1, 3, 5, 7), 100))
    markers = [event for event in events if event["name"].startswith("ProfilerStep")]
    events += [event | {"name": "train_step"} for event in markers if is_wrapped]
    events += [operator("aten::lerp_", at, at + 100_000) for at in range(50_000, 600_000, 150_000)]
    found = records(load_ranks(tmp_path, events).findings())
    assert not any(row["cost_ns"] for row in found)
    assert found[0]["title"].endswith("the optimizer and communication add only 30.0 ms")


@pytest.mark.parametrize(
    ("name", "is_outlier"), [("aten::mm", True), ("MmBackward0", False)], ids=["beside", "training"]
)
def test_a_long_label_after_each_update_is_an_outlier_unless_it_trains(tmp_path, name, is_outlier):
    events = steps("bUbUbUbUb", dict.fromkeys((1, 3, 5, 7), 100))
    for at in range(50_000, 600_000, 150_000):
        events += [label("more", at, at + 100_000), operator(name, at, at + 100_000)]
    found = records(load_ranks(tmp_path, events).findings())
    costs = [(row["cost_ns"], "mostly in more" in row["advice"]) for row in found if row["cost_ns"]]
    assert costs == [(50e6, True)] * is_outlier


def test_an_only_further_pass_does_not_excuse_any_length(tmp_path):
    events = [*steps("UUUGUU", {3: 2000}), operator("aten::mm", 220_000, 2_220_000)]
    first = records(load_ranks(tmp_path, events).findings())[0]
    assert (first["code"], first["cost_ns"]) == ("outlier_steps", 2060e6 / 5)


def test_diff_does_not_take_scatter_for_two_kinds(tmp_path):
    for run, pauses in (
        ("before", [0, 0, 90, 5, 95, 9, 99, 95, 99]),
        ("after", [0, 0, 9, 5, 20, 9, 99, 95, 99]),
    ):
        load_ranks(
            tmp_path, steps("bUbUbUbUb", {n: 200 + ms for n, ms in enumerate(pauses)}), run=run
        )
    assert cli("diff", "before", "after", "--fail-over", 50, "-w", tmp_path / "wh").status == 0


def test_diff_holds_a_quiet_cycle_of_two_against_a_noisy_one(tmp_path):
    load_ranks(tmp_path, steps("bUbUbUbUb"), run="quiet")
    load_ranks(tmp_path, steps("bUbUbUbUb", {1: 60, 2: 9, 3: 30, 4: 5, 5: 45, 6: 2}), run="noisy")
    assert cli("diff", "quiet", "noisy", "--fail-over", 10, "-w", tmp_path / "wh").status == 1


def test_a_backward_pass_between_labelled_steps_is_no_validation(tmp_path):
    events, at = [], 0
    for number in range(13):
        events += [label("forward", at, at + 4000), operator("MmBackward0", at + 4000, at + 10_000)]
        at += 10_000
        if number % 4 == 3:
            events.append(label("Optimizer.step#Adam.step", at, at + 30_000))
            at += 30_000
    first = records(load_ranks(tmp_path, events, step_annotation="forward").findings())[0]
    assert first["title"].startswith("Gradients accumulate over 4 steps")


def test_trimming_to_cycles_hides_no_jump(tmp_path):
    warehouse = load_ranks(tmp_path, steps("UbbbbUbbbb", dict.fromkeys(range(5, 10), 90)))
    assert rows(warehouse, "SELECT min(step) FROM job_steps WHERE is_typical") == [(5,)]
    assert any("from step 5 on" in row["title"] for row in records(warehouse.findings()))


@pytest.mark.parametrize(("ranks", "left"), [(1, 2), (2, 3)])
def test_trimming_to_cycles_leaves_three_steps_to_compare_ranks_by(tmp_path, ranks, left):
    warehouse = load_ranks(tmp_path, *[steps("bUbU")] * ranks)
    assert rows(warehouse, "SELECT count(*) FROM job_steps WHERE is_typical") == [(left,)]


def test_diff_refuses_noisy_steps_of_which_one_run_has_more_long_ones(tmp_path):
    load_ranks(tmp_path, *[steps("bUbUbUbUb", {1: 9, 2: 5, 3: 4, 4: 2})] * 2, run="whole")
    load_ranks(tmp_path, *[steps("bUbU", {1: 9})] * 2, run="short")
    assert cli("diff", "whole", "short", "--fail-over", 10, "-w", tmp_path / "wh").status == 2


def scaled(kinds, pauses_ms, every=1):
    """A loss scaler checks the gradients in every so many steps."""
    check = "aten::_amp_foreach_non_finite_check_and_unscale_"
    lengths = [1000 * (MS[kind] + pauses_ms.get(n, 0)) for n, kind in enumerate(kinds)]
    starts = list(accumulate([0, *lengths[:-1]]))[every - 1 :: every]
    return steps(kinds, pauses_ms) + [operator(check, at + 1000, at + 2000) for at in starts]


def test_an_optimizer_without_a_label_is_not_skipped(tmp_path):
    events = [*scaled("bbbbb", {}), label("validation", 1, 2)]
    assert records(load_ranks(tmp_path, events).findings()) == []


def test_a_skipped_update_still_ends_its_cycle(tmp_path):
    warehouse = load_ranks(tmp_path, scaled("bbUbbUbbbbbUbbU", {}, every=3))
    assert "accumulate over 3 steps" in records(warehouse.findings())[0]["title"]


@pytest.mark.parametrize(("base", "status"), [("UUUUU", 2), ("bbbbU", 0)])
def test_diff_does_not_hold_skipped_updates_against_real_ones(tmp_path, base, status):
    load_ranks(tmp_path, scaled(base, {}), run="base")
    load_ranks(tmp_path, scaled("bbbbU", {}), run="early")
    assert cli("diff", "base", "early", "--fail-over", 10, "-w", tmp_path / "wh").status == status


def test_trimming_to_cycles_leaves_enough_steps_to_find_a_stall(tmp_path):
    warehouse = load_ranks(tmp_path, steps("bUbC"))
    assert records(warehouse.findings())[0]["code"] == "outlier_steps"


@pytest.mark.parametrize(
    ("kinds", "pauses_ms", "skipped", "codes"),
    [
        ("bbbbUUUU", {}, [0, 1, 2, 3], []),
        ("UbUbUUU", {}, [1, 3], []),
        ("UUUbUUU", {3: 500}, [], ["outlier_steps"]),
        ("Ubbbbb", {}, [], ["data_gap"]),
        ("UUbbbbb", {}, [], ["data_gap"]),
        ("bbbbU", {}, [], ["data_gap"]),
    ],
)
def test_short_steps_that_a_loss_scaler_skips_are_left_out_if_others_remain(
    tmp_path, kinds, pauses_ms, skipped, codes
):
    warehouse = load_ranks(tmp_path, scaled(kinds, pauses_ms))
    left_out = "SELECT step FROM job_steps WHERE left_out = 'update_skipped' ORDER BY step"
    assert rows(warehouse, left_out) == [(step,) for step in skipped]
    assert [row["code"] for row in records(warehouse.findings())][:1] == codes


@pytest.mark.parametrize(("batches", "words"), [([80], "in fewer"), ([1] * 20 + [60], "in more")])
def test_another_number_of_calls_is_no_larger_input(tmp_path, batches, words):
    events = products(*[[1] * 20] * 4, batches, *[[1] * 20] * 4)
    assert words in records(load_ranks(tmp_path, events).findings())[0]["advice"]


def test_diff_refuses_runs_of_which_one_has_a_checkpoint_in_most_updates(tmp_path):
    load_ranks(tmp_path, steps("U" + "bbbUbbbC" * 2 + "b"), run="before")
    warehouse = load_ranks(tmp_path, steps("U" + "bbbCbbbU" * 2 + "bbbCb"), run="after")
    result = cli("diff", "before", "after", "--fail-over", 10, "-w", warehouse.path)
    assert result.status == 2 and "long and short steps" in " ".join(result.err.split())
