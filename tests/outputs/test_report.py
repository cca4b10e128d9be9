"""The HTML report: what it says, that its SQL runs, and how it behaves in a browser."""

import html
import json
import os
import re
import shutil
from pathlib import Path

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
from tracelake.outputs.report.panels import PANELS
from tracelake.outputs.report.wait_graph import wait_graph
from tracelake.runtime import duck

MS = 1_000_000
SCRIPT = "</script><script>window.ran=1</script>"
MARKUP = "<b>bold</b> $x$ &amp; \"'><img src=x>"
BROWSER_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def figures_of(page):
    return json.loads(re.search(r'id="figures">(.*?)</script>', page)[1])


def cards_of(page):
    return re.findall(r'<article class="card[^"]*" id="(\w+)"', page)


def sql_of(page, card):
    return html.unescape(re.search(rf'(?s)id="{card}".*?<pre>(.*?)</pre>', page)[1])


def allocated(at_ns, total):
    args = {"Addr": at_ns, "Bytes": 1, "Device Id": 0, "Device Type": 1, "Total Allocated": total}
    event = {"ph": "i", "cat": "cpu_instant_event", "name": "[memory]", "pid": 100, "tid": 100}
    return event | {"ts": at_ns / 1000, "args": args}


def odd_job(script_ns):
    """One step of 10 ms. As text, "900 µs" would sort above the longer kernels."""
    kernels = {SCRIPT: script_ns, MARKUP: 2_000_000, "short": 900_000}
    kernels |= {f"tiny{number}": 1000 + number for number in range(6)}
    events, at_ns = [step(1, 0, 10_000_000), span("user_annotation", MARKUP, 5, 9000)], 10_000
    for number, (name, length) in enumerate(kernels.items(), 1):
        events.append(launch(number, 100 * number, 100 * number + 50))
        events.append(kernel(name, at_ns, at_ns + length, correlation=number))
        at_ns += length
    # One spike among more records than the chart has room for.
    return events + [allocated(1000 * n, 7777 if n == 601 else 100) for n in range(1, 1500)]


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    folder = tmp_path_factory.mktemp("odd")
    load_ranks(folder, odd_job(5_000_000), run="before")
    return load_ranks(folder, odd_job(6_000_000), run="after", labels={"note": SCRIPT})


