"""Queries and files as people write them."""

import pytest

import tracelake
from tests.support import cli, rows

pytestmark = pytest.mark.usefixtures("loaded")
CALLS = "SELECT sum(calls) FROM kernel_stats"


def printed(*arguments):
    result = cli("sql", *arguments, "--format", "csv")
    assert result.status == 0, result.err
    return result.out.splitlines()[1:]


@pytest.mark.parametrize(
    ("query", "value", "answer"),
    [
        ("SELECT 7 > $x * 10", "0.6", "true"),
        ("SELECT count(*) FROM range(3) AS t(n) WHERE n >= $x", "0.4", "2"),
        ("SELECT '1.10' = $x", "1.10", "true"),
        ("SELECT $x", "1.10", "1.10"),
        ("SELECT round(1.234::DOUBLE, $x)", "2.0", "1.23"),
        ("SELECT true AND $x <> 'base'", "1e-4", "true"),
        (
            "SET VARIABLE r = $x; SET VARIABLE steps = [1]; "
            "SELECT max(getvariable('r')) FROM kernel_stats",
            "a",
            "a",
        ),
    ],
)
def test_a_fraction_is_not_rounded_and_a_name_stays_text(query, value, answer):
    assert printed(query, "--set", f"x={value}") == [answer]


@pytest.mark.parametrize(
    "query",
    [
        f"{CALLS}; -- é; all\n",
        f"{CALLS} WHERE name <> 'é';\n-- SELECT 2;",
        f"SELECT 1; {CALLS}",
        f"SET VARIABLE steps = [1]; RESET VARIABLE steps; {CALLS}",
        'SELECT sum(calls) AS "a--b" FROM kernel_stats',
    ],
)
def test_comments_and_earlier_statements_change_nothing(query):
    assert printed(query) == printed(CALLS)


@pytest.mark.parametrize(
    "setter",
    [
        "SET VARIABLE STEPS = [1]",
        "/* Set variable so that */ SET VARIABLE steps = [1]",
        "CREATE TEMP TABLE t AS SELECT 1; SET VARIABLE r = (FROM t); SET VARIABLE steps = [1]",
        "CREATE TEMP VIEW v AS FROM kernel_stats; SET VARIABLE steps = [1]",
        "SET VARIABLE steps = (SELECT [max(step)] FROM steps_v1 WHERE step = 1)",
        "SET VARIABLE one = 1; SET VARIABLE steps = [getvariable('one')]",
    ],
)
def test_a_parameter_is_set_however_that_is_written(setter):
    assert printed(f"{setter}; {CALLS}") == printed(CALLS, "--set", "steps=1") != printed(CALLS)


def test_a_parameter_cannot_change_within_a_query():
    query = f"CREATE TEMP TABLE a AS {CALLS}; SET VARIABLE steps = [1]; FROM a"
    assert "Set it first" in cli("sql", query).err


def test_a_stored_result_follows_its_parameter_or_says_why_not(tmp_path):
    body = "-- stored: yes\nSELECT run, getvariable('mindur') AS n FROM runs"
    (tmp_path / "own").mkdir()
    (tmp_path / "own/my_a.v1.sql").write_text(f"-- param: minDur BIGINT The least.\n{body}")
    (tmp_path / "own/my_b.v1.sql").write_text(body)
    warehouse = tracelake.open(sql_dir=tmp_path / "own")
    for least in (1, 2):
        assert warehouse.sql("SELECT max(n) FROM my_a", minDur=least).fetchall() == [(least,)]
    with pytest.raises(tracelake.TracelakeError, match="Declare it"):
        warehouse.sql("SET VARIABLE mindur = 1; FROM my_b")


def test_an_open_warehouse_follows_edits(tmp_path):
    (own := tmp_path / "own").mkdir()
    (own / "my_a.v1.sql").write_text("-- stored: yes\nSELECT run, _my_number() AS n FROM runs")
    warehouse = tracelake.open(sql_dir=own)
    for number in (1, 2):
        (own / "_my_macros.sql").write_text(f"CREATE MACRO _my_number() AS {number};")
        assert rows(warehouse, "SELECT max(n) FROM my_a") == [(number,)]
    rule = "SELECT run, 'own' AS code, 'Mine' AS title, 'Critical' AS severity FROM runs"
    (own / "finding_own.v1.sql").write_text(rule)
    assert warehouse.findings().select("code, severity").fetchall()[0] == ("own", "critical")


def test_an_open_warehouse_outlives_a_folder_that_cannot_be_read_again(tmp_path, capsys):
    (own := tmp_path / "own").mkdir()
    (own / "my_a.v1.sql").write_text("SELECT 1")
    warehouse = tracelake.open(sql_dir=own)
    (own / "Draft query.sql").touch()
    assert rows(warehouse, "FROM my_a") == rows(warehouse, "FROM my_a") == [(1,)]
    assert capsys.readouterr().err.count("Draft query.sql cannot name an analysis") == 1


def test_a_version_of_a_built_in_name_needs_its_columns(tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / "own/findings.v99.sql").write_text("SELECT run FROM runs")
    with pytest.raises(tracelake.TracelakeError, match="lacks its columns advice, code"):
        tracelake.open(sql_dir=tmp_path / "own").summary()


def test_a_dialect_keeps_its_meaning_or_is_refused():
    like = r"SELECT concat('a_b' LIKE 'a\_b', 'axb' NOT LIKE 'a\_b', '_' LIKE '!_' ESCAPE '!')"
    assert printed(like, "--dialect", "postgres") == ["truetruetrue"]
    ties = "SELECT 1 AS a ORDER BY a FETCH FIRST 1 ROWS WITH TIES"
    assert "no WITH TIES" in cli("sql", ties, "--dialect", "postgres").err


@pytest.mark.parametrize(("pattern", "is_idle"), [("^gem", False), ("^emm", True)])
def test_a_kernel_rule_that_matches_nothing_is_named(pattern, is_idle):
    assert cli("configure", "--kernel-rule", f"attention={pattern}").status == 0
    assert (f"'{pattern}' matches nothing" in cli("show", "kernel_families").err) == is_idle
