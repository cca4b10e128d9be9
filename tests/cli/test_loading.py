import json

import pytest

from tests.support import FIXTURES, cli, step, write_trace


def test_analyze_prints_the_summary_and_reports_on_standard_error(job):
    result = cli("analyze", job)
    assert result.status == 0
    assert "read 2 files" in result.err
    assert "Run job: ranks 0-1, 2 steps" in result.out
    assert "0 12.0 µs 25.0% 16.7% 58.3% 0.0%" in " ".join(result.out.split())


def test_the_summary_fits_one_screen(tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("LINES", "24")
    lines = cli("analyze", FIXTURES / "simulated_gpu", "-w", tmp_path).out.splitlines()
    assert 10 < len(lines) <= 24
    assert max(map(len, lines[:-1])) <= 80
    assert lines[-1].startswith("Report: ")  # A path is never wrapped.


def test_a_second_ingest_reads_nothing(loaded):
    result = cli("ingest", "job")
    assert (result.status, result.out) == (0, "")
    assert "nothing new, 2 files already loaded" in result.err


def test_a_trace_without_gpu_events_says_why_results_are_empty(job):
    write_trace(job.parent / "cpu.json", [step(1, 0, 10)])
    assert "No GPU activity" in cli("analyze", "cpu.json").out
    result = cli("show", "temporal_breakdown", "--format", "json")
    assert (result.status, json.loads(result.out)) == (0, [])
    assert "ProfilerActivity.CUDA" in result.err


def test_strict_exits_1_after_a_warning_and_keeps_the_rows(job):
    assert cli("ingest", job, "--strict").status == 0
    result = cli("ingest", FIXTURES / "quirks/truncated_json", "--strict")
    assert result.status == 1
    assert "Strict mode" in result.err
    assert "truncated_json" in cli("runs").out


def test_a_folder_with_nothing_usable_says_what_it_holds(job):
    (job.parent / "logs").mkdir()
    (job.parent / "logs/notes.txt").write_text("hello")
    result = cli("analyze", "logs")
    assert (result.status, result.out) == (2, "")
    assert "Looked for" in result.err
    assert "notes.txt" in result.err


def test_flags_reach_the_run(job):
    write_trace(job.parent / "lone.json", [step(1, 0, 10)], rank=None)
    flags = "--run mine --rank 5 --label a=b=c --jobs 1 --memory-limit 1GB --step-annotation x*"
    assert "No span is named like 'x*'" in cli("ingest", "lone.json", *flags.split()).err
    query = "SELECT run, rank, labels FROM traces JOIN runs USING (run)"
    rows = json.loads(cli("sql", query, "--format", "json").out)
    assert rows == [{"run": "mine", "rank": 5, "labels": {"a": "b=c"}}]


def test_the_warehouse_flag_beats_the_environment(job, monkeypatch):
    monkeypatch.setenv("TRACELAKE_WAREHOUSE", "from_environment")
    cli("ingest", job, "-w", "from_flag")
    assert {path.parent.name for path in job.parent.glob("*/manifest.json")} == {"from_flag"}
    cli("ingest", job)
    assert (job.parent / "from_environment/manifest.json").is_file()


@pytest.mark.parametrize(("level", "status"), [("critical", 0), ("high", 1), ("low", 1)])
def test_analyze_writes_the_report_where_asked_and_fails_on_a_severity(job, level, status):
    result = cli("analyze", job, "-o", "page.html", "--fail-on", level)
    assert (result.status, "Failed on a high finding" in result.err) == (status, bool(status))
    assert "GPU time by family" in (job.parent / "page.html").read_text()


def test_a_job_of_one_rank_gets_no_straggler_table(job):
    assert cli("analyze", job / "rank0.json", "-o", "page.html").status == 0
    assert "Who holds up the rest" not in (job.parent / "page.html").read_text()
