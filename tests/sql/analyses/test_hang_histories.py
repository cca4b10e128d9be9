"""Verdicts that turn on what came before the last call, on hand-made dumps."""

import pytest

from tests.intake.test_dumps import SECOND, call, dump, write
from tests.sql.analyses.test_hangs import judge_all
from tests.sql.analyses.test_snapshots import failing
from tests.support import BASE_NS, load

#: A letter is a call site. Those not listed are all_reduces of one size in the default group.
SITES = {"z": ("barrier", "0"), "g": ("all_gather", "0"), "r": ("gather", "0")}
SITES |= {"x": ("all_to_all", "0"), "t": ("all_reduce", "1")}


def job(*programs, backend="nccl", wrapped=0):
    """A capital is a call that has not finished, `|` a new world and `.` a send or receive."""
    world = {"0": range(len(programs))} if backend == "nccl" else {}
    return {
        rank: dump(list(entries(program, backend))[wrapped:], world, wrapped)
        for rank, program in enumerate(programs)
    }


def entries(program, backend):
    counts, restarts = {}, 0
    for moment, letter in enumerate(program):
        if letter == "|":
            counts, restarts = {}, restarts + 1
        elif letter != ".":
            op, group = SITES.get(letter.lower(), ("all_reduce", "0"))
            counts[group] = seq = counts.get(group, 0) + 1
            yield call(
                *(seq, op),
                group=group,
                done=letter.islower(),
                profiling_name=f"{backend}:{op}",
                pg_id=2 * restarts + int(group),
                op_id=seq + program[:moment].count("."),
                time_created_ns=BASE_NS + moment * SECOND,
                frames=[{"filename": f"{letter.lower()}.py", "line": 1, "name": "f"}],
            )


def gloo(*programs, **more):
    return job(*programs, backend="gloo", **more)


def uneven_sizes():
    """Ranks 1 and 2 are the first to send a size again, at their fourth all_to_all."""
    dumps = job("xxxxZ", "xxxxX", "xxxxX")
    for rank, sizes in enumerate([(1, 2, 1, 2), (1, 2, 1, 1), (1, 2, 1, 1)]):
        for entry, size in zip(dumps[rank]["entries"], sizes, strict=False):
            entry["input_sizes"] = entry["output_sizes"] = [[size]]
    return dumps


def counted(*programs, kept):
    """Dumps with counters, whose buffers hold only the last entries."""
    dumps = job(*programs)
    for found in dumps.values():
        found["pg_status"] = status = {}
        for entry in found["entries"]:
            counters = status.setdefault(str(entry["pg_id"]), {})
            counters["last_enqueued_collective"] = entry["collective_seq_id"]
            if entry["state"] == "completed":
                counters["last_completed_collective"] = entry["collective_seq_id"]
        found["entries"] = found["entries"][-kept:]
    return dumps


