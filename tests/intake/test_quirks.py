"""Every case of fixtures/quirks gives its figures and its kind of message."""

import json

import pytest

from tests.support import FIXTURES, load
from tracelake import TracelakeError

QUIRKS = FIXTURES / "quirks"
CASES = json.loads((QUIRKS / "expected.json").read_text())["cases"]

KERNELS = "FROM gpu_events WHERE category = 'kernel'"
FIGURES = {
    "kernel_count": f"SELECT count(*) {KERNELS}",
    "total_kernel_ns": f"SELECT coalesce(sum(duration_ns), 0) {KERNELS}",
    "first_kernel_start_ns": f"SELECT min(start_ns) {KERNELS}",
    "kernels_with_launch": f"SELECT count(launch_id) {KERNELS}",
    "streams": f"SELECT list(DISTINCT stream ORDER BY stream) {KERNELS}",
    "comm_kernel_ns": f"SELECT sum(duration_ns) {KERNELS} AND kind = 'comm'",
    "exposed_comm_ns": "SELECT sum(exposed_comm_ns) FROM temporal_breakdown",
    "ranks": "SELECT list(DISTINCT rank ORDER BY rank) FROM traces",
    "cycles": "SELECT count(DISTINCT capture) FROM traces",
    "trace_span_ns": "SELECT max(end_ns) - min(start_ns) FROM traces",
    "steps": "SELECT coalesce(list(DISTINCT step ORDER BY step), []) FROM steps "
    "WHERE source = 'profiler_step'",
    "memcpy_count": "SELECT count(*) FROM gpu_events WHERE category = 'gpu_memcpy'",
    "python_function_count": "SELECT count(*) FROM events WHERE category = 'python_function'",
}
BUSY_FIGURES = {"kernel_busy_ns": "true", "stream_7_kernel_busy_ns": "stream = 7"}
PROBLEMS = {
    "unescaped_quotes": {"bare_quote": "trace.json: 1 event repaired"},
    "windows_backslashes": {"backslash": "trace.json: 1 event repaired"},
    "invalid_utf8": {"invalid_utf8": "trace.json: 1 event repaired"},
    "inf_and_nan": {"non_finite": "2 non-finite values"},
    "empty_value": {"missing_value": "4 missing values read as null"},
    "truncated_json": {"truncated": "cut short: results are partial"},
    "zero_timestamp": {"no_usable_time": "1 kernel has no usable time"},
    "negative_duration": {"negative_duration": "1 event has a negative"},
    "minified_bare_array": {"rank_from_name": "rank 5 was taken from its name"},
    "launches_missing": {"no_launch": "3 kernels have no launch"},
    "cpu_only": {"no_gpu_events": "ProfilerActivity.CUDA"},
    # The file itself is sound, but it is one rank of four.
    "header_after_events": {"absent_ranks": "0-2 of 4"},
    "mixed_folder": {
        "skipped": "profiler_out_0.txt: Skipped: not a trace",
        "no_nodes": "host_et_0.json: Skipped: an execution trace",
        "no_rank": "async_llm",
        "unfinished_export": "rank1.json.tmp",
    },
    "empty_and_missing_ranks": {"empty_file": "rank1.json.gz", "absent_ranks": "1,3 of 4"},
}
REFUSALS = {
    "two_writers_one_file": "follows the end of the trace.*shared one path.*one file per rank",
    "legacy_autograd_profiler": "legacy autograd profiler.*no kernels.*torch.profiler",
}


def busy_ns(warehouse, condition):
    total, reached = 0, {}
    query = f"SELECT rank, start_ns, end_ns {KERNELS} AND {condition} ORDER BY start_ns"
    for rank, start, end in warehouse.sql(query).fetchall():
        total += max(0, end - max(start, reached.get(rank, 0)))
        reached[rank] = max(end, reached.get(rank, 0))
    return total


@pytest.mark.parametrize("name", [n for n in CASES if CASES[n]["outcome"] != "refuse"])
def test_a_usable_case_gives_its_figures_and_messages(name, tmp_path):
    case = CASES[name]
    warehouse = load(QUIRKS / name, tmp_path)

    for key in case.keys() - {"what", "source", "files", "outcome", "message"}:
        if key in BUSY_FIGURES:
            assert busy_ns(warehouse, BUSY_FIGURES[key]) == case[key], key
        else:
            assert warehouse.sql(FIGURES[key]).fetchall() == [(case[key],)], key
    query = "SELECT code, string_agg(concat(path, ': ', message)) FROM problems GROUP BY code"
    messages = dict(warehouse.sql(query).fetchall())
    expected = PROBLEMS[name] if "message" in case else PROBLEMS.get(name, {})
    assert messages.keys() == expected.keys()
    for code, words in expected.items():
        assert words in messages[code]


@pytest.mark.parametrize("name", [n for n in CASES if CASES[n]["outcome"] == "refuse"])
def test_an_unusable_case_is_refused_with_its_remedy(name, tmp_path):
    with pytest.raises(TracelakeError, match=f"trace.json.*{REFUSALS[name]}"):
        load(QUIRKS / name, tmp_path)
