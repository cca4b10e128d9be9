"""Causes across ranks: who is named, for what, and what a replay says that it costs."""

import json
import re
from statistics import mean

import pytest

from fixtures.gpu_job import Job, SlowKernels, Stalls, simulate
from tests.graphs.jobs import US, Cases, gpu, label, marker, nccl, operator, pick
from tests.sql.analyses.blame_sweep import CODES, COST_ERROR, outcome
from tests.support import FIXTURES, by_code, cli, load, load_ranks, records, span, write_trace

MS = 1000  # In the microseconds of these scenes.


def lockstep(*steps, label_inset=None):
    """Ranks that do labelled work, where None is a pause, and then all-reduce for a millisecond."""
    ranks, now = [[] for _ in steps[0]], 0
    for number, programs in enumerate(steps):
        end = now + max(sum(ms for _, ms in program) for program in programs) * MS + MS
        for events, program in zip(ranks, programs, strict=True):
            at = now
            if label_inset is not None:
                events.append(label("train_step", now + label_inset, end - label_inset))
            for name, ms in program:
                events += [label(name, at, at + ms * MS)] if name else []
                at += ms * MS
            reduced = span("user_annotation", "gloo:all_reduce", at * US, end * US, tid=2)
            events += [marker(now, end, number), operator("c10d::allreduce_", at, at + 1), reduced]
        now = end
    return ranks


def in_turns(usual, odd, ranks=3, steps=4):
    return [
        [odd if rank == step % ranks else usual for rank in range(ranks)] for step in range(steps)
    ]


USUAL = [("forward", 10), ("backward", 20)]
LONG = [("forward", 40), ("backward", 20)]
PAUSED = [("forward", 10), (None, 30), ("backward", 20)]
COLLECTING = [("forward", 10), ("gc.collect", 30), ("backward", 20)]
SCENES = {
    "steady": ([[USUAL, LONG, USUAL]] * 4, "straggler", [1], 30, "forward"),
    "two_of_two": ([[USUAL, LONG]] * 4, "straggler", [1], 30, "forward"),
    "extra_work": ([[[*USUAL, ("log", 9)], USUAL, USUAL]] * 4, "straggler", [0], 9, "log"),
    # The mean batch is 20 ms.
    "batches": (in_turns(USUAL, LONG), "work_imbalance", [], 20, "forward"),
    "slow_majority": (
        [[USUAL, LONG, LONG, LONG]] * 5,
        *("work_imbalance", [], 7.5, "on ranks 1-3 each time"),
    ),
    "pausing_majority": (
        [[USUAL, PAUSED, PAUSED, PAUSED]] * 5,
        *("host_stalls", [1, 2, 3], 30, "on ranks 1-3 each time"),
    ),
    "two_errands": (
        [[[*USUAL, ("commit", 90)], USUAL, [*USUAL, ("write", 89)], USUAL]] * 4,
        *("straggler", [0, 2], 90, "in commit on rank 0 and in write on rank 2"),
    ),
    "addresses": (
        [[[("<lock at 0xa>", 10)], [("<lock at 0xb>", 40)], [("<lock at 0xc>", 10)]]] * 4,
        *("straggler", [1], 30, "in <lock>"),
    ),
    "pauses": (in_turns(USUAL, PAUSED), "host_stalls", [], 30, "under no span"),
    "collections": (in_turns(USUAL, COLLECTING), "host_stalls", [], 30, "Garbage collection"),
    "pauses_of_one": ([[USUAL, USUAL], [USUAL, PAUSED]] * 3, "host_stalls", [1], 18, "on rank 1"),
    "errand": (
        [[USUAL] * 3, [[*USUAL, ("log", 30)], USUAL, USUAL]] * 3 + [[USUAL] * 3],
        *("host_stalls", [0], 15, "in log for 30.0 ms, most on rank 0, in 3 of 6 steps"),
    ),
    "hook_of_one": (
        [[USUAL] * 3, [[*USUAL, ("save", ms)] for ms in (100, 1, 1)]] * 3 + [[USUAL] * 3],
        *("host_stalls", [0], 49.5, "in save for 100 ms, most on rank 0, in 3 of 6 steps"),
    ),
    "errand_that_starts_cold": (
        [
            [[*USUAL, ("log", ms)], USUAL, USUAL] if ms else [USUAL] * 3
            for ms in (6000, 30, 0, 30, 0, 30, 0)
        ],
        *("host_stalls", [0], 15, "in log for 30.0 ms, most on rank 0, in 3 of 6 steps"),
    ),
    # Each would take the mean of 30 and 60 ms.
    "two_programs": (
        [[[("encode", 30)]] * 2 + [[("decode", 60)]] * 2] * 4,
        *("stage_imbalance", [2, 3], 15, "other work"),
    ),
    "spell_with_a_gap": (
        [[USUAL, LONG if n in (2, 3, 4, 8) else USUAL] for n in range(11)],
        *("work_imbalance", [1], 12, "most on rank 1, in 4 of 10 steps"),
    ),
    "spell_of_a_node": (
        [[USUAL] * 2 + [LONG if 3 <= n <= 6 else USUAL] * 2 for n in range(11)],
        *("work_imbalance", [2, 3], 12, "most on ranks 2-3, in steps 3-6"),
    ),
    "barrier": ([[PAUSED, LONG, PAUSED]] * 4, "straggler", [1], 30, "forward"),
}


