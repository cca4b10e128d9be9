"""Real JAX loops on a CPU, whose truth is in the docstring of `fixtures/record_jax_loops.py`."""

import pytest

from tests.support import FIXTURES, cli, load, records, rows

LOOPS = FIXTURES / "jax_loops"


@pytest.mark.parametrize(
    ("loop", "causes", "words"),
    [
        ("logging", [], "XLA runs for about 30.0 ms a step, but the steps do not wait"),
        ("logging_busy", [], "XLA runs for about 44.1 ms a step, but the steps do not wait"),
        ("hidden_input", [], ""),
        ("busy_loader", ["input_starvation"], "waits for its input"),
        ("lagging", ["outlier_steps"], "2 of 7 steps took far longer"),
        ("late_shape", ["recompilation"], "jit_train_step was compiled 1 time"),
        ("evaluation", [], ""),
        ("two_kinds", ["outlier_steps"], "Steps named sample and train are judged as if alike"),
        ("cold", ["warm_up"], "compiling jit_train_step"),
        ("shapes", ["recompilation"], "jit_train_step was compiled 2 times after the first step"),
        ("eager", [], "dispatches 40 programs"),
        ("processes", [], "Rank 1 may be the slow one"),
    ],
)
def test_each_loop_has_its_cause_and_no_other(tmp_path, loop, causes, words):
    found = records(load(LOOPS / loop, tmp_path).findings())
    assert [row["code"] for row in found if row["severity"] != "note"] == causes
    assert words in " ".join(row["title"] for row in found) and bool(found) == bool(words)


def test_a_jitted_step_is_not_said_to_train_nothing(tmp_path):
    [found] = records(load(LOOPS / "busy_loader", tmp_path).findings())
    assert found["advice"].startswith("Load the next batch")


def test_steps_named_as_evaluation_are_not_typical(tmp_path, capsys):
    warehouse = load(LOOPS / "evaluation", tmp_path)
    typical = "SELECT step FROM job_steps WHERE is_typical ORDER BY step"
    assert rows(warehouse, typical) == [(1,), (2,), (3,)]
    warehouse.analysis("operator_stats")
    assert "warm-up" not in capsys.readouterr().err


def test_processes_that_cannot_be_matched_are_not_cleared(tmp_path):
    warehouse = load(LOOPS / "processes", tmp_path)
    assert rows(warehouse, "SELECT is_straggler FROM stragglers") == [(None,), (None,)]
    assert "is not replayed" in cli("whatif", "--fix-rank", 1, "-w", warehouse.path).err
    assert rows(warehouse, "FROM events WHERE category = 'user_annotation'") == []
