"""The profiles of `jax.profiler`: simulated for GPUs, and real on a CPU and in the corpus."""

import re
import shutil
from random import Random

import pytest

import tracelake
from fixtures.xplane_job import STARTED_NS, Profile
from tests.support import FIXTURES, ROOT, cli, load, records, rows, write_trace
from tracelake.runtime import duck

LAYOUTS = {
    "whole": Profile(),
    "two hosts": Profile(hosts=2),
    "no markers": Profile(has_step_markers=False),
    "no frames": Profile(has_python_frames=False),
    "launches alone": Profile(has_step_markers=False, has_xla_spans=False),
}


def loaded(profile, tmp_path):
    return load(profile.write(tmp_path / "job"), tmp_path)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_steps_programs_and_collectives_by_hand(layout, tmp_path):
    warehouse = loaded(LAYOUTS[layout], tmp_path)
    assert rows(warehouse, "SELECT rank, count(*) FROM steps GROUP BY 1 ORDER BY 1") == [
        (rank, 5) for rank in range(4)
    ]
    assert rows(warehouse, "SELECT DISTINCT duration_ns FROM job_steps WHERE is_typical") == [
        (1_205_000,)
    ]
    assert rows(warehouse, "SELECT DISTINCT program, thunks, duration_ns FROM xla_modules") == [
        ("jit_step", 3, 1_150_000)
    ]
    sizes = "SELECT DISTINCT op, size_bytes, group_size FROM collectives ORDER BY 1"
    assert rows(warehouse, sizes) == [("all_reduce", 4000, 4), ("reduce_scatter", 8000, 2)]
    assert rows(warehouse, "SELECT min(matched_frac) FROM collective_coverage") == [(1,)]
    assert rows(warehouse, "FROM problems WHERE severity <> 'note'") == []
    assert records(warehouse.analysis("critical_path_by_cause"))[0]["bound_by"] == "gpu_compute"


def test_a_kernel_has_its_time_launch_operation_and_scope(tmp_path):
    warehouse = loaded(Profile(), tmp_path)
    first = """SELECT name, kind, family, op_name, start_ns, duration_ns, launch_id IS NOT NULL
        FROM gpu_events WHERE rank = 2 ORDER BY start_ns LIMIT 2"""
    assert rows(warehouse, first) == [
        (
            "MemcpyH2D (Pinned -> Device)",
            "memory",
            "copy",
            "jit_step:XLA GPU module",
            STARTED_NS + 138_000,
            10_000,
            True,
        ),
        ("gemm_fusion_dot", "compute", "gemm", "fusion.1", STARTED_NS + 150_000, 1_000_000, True),
    ]
    assert rows(warehouse, "SELECT DISTINCT source_op FROM xla_thunks WHERE name = 'fusion.1'") == [
        ("jit(step)/fusion.1",)
    ]
    assert rows(warehouse, "SELECT DISTINCT direction FROM copy_bandwidth") == [("HtoD",)]
    page = warehouse.report().read_text()
    assert "XLA" in page and "jit(step)/fusion.1" in page


@pytest.mark.parametrize(
    ("profile", "code", "words"),
    [
        (Profile(hosts=2, slow_gpu=3), "straggler", "Rank 3"),
        (Profile(loading_us=3000), "input_starvation", "jax.device_put"),
        (Profile(loading_us=3000, has_step_markers=False), "input_starvation", "jax.device_put"),
        (Profile(compiling_step=3), "recompilation", "JAX_EXPLAIN_CACHE_MISSES"),
    ],
)
def test_the_first_finding_is_the_planted_cause(profile, code, words, tmp_path):
    first = records(loaded(profile, tmp_path).findings())[0]
    assert first["code"] == code and words in first["title"] + first["advice"]


@pytest.mark.parametrize(
    ("programs", "steps"), [((7, 7, 7, 8, 8, 8), 6), ((7, 8, 7, 7, 7, 7), 6), ((7, 8) * 3, 3)]
)
def test_a_recompiled_program_makes_steps_but_not_one_that_takes_turns(programs, steps, tmp_path):
    warehouse = loaded(Profile(steps=6, programs=programs, has_step_markers=False), tmp_path)
    assert rows(warehouse, "SELECT count(*) FROM steps WHERE rank = 0") == [(steps,)]


def test_programs_that_ran_without_a_record_are_noted(tmp_path):
    found = records(loaded(Profile(steps=7, lost_from=2), tmp_path).findings())
    assert any("5 of 7 launches of jit_step have no kernel" in row["title"] for row in found)


def test_a_hosts_compilation_counts_once(tmp_path):
    warehouse = loaded(Profile(compiling_step=3), tmp_path)
    assert rows(warehouse, "SELECT total_ns FROM xla_compile_time") == [(50_000_000,)]