@pytest.mark.parametrize("inset", [0, 1], ids=["around_marker", "in_marker"])
@pytest.mark.parametrize(
    ("usual", "odd", "code", "cost_ms"),
    [
        ([(None, 1), *USUAL], [(None, 1), *PAUSED], "host_stalls", 30),
        ([(None, 30)], [(None, 60)], "work_imbalance", 20),
    ],
)
def test_a_label_around_the_step_changes_no_cause(tmp_path, inset, usual, odd, code, cost_ms):
    wh = load_ranks(tmp_path, *lockstep(*in_turns(usual, odd), label_inset=inset))
    [found] = [row for row in records(wh.findings()) if row["code"] in CODES]
    assert (found["code"], found["cost_ns"]) == (code, pytest.approx(cost_ms * MS * US, rel=0.001))
    assert "train_step" in found["title"]


def test_work_that_fills_a_stragglers_step_is_no_label_around_it(tmp_path):
    ranks = lockstep(*in_turns([("simulate", 100)], [("simulate", 200)], ranks=2, steps=6))
    for events in ranks:
        events += [operator("aten::mm", at, at + 90 * MS) for at in range(1, 1200 * MS, 201 * MS)]
    assert list(by_code(load_ranks(tmp_path, *ranks))) == ["work_imbalance"]


def test_a_straggler_whose_sends_have_no_peer_may_be_a_stage(tmp_path):
    ranks = lockstep(*[[USUAL, LONG, USUAL]] * 4)
    plain = by_code(load_ranks(tmp_path, *ranks))["straggler"]
    for events in ranks:
        starts = range(MS, 4 * 61 * MS, 61 * MS)
        events += [
            span("user_annotation", "gloo:send", at * US, (at + 9 * MS) * US, tid=2)
            for at in starts
        ]
    staged = by_code(load_ranks(tmp_path, *ranks, run="staged"), "staged")["straggler"]
    assert ["heavier stage" in found["advice"] for found in (plain, staged)] == [False, True]


@pytest.mark.parametrize("name", SCENES)
def test_by_hand(tmp_path, name):
    steps, code, ranks, cost_ms, words = SCENES[name]
    wh = load_ranks(tmp_path, *lockstep(*steps))
    [found] = [row for row in records(wh.findings()) if row["code"] in CODES]
    assert (found["position"], found["code"], found["ranks"]) == (1, code, ranks)
    assert found["cost_ns"] == pytest.approx(cost_ms * MS * US, rel=0.001)
    assert words in found["title"]
    slow = wh.analysis("stragglers").filter("is_straggler").select("rank").order("rank").fetchall()
    assert [rank for (rank,) in slow] == (ranks if code in ("straggler", "stage_imbalance") else [])
    replayed = json.loads(
        cli("whatif", "-w", wh.path, *found["whatif"].split(), "--format", "json").out
    )
    gains = [row["measured_ns"] - row["predicted_ns"] for row in replayed if row["is_typical"]]
    assert mean(gains) == pytest.approx(found["cost_ns"], abs=1)
    assert wh.sql(found["evidence_sql"]).fetchall()