ALL = [0, 1, 2]
OLD_COUNTERS = {"pg_status": {"0": {"last_enqueued_collective": 3, "last_completed_collective": 3}}}
# The dumps; the verdict, culprits and suspects; and words of the explanation or the hint.
CASES = {
    "few_take_a_shortcut": (job("agagaG", "agagaG", "agagaA"), "op_mismatch", [2], [], ""),
    "most_take_a_shortcut": (
        job("agagaG", "agagaA", "agagaA"), "op_mismatch", [], ALL, "At #6 the majority passed"
    ),
    "most_took_one_earlier": (
        job("abababA", "ababbaZ", "ababbaZ"), "op_mismatch", [], ALL, "At #5 the majority passed"
    ),
    "most_leave_the_loop": (
        job("aaaA", "aaaZ", "aaaZ"), "op_mismatch", [0], [], "Rank 0 made the call that came next"
    ),
    "most_return_to_the_first_call": (job("zaaA", "zaaZ", "zaaZ"), "op_mismatch", [0], [], ""),
    "a_tie": (job("aaaZ", "aaaA"), "op_mismatch", [], [0, 1], "look first at the other side"),
    "one_call_too_many": (
        job("aabaA", "aaaaZ", "aaaaZ"), "op_mismatch", [0], [], "Rank 0 made #3 at b.py"
    ),
    "one_short": (
        job("ababaB", "abbab", "ababaB"), "missing_rank", [1], [], "rank 1 skipped #3 at a.py"
    ),
    "half_made_one_more": (
        job("aabaA", "aaaa", "aabaA", "aaaa"), "missing_rank", [], [*ALL, 3], "made #3 at b.py"
    ),
    "one_skipped_a_rare_call": (
        job("aabaA", "aaaa", "aabaA"), "missing_rank", [1], [], "rank 1 skipped #3 at b.py"
    ),
    "each_has_a_branch": (job("abaA", "aca"), "missing_rank", [1], [], ""),
    "alone_in_a_new_call": (job("aaB", "aa"), "missing_rank", [1], [], "the fault is rank 0's"),
    "first_call_missed": (job("aR", "arB", "a", "arB"), "missing_rank", [2], [], "gather #2"),
    "sends_and_receives": (
        gloo("a.a.A", "a.a", "aaA"), "missing_rank", [1], [], "sends or receives of rank 1,"
    ),
    "two_absent_that_send_and_receive": (
        gloo("a.a", "a.a", "aaA", "aaA"), "missing_rank", [], [0, 1], "may wait for another"
    ),
    "first_call_of_a_group": (gloo("aT", "aT", "a"), "undetermined", [], ALL, "rank 2 may be"),
    "later_call_of_a_group": (gloo("atT", "atT", "a"), "all_arrived", [], [0, 1], ""),
    "group_was_overwritten": (
        gloo("ataaT", "ataaT", "ataa", wrapped=2), "undetermined", [], ALL, "rank 2 may be"
    ),
    "first_call_failed": (
        gloo("at", "at", "aA", "aA"), "missing_rank", [], [*ALL, 3], "may have failed"
    ),
    "alone_in_a_group": (gloo("atT", "a"), "missing_dump", [], [2], "the job has a rank 2"),
    "before_any_call": (gloo("", "z", "z"), "missing_rank", [0], [], ""),
    "empty_beside_many_calls": (gloo("", "aa", "aa"), "healthy", [], [], ""),
    "dumped_too_soon": (job("aA", "aaaaA", "aaaaA"), "undetermined", [], ALL, "still running"),
    "stalled": (job("aAA", "aaA", "aaA"), "stalled_device", [0], [], ""),
    "stalled_or_lost_in_the_call": (
        {rank: own for rank, own in job("aAA", "aaA", "aaA", "a").items() if rank < 3},
        "stalled_device", [], [0, 3], "there is no dump of rank 3",
    ),
    "one_skips_its_group": (
        job("tatataT", "tatataA", "aaaA", "aaaA"), "circular_wait", [1], [], "departed"
    ),
    "one_skips_a_call_before_a_rare_one": (
        job("zatatataT", "zatatataZ", "zaaabZ", "zaaabZ"), "circular_wait", [1], [], ""
    ),
    "all_but_one_leave_the_loop": (
        job("ztatataT", "ztatataZ", "zaaaZ", "zaaaZ"),
        "circular_wait", [], [0, 1], "So rank 0 may have made"
    ),
    "gloo_retires_a_burst": (gloo("a", "aaaA", "aaaa"), "missing_rank", [0], [], ""),
    "gloo_retires_a_loop": (gloo("ab", *["abababab"] * 2), "missing_rank", [0], [], ""),
    "restarted": (job(*["ggg|aa"] * 3), "healthy", [], [], ""),
    "stuck_since_a_restart": (job("ggg|aA", "ggg|a", "ggg|aA"), "missing_rank", [1], [], "#2"),
    "hung_before_a_restart": (job("gG|aa", "g.|aa", "gG|aa"), "healthy", [], [], ""),
    "stuck_in_a_second_restart": (
        job("gg|gg|A", "gg|gg", "gg|gg|A"), "missing_rank", [1], [], "all_reduce #1"
    ),
    "one_left_for_a_new_world": (job("gg|a", "ggG", "ggG"), "missing_rank", [0], [], "gather #3"),
    "one_left_and_the_others_timed_out": (
        gloo("gg|a", "ggg", "ggg"), "missing_rank", [0], [], "gather #3"
    ),
    "a_spare_stays_behind": (job("gg|aa", "gg|aa", "gg"), "healthy", [], [], ""),
    "another_stack_shifts_nothing": (job("agbgagA", "agagag"), "missing_rank", [1], [], ""),
    "two_calls_into_a_new_group": (gloo("aTT", "a"), "undetermined", [], [0, 1], "rank 1 may be"),
    "short_buffer": (counted(*["aaAAAA"] * 3, kept=3), "undetermined", [], ALL, "left the buffer"),
    "buffer_just_long_enough": (counted(*["aaAAAA"] * 3, kept=4), "all_arrived", [], ALL, "#3"),
    "short_buffer_and_an_idle_rank": (
        counted("taATATA", "taATATA", "ta", kept=2), "missing_rank", [2], [], "an earlier call",
    ),
    "sizes_are_no_habit": (uneven_sizes(), "op_mismatch", [0], [], ""),
    "stuck_in_a_restart": (
        job("ggg|A", "ggg", "ggg|A") | {1: job("", "ggg", "")[1] | OLD_COUNTERS},
        "missing_rank", [1], [], "#1",
    ),
}  # fmt: skip


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    return judge_all(CASES, tmp_path_factory.mktemp("histories"))


