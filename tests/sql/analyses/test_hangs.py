"""Verdicts on real dumps, and on hand-made ones whose answer can be read off."""

import json
import os
import re

import pytest

from tests.intake.test_dumps import SECOND, call, dump, loaded, stuck, write
from tests.support import BASE_NS, CORPUS, FIXTURES, load, records
from tracelake import TracelakeError

SCENARIOS = sorted(path.parent.name for path in CORPUS.glob("own/dumps/*/truth.json"))
# Each run takes most of a second. A test below shows that all JSON dumps read as their pickles do.
AS_JSON = [
    name
    for name in SCENARIOS
    if os.environ.get("TRACELAKE_ALL_SCENARIOS") or name in ("circular_wait", "rank0_op_mismatch")
]
FORMS = [(name, "both") for name in SCENARIOS] + [(name, "json") for name in AS_JSON]


def first_verdicts(wh):
    return {row["run"]: row for row in records(wh.sql("FROM hang_verdicts WHERE position = 1"))}


@pytest.fixture(scope="module")
def real(corpus, tmp_path_factory):
    root = tmp_path_factory.mktemp("real")
    for name in SCENARIOS:
        load(corpus / "own/dumps" / name, root, run=f"{name}-both")
    for name in AS_JSON:
        folder = corpus / "own/dumps" / name
        # Folders that sort against the ranks reverse the order of the files.
        files = {f"{9 - int(p.stem[-1])}/{p.name}": p.read_bytes() for p in folder.glob("json/*")}
        load(write(root / name, files), root, run=f"{name}-json")
    for folder in [*corpus.glob("public/dumps/*/"), corpus / "own/runs/ddp_run"]:
        wh = load(folder, root)
    return wh, first_verdicts(wh)


@pytest.mark.parametrize(("name", "form"), FORMS)
def test_real_gloo_scenarios(real, corpus, name, form):
    truth = json.loads((corpus / "own/dumps" / name / "truth.json").read_text())
    found = real[1][f"{name}-{form}"]
    assert found["verdict"] == truth["expected_verdict"]
    assert found["culprit_ranks"] == truth["expected_culprits"]


@pytest.mark.parametrize("table", ["dump_records", "dump_status"])
def test_json_dumps_read_as_their_pickles_do(real, table):
    pairs = real[0].sql(
        "SELECT DISTINCT count(*) FROM ("
        f"SELECT COLUMNS(lambda c: c NOT IN ('trace_id', 'stack_id')) FROM {table} "
        "WHERE run LIKE '%-both') AS entry GROUP BY entry"
    )
    assert pairs.fetchall() == [(2,)]


def test_pickles_are_preferred_for_their_stacks(real):
    formats = "SELECT DISTINCT format FROM sources WHERE run LIKE '%-both' AND NOT is_superseded"
    assert real[0].sql(formats).fetchall() == [("flight_recorder_pickle",)]
    assert "rank 2 skipped" in real[1]["skipped_same_shape-both"]["hint"]


@pytest.mark.parametrize("name", ["nvrx_gpu_error_1st", "nvrx_lock_gil_1st"])
def test_real_nccl_hangs(real, corpus, name):
    source = (corpus / "public/dumps" / name / "SOURCE.json").read_text()
    injected = json.loads(re.search(r'"injected_ranks":\s*(\[[^]]*])', source)[1])
    assert real[1][name]["culprit_ranks"] == sorted(injected)


def test_dumps_and_traces_of_a_healthy_job_share_a_run(real):
    wh, verdicts = real
    assert verdicts["ddp_run"]["verdict"] == "healthy"
    assert records(wh.analysis("enqueue_delays", run="ddp_run"))[0]["rank"] == 2
    steps = wh.analysis("dump_entry_steps", run="ddp_run").select("rank, step").fetchall()
    assert set(steps) == {(rank, step) for rank in range(4) for step in (3, 4, 5, 6)}


