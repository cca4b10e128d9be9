"""Reading logs. The lines here also serve the tests of verdicts."""

import gzip
import io
import sys

import pytest

import tracelake
from tests.support import cli, load, records
from tracelake.intake.formats.logs import lines


def head(rank, at="12:10:00", day="309"):
    return f"[rank{rank}]:[E{day} {at}.123456789 ProcessGroupNCCL.cpp:616] "


def caught(member, seq=9, op="ALLREDUCE", size=64, out=None):
    return (
        f"[Rank {member}] Watchdog caught collective operation timeout: WorkNCCL(SeqNum={seq}, "
        f"OpType={op}, NumelIn={size}, NumelOut={out or size}, Timeout(ms)=600000) ran for 600012 "
        "milliseconds before timing out."
    )


def timeout(rank, seq=9, op="ALLREDUCE", size=64, out=None, *, group="0", member=None, **when):
    member = rank if member is None else member
    prefix = f"{head(rank, **when)}[PG ID 1 PG GUID {group} Rank {member}] "
    return [
        head(rank, **when) + caught(member, seq, op, size, out),
        f"{prefix} failure detected by watchdog at work sequence id: {seq} PG status: "
        f"last enqueued work: {seq}, last completed work: {seq - 1}",
        f"{prefix}Process group watchdog thread terminated with exception: "
        + caught(member, seq, op, size, out),
    ]


def write_log(path, *parts):
    path.parent.mkdir(parents=True, exist_ok=True)
    texts = [line for part in parts for line in ([part] if isinstance(part, str) else part)]
    path.write_text("".join(f"{text}\n" for text in texts), encoding="utf-8")
    return path


def events(tmp_path, *parts, name="job.log"):
    warehouse = load(write_log(tmp_path / "job" / name, *parts), tmp_path)
    return records(warehouse.analysis("log_events"))


def test_a_time_out_has_its_place_its_call_and_the_group_of_its_next_line(tmp_path):
    first = events(
        tmp_path, "step 1", timeout(15, 7, "_ALLGATHER_BASE", 8, 16, group="4", member=1)
    )[0]
    assert first["path"] == str(tmp_path / "job/job.log")
    assert first.items() >= {
        **{"rank": 15, "member": 1, "line": 2, "kind": "timeout", "process_group": "4", "seq": 7},
        **{"op": "all_gather", "input_elements": 8, "output_elements": 16},
        **{"waited_ns": 600_012_000_000, "logged_time": "03-09 12:10:00"},
    }.items()  # fmt: skip


LABELS = {
    "torchrun": ("[default3]:", None),
    "slurm": ("  2: ", None),
    "ray": ("\x1b[36m(Worker pid=41, ip=10.0.0.7)\x1b[0m ", "10.0.0.7"),
    "kubectl": ("[pod/trainer-1/main] 2026-03-09T12:10:00.5Z ", "trainer-1"),
    "kubelet": ("2026-03-09T12:10:00.5Z stderr F ", None),
    "pdsh": ("gpu07: ", "gpu07"),
    "progress": (" 10%|#  | 1/10\r 20%|## | 2/10 [00:02<00:08]", None),
}


@pytest.mark.parametrize("launcher", LABELS)
def test_what_stands_before_a_message_hides_nothing(launcher, tmp_path):
    label, host = LABELS[launcher]
    found = events(tmp_path, [label + line for line in timeout(11, group="4", member=0)])
    assert [(row["rank"], row["kind"], row["seq"], row["host"]) for row in found] == [
        (11, kind, 9, host) for kind in ("timeout", "counters", "teardown")
    ]


def test_two_ranks_on_one_line_are_two_messages(tmp_path):
    found = events(tmp_path, timeout(1)[0] + timeout(2, 10)[0])
    assert [(row["line"], row["rank"], row["seq"]) for row in found] == [(1, 1, 9), (1, 2, 10)]


def test_a_message_wrapped_in_mid_word_is_joined(tmp_path):
    text = timeout(3)[0]
    found = events(tmp_path, [text[start : start + 70] for start in range(0, len(text), 70)])
    assert [(row["rank"], row["kind"], row["seq"]) for row in found] == [(3, "timeout", 9)]