@pytest.mark.parametrize("name", CASES)
def test_the_verdict_and_its_reason(verdicts, name):
    found, (*expected, words) = verdicts[name], CASES[name][1:]
    assert [found["verdict"], found["culprit_ranks"], found["suspect_ranks"]] == expected
    assert words in f"{found['explanation']} {found['hint']}"


@pytest.mark.parametrize("name", ["each_has_a_branch", "before_any_call", "stuck_since_a_restart"])
def test_there_is_no_hint_without_a_sign(verdicts, name):
    assert verdicts[name]["hint"] is None


def test_inferred_members_do_not_convict_the_network(verdicts):
    assert "whose dump is missing may be at fault" in verdicts["later_call_of_a_group"]["advice"]


@pytest.mark.parametrize(
    ("names", "second", "went_on", "is_hinted"),
    [
        (["rank1"], 2, False, True),
        (["rank0"], 2, False, False),  # It waits like the others.
        (["rank0", "rank1", "rank2"], 2, False, False),
        (["rank1"], 2, True, False),
        (["rank1"], -600, False, False),
        (["rank1"], 600, False, False),
    ],
)
def test_a_culprits_own_failed_allocation_is_a_hint(names, second, went_on, is_hinted, tmp_path):
    snapshot = failing(71).snapshot()
    for record in snapshot["device_traces"][0]:
        record["time_us"] = (BASE_NS + second * SECOND) // 1000
    if went_on:
        later = {"name": "Optimizer.step#Adam.step", "device": 0, "time_us": record["time_us"] + 1}
        snapshot["external_annotations"] = [later | {"stage": stage} for stage in ("START", "END")]
    files = job("aaA", "aa", "aaA") | {f"{name}_snapshot.pickle": snapshot for name in names}
    found = load(write(tmp_path / "job", files), tmp_path).hang().select("culprit_ranks, hint")
    ((culprits, hint),) = found.fetchall()
    assert culprits == [1]
    assert (hint or "").startswith("Rank 1 ran out of memory, asking for 74.4 MB") == is_hinted
    assert is_hinted or hint is None


def test_a_few_suspects_are_each_placed(tmp_path):
    text = load(write(tmp_path / "job", job("aaZ", "aaA")), tmp_path).diagnose().text()
    assert "is in barrier #3 in group 0 at z.py" in text
    assert "is in all_reduce #3 in group 0 at a.py" in text
