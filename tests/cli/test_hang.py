import json
import os

import pytest

from tests.intake.test_dumps import SECOND, call, dump, stuck, write
from tests.support import BASE_NS, FIXTURES, cli
from tracelake.query.hang_options import parameters
from tracelake.runtime.errors import TracelakeError


@pytest.fixture(scope="module")
def cascade(tmp_path_factory):
    warehouse = tmp_path_factory.mktemp("cascade") / "wh"
    return lambda *flags, command="hang": cli(
        command, FIXTURES / "dumps/cascade", "-w", warehouse, *flags
    )


def hang(tmp_path, files, *flags):
    return cli("hang", write(tmp_path / "job", files), "-w", tmp_path / "wh", *flags)


def words(result):
    return " ".join(result.out.split())


def test_a_hang_exits_1_and_fits_one_screen(cascade):
    result = cascade("--allow-incomplete-ranks", "-p", "trace_rank_")
    assert result.status == 1
    assert "Culprit: rank 3 " in words(result) and "Waiting: ranks 0-2 Chain:" in words(result)
    assert len((result.err + result.out).splitlines()) <= 24
    assert result.out in cascade(command="analyze").out
    assert "distributed_c10d.py" in cascade("--print_stack_trace").out


def test_json_gives_the_verdict_rows_with_hosts(cascade, tmp_path):
    (tmp_path / "hosts").write_text("0-1 left\n2-3 right\n")
    result = cascade("--format", "json", "--hosts", tmp_path / "hosts")
    (row,) = json.loads(result.out)
    assert (result.status, row["culprit_ranks"], row["culprit_hosts"]) == (1, [3], ["right"])


def test_entries_side_by_side_can_be_narrowed(cascade):
    result = cascade("-j", "--selected-ranks", 0, 3, "--pg-filters", 1, 2, "--format", "json")
    rows = json.loads(result.out)
    assert {rank for row in rows for rank in row["ranks"]} == {0, 3}
    assert {row["process_group"] for row in rows} == {"1", "2"}


def test_entries_side_by_side_say_whose_are_lacking(tmp_path):
    groups = {"0": [0, 1, 2]}
    files = {0: dump([call(1)], groups), 1: dump([], groups)}
    said = hang(tmp_path, files, "-j").err
    assert "No call of rank 1 is shown: the dump has no entries" in said
    assert "No call of rank 2 is shown: there is no usable dump" in said
    assert "No call of" not in hang(tmp_path, files, "--ranks", 0).err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--since", "teatime"], "Cannot read the time"),
        (["--hosts", "absent.txt"], "Cannot read the host file"),
        (["--transform-ft"], "go together"),
        (["-p", "other"], "--prefix"),
        (["-j", "--pg-filters", "typo"], "No call matches"),
    ],
)
def test_bad_usage_exits_2(cascade, flags, message):
    result = cascade(*flags)
    assert result.status == 2 and message in result.err


def test_traces_alone_say_how_to_record_dumps(tmp_path):
    result = cli("hang", FIXTURES / "quirks/baseline", "-w", tmp_path / "wh")
    assert result.status == 2 and "TORCH_NCCL_TRACE_BUFFER_SIZE" in result.err


def test_a_healthy_job_exits_0(tmp_path):
    result = hang(tmp_path, {rank: dump([call(1)], {"0": [0, 1]}) for rank in range(2)})
    assert result.status == 0 and result.out.startswith("No hang")


def test_since_overrides_what_counts_as_left_over(tmp_path):
    old = dump([call(1, time_created_ns=BASE_NS - 3600 * SECOND)], {"0": range(3)})
    files = stuck(3, 1) | {1: old}
    assert "treated as missing (see --since): rank 1." in words(hang(tmp_path, files))
    assert "(missing_rank)" in hang(tmp_path, {}, "--since", BASE_NS // SECOND - 7200).out


def test_torchft_replicas_get_global_ranks(tmp_path):
    files = {rank: stuck(2, 1 if rank > 1 else None)[rank % 2] for rank in range(4)}
    files[0] = files[1] = files[3]
    result = hang(tmp_path, files, "--transform-ft", "--group-world-size", 2, "--format", "json")
    (row,) = json.loads(result.out)
    assert (row["culprit_ranks"], row["victim_ranks"]) == ([3], [2])


def test_hostile_text_stays_text(tmp_path):
    text = "\x1b[2J[/red]');--"
    frames = [{"name": text, "filename": "a.py", "line": 1}]
    calls = [call(n, group=text, done=n == 1, frames=frames) for n in (1, 2)]
    files = {rank: dump(calls[: 2 - rank], {text: [0, 1]}) for rank in range(2)}
    result = hang(tmp_path, files, "--print_stack_trace")
    assert result.status == 1 and "[2J[/red]');--" in result.out
    assert "\x1b" not in result.out + result.err


@pytest.mark.parametrize("since", ["2026-01-01T00:00:00Z", 1767225600, "1767225600000"])
def test_since_takes_dates_and_counts(since):
    assert parameters(since, None, None)["since_ns"] == 1767225600 * SECOND


def test_host_files(tmp_path):
    path = tmp_path / "hosts"
    path.write_text("a slots=2  # first\n\nb\n4-5 c\n")
    assert parameters(None, path, None)["hosts"] == ["a", "a", "b", None, "c", "c"]
    path.write_text("a\nwhat is this\n")
    with pytest.raises(TracelakeError, match="line 2"):
        parameters(None, path, None)


def test_eight_digits_are_a_date():
    assert parameters("20260301", None, None) == parameters("2026-03-01", None, None)


def test_hosts_may_come_from_a_pipe(cascade):
    reading, writing = os.pipe()
    os.write(writing, b"0-3 node07\n")
    os.close(writing)
    result = cascade("--hosts", f"/dev/fd/{reading}", "--format", "json")
    os.close(reading)
    assert json.loads(result.out)[0]["culprit_hosts"] == ["node07"]