def test_one_slow_step_is_an_outlier_and_a_pause_of_all_is_no_stall(tmp_path):
    even = [[USUAL] * 3] * 3
    for run, odd, named in [
        ("once", [[USUAL, LONG, USUAL]], ["held up by rank 1"]),
        ("all", [[PAUSED] * 3, *even, [PAUSED] * 3], []),
    ]:
        wh = load_ranks(tmp_path, *lockstep(*even, *odd, *even), run=run)
        first = records(wh.findings())[0]
        assert first["code"] == "outlier_steps"
        assert re.findall(r"held up by rank \d", first["advice"]) == named


def test_a_rank_that_is_slow_now_and_then_gets_no_advice_on_batches(tmp_path):
    steps = [[USUAL] * 3, [USUAL] * 3, [USUAL, LONG, USUAL]] * 4 + [[USUAL] * 3]
    first = records(load_ranks(tmp_path, *lockstep(*steps)).findings())[0]
    assert "most on rank 1" in first["title"] and "same rank each time" in first["advice"]


@pytest.mark.parametrize(("host", "is_noted"), [("node0", True), ("node1", False)])
def test_calls_that_end_apart_on_one_host_may_be_no_offset(tmp_path, host, is_noted):
    early, late = lockstep(*[[USUAL] * 2] * 4)
    write_trace(tmp_path / "job/0.json", early, 0, host_name="node0")
    late = [event | {"ts": event["ts"] + 10 * MS} for event in late]
    write_trace(tmp_path / "job/1.json", late, 1, host_name=host)
    titles = [row["title"] for row in records(load(tmp_path / "job", tmp_path).findings())]
    assert any("end 10.0 ms later on rank 1" in title for title in titles) == is_noted


def test_a_replay_follows_the_sends_of_a_monitored_barrier(tmp_path):
    ranks = lockstep(*[[[("forward", 10), (None, 32)], [("forward", 40), (None, 2)]]] * 4)
    for start in range(0, 4 * 43 * MS, 43 * MS):
        ranks[0].append(label("gloo:recv", start + 10 * MS, start + 41 * MS))
        ranks[0].append(label("gloo:send", start + 41 * MS, start + 42 * MS))
        ranks[1].append(label("gloo:send", start + 40 * MS, start + 41 * MS))
        ranks[1].append(label("gloo:recv", start + 41 * MS, start + 42 * MS))
    first = records(load_ranks(tmp_path, *ranks).findings())[0]
    assert (first["code"], first["ranks"], first["cost_ns"]) == ("straggler", [1], 30 * MS * US)


def test_slight_pauses_of_others_do_not_hide_whose_errand_it_is(tmp_path):
    slight = [("forward", 10), (None, 3), ("backward", 20)]
    steps = [[USUAL, slight, USUAL], [[*USUAL, ("save", 90)], USUAL, USUAL], [USUAL] * 3] * 3
    first = records(load_ranks(tmp_path, *lockstep(*steps)).findings())[0]
    assert (
        first["ranks"] == [0] and "in save for 90.0 ms, most on rank 0, in 3 of" in first["title"]
    )


def test_slight_pauses_of_the_same_rank_do_not_shrink_its_long_ones(tmp_path):
    slight, long = ([("forward", 10), (None, ms), ("backward", 20)] for ms in (4, 200))
    steps = [[USUAL] * 2, [long, USUAL], [slight, USUAL], [slight, USUAL], [USUAL] * 2] * 3
    first = records(load_ranks(tmp_path, *lockstep(*steps)).findings())[0]
    assert "no span for 200 ms, most on rank 0, in 3 of" in first["title"]
    assert "checkpoints" in first["advice"] and "gc.disable" not in first["advice"]


def test_a_rank_that_slows_down_for_good_is_told_from_uneven_batches(tmp_path):
    slight = [("forward", 13), ("backward", 20)]
    steps = [[USUAL] * 3, [slight, USUAL, USUAL]] * 2 + [[USUAL, LONG, USUAL]] * 3
    found = records(load_ranks(tmp_path, *lockstep(*steps)).findings())
    [uneven] = [row for row in found if row["code"] == "work_imbalance"]
    assert (
        uneven["title"].endswith("most on rank 1, from step 4 on") and "machine" in uneven["advice"]
    )


def test_ranks_that_are_slow_in_different_work_do_not_share_a_cause(tmp_path):
    step = [LONG, USUAL, USUAL, USUAL, [("forward", 10), ("backward", 51)]]
    first = records(load_ranks(tmp_path, *lockstep(*[step] * 4)).findings())[0]
    assert first["ranks"] == [0, 4]
    assert first["title"].endswith("peers, in backward on rank 4 and in forward on rank 0")


