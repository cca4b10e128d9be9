import csv
import io
import json

import duckdb
import pytest
from rich.cells import cell_len

from tests.support import cli, kernel, write_trace
from tracelake.outputs.cells import cell
from tracelake.outputs.terminal.rows import Format, print_rows

ESCAPES = "a\x1b[2J\x9b\r\u202eb"


@pytest.fixture
def printed(capsys):
    def print_(format_, query, *values):
        print_rows(duckdb.connect().sql(query, params=list(values) or None), Format(format_))
        return capsys.readouterr().out

    return print_


def test_json_is_exact_and_keeps_structure(printed):
    query = """SELECT 1767189312000000001 AS n, [1, 2] AS l, '{"a": 1}'::JSON AS j,
        'nan'::DOUBLE AS x, NULL AS u, ? AS s"""
    assert json.loads(printed("json", query, ESCAPES)) == [
        {"n": 1767189312000000001, "l": [1, 2], "j": {"a": 1}, "x": None, "u": None, "s": ESCAPES}
    ]


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\tx"])
def test_csv_formulas_stay_text(printed, text):
    out = printed("csv", "SELECT ? AS \"=a\", -5 AS n, '-5' AS s, 'x,\"y\"' AS q", text)
    assert list(csv.reader(io.StringIO(out))) == [
        ["'=a", "n", "s", "q"],
        ["'" + text, "-5", "-5", 'x,"y"'],
    ]


def test_markdown_markup_stays_text(printed):
    out = printed("markdown", "SELECT ? AS a_b", "<b>|[x](y)*\n")
    assert out.splitlines() == ["| a_b |", "| --- |", r"| \<b\>\|\[x\](y)\*\\n |"]


def test_names_in_a_trace_cannot_control_the_terminal(tmp_path):
    write_trace(tmp_path / "job/trace.json", [kernel(ESCAPES + "[red]", 0, 10)])
    (tmp_path / "job" / "\x1b[2J.txt").write_text("hello")
    for command in (["analyze", tmp_path / "job"], ["show", "kernel_stats"]):
        result = cli(*command, "-w", tmp_path / "wh")
        assert r"a\x1b[2J\x9b\r\u202eb[red]" in result.out
        assert not set(result.out + result.err) & set("\x1b\x9b\r\u202e")


@pytest.mark.parametrize("width", [40, 80, 120])
def test_a_table_fits_and_names_every_column(printed, monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    numbers = [f"number_{n}" for n in range(9)]
    columns = ", ".join(f"range AS {name}" for name in numbers)
    out = printed("table", f"SELECT repeat('核', 99) || range AS name, {columns} FROM range(2)")
    assert max(map(cell_len, out.splitlines())) <= width
    assert all(name in out for name in numbers)


@pytest.mark.parametrize(
    ("column", "value", "text"),
    [
        ("total_ns", 999, "999 ns"),
        ("total_ns", 999_999, "1.00 ms"),
        ("start_ns", 1_767_189_312_000_256_000, "13:55:12.000256"),
        ("size_bytes", 1_500_000, "1.50 MB"),
        ("idle_frac", 0.125, "12.5%"),
        ("calls", 1234, "1,234"),
        ("rank", 1234, "1234"),
        ("ranks", [0, 1, 2, 7], "0-2,7"),
        ("idle_ns", None, "-"),
        ("name", "void at::native::fill<c10::Half>(int, float)", "fill<Half>"),
        ("name", "aten::mm", "aten::mm"),
    ],
)
def test_a_column_name_gives_the_unit(column, value, text):
    assert cell(column, value) == text