def test_every_piece_of_advice_has_words_for_jax():
    rules = ROOT.glob("sql/analyses/findings/*.sql")
    # Only PyTorch's files give these.
    others = (
        "no_history",
        "memory",
        "graph_replays",
        "hang",
        "recompiled_frames",
        "recompiled_unpriced",
    )
    text = "".join(
        file.read_text() for file in rules if not any(word in file.name for word in others)
    )
    text = re.sub(r"'\s*\|\| '", "", re.sub(r"(?m)^\s*--.*", "", text))
    text = re.sub("They ran inside torch.compile", "", text)  # Only of an operator of PyTorch.
    cursor = duck.scratch(
        [
            m.replace("CREATE MACRO", "CREATE TEMP MACRO")
            for file in ("shared/_cell_wording", "vocabulary/_jax_advice")
            for m in duck.macros_of(file)
        ]
    )
    [(phrases, reworded)] = cursor.execute(
        "SELECT _jax_phrases(), _in_jax_terms(?)", [text]
    ).fetchall()
    assert [phrase for phrase, _ in phrases if phrase not in text] == []
    assert (
        re.findall(r"torch\.\w+|DataLoader|record_function|with_stack|pin_memory", reworded) == []
    )


@pytest.mark.parametrize(
    "names", [["."], ["vm.trace.json.gz", "vm.xplane.pb"], ["vm.xplane.pb", "vm.trace.json.gz"]]
)
def test_a_real_folder_counts_once_in_any_order(names, tmp_path):
    for name in names:
        warehouse = load(FIXTURES / "jax_cpu" / name, tmp_path, run="job")
    assert rows(warehouse, "SELECT rank, format FROM traces") == [(0, "xplane")]
    assert rows(warehouse, "SELECT count(*) FROM steps") == [(3,)]
    first = records(warehouse.findings())[0]
    assert first["code"] == "input_starvation" and 20e6 <= first["cost_ns"] < 21e6


def test_steps_that_only_dispatch_get_no_cost_and_pass_no_gate(tmp_path):
    warehouse = load(FIXTURES / "jax_async", tmp_path, run="job")
    found = records(warehouse.findings())
    assert {row["severity"] for row in found} == {"note"}
    assert any("time only the dispatch" in row["title"] for row in found)
    load(FIXTURES / "jax_cpu", tmp_path, run="blocking")
    assert cli("diff", "blocking", "job", "-w", warehouse.path, "--fail-over", 10).status == 2


def test_a_cut_profile_is_named_and_the_json_beside_it_is_read(tmp_path):
    shutil.copytree(FIXTURES / "jax_cpu", tmp_path / "job")
    (file := tmp_path / "job/vm.xplane.pb").write_bytes(file.read_bytes()[:-99])
    warehouse = load(tmp_path / "job", tmp_path)
    assert rows(warehouse, "SELECT format FROM traces") == [("chrome",)]
    assert rows(warehouse, "SELECT code FROM problems WHERE severity = 'error'") == [
        ("corrupt_file",)
    ]


def test_the_json_of_a_gpu_profile_says_that_its_devices_are_unread(tmp_path):
    planes = {1: "/device:GPU:0", 701: "/host:CPU"}
    events = [
        event
        for pid, name in planes.items()
        for event in (
            {"ph": "M", "name": "process_name", "pid": pid, "args": {"name": name}},
            {"ph": "X", "name": "work", "pid": pid, "tid": 1, "ts": 5, "dur": 100},
        )
    ]
    warehouse = load(write_trace(tmp_path / "host.trace.json", events), tmp_path)
    assert rows(warehouse, "SELECT code, count FROM problems") == [("unread_planes", 1)]
    assert "The devices' work was not read" in warehouse.summary()


def test_the_json_alone_gets_advice_in_jax_terms(tmp_path):
    step = {"ph": "X", "name": "train", "pid": 701, "tid": 1, "dur": 100}
    events = [step | {"ts": 100 * n + 5, "args": {"step_num": str(n)}} for n in range(3)]
    summary = load(write_trace(tmp_path / "host.trace.json", events), tmp_path).summary()
    assert "TraceAnnotation" in summary and "record_function" not in summary


def test_a_profile_with_changed_bytes_loads_or_is_refused(tmp_path):
    whole, random = (Profile(steps=2).write(tmp_path) / "node0.xplane.pb").read_bytes(), Random(1)
    (tmp_path / "job").mkdir()
    for number in range(12):
        data = bytearray(whole)
        data[random.randrange(64, len(data))] = random.randrange(256)
        (tmp_path / f"job/{number}.xplane.pb").write_bytes(data)
    warehouse = tracelake.ingest(tmp_path / "job", tmp_path / "wh", quiet=True)
    assert rows(
        warehouse,
        "SELECT count(*) FROM (SELECT path FROM sources"
        " UNION SELECT path FROM problems WHERE path IS NOT NULL)",
    ) == [(12,)]


@pytest.mark.parametrize(("name", "ranks"), [("conv_08", "ranks 0-7"), ("conv_legacy", "rank 0")])
def test_real_gpu_profiles_have_a_step_for_each_execution(corpus, name, ranks, tmp_path):
    printed = cli("analyze", corpus / "public/other/xplane_mi300" / name, "-w", tmp_path / "wh").out
    assert f"{ranks}, 5 steps\n" in printed and "jit_forward_3d_conv" in printed
    assert "torch" not in printed