def test_long_steps_are_put_down_to_a_label_that_only_they_have(tmp_path):
    steps = [[USUAL] * 2] * 4 + [[[*USUAL, ("evaluate", 90)]] * 2] + [[USUAL] * 2] * 2
    first = records(load_ranks(tmp_path, *lockstep(*steps)).findings())[0]
    assert first["code"] == "outlier_steps" and "mostly in evaluate" in first["advice"]


def test_diff_leads_with_new_work_that_only_some_steps_have(tmp_path):
    quicker = [("forward", 9.9), ("backward", 20)]
    load_ranks(tmp_path, *lockstep(*[[USUAL] * 2] * 9), run="before")
    steps = [[quicker] * 2] * 3 + [[[*quicker, ("evaluate", 90)]] * 2]
    warehouse = load_ranks(tmp_path, *lockstep(*steps * 2, steps[0]), run="after")
    first = records(warehouse.diff("before", "after").filter("section = 'critical_path'"))[0]
    assert (first["name"], first["status"], first["is_noise"]) == ("evaluate", "added", False)


def test_work_of_some_steps_that_grows_tenfold_is_no_noise_and_moves_the_mean(tmp_path):
    for run, ms in {"before": 1, "after": 90}.items():
        steps = [[USUAL] * 2] * 3 + [[[*USUAL, ("evaluate", ms)]] * 2]
        warehouse = load_ranks(tmp_path, *lockstep(*steps * 2, steps[0]), run=run)
    first = records(warehouse.diff("before", "after").filter("section = 'critical_path'"))[0]
    assert (first["name"], first["is_noise"]) == ("evaluate", False)
    predicted = cli("whatif", "-w", warehouse.path, "--run", "after", "--scale", "evaluate=0").out
    assert "(+0.0%). The mean step changes by -42.1%." in predicted  # 180 of 428 ms.


def test_gloo_calls_are_matched_when_only_one_rank_recorded_shapes(tmp_path):
    ranks = lockstep(*[[USUAL, LONG]] * 4)
    for event in ranks[0]:
        event["args"] |= {"Input Dims": [[8]], "Input type": ["float"]}
    first = records(load_ranks(tmp_path, *ranks).findings())[0]
    assert (first["code"], first["ranks"]) == ("straggler", [1])


@pytest.mark.parametrize(("peers_ms", "code"), [(30, "input_starvation"), (1, "straggler")])
def test_a_wait_for_workers_is_a_ranks_own_only_if_its_peers_have_none(tmp_path, peers_ms, code):
    waiting = "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__"
    step = [[(waiting, ms), *USUAL] for ms in (peers_ms, 45)]
    codes = [
        row["code"] for row in records(load_ranks(tmp_path, *lockstep(*[step] * 4)).findings())
    ]
    assert codes == [code]


def test_an_excess_that_shows_in_every_fourth_step_is_spread_over_them(tmp_path):
    def events(ms):
        ends = [n * ms * MS for n in range(4)] + [161 * MS]
        for base, cycle in ((161 * MS * cycle, cycle) for cycle in range(3)):
            for n in range(4):
                yield marker(base + ends[n], base + ends[n + 1], 4 * cycle + n)
                yield label("forward", base + ends[n], base + ends[n] + ms * MS)
            at = base + 4 * ms * MS
            yield operator("c10d::allreduce_", at, at + 1)
            yield span("user_annotation", "gloo:all_reduce", at * US, (base + ends[4]) * US, tid=2)

    slow = records(load_ranks(tmp_path, [*events(10)], [*events(40)]).analysis("stragglers"))[0]
    assert (slow["rank"], slow["excess_ns"]) == (1, pytest.approx(3 * 120 / 11 * MS * US, abs=US))


def test_a_rank_that_may_have_had_bad_luck_is_not_named(tmp_path):
    lengths = [(30, 30), (10, 25), (52, 61), (27, 44), (40, 49)]
    wh = load_ranks(tmp_path, *lockstep(*([[("forward", ms)] for ms in step] for step in lengths)))
    rows = records(wh.analysis("stragglers").order("rank"))
    assert [row["is_straggler"] for row in rows] == [False, None]
    assert "record more steps" in rows[1]["cause"]
    assert "whether rank 1 had bad luck" in records(wh.findings())[0]["advice"]


