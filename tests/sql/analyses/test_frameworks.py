"""Steps as Lightning, Hugging Face's Trainer and torch.compile record them."""

import pytest

from tests.graphs.jobs import label, marker, operator
from tests.graphs.test_background import over_gloo
from tests.sql.analyses.test_host import LOADER
from tests.sql.analyses.test_trends import MS, WORKERS, job
from tests.support import by_code, load_ranks, records, rows, span

VALIDATING = "[pl][profile][Strategy]DDPStrategy.validation_step"
TRAINING = [("MmBackward0", 10), (WORKERS, 0.1), ("aten::mm", 10)]


def recorded(*steps):
    """Each step is a list of spans and their milliseconds. A tuple of names is nested."""
    events, at = [], 0
    for number, parts in enumerate(steps):
        began = at
        for names, ms in parts:
            for depth, name in enumerate([names] if isinstance(names, str) else names):
                kind = operator if "::" in name or "Backward" in name else label
                events.append(kind(name, at + depth, at + 1000 * ms - depth))
            at += 1000 * ms
        events.append(marker(began, at, number))
    return events


def validating(name, fetch_ms):
    batch = [(WORKERS, fetch_ms), (name, 5)]
    return recorded(*[TRAINING] * 4, [TRAINING[0], *batch], batch, *[TRAINING] * 4)


def test_lightnings_first_validation_batch_is_no_training_step(tmp_path):
    warehouse = load_ranks(tmp_path, validating(VALIDATING, 200))
    found = rows(warehouse, "SELECT step FROM job_steps WHERE left_out = 'evaluation'")
    assert found == [(4,), (5,)]
    [note] = records(warehouse.findings())
    assert note["title"].endswith("takes 69% of the recorded time, mostly loading its batches")
    assert "give its loader more workers" in " ".join(warehouse.summary().split())


def test_a_brief_evaluation_gets_no_note(tmp_path):
    assert not by_code(load_ranks(tmp_path, validating(VALIDATING, 0.1)))


def test_a_step_that_trains_and_then_evaluates_stays_outside_lightning(tmp_path):
    warehouse = load_ranks(tmp_path, validating("validation_step", 200))
    assert rows(warehouse, "SELECT step FROM job_steps WHERE left_out = 'evaluation'") == [(5,)]


def test_the_first_batch_of_each_epoch_is_told_from_slow_workers(tmp_path):
    seeding = [("aten::random_", 0.01), (("aten::item", "aten::_local_scalar_dense"), 0.01)]
    fetch = ("[pl][profile][_TrainingEpochLoop].train_dataloader_next", WORKERS)
    first = [*seeding, (fetch, 500), ("aten::mm", 20)]
    events = recorded(*(first if n % 4 == 3 else TRAINING for n in range(10)))
    advice = by_code(load_ranks(tmp_path, events))["input_starvation"]["advice"]
    assert advice.startswith("Most of it is the first batch of an epoch")


def test_an_evaluation_without_a_label_is_known_by_its_batches(tmp_path):
    evaluating = [*TRAINING, *[(WORKERS, 0.1), ("aten::mm", 10)] * 12]
    events = recorded(*(evaluating if n == 5 else TRAINING for n in range(10)))
    advice = by_code(load_ranks(tmp_path, events))["outlier_steps"]["advice"]
    assert advice.endswith("It fetches far more batches than the rest, as an evaluation does.")


def test_a_long_step_says_that_its_loading_is_priced_elsewhere(tmp_path):
    long = [(WORKERS, 500), ("aten::mm", 100)]
    events = recorded(*(long if n == 5 else TRAINING for n in range(10)))
    advice = by_code(load_ranks(tmp_path, events))["outlier_steps"]["advice"]
    assert advice.startswith("That one took 580 ms longer, mostly in loading")