@pytest.fixture(scope="module")
def gpu(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gpu")
    last_line = cli("analyze", FIXTURES / "simulated_gpu", "-w", folder).out.splitlines()[-1]
    path = Path(last_line.removeprefix("Report: "))
    assert path.is_relative_to(folder)
    return tracelake.open(folder), path.read_text(encoding="utf-8")


def test_findings_come_first_and_empty_sections_are_left_out(gpu):
    warehouse, page = gpu
    title = records(warehouse.findings())[0]["title"]
    assert html.unescape(re.search(r"<h3>(.*?)</h3>", page)[1]) == title
    sections = ["Findings", "Steps", "GPU time", "Critical path", "Communication"]
    sections += ["Model", "Kernels"]
    assert re.findall(r"<h2>(\w[\w ]*)</h2>", page) == sections


def test_the_charts_add_up_and_show_the_slow_rank(gpu):
    warehouse, page = gpu
    figures = figures_of(page)
    stacked = [0.0] * 5
    for trace in figures["steps"]["data"]:
        for place, milliseconds in zip(trace["x"], trace["y"], strict=True):
            stacked[place] += milliseconds
    steps = records(warehouse.analysis("job_steps").order("step"))
    assert stacked == pytest.approx([row["duration_ns"] / 1e6 for row in steps])

    median_ns = sorted(row["duration_ns"] for row in steps if row["is_typical"])[1]
    drawn = sum(sum(trace["x"]) for trace in figures["path"]["data"] if trace["type"] == "bar")
    assert drawn == pytest.approx(median_ns / 1e6)

    heat = figures["heat_map"]["data"][0]["z"]
    assert [[cell > 0.1 for cell in line] for line in heat] == [[False, False, True, False]] * 5


def test_the_sql_under_each_card_gives_its_rows(gpu):
    warehouse, page = gpu
    for card in cards_of(page):
        rows = warehouse.analysis(f"_report_{card}")
        shown = warehouse.sql(sql_of(page, card))
        assert shown.columns == rows.columns
        assert len(shown.fetchall()) == len(rows.fetchall()) > 0


def test_plot_returns_the_reports_figures(gpu):
    warehouse, page = gpu
    assert warehouse.plot("kernels").to_dict()["data"] == figures_of(page)["kernels"]["data"]
    with pytest.raises(tracelake.TracelakeError, match="heat_map"):
        warehouse.plot("heatmap")
    with pytest.raises(tracelake.TracelakeError, match="too little data"):
        warehouse.plot("memory")


def test_the_manual_names_every_chart():
    manual = (FIXTURES.parent / "docs" / "report.md").read_text(encoding="utf-8")
    assert set(re.findall(r"(?m)^\| `(\w+)`", manual)) == {p.name for p in PANELS if p.draw}


def test_binning_keeps_one_slow_cell_among_a_million():
    cursor = duck.cursor(duck.connect(), duck.macros_of("shared/_asked_phase"))
    cursor.execute("""
        CREATE VIEW job_steps_v2 AS
        SELECT 'r' AS run, 0 AS capture, step, 100 AS duration_ns, true AS is_typical, NULL AS phase
        FROM range(1000) AS s(step);
        CREATE VIEW rank_steps_v1 AS
        SELECT run, capture, step, rank, if(rank = 613 AND step = 77, 40, 0) AS excess_ns,
            60 + excess_ns AS own_ns, 0 AS role
        FROM job_steps_v2, range(1024) AS r(rank);
    """)
    for name in ("_report_step_bins", "_report_heat_map"):
        text = (duck.SQL_ROOT / "presentation/report" / f"{name}.sql").read_text()
        cursor.execute(f"CREATE TABLE {name} AS\n{text}")
    cells = cursor.table("_report_heat_map")
    assert len(cells) == 128 * 100
    hot = cells.filter("excess_ns > 0").select("step, first_rank, worst_rank, excess_frac")
    assert hot.fetchall() == [("70-79", 608, 613, 0.4)]


def test_thinning_memory_keeps_its_peak(odd):
    [trace] = odd.plot("memory").data
    assert len(trace.y) <= 2 * 500
    assert sorted(set(trace.y)) == [100, 7777]


def test_a_hang_shows_who_waits_for_whom(tmp_path):
    warehouse = load(FIXTURES / "dumps" / "cascade", tmp_path)
    page = warehouse.report().read_text(encoding="utf-8")
    assert cards_of(page) == ["wait_graph", "entries", "dump_ranks"]
    distances = {
        (text, trace["name"]): x
        for trace in figures_of(page)["wait_graph"]["data"]
        for text, x in zip(trace["text"], trace["x"], strict=True)
        if trace["name"] != "Call"
    }
    assert distances == {
        ("rank 3", "Culprit"): 0,
        ("rank 1", "Waiting"): 2,
        ("rank 2", "Waiting"): 2,
        ("rank 0", "Waiting"): 4,
    }
    entries = warehouse.sql(sql_of(page, "entries"))
    skipped = entries.filter("state = 'never called'").select("rank, process_group, seq")
    assert sorted(skipped.fetchall()) == [(2, "3", 3), (3, "2", 3), (3, "4", 3)]


def test_a_wide_wait_graph_says_what_it_leaves_out():
    rows = [{"nodes": ["rank 0"], "role": "culprit", "label": "rank 0", "awaits": []}]
    rows += [{"nodes": [n], "role": "call", "label": "c", "awaits": ["rank 0"]} for n in range(500)]
    figure = wait_graph(rows)
    assert sum(len(trace["x"]) for trace in figure["data"]) == 7
    assert figure["layout"]["xaxis"]["title"]["text"].startswith("494 more nodes")


def test_both_commands_write_the_same_comparison(odd, tmp_path):
    first, second = tmp_path / "a.html", tmp_path / "b.html"
    assert cli("report", "-o", first, "--baseline", "before", "-w", odd.path).status == 0
    assert cli("diff", "before", "after", "--report", second, "-w", odd.path).status == 0
    page = first.read_text(encoding="utf-8")
    is_same = page == second.read_text(encoding="utf-8")  # pytest would diff megabytes.
    assert is_same
    [trace] = figures_of(page)["kernel"]["data"]
    assert (trace["name"], trace["x"]) == ("Slower", [1000])
    largest = records(odd.sql(sql_of(page, "kernel")))[0]
    assert (largest["name"], largest["change_ns"]) == (SCRIPT, 1_000_000)


def test_a_folder_is_refused_as_the_page(odd, tmp_path):
    result = cli("report", "-o", tmp_path, "--baseline", "before", "-w", odd.path)
    assert result.status == 2
    assert "is not a file" in result.err


def test_a_trace_of_no_length_has_a_report(tmp_path):
    trace = write_trace(tmp_path / "job" / "a.json", [span("cpu_op", "aten::add", 5, 5)])
    assert "<h1>job</h1>" in load(trace.parent, tmp_path).report().read_text(encoding="utf-8")


def test_the_notebook_summary_keeps_text_as_text(odd):
    summary = odd._repr_html_()
    assert "<script" not in summary
    assert html.escape(SCRIPT) in summary


@pytest.fixture
def tab(tmp_path):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch_persistent_context(
            tmp_path / "profile",
            executable_path=chromium,
            args=BROWSER_FLAGS,
            chromium_sandbox=os.geteuid() != 0,  # It cannot start as root.
            offline=True,
        )
        yield browser.pages[0]
        browser.close()


def test_the_page_works_offline_and_keeps_names_as_text(odd, tab, tmp_path):
    address = odd.report(tmp_path / "report.html").as_uri()
    requests, errors = [], []
    tab.on("request", lambda request: requests.append(request.url))
    tab.on("console", lambda message: message.type == "error" and errors.append(message.text))
    tab.on("pageerror", errors.append)
    tab.goto(address)
    for chart in tab.locator(".chart").all():
        chart.locator(".cartesianlayer .xtick").first.wait_for(state="attached")

    def names():
        return tab.locator("#kernels tbody tr:visible td:first-child").all_text_contents()

    assert names()[:3] == [SCRIPT, MARKUP, "short"]
    assert tab.locator("#kernels .ytick text").all_text_contents()[:2] == [SCRIPT, MARKUP]
    tab.evaluate(
        "Plotly.Fx.hover(document.querySelector('#kernels .chart'), {xval: 0.01, yval: 1})"
    )
    assert tab.locator("#kernels .hovertext").text_content().startswith(MARKUP)
    assert SCRIPT in tab.locator("header").text_content()

    total = tab.locator("#kernels th", has_text="total")
    total.click()
    assert names()[:4] == [SCRIPT, MARKUP, "short", "tiny5"]
    total.click()
    assert names() == [*(f"tiny{number}" for number in range(6)), "short", MARKUP, SCRIPT]
    tab.locator("#kernels input").fill("SHORT")
    assert names() == ["short"]

    assert tab.evaluate("window.ran") is None
    assert tab.locator("main img, main script").count() == 0
    assert (requests, errors) == ([address], [])


def steps_of(*lengths_ms):
    """Each step launches one kernel, named for the step's length, which fills half of it."""
    events, now = [], 0
    for number, ms in enumerate(lengths_ms):
        events += [step(number, now, now + ms * MS), launch(number, now + 10, now + 20)]
        events.append(kernel(f"k{ms}", now + 1000, now + 1000 + ms * MS // 2, correlation=number))
        now += ms * MS
    return events


@pytest.mark.parametrize(("first_ms", "kernels"), [(500, {"k10"}), (12, {"k10", "k12"})])
def test_sums_do_not_count_what_is_said_to_be_left_out(first_ms, kernels, tmp_path):
    warehouse = load_ranks(tmp_path, steps_of(first_ms, 10, 10, 10))
    page, summary = warehouse.report().read_text(encoding="utf-8"), warehouse.summary()
    assert set(figures_of(page)["kernels"]["layout"]["yaxis"]["ticktext"]) == kernels
    assert set(warehouse.plot("kernels").layout.yaxis.ticktext) == kernels
    assert {row["kernel"] for row in records(warehouse.sql(sql_of(page, "kernels")))} == kernels
    assert set(re.findall(r"k\d+", summary)) == kernels
    is_said = ["In the typical steps only" in page, "in the typical steps" in summary]
    assert is_said == [first_ms == 500] * 2


def test_a_typical_steps_gpu_time_has_the_wait_before_its_first_kernel(tmp_path):
    rows = load_ranks(tmp_path, steps_of(500, 10)).analysis("_report_gpu_time")
    assert rows.select("compute_frac, idle_frac").fetchall() == [(0.5, 0.5)]


def test_a_page_that_cannot_tell_is_not_green(tmp_path):
    warehouse = load_ranks(tmp_path, [step(1, 0, MS), span("cpu_op", "aten::mm", 0, MS)])
    page = warehouse.report().read_text(encoding="utf-8")
    assert 'class="finding clear"' not in page
    for text in (html.unescape(page), html.unescape(warehouse._repr_html_()), warehouse.summary()):
        assert "the host's own code is not judged" in text


def test_a_comparison_has_the_warnings_of_diff(tmp_path):
    load_ranks(tmp_path, steps_of(10, 10), steps_of(10, 10), run="two")
    warehouse = load_ranks(tmp_path, steps_of(10, 10), run="one")
    assert "ranks differ" in warehouse.report(baseline="two").read_text(encoding="utf-8")
    assert "ranks differ" not in warehouse.report(baseline="one").read_text(encoding="utf-8")
