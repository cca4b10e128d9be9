"""Logs as launchers, progress bars and loggers leave them."""

import pytest

import tracelake
from tests.intake.test_logs import write_log
from tests.sql.analyses.test_hang_logs import (
    BANNER,
    CLOSED,
    ENDED,
    GLOO_TIME_OUT,
    NO_KEY,
    OOM,
    failed,
    in_transfer,
    raised,
    root_cause,
    started,
    unsigned,
)
from tests.support import load, records

NAN = "ValueError: loss is NaN"


def summary(rank, status, pid):
    return [failed(rank, status, pid), *root_cause(rank, status)[:-1], ending(status, pid)]


def ending(status, pid):
    return f"  exitcode  : {status} (pid: {pid})"


def in_ray(rank, error):
    texts = ["Error in training function:", *unsigned(error)]
    return [f"(RayTrainWorker pid={70 + rank}) {text}" for text in texts]


def in_box(rank, *pieces):
    title = "╭" + " Traceback (most recent call last) ".center(78, "─") + "╮"
    return [f"[rank{rank}]: {text}" for text in (title, "│ a.py:1 in f │", "╰─╯", *pieces)]


RAY_STARTS = [f"- (ip=10.0.0.1, pid={70 + rank}) world_rank={rank}" for rank in range(3)]
FIRST_RUN = [raised(2, OOM), raised(0, CLOSED), summary(2, 1, 40)]
RECORDED = [f"  {line}" for line in ["traceback : " + unsigned(OOM)[0], *unsigned(OOM)[1:]]]
OTHER_NODE = [line.replace("local_rank: 4", "local_rank: 0") for line in summary(4, 1, 50)]
LATER_BANNER = BANNER.replace("12:00:00", "13:00:00")
EARLIER = f"In an earlier attempt, rank 2 raised {OOM}"
#: The lines, the culprit, and how the explanation ends.
LOGS = {
    "appended": (
        [BANNER, *FIRST_RUN, LATER_BANNER, raised(0, CLOSED), summary(1, -9, 50)],
        1,
        EARLIER,
    ),
    "appended_without_banner": ([*FIRST_RUN, raised(2, NAN), summary(2, 1, 50)], 2, EARLIER),
    "appended_to_a_record": ([*FIRST_RUN, RECORDED, summary(1, -9, 50)], 1, EARLIER),
    "appended_and_running": ([BANNER, *FIRST_RUN, LATER_BANNER], 2, "no later failure."),
    "two_nodes": ([BANNER, BANNER, *FIRST_RUN, raised(4, CLOSED), OTHER_NODE], 2, f"first: {OOM}"),
    "two_nodes_joined": (
        [BANNER, *FIRST_RUN, BANNER, raised(4, CLOSED), OTHER_NODE],
        2,
        f"first: {OOM}",
    ),
    "first_line_after_the_traceback": (
        [
            started()[:2],
            started()[3:],
            raised(2, NAN),
            started()[2:3],
            *(raised(r, GLOO_TIME_OUT) for r in (0, 1, 3)),
        ],
        *(2, f"first: {NAN}."),
    ),
    "ray_train": ([RAY_STARTS, in_ray(1, NAN), in_ray(0, CLOSED)], 1, f"{NAN}."),
    "tee_after_a_bar": (
        ["[default0]: 50%|#  | 6/12" + "\n".join(f"[default1]:{text}" for text in raised(1, NAN))],
        *(1, f"{NAN}."),
    ),
    "rich": (
        [
            started(3),
            in_box(0, "RuntimeError: ", f"[{'x' * 63}gloo/pair.cc:5]", "Connection closed by peer"),
            in_box(1, "ValueError: loss ", "is NaN", "step 9"),
        ],
        *(1, f"{NAN}."),
    ),
    "worker_segfault": (
        ["ERROR: Unexpected segmentation fault encountered in worker.", "\0", raised(1, NAN)],
        *(1, f"{NAN}."),
    ),
    "handled_long_before": (
        [unsigned("KeyError: 'metrics'"), raised(0, CLOSED), summary(1, 1, 40)],
        *(1, "may be an earlier one that was handled: KeyError: 'metrics'."),
    ),
}


@pytest.mark.parametrize("name", LOGS)
def test_the_culprit_and_its_error(tmp_path, name):
    lines, culprit, words = LOGS[name]
    [row] = records(load(write_log(tmp_path / "job.log", *lines), tmp_path).hang())
    assert (row["verdict"], row["culprit_ranks"]) == ("crashed_rank", [culprit])
    assert row["explanation"].endswith(words)


def teed(local_rank, lines):
    """As `torchrun --role rank --tee 3` labels them."""
    return [f"[rank{local_rank}]:{line}" for line in lines]


def exit_of(rank, local_rank, at="12:00:01", status=1):
    lines = root_cause(rank, status, at)
    return [line.replace(f"local_rank: {rank}", f"local_rank: {local_rank}") for line in lines]


def verdict_of(folder, *nodes):
    for number, lines in enumerate(nodes):
        write_log(folder / "logs" / f"node{number}.log", *lines)
    [row] = records(load(folder / "logs", folder).hang())
    return row