def device_barrier(step):
    start, busy = step * 40 * MS, (10, 30, 20)
    return [
        [
            marker(start, start + 40 * MS, step),
            gpu("backward", start, start + ms * MS),
            gpu("optimizer", start + 30 * MS + 10, start + 39 * MS),
            nccl(start + 39 * MS, start + 40 * MS, range(3), Seq=step),
        ]
        for ms in busy
    ]


def shared_work():
    """Both ranks compute for 30 ms under one label. Rank 0 then calls one thing more."""
    ranks = lockstep(*[[[("optimizer", 32)]] * 2] * 2)
    for at in (30 * MS, 63 * MS):
        ranks[0].append(operator("aten::item", at, at + 10))
        for events in ranks:
            events.append(operator("aten::copy_", at + 20, at + 2 * MS))
    return ranks


def slow_loading():
    """Under one label, rank 0 makes its batch at once and waits. Rank 1 makes it 29 ms later."""
    ranks = lockstep(*[[[("load", 30), ("forward", 2)]] * 2] * 2)
    for at in (0, 33 * MS):
        ranks[0].append(operator("aten::ones", at + 500, at + 900))
        ranks[1].append(operator("aten::ones", at + 29_500, at + 29_900))
    return ranks


@pytest.fixture(scope="module")
def pauses(tmp_path_factory):
    return Cases(
        tmp_path_factory.mktemp("pauses"),
        {
            "host": lockstep(*[[PAUSED, LONG]] * 2),
            "labelled": lockstep(
                *[[[("forward", 10), ("sync", 31)], [("forward", 40), ("sync", 1)]]] * 2
            ),
            "device": [a + b for a, b in zip(device_barrier(0), device_barrier(1), strict=True)],
            # In the last step it does not wait, so the first two were chance.
            "chance": lockstep([PAUSED, LONG], [PAUSED, LONG], [USUAL, LONG]),
            "shared": shared_work(),
            "loading": slow_loading(),
            "own": lockstep(*[[PAUSED, USUAL]] * 2),
            "work": lockstep(
                *[[[("load", 10), ("forward", 50)], [("load", 30), ("forward", 30)]]] * 2
            ),
        },
    )


@pytest.mark.parametrize(
    ("case", "waits"),
    [
        ("host", [(0, 1, "backward", False, 30 * MS)] * 2),
        ("labelled", [(0, 1, "sync", False, 30 * MS)] * 2),
        (
            "device",
            [(0, 1, "optimizer", True, 20 * MS + 10), (2, 1, "optimizer", True, 10 * MS + 10)] * 2,
        ),
        ("chance", []),
        ("shared", []),
        ("loading", [(0, 1, "load", False, 29_100)] * 2),
        ("own", []),
        ("work", []),
    ],
)
def test_a_pause_is_a_wait_only_if_another_ranks_arrival_ends_it(pauses, case, waits):
    assert (
        pick(pauses.rows(case, "inferred_waits"), "rank awaited_rank name is_on_gpu wait") == waits
    )


def test_the_path_crosses_an_unrecorded_barrier_to_the_rank_that_came_last(pauses):
    path = pauses.rows("device", "critical_path")
    assert {row["rank"] for row in path if row["name"] == "backward"} == {1}
    assert sum(row["duration"] for row in path) == 80 * MS