# What ranks 0 to 2 pass, then the aspect that differs and who is outside the majority.
RULES = {
    "op": (["reduce", "all_reduce", "all_reduce"], [{}] * 3, "op", [0]),
    "alias": (["_all_gather_base", "all_gather", "all_gather"], [{"outs": [12]}] * 3, None, []),
    "count": ("all_reduce", [{"ins": [5]}, {}, {}], "size", [0]),
    "dtype": ("reduce", [{}, {"dtype": "Half"}, {}], "dtype", [1]),
    "shape": ("all_reduce", [{}, {}, {"ins": [2, 2]}], "shape", [2]),
    "tie": ("all_reduce", [{"ins": [n]} for n in (1, 2, 3)], "size", [0, 1, 2]),
    "bytes": ("broadcast", [{"dtype": "Half"}, {}, {}], "dtype", [0]),
    "cast": ("broadcast", [{"dtype": "Half", "ins": [8]}, {}, {}], "broadcast_dtype", [0]),
    "layout": ("all_gather", [{"outs": [3, 4]}, {"outs": [12]}, {"outs": [12]}], None, []),
    "gathered": ("all_gather", [{"outs": [n]} for n in (12, 8, 12)], "size", [1]),
    "scattered": ("reduce_scatter", [{"ins": [12], "outs": [n]} for n in (4, 4, 3)], "size", [2]),
    "gather_root": ("gather", [{"outs": [n]} for n in (12, 0, 0)], None, []),
    "gather": ("gather", [{"ins": [n]} for n in (4, 5, 4)], "size", [1]),
    "scatter_root": ("scatter", [{"ins": [4], "outs": [n]} for n in (12, 0, 0)], None, []),
    "gloo_scatter": (
        "scatter",
        [{"ins": [n], "outs": [4], "profiling_name": "gloo:scatter"} for n in (12, 0, 0)],
        *(None, []),
    ),
    "scatter": ("scatter", [{"ins": [n], "outs": [4]} for n in (4, 5, 4)], "size", [1]),
    "uneven": ("all_to_all", [{"ins": [n], "outs": [3]} for n in (0, 2, 7)], None, []),
    "unbalanced": ("all_to_all", [{"ins": [n], "outs": [3]} for n in (0, 2, 8)], "size", [0, 1, 2]),
    "barrier": ("barrier", [{"ins": [9], "dtype": "Byte"}, {}, {}], None, []),
    "unknown": ("shuffle", [{"ins": [9]}, {}, {}], None, []),
}


def one_group_per_rule(rank):
    calls = [
        call(1, op if isinstance(op, str) else op[rank], group=name, **passed[rank])
        for name, (op, passed, _, _) in RULES.items()
    ]
    op, size = [("send 0->1", 4), ("recv 1<-0", 5), (None, 0)][rank]
    calls += [call(0, op, [size], group="pair", is_p2p=True, p2p_seq_id=1)] if op else []
    return dump(calls, dict.fromkeys([*RULES, "pair"], range(3)))


def wrapped_batch(cut):
    members = [call(1, "_broadcast_oop", [size], done=False) for size in (1, 2, 3)]
    calls = [*members, call(1, "coalesced"), call(2)]
    return dump(calls[cut:], {"0": range(4)}, first_id=cut)


def old(version):
    """Rank 1 is stuck, in the fields that a dump of this version has."""
    files = {}
    for rank, content in stuck(3, 1).items():
        kept = ["profiling_name", "state", "input_sizes", "output_sizes", "time_created_ns"]
        kept += ["record_id", "retired"] * (version == "1.4")
        entries = [
            {key: entry[key] for key in kept} | {"seq_id": entry["collective_seq_id"], "pg_id": 0}
            for entry in content["entries"]
        ]
        config = {"pg_config": {0: [0, 1, 2]}} if version == "1.4" else {}
        files[rank] = {"version": version, "entries": entries} | config if version else entries
    return files


def edited(content, change):
    return content | {"entries": [entry | change(entry) for entry in content["entries"]]}


def earlier(content, seconds):
    return edited(content, lambda e: {"time_created_ns": e["time_created_ns"] - seconds * SECOND})


def mixed_attempts():
    """The rank that stops in `cascade` writes nothing, and its dump of a healthy job remains."""
    files = {n: (FIXTURES / f"dumps/cascade/pickle/trace_rank_{n}").read_bytes() for n in range(3)}
    healthy = json.loads((FIXTURES / "dumps/healthy_subgroups/json/trace_rank_3.json").read_text())
    return files | {3: earlier(healthy, 86_400)}