def test_a_message_cut_short_is_counted_in_a_warning(tmp_path):
    warehouse = load(write_log(tmp_path / "a.log", timeout(0), timeout(1)[0][:130]), tmp_path)
    assert warehouse.sql("SELECT code, count FROM problems").fetchall() == [("cut_messages", 1)]


def test_a_counter_that_was_never_set_is_unknown(tmp_path):
    line = (
        "[rank1]:[E ProcessGroupNCCL.cpp:1537] [PG 2 Rank 1] Timeout at NCCL work: 5, "
        "last enqueued NCCL work: 6, last completed NCCL work: 93459313471793."
    )
    (row,) = events(tmp_path, line)
    assert (row["last_enqueued"], row["last_completed"]) == (6, None)
    assert (row["process_group"], row["local_group_id"]) == (None, 2)


@pytest.mark.parametrize(
    ("name", "label", "rank", "is_inferred"),
    [("job.log", "", 1, True), ("job.log", "5: ", 5, False), ("rank_6.log", "", 6, False)],
)
def test_the_oldest_lines_take_their_rank_from_a_label_or_a_name(
    name, label, rank, is_inferred, tmp_path
):
    (row,) = events(tmp_path, f"{label}[E ProcessGroupNCCL.cpp:475] {caught(1)}", name=name)
    assert (row["rank"], row["is_rank_inferred"]) == (rank, is_inferred)


def test_a_task_that_runs_torchrun_is_a_node_and_not_a_rank(tmp_path):
    found = events(tmp_path, [f"1: [E ProcessGroupNCCL.cpp:475] {caught(m)}" for m in (8, 9)])
    assert [(row["rank"], row["is_rank_inferred"]) for row in found] == [(8, True), (9, True)]


def test_nothing_else_of_a_log_reaches_the_warehouse(tmp_path):
    log = write_log(
        tmp_path / "job.log",
        "export WANDB_KEY=swordfish world_size=2",
        "[rank1]: Traceback (most recent call last):",
        '[rank1]:     login("swordfish")',
        "[rank1]: OSError: cannot read https://me:swordfish@store/x?sig=swordfish token=swordfish",
        timeout(0),
    )
    warehouse = load(log, tmp_path)
    kept = str(warehouse.sql("FROM log_records").fetchall())
    assert "OSError: cannot read" in kept and "swordfish" not in kept


def test_a_log_without_a_failure_is_skipped(tmp_path):
    log = write_log(tmp_path / "job.log", "rank=0 world_size=2", "step 1")
    with pytest.raises(tracelake.TracelakeError, match="Nothing usable"):
        load(log, tmp_path)


@pytest.mark.parametrize(
    "saved",
    [
        gzip.compress,
        lambda raw: raw.replace(b"\n", b"\r\n"),
        lambda raw: raw.decode().encode("utf-16"),
        lambda raw: b"\xff\xfd caf\xe9 " + raw,
        lambda raw: raw.rstrip(),
    ],
    ids=["gzip", "crlf", "utf16", "not_utf8", "no_last_newline"],
)
def test_a_log_as_people_save_it_reads_alike(saved, tmp_path):
    log = write_log(tmp_path / "job.log", "step 1", timeout(0), timeout(1))
    log.write_bytes(saved(log.read_bytes()))
    rows = load(log, tmp_path).sql("SELECT line, rank FROM log_events ORDER BY line").fetchall()
    assert rows == [(2, 0), (3, 0), (4, 0), (5, 1), (6, 1), (7, 1)]


def test_lines_are_numbered_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_BYTES", 1000)
    monkeypatch.setattr(lines, "_PIECE_BYTES", 100)
    parts = [part for rank in range(20) for part in (["step"] * 97, timeout(rank))]
    found = [row["line"] for row in events(tmp_path, *parts) if row["kind"] == "timeout"]
    assert found == list(range(98, 2000, 100))


def test_a_log_can_be_piped(tmp_path, monkeypatch):
    log = write_log(tmp_path / "job.log", timeout(0), timeout(1, size=8), timeout(2))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(log.read_bytes())))
    result = cli("hang", "-", "-w", tmp_path / "wh")
    assert result.status == 1 and "Culprit:    rank 1" in result.out and "stdin:4" in result.out