@pytest.mark.parametrize("schedule", ["gpipe", "1f1b"])
def test_roles_are_stages_and_places_follow_the_groups(tmp_path, schedule):
    job = Job(
        tensor_parallel=2, pipeline_parallel=3, steps=2, layers=1, microbatches=2, schedule=schedule
    )
    simulate(job).write(tmp_path / "job")
    wh = load(tmp_path / "job", tmp_path)
    columns = "rank, role, role_size, stage, pipeline, tensor_index, data_index, device"
    assert wh.analysis("rank_roles").select(columns).fetchall() == [
        (r, r // 4, 4, r // 4, r % 4, r % 2, r // 2 % 2, r % 8) for r in job.ranks
    ]
    assert wh.analysis("collective_coverage").aggregate("min(matched_frac)").fetchall() == [(1,)]
    assert len(wh.plot("grid").data[0].z) == 3


def test_groups_are_known_by_their_descriptions(tmp_path):
    groups = {"mesh_pp": [1, 5], "EXPERT_MODEL_PARALLEL_GROUP": [4, 6, 5], "mesh_dp_shard": [5, 7]}
    groups["TENSOR_AND_DATA_PARALLEL_GROUP"] = [4, 5, 6, 7]
    config = [{"pg_name": name, "pg_desc": name, "ranks": ranks} for name, ranks in groups.items()]
    about = {"rank": 5, "pg_config": config}
    wh = load(write_trace(tmp_path / "t.json", [marker(0, 9)], distributedInfo=about), tmp_path)
    places = "stage, expert_index, data_index, tensor_index"
    assert wh.analysis("rank_roles").select(places).fetchall() == [(1, 2, 0, None)]


def test_with_one_replica_a_slow_machine_would_look_the_same(tmp_path):
    first = records(load(FIXTURES / "cases/ranks/batched_pipeline/input", tmp_path).findings())[0]
    assert first["code"] == "stage_imbalance"
    assert "a slow machine would look the same" in first["advice"]


def test_a_far_heavier_stage_is_named_though_sharing_it_out_gains_little(tmp_path):
    job = Job(pipeline_parallel=4, stage_layers=(3, 4, 3, 3), microbatches=2, kernel_scale=8)
    simulate(job).write(tmp_path / "job")
    warehouse = load(tmp_path / "job", tmp_path)
    [stage] = [row for row in records(warehouse.findings()) if row["code"] == "stage_imbalance"]
    assert stage["ranks"] == [2, 3] and stage["cost_frac"] < 0.05


def test_two_causes_are_kept_apart_and_their_costs_fit_the_step(tmp_path):
    stalls = Stalls(30_000_000, inside_forward=True)
    job = Job(
        data_parallel=3, steps=5, kernel_scale=8, stragglers=(SlowKernels(1, 2),), stalls=stalls
    )
    simulate(job).write(tmp_path / "job")
    found = records(load(tmp_path / "job", tmp_path).findings())
    causes = {row["code"]: row for row in found}
    assert "Rank 1 (simulated0 GPU 1)" in causes["straggler"]["title"]
    assert "pauses in forward" in causes["host_stalls"]["title"]
    assert sum(row["cost_frac"] or 0 for row in found) <= 1


@pytest.mark.parametrize(
    ("pattern", "factor", "words"),
    [("*", 2, "throttling"), ("*Gelu*", 30, "other kernels are about as quick")],
)
def test_a_gpu_is_suspected_only_if_more_than_one_kernel_is_slow(tmp_path, pattern, factor, words):
    job = Job(data_parallel=3, kernel_scale=8, stragglers=(SlowKernels(1, factor, pattern),))
    simulate(job).write(tmp_path / "job")
    first = records(load(tmp_path / "job", tmp_path).findings())[0]
    assert (first["code"], first["ranks"], words in first["advice"]) == ("straggler", [1], True)


@pytest.mark.parametrize(
    ("products", "name", "words"),
    [(1, "flash_fwd", "attends to more"), (1, "moe", "experts"), (1.3, "moe", "throttl")],
)
def test_slow_attention_or_experts_beside_quick_products_are_more_work(
    tmp_path, products, name, words
):
    slow = SlowKernels(1, 3, "*_?n"), SlowKernels(1, products, "*_nt")
    job = Job(data_parallel=3, kernel_scale=8, stragglers=slow)
    simulate(job).write(tmp_path / "job")
    for path in (tmp_path / "job").glob("*.json"):
        path.write_text(re.sub(r"ampere_sgemm_128x64(_.n)", rf"{name}\1", path.read_text()))
    first = records(load(tmp_path / "job", tmp_path).findings())[0]
    assert (first["code"], first["ranks"]) == ("straggler", [1])
    assert first["advice"].index(words) < 120


def test_ranks_that_began_recording_apart_share_the_jobs_step_numbers(tmp_path):
    wh = load(FIXTURES / "cases/ranks/profilers_start_steps_apart/input", tmp_path)
    assert (
        wh.analysis("job_steps").select("rank_count").fetchall()
        == [(1,)] * 3 + [(2,)] * 7 + [(1,)] * 3
    )
    steps = (
        "SELECT step FROM collectives GROUP BY collective_id, step HAVING count(*) = 2 ORDER BY 1"
    )
    assert wh.sql(steps).fetchall() == [(step,) for step in range(3, 10)]


@pytest.mark.parametrize("seed", [3, 13, 19])
def test_a_planted_cause_is_found_at_the_cost_of_a_rerun(seed):
    found = outcome(seed)
    assert (found.innocents, found.is_right) == (set(), True)
    assert abs(found.cost_error) < COST_ERROR


def test_evening_out_stages_leaves_a_slow_link_as_it_is(tmp_path):
    def rank(name, pair, transfer):
        events = []
        for n, at in enumerate(range(0, 30_000, 10_000)):
            events += [marker(at, at + 10_000, n), gpu(name, at, at + 2000)]
            events += [nccl(at + 2000, at + 2000 + transfer, pair, group=name, Seq=n)]
        return events

    warehouse = load_ranks(
        tmp_path, *[rank("embed", (0, 1), 8000)] * 2, *[rank("head", (2, 3), 1000)] * 2
    )
    assert len({row["role"] for row in records(warehouse.analysis("rank_roles"))}) == 2
    for row in records(warehouse.analysis("whatif", even_stages=True)):
        assert row["predicted_ns"] == row["measured_ns"]


def test_a_peers_rare_stall_does_not_hide_what_a_straggler_is_slow_in(tmp_path):
    def loading(ms):
        return [("data_load", ms), *USUAL]

    steps = [[loading(31), loading(250 if n % 8 == 5 else 1)] for n in range(16)]
    found = by_code(load_ranks(tmp_path, *lockstep(*steps)))["straggler"]
    assert found["title"].endswith("30.0 ms a step slower than its peers, in data_load")


def test_a_loader_that_delivers_as_a_peer_arrives_is_no_barrier(tmp_path):
    fetch = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"
    steps = [[[("log", 59.5), (fetch, 0.5), *USUAL], [(fetch, 60), *USUAL]]] * 6
    warehouse = load_ranks(tmp_path, *lockstep(*steps))
    assert "straggler" not in by_code(warehouse)
    assert records(warehouse.analysis("inferred_waits")) == []


@pytest.mark.parametrize(
    ("first", "second", "title"),
    [
        ("..........", "L....LLLLL", "A rank has slowed down"),
        ("..........", "LLLL.....L", "A rank was slow for a while"),
        ("mmm.......", "......LLLL", "A rank has slowed down"),
        ("..L.......", "......LLLL", "Work is uneven"),
    ],
)
def test_a_spell_is_told_from_chance_and_by_whether_it_lasts(tmp_path, first, second, title):
    kinds = {".": USUAL, "m": [("forward", 15), ("backward", 20)], "L": LONG}
    steps = [[kinds[a], kinds[b]] for a, b in zip(f"...{first}", f"...{second}", strict=True)]
    found = by_code(load_ranks(tmp_path, *lockstep(*steps)))["work_imbalance"]
    assert found["title"].startswith(title)


def test_a_rank_that_has_joined_does_not_shift_the_steps_before(tmp_path):
    first, joined = lockstep(*[[USUAL, LONG]] * 5, *[[USUAL, []]] * 12)
    markers = [event for event in joined if event["name"].startswith("ProfilerStep")]
    markers[5]["dur"] = sum(event["dur"] for event in markers[5:])
    joined = [event for event in joined if event not in markers[6:]]
    found = by_code(load_ranks(tmp_path, first, joined))["straggler"]
    # Of steps 1-5, which both have, it is slow in four.
    assert (found["ranks"], found["cost_ns"]) == ([1], pytest.approx(4 / 5 * 30 * MS * US))


@pytest.mark.parametrize(
    ("early", "ranks", "words"),
    [
        ([("forward", 10), ("backward", 50)], [1, 2], "(backward on rank 1, forward on rank 2)"),
        (LONG, [1, 2], "down: forward takes"),
        ([("forward", 12.9), ("backward", 20), ("log", 30)], [2], "down: forward takes"),
    ],
)
def test_ranks_that_are_slow_at_different_times_keep_their_causes(tmp_path, early, ranks, words):
    spells = [[USUAL, early, USUAL, USUAL]] * 4, [[USUAL, USUAL, LONG, USUAL]] * 6
    steps = [*[[USUAL] * 4] * 2, *spells[0], *[[USUAL] * 4] * 4, *spells[1]]
    found = by_code(load_ranks(tmp_path, *lockstep(*steps)))["work_imbalance"]
    assert found["ranks"] == ranks and words in found["title"]
