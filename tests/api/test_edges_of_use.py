"""Legal but unusual ways to ask: no runs, gaps in the chosen steps, ranks that stop early."""

import pytest

import tracelake
from tests.support import (
    FIXTURES,
    cli,
    kernel,
    launch,
    load,
    load_ranks,
    records,
    span,
    step,
    write_trace,
)


def busy_steps(*numbers):
    """In each 100 ns step, a kernel runs from 10 to 90."""
    return [
        event
        for n in numbers
        for event in (
            step(n, 100 * n, 100 * n + 100),
            span("user_annotation", "iter[train]", 100 * n + 1, 100 * n + 9),
            launch(n, 100 * n + 2, 100 * n + 4),
            kernel("k", 100 * n + 10, 100 * n + 90, correlation=n),
        )
    ]


@pytest.fixture(scope="module")
def uneven(tmp_path_factory):
    return load_ranks(tmp_path_factory.mktemp("uneven"), busy_steps(1, 2, 3), busy_steps(1, 2))


def test_a_warehouse_without_runs_answers_with_no_rows(tmp_path):
    warehouse = load_ranks(tmp_path, busy_steps(1))
    warehouse.drop("job")
    assert warehouse.sql("FROM findings").fetchall() == []


def test_a_step_that_was_not_chosen_is_not_idle_time(uneven):
    [row] = records(uneven.analysis("temporal_breakdown", ranks=0, steps=[1, 3]))
    assert (row["span_ns"], row["idle_ns"]) == (160, 0)
    [row] = records(uneven.analysis("temporal_breakdown", ranks=0, steps=[2, 3]))
    assert (row["span_ns"], row["idle_ns"]) == (180, 20)
    [row] = records(uneven.analysis("stream_utilisation", ranks=0, steps=[1, 3]))
    assert row["busy_frac"] == 1


def test_a_step_that_a_rank_lacks_is_not_typical(uneven):
    assert uneven.sql("SELECT step FROM job_steps WHERE is_typical").fetchall() == [(2,)]


def test_a_keyword_of_sql_is_an_argument_a_parameter_or_an_error(uneven):
    query = "SELECT calls FROM kernel_stats WHERE rank = $r"
    assert uneven.sql(query, r=0, steps=[2]).fetchall() == [(1,)]
    with pytest.raises(tracelake.TracelakeError, match="Did you mean steps"):
        uneven.sql(query, r=0, stpes=[2])


def test_a_name_with_brackets_can_mark_steps(uneven):
    steps = uneven.analysis("steps", ranks=0, step_annotation="iter[train]")
    assert steps.select("name").fetchall() == [("iter[train]",)] * 3


@pytest.mark.parametrize("ranks", [[], ["a"], 1.0])
def test_ranks_must_be_whole_numbers(uneven, ranks):
    with pytest.raises(tracelake.TracelakeError, match="whole numbers"):
        uneven.analysis("steps", ranks=ranks)


def test_show_says_which_chosen_ranks_are_absent(uneven):
    assert "has no rank 9" in cli("show", "steps", "--ranks", "0,9", "-w", uneven.path).err


def test_dumps_that_state_no_size_do_not_convict_the_network(tmp_path):
    dumps = FIXTURES / "dumps/cascade/json"
    shown = " ".join(cli("hang", dumps / "trace_rank_[01].json", "-w", tmp_path / "wh").out.split())
    assert "So the job has a rank 2, and it or a later one is absent" in shown
    assert "there may be more" in shown
    [gap] = records(load(dumps / "trace_rank_3.json", tmp_path).findings())
    assert (gap["code"], gap["ranks"]) == ("data_gap", [0, 1, 2])


def test_a_name_used_again_for_other_files_is_said_to_join_them(tmp_path):
    for number in (1, 2):
        trace = write_trace(tmp_path / f"job{number}/t.json", [step(number, number, number + 1)])
        told = cli("ingest", trace.parent, "--run", "branch", "-w", tmp_path / "wh").err
        assert ("join the 1 file that run branch already has" in told) == (number == 2)


def test_prose_about_dumps_is_not_a_dump(tmp_path):
    write_trace(tmp_path / "job/rank0.json", [launch(1, 0, 1), kernel("a", 1, 2, correlation=1)])
    (tmp_path / "job/notes.json").write_text('{"note": "see pg_status in the dumps"}')
    assert load(tmp_path / "job", tmp_path).sql("SELECT code FROM problems").fetchall() == [
        ("skipped",)
    ]


def test_whatif_takes_a_kernels_name_as_tables_print_it(tmp_path):
    long = kernel("void at::native::fill<float, 4>(int, char*)", 100, 1100)
    wh = load_ranks(tmp_path, [long, kernel("other", 1100, 1200)])
    for name in ("fill<float, 4>", "fill<flo…"):
        assert wh.whatif({name: 0.5}).select("measured_ns - predicted_ns").fetchall() == [(500,)]


def test_real_traces_get_advice_that_fits_their_evidence(corpus, tmp_path):
    cold = records(load(corpus / "public/kineto/hta_cp_alexnet", tmp_path).findings())
    assert [row["code"] for row in cold] == ["warm_up", "data_gap"]
    assert "cudaDeviceGetStreamPriorityRange" in cold[0]["title"]
    unseen = load(corpus / "public/kineto/tl_mi210_gpu_only", tmp_path)
    # The calls of the backward pass are on another thread, and are no untraced time.
    shares = unseen.analysis("critical_path_by_cause").select("bound_by, round(path_frac, 2)")
    assert {("untraced", 0.39), ("host", 0.09)} <= set(shares.fetchall())
    assert unseen.analysis("run_summary").select("verdict").fetchall() == [("gpu_bound",)]