def test_a_built_in_is_named_with_the_function_that_calls_it(tmp_path):
    events = job(*[[("forward", 20)]] * 3, [("forward", 20), ("gap", 90)], *[[("forward", 20)]] * 3)
    events = [event for event in events if event["name"] != "gap"]
    frames = ["train.py(3): main", "train.py(7): save", "torch/serialization.py(9): _save"]
    for depth, name in enumerate([*frames, "<built-in method write>"]):
        events.append(span("python_function", name, 80 * MS + depth, 170 * MS - depth))
    warehouse = load_ranks(tmp_path, events)
    named = "<built-in method write> under save (train.py:7)"
    assert by_code(warehouse)["outlier_steps"]["advice"].endswith(f"mostly in {named}.")
    assert f"{named} 42.9%" in " ".join(warehouse.summary().split())


def test_a_built_in_with_two_callers_is_named_alone(tmp_path):
    events = job(*[[("forward", 20)]] * 3, [("forward", 20), ("gap", 90)], *[[("forward", 20)]] * 3)
    events = [event for event in events if event["name"] != "gap"]
    for name, start, end in ("save", 80, 120), ("log", 120, 145), ("log", 145, 170):
        events.append(span("python_function", f"train.py(7): {name}", start * MS, end * MS))
        events.append(
            span("python_function", "<built-in method write>", start * MS + 1, end * MS - 1)
        )
    summary = " ".join(load_ranks(tmp_path, events).summary().split())
    assert "mostly in <built-in method write>." in summary and "write> under" not in summary


def test_a_span_that_a_finding_names_is_not_called_unjudged(tmp_path):
    ranks = in_lockstep([("forward", 99)], [("forward", 80)])
    summary = " ".join(load_ranks(tmp_path, *ranks).summary().split())
    assert "slower than its peers, in forward" in summary and "No rule judges" not in summary


@pytest.mark.parametrize(("unspanned_ms", "is_told"), [(70, True), (40, False), (5, False)])
def test_a_small_finding_does_not_hide_the_code_that_no_rule_judges(
    tmp_path, unspanned_ms, is_told
):
    events = recorded(*[[("data_load", 10), ("aten::mm", 20), ((), unspanned_ms)]] * 5)
    warehouse = load_ranks(tmp_path, events)
    assert "input_starvation" in by_code(warehouse)
    for text in warehouse.summary(), warehouse.report(tmp_path / "page.html").read_text():
        assert ("No rule judges the" in text) == is_told


def in_lockstep(*works):
    """Ranks whose steps take 100 ms: the given spans, and then an all-reduce."""
    ranks = []
    for parts in works:
        events = recorded(*[[*parts, ((), 100 - sum(ms for _, ms in parts))]] * 6)
        for at in range(0, 600_000, 100_000):
            events += over_gloo("all_reduce", at + 1000 * sum(ms for _, ms in parts), at + 99_990)
        ranks.append(events)
    return ranks


def test_the_hash_of_a_compiled_graph_gives_a_rank_no_role_of_its_own(tmp_path):
    works = (
        [((f"## Call CompiledFxGraph {key} ##", "aten::mm"), ms)]
        for key, ms in (("fckebim", 60), ("fjfdnsj", 99))
    )
    found = by_code(load_ranks(tmp_path, *in_lockstep(*works)))
    assert list(found) == ["straggler"] and found["straggler"]["title"].endswith("in aten::mm")


def test_the_operators_inside_a_compilation_are_compiling(tmp_path):
    compiling = ("_compile.compile_inner (dynamo_timed)", "aten::view")
    ranks = in_lockstep([("aten::mm", 20)], [(compiling, 79), ("aten::mm", 20)])
    for event in ranks[1]:
        event["cat"] = "cpu_op" if "dynamo" in event["name"] else event["cat"]
    found = by_code(load_ranks(tmp_path, *ranks))
    assert list(found) == ["straggler"] and found["straggler"]["title"].endswith("in torch.compile")


@pytest.mark.parametrize("loader", [LOADER, "get_batch"])
def test_a_loader_that_a_busy_peer_hides_is_not_called_unjudged(tmp_path, loader):
    ranks = in_lockstep([(loader, 60), ("aten::mm", 39)], [("aten::mm", 97)])
    summary = " ".join(load_ranks(tmp_path, *ranks).summary().split())
    assert "The job waits for its input" in summary and "No rule judges" not in summary