def test_the_role_rank_labels_a_local_rank(tmp_path):
    row = verdict_of(tmp_path, [teed(1, unsigned(OOM)), exit_of(3, 1)])
    assert (row["verdict"], row["culprit_ranks"]) == ("crashed_rank", [3])


def test_a_logged_error_under_the_role_rank_was_survived(tmp_path):
    timed_out = [teed(rank, raised(rank, GLOO_TIME_OUT)) for rank in (0, 1)]
    row = verdict_of(tmp_path, [started(3), teed(1, unsigned(NAN)), *timed_out, exit_of(1, 1)])
    assert row["verdict"] == "missing_dump" and row["culprit_ranks"] + row["suspect_ranks"] == [2]


@pytest.mark.parametrize(("at", "culprits"), [("12:10:00", []), ("12:00:00", [3])])
def test_an_exit_whose_traceback_is_filtered_out_may_follow_a_time_out(tmp_path, at, culprits):
    shown = [teed(0, raised(0, GLOO_TIME_OUT)), exit_of(0, 0, "12:10:01")]
    assert verdict_of(tmp_path, shown, [exit_of(3, 1, at)])["culprit_ranks"] == culprits


def test_a_time_out_in_the_store_may_follow_from_a_bare_exit(tmp_path):
    shown = [teed(0, raised(0, NO_KEY)), exit_of(0, 0, "12:00:02")]
    assert verdict_of(tmp_path, shown, [exit_of(3, 1)])["culprit_ranks"] == [3]


@pytest.mark.parametrize(("order", "culprits"), [(1, [3]), (-1, [])])
def test_without_clocks_the_order_of_an_exit_and_a_time_out_decides(tmp_path, order, culprits):
    bare = [line for line in exit_of(3, 3) if "time" not in line]
    lines = [bare, raised(0, GLOO_TIME_OUT)][::order]
    assert verdict_of(tmp_path, lines)["culprit_ranks"] == culprits


def test_ranks_whose_log_is_missing_clear_no_rank_that_raised(tmp_path):
    waits = [in_transfer(rank, "all_reduce", GLOO_TIME_OUT) for rank in (0, 1)]
    row = verdict_of(tmp_path, [started()[:2], raised(1, NAN), *waits, exit_of(1, 1), ENDED])
    assert row["culprit_ranks"] == [1]


@pytest.mark.parametrize("role", ["node12:", "12:", "default3|"])
def test_a_role_may_be_a_host_or_a_template(tmp_path, role):
    row = verdict_of(tmp_path, [[f"[{role}1]:{line}" for line in unsigned(NAN)], exit_of(3, 1)])
    assert row["culprit_ranks"] == [3] and row["explanation"].endswith(f"first: {NAN}.")


@pytest.mark.parametrize(
    ("op", "waiters", "culprits"),
    [("all_reduce", (0, 3), []), ("barrier", (0, 3), [1]), ("all_reduce", (0, 2, 3), [1])],
)
def test_a_rank_that_handles_an_error_may_go_on_to_wait_with_its_peers(
    tmp_path, op, waiters, culprits
):
    waits = [in_transfer(rank, "all_reduce", GLOO_TIME_OUT) for rank in waiters]
    waits += [in_transfer(rank, "barrier", GLOO_TIME_OUT) for rank in waiters]  # In `finally`.
    handler = [*raised(1, NAN), *in_transfer(1, op, GLOO_TIME_OUT)]
    row = verdict_of(tmp_path, [started(), handler, *waits, exit_of(1, 1), ENDED])
    assert row["culprit_ranks"] == culprits and row["suspect_ranks"] == ([] if culprits else [2])
    assert NAN in row["explanation" if culprits else "hint"]


@pytest.mark.parametrize(
    ("ended", "culprits", "suspects"), [((0, 1, 2), [3], []), ((1, 2), [], [0, 3])]
)
def test_a_bare_exit_may_answer_a_rank_that_left_early(tmp_path, ended, culprits, suspects):
    others = [line for rank in ended for line in [f"[{rank}]:", *root_cause(rank, -15)[1:]]]
    row = verdict_of(tmp_path, [ENDED, "Failures:", others, exit_of(3, 3)])
    assert (row["culprit_ranks"], row["suspect_ranks"]) == (culprits, suspects)


def test_another_nodes_ranks_need_no_account(tmp_path):
    ended = ["Failures:", *exit_of(2, 0, status=-15)[1:]]
    assert verdict_of(tmp_path, [ENDED, ended, exit_of(3, 1)])["culprit_ranks"] == [3]


def test_a_loggers_module_and_line_are_no_role(tmp_path):
    opening, *rest = unsigned(NAN)
    row = verdict_of(tmp_path, [f"[train:42]: {opening}", rest, exit_of(1, 1)])
    assert row["explanation"].endswith(f"after {NAN}.")


@pytest.mark.parametrize("label", ["", "[default3]:", "[rank3]:"])
def test_a_traceback_without_a_global_rank_asks_for_the_launchers_output(tmp_path, label):
    with pytest.raises(tracelake.TracelakeError, match="add the launcher's output"):
        verdict_of(tmp_path, [label + line for line in unsigned("OSError: full")])