def halves(rank):
    return dump([call(1, ins=[4 + rank // 2], done=False)], {"0": range(4)})


STUCK = stuck(3, 1)
UNKNOWN = {"profiling_name": "quantum:teleport", "novel": {"a": 1}}
FURTHER = dump([call(900), call(901, done=False)], {"0": range(3)}, first_id=899)


def inside_call(ranks):
    """Everyone has an entry for a second call, but the hosts of these never came back from it."""
    return {
        rank: dump([call(1, pg_id=0), call(2, done=False, pg_id=0)], {"0": range(4)})
        | {"pg_status": {"0": {"last_enqueued_collective": 2 - (rank in ranks)}}}
        for rank in range(4)
    }


def torchcomms(stuck_rank=None, first_id=0):
    """Two stages that make different numbers of calls between those of the world."""
    dumps = {}
    for rank in range(4):
        stage = f"stage{rank // 2}"
        groups = ([stage] * (2 + rank // 2) + ["world"]) * 4
        calls = [
            call(n, ins=(len(name),), process_group=(name, "nccl"), state="scheduled")
            for n, name in enumerate(groups[: -1 if rank == stuck_rank else None])
        ]
        members = {"world": range(4), stage: [rank & 2, rank | 1]}
        dumps[rank] = dump(calls[first_id:], members, first_id)
    return dumps


def over_gloo(files):
    gloo = {"profiling_name": "gloo:all_reduce", "state": "scheduled"}
    return {rank: edited(content, lambda _: gloo) for rank, content in files.items()}


def entering(*seconds, done=(), groups=None):
    """When each rank entered each of its calls. Only the ranks of `done` finished the last."""
    return {
        rank: dump(
            [
                call(n, done=n < len(own) or rank in done, time_created_ns=BASE_NS + at * SECOND)
                for n, at in enumerate(own, 1)
            ],
            groups or {"0": range(len(seconds))},
        )
        for rank, own in enumerate(seconds)
    }


def held_up_elsewhere():
    """Rank 1 comes late to rank 0, from a patient group in which it had to wait for rank 2."""
    groups = {"0": [0, 1], "1": [1, 2]}
    patient = {"group": "1", "timeout_ms": 3_600_000}
    calls = [
        [call(1, done=False)],
        [call(1, **patient), call(1, done=False, time_created_ns=BASE_NS + 701 * SECOND)],
        [call(1, **patient, time_created_ns=BASE_NS + 700 * SECOND)],
    ]
    return {rank: dump(own, groups) for rank, own in enumerate(calls)}


def late_behind_queued_calls():
    """Rank 1 comes late. Every host has run ahead, into a call of each group."""
    groups = {"0": [0, 1], "1": [1, 2]}

    def later(seq, seconds, group="0"):
        return call(seq, group=group, done=False, time_created_ns=BASE_NS + seconds * SECOND)

    calls = [
        [call(1), later(2, 1), later(3, 2)],
        [call(1), later(2, 700), later(3, 701), later(1, 702, "1")],
        [later(1, 3, "1")],
    ]
    return {rank: dump(own, groups) for rank, own in enumerate(calls)}


def one_goes_on_in_each_group():
    groups = {"1": [0, 1, 2], "2": [3, 4, 5]}
    calls = [[call(1, group=name), call(2, group=name, done=False)] for name in groups]
    return {rank: dump(calls[rank // 3][: 1 + (rank % 3 == 0)], groups) for rank in range(6)}


def without_a_peer():
    """Rank 0 waits for rank 2, whose last call is with rank 3, which left no dump."""
    calls = [
        [call(1, group="1"), call(1, group="3", done=False)],
        [call(1, group="1")],
        [call(1, group="2"), call(2, group="2")],
    ]
    calls = [[call(0, group="3")] * (rank != 1) + own for rank, own in enumerate(calls)]
    return over_gloo({rank: dump(own, {}) for rank, own in enumerate(calls)})


def run_on_after_a_mismatch():
    calls = [[call(1)], [call(1)], [call(1, ins=(2,)), call(2, done=False)]]
    return over_gloo({rank: dump(own, {"0": range(3)}) for rank, own in enumerate(calls)})


def standing(*calls, groups):
    """Each rank's only call, or None for a rank without a dump."""
    return {rank: dump([own], groups) for rank, own in enumerate(calls) if own}


def pending(op="all_reduce", state="scheduled", **more):
    is_p2p = op[:4] in ("send", "recv")
    numbers = {"is_p2p": True, "p2p_seq_id": 1, "collective_seq_id": 0} if is_p2p else {}
    return call(1, op, done=False, state=state, **numbers, **more)


PAIRS, SPREAD = {"1": [0, 1], "2": [2, 3]}, call(1, "broadcast")
THREE, RUNNING = {"0": range(3)}, pending("broadcast", "started")
LATE = (0, 1), (0, 602), (0, 1)
# The files, then the verdict, culprits and suspects.
CASES = {
    "late": (entering(*LATE), "missing_rank", [1], []),
    "just_in_time": (entering((0, 1), (0, 600), (0, 1)), "all_arrived", [], [0, 1, 2]),
    "late_behind_queued_calls": (late_behind_queued_calls(), "missing_rank", [1], []),
    "one_goes_on_in_each_group": (one_goes_on_in_each_group(), "missing_rank", [], [*range(6)]),
    "late_yet_finished": (entering(*LATE, done=range(3)), "healthy", [], []),
    "late_to_gloo": (over_gloo(entering(*LATE, done=range(3))), "missing_rank", [1], []),
    "held_up_elsewhere": (held_up_elsewhere(), "all_arrived", [], [0, 1]),
    "gloo_retires_what_failed": (
        over_gloo(entering((0, 1), (0, 1), done=[0], groups={"0": range(3)})),
        *("missing_dump", [2], []),
    ),
    "gloo_retires_late": (over_gloo(entering(*[(0, 1)] * 3, done=[0, 1])), "healthy", [], []),
    "gloo_retires_one_time_out": (
        over_gloo(entering(*[(0, 1)] * 3, done=[0])),
        *("all_arrived", [], [1, 2]),
    ),
    "gloo_finishes_a_later_call": (
        over_gloo({r: dump([call(1, done=False), call(2)], THREE) for r in range(3)}),
        *("all_arrived", [], [0, 1, 2]),
    ),
    "gloo_retires_nothing": (over_gloo(entering(*[(0, 1)] * 3)), "all_arrived", [], [0, 1, 2]),
    "left_before_gloo_retired": (
        over_gloo(entering((0, 1), (0,), (0, 1), groups={"0": range(4)})),
        *("missing_rank", [1], [3]),
    ),
    "last_call_may_have_failed": (without_a_peer(), "missing_rank", [], [2]),
    "one_call_too_many": (
        entering((0,), (0, 1), (0,), done=[0, 2]),
        *("missing_rank", [], [0, 1, 2]),
    ),
    "one_of_two_is_absent": (entering((0,), (0, 1), done=[0]), "missing_rank", [0], []),
    "stuck_apart_from_the_missing_dump": (
        standing(None, pending(group="1"), *[pending(group="2")] * 2, groups=PAIRS),
        *("all_arrived", [], [0, 2, 3]),
    ),
    "broadcast_behind_a_queued_kernel": (
        standing(SPREAD, pending("broadcast"), RUNNING, groups=THREE),
        *("stalled_device", [1], []),
    ),
    "broadcast_stops_on_its_way": (
        standing(SPREAD, *[pending("broadcast")] * 2, groups=THREE),
        *("stalled_device", [], [1, 2]),
    ),
    "broadcast_behind_a_missing_dump": (
        standing(SPREAD, None, RUNNING, groups=THREE),
        *("missing_dump", [], [1, 2]),
    ),
    "queued_beside_a_missing_dump": (
        {
            1: dump([pending(group="1")], {"1": [0, 1], "2": [1, 2]}),
            2: dump([pending(state="started", group="2")], {"2": [1, 2]}),
        },
        *("missing_dump", [], [0, 1]),
    ),
    "queued_receive": (
        standing(pending("send 0->1", "started"), pending("recv 1<-0"), groups={"0": [0, 1]}),
        *("stalled_device", [1], []),
    ),
    "bare_list": (old(None), "missing_rank", [1], []),
    "v1.1": (old("1.1"), "missing_rank", [1], []),
    "v1.4": (old("1.4"), "missing_rank", [1], []),
    "unknown": (
        {r: edited(d, lambda _: UNKNOWN) for r, d in STUCK.items()},
        "missing_rank",
        [1],
        [],
    ),
    "tie": ({rank: halves(rank) for rank in range(4)}, "size_mismatch", [], [0, 1, 2, 3]),
    "cut_batch": ({rank: wrapped_batch(rank) for rank in range(4)}, "healthy", [], []),
    "8_of_128": (stuck(128, 5, range(8)), "missing_rank", [5], [*range(8, 128)]),
    "8_victims": (stuck(128, 99, range(8)), "missing_dump", [], [*range(8, 128)]),
    "drift": (STUCK | {1: earlier(STUCK[1], 2)}, "missing_rank", [1], []),
    "old_by_time": (STUCK | {2: earlier(STUCK[1], 3600)}, "missing_rank", [1], [2]),
    "old_by_counters": (STUCK | {2: earlier(FURTHER, 30)}, "missing_rank", [1], [2]),
    "inside_nccl": (inside_call([1]), "stuck_in_call", [1], []),
    "two_inside_nccl": (inside_call([1, 2]), "stuck_in_call", [], [1, 2]),
    "connecting_to_the_absent": (inside_call([1]) | {3: stuck(4, 3)[3]}, "missing_rank", [3], []),
    "torchcomms_stuck": (torchcomms(stuck_rank=3), "missing_rank", [3], []),
    "torchcomms_wrapped": (torchcomms(first_id=4), "healthy", [], []),
    "mixed_attempts": (mixed_attempts(), "missing_dump", [3], []),
}


def judge_all(cases, root):
    for name, (files, *_) in cases.items():
        wh = load(write(root / name, files), root)
    return first_verdicts(wh)


@pytest.fixture(scope="module")
def by_hand(tmp_path_factory):
    return judge_all(CASES, tmp_path_factory.mktemp("by_hand"))


@pytest.mark.parametrize("name", CASES)
def test_hand_made_jobs(by_hand, name):
    found = by_hand[name]
    assert (found["verdict"], found["culprit_ranks"], found["suspect_ranks"]) == CASES[name][1:]


def test_ranks_on_which_a_mismatch_failed_are_not_blamed_for_the_next_call(tmp_path):
    found = load(write(tmp_path / "job", run_on_after_a_mismatch()), tmp_path).hang()
    assert found.select("verdict, culprit_ranks").fetchall() == [("size_mismatch", [2])]


def test_a_mismatch_that_nccl_finished_hides_no_missing_rank(tmp_path):
    waits = call(2, done=False)
    calls = [[call(1), waits], [call(1)], [call(1, ins=(2,)), waits]]
    files = {rank: dump(own, THREE) for rank, own in enumerate(calls)}
    found = load(write(tmp_path / "job", files), tmp_path).hang().select("verdict, culprit_ranks")
    assert found.fetchall() == [("size_mismatch", [2]), ("missing_rank", [1])]


@pytest.mark.parametrize("beside_nccl", [False, True])
def test_groups_without_names_are_not_taken_for_one(beside_nccl, tmp_path):
    calls = [call(1, "all_gather", group="", pg_id=1), call(1, group="", pg_id=0)]
    gloo = [c | {"profiling_name": c["profiling_name"].replace("nccl", "gloo")} for c in calls]
    gloo = (
        [call(1, pg_id=2), gloo[0], gloo[1] | {"retired": False, "state": "scheduled"}]
        if beside_nccl
        else gloo
    )
    wh = load(write(tmp_path / "job", {rank: dump(gloo, {}) for rank in range(2)}), tmp_path)
    assert wh.analysis("dump_mismatches").fetchall() == []
    with pytest.raises(TracelakeError, match="DETAIL"):
        wh.hang()


def test_each_operation_has_its_own_rule(tmp_path):
    wh = load(write(tmp_path / "job", {n: one_group_per_rule(n) for n in range(3)}), tmp_path)
    rows = wh.sql(
        "SELECT process_group, aspect, list_sort(flatten(list(ranks))) FROM dump_mismatches "
        "WHERE NOT is_majority GROUP BY ALL"
    ).fetchall()
    expected = [(name, aspect, ranks) for name, (_, _, aspect, ranks) in RULES.items() if aspect]
    assert sorted(rows) == sorted([*expected, ("pair", "size", [0, 1])])


def on_threads(main, beats, *, beats_from=10, done=True):
    """A rank's calls from its main thread, and those of a second thread in another group."""
    in_main = [{"filename": "train.py", "line": 1, "name": "<module>"}]
    in_thread = [{"filename": "lib/threading.py", "line": 1, "name": "_bootstrap"}]
    calls = [call(n, done=done or n == 1, frames=in_main) for n in range(1, main + 1)]
    for n in range(1, beats + 1):
        at_ns = BASE_NS + (beats_from + n) * SECOND
        own = {"done": done or n < 3, "frames": in_thread, "time_created_ns": at_ns}
        calls.append(call(n, group="1", **own))
    calls.sort(key=lambda entry: entry["time_created_ns"])
    return dump(calls, {"0": range(3), "1": range(3)})


@pytest.mark.parametrize("is_gloo", [False, True])
def test_a_heartbeat_that_outlives_its_peers_does_not_turn_the_blame(tmp_path, is_gloo):
    counts = {0: (2, 2), 1: (1, 3), 2: (2, 2)}
    files = {rank: on_threads(*own, done=is_gloo) for rank, own in counts.items()}
    found = loaded(tmp_path, over_gloo(files) if is_gloo else files).hang()
    assert found.select("verdict, culprit_ranks, process_group").fetchall() == [
        ("missing_rank", [1], "0")
    ]


def test_a_background_call_that_was_stuck_first_still_counts(tmp_path):
    """Rank 1 may wait for its checkpoint's thread, which waits for rank 0."""
    counts = {0: (2, 2), 1: (1, 3), 2: (2, 3)}
    files = {rank: on_threads(*own, beats_from=-10, done=False) for rank, own in counts.items()}
    first = records(loaded(tmp_path, files).hang())[0]
    assert first["verdict"] == "circular_wait"


def test_a_later_background_call_counts_if_it_waits_for_a_rank_that_is_stuck(tmp_path):
    """Rank 1 waits for its prefetching thread, which waits for rank 2."""
    counts = {0: (2, 2), 1: (1, 3), 2: (1, 2)}
    files = {rank: on_threads(*own, done=False) for rank, own in counts.items()}
    assert records(loaded(tmp_path, files).hang())[0]["culprit_ranks"] == [2]


@pytest.mark.parametrize("is_lost", [False, True])
def test_a_heartbeat_that_a_peer_out_of_sight_holds_up_clears_no_rank(tmp_path, is_lost):
    """Rank 1 is stuck. Rank 2 left no dump, or waits for it in a receive that gloo hides."""
    counts = {0: (2, 2), 1: (1, 3), 2: (1, 2)}
    files = {rank: on_threads(*own, done=not is_lost) for rank, own in counts.items()}
    if is_lost:
        del files[2]
    else:
        for entry in files[1]["entries"] + files[2]["entries"]:
            entry["op_id"] = 2 * entry["collective_seq_id"]
        files = over_gloo(files)
    first = records(loaded(tmp_path, files).hang())[0]
    assert (first["culprit_ranks"], first["suspect_ranks"]) == (
        ([], [1, 2]) if is_lost else ([], [0, 1, 2])
    )


@pytest.mark.parametrize(("has_served", "named"), [(True, ([], [0, 1])), (False, ([1], []))])
def test_a_rank_that_has_served_a_later_call_is_a_suspect_beside_its_lost_peer(
    tmp_path, has_served, named
):
    """Rank 1, whose dump is lost, shares rank 0's first call. Rank 2 shares its second."""
    groups = {"1": [0, 1], "2": [0, 2]}
    files = {
        0: dump([call(1, group="1", done=False), call(1, group="2", done=False)], groups),
        2: dump([call(1, group="2", done=has_served)], {"2": [0, 2]}),
    }
    first = records(loaded(tmp_path, files).hang())[0]
    assert (first["culprit_ranks"], first["suspect_ranks"]) == named
