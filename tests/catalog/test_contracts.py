"""Every header in the catalogue, held against what its query really returns."""

import re
import shutil
from collections import Counter

import pytest
import sqlglot
from sqlglot.optimizer.scope import traverse_scope

import tracelake
from tests.support import load_ranks, step
from tracelake.catalog.catalog import Catalog
from tracelake.catalog.references import BUILT_IN, as_queries, built_in_references, tables_in
from tracelake.query import binder, builder, queries, shards
from tracelake.warehouse.layout import Layout

# Runs of several ranks, which are also computed rank by rank.
SHARDED_RUNS = (
    "two_captures",
    "simulated_jax",
    "gpu_time",
    "memory",
    "roofline",
    "linked",
    "dumps_and_traces",
)
CATALOG = Catalog()
GET_VARIABLE = re.compile(r"getvariable\('(\w+)'\)")


@pytest.fixture(scope="session")
def root(examples):
    root = examples.path.parent
    # A copy, so that no stored result of a whole run can stand in for a rank's.
    shutil.copytree(root / "wh", root / "by_rank", ignore=shutil.ignore_patterns("derived"))
    return root


@pytest.fixture(scope="session")
def warehouses(examples, root):
    return examples, tracelake.open(root / "by_rank")


def text_breaches(entry, catalog):
    if not entry.summary:
        yield "summary: there is none"
    if entry.table:
        return
    try:
        parsed = sqlglot.parse(as_queries(entry.text), read="duckdb")
        statements = [s for s in parsed if s and not isinstance(s, sqlglot.exp.Semicolon)]
        if not all(isinstance(s, sqlglot.exp.Query) for s in statements):
            yield "syntax: not a query"
        elif (read := tables_by_sqlglot(statements)) != tables_in(entry.text):
            yield f"references: sqlglot finds {read}, not {tables_in(entry.text)}"
    except sqlglot.errors.SqlglotError as error:
        yield f"syntax: {error}"
    for name, need in catalog.needs(entry).items():
        if name != need.view:
            yield f"pin: reads {name}, not {need.view}"
    for source in entry.doubts:
        if "doubt" not in catalog.get(source).types:
            yield f"doubts: {source} has no such column"
    yield from parameter_breaches(entry, catalog)


def tables_by_sqlglot(statements):
    return {
        table.name
        for statement in statements
        for scope in traverse_scope(statement)
        for table in scope.tables
        if table.name and table.name not in scope.cte_sources and table.db != "recurring"
    }


def parameter_breaches(entry, catalog):
    read = Counter(GET_VARIABLE.findall(entry.text))
    if set(read) != {parameter.name for parameter in entry.parameters}:
        yield f"param: reads {sorted(read)}, which is not what it declares"
    for parameter in entry.parameters:
        reading = f"coalesce(getvariable('{parameter.name}'), {parameter.default or ''}"
        with_default = entry.text.count(reading + ")")
        if parameter.default is None and reading in entry.text:
            yield f"default: {parameter.name} has one that is not declared"
        if parameter.default is not None and with_default != read[parameter.name]:
            yield f"default: {parameter.name} is not always read with {parameter.default}"
        namesakes = {p for e in catalog.entries for p in e.parameters if p.name == parameter.name}
        if len(namesakes) > 1:
            yield f"meaning: {parameter.name} is declared differently elsewhere"


def result_breaches(entry, whole, by_rank):
    result = whole.sql(f"FROM {entry.view}")
    real = list(zip(result.columns, map(unspaced, result.types), strict=True))
    if entry.is_public or entry.columns or (entry.is_stored and entry.is_built_in):
        if real != [(column.name, unspaced(column.type)) for column in entry.columns]:
            yield f"columns: they are {real}"
        if not entry.grain:
            yield "grain: there is none"
    if entry.is_public and ("run" in result.columns) == (entry.scope == "runs"):
        yield "scope: a result has a `run` column unless it compares runs"
    rows = result.fetchall()
    if entry.is_public and not rows:
        yield "rows: none in any run of the examples"
    places = [result.columns.index(column) for column in entry.grain]
    if places and len({repr([row[i] for i in places]) for row in rows}) < len(rows):
        yield "grain: it repeats"
    for check in entry.checks:
        if offender := result.filter(f"NOT ({check})").limit(1).fetchall():
            yield f"check: {check} fails for {offender}"
    if entry.scope == "rank":
        run_place = result.columns.index("run")
        for run in SHARDED_RUNS:
            expected = [row for row in rows if row[run_place] == run]
            if expected and comparable(rank_by_rank(by_rank, entry, run)) != comparable(expected):
                yield f"scope: the ranks of {run} do not concatenate to the whole"
                break


def unspaced(sql_type):
    return str(sql_type).replace(" ", "")


def rank_by_rank(warehouse, entry, run):
    """In two shards, stored as files and with nothing skipped, as a large run is computed."""
    recorded = Layout(warehouse.path).read().run(run)
    first = recorded.ranks()[0]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(builder, "SMALL_RECORDS", 0)
        halves = [shards.Shard(run, range(first + 1)), shards.Shard(run, range(first + 1, 100))]

        def split(_run, wanted=range(100)):
            return [half for half in halves if any(map(half.holds, wanted))]

        for module in (binder, queries):
            patch.setattr(module, "split", split)
        groups = [first], recorded.ranks()[1:]
        parts = [warehouse.analysis(entry.view, run=run, ranks=ranks) for ranks in groups]
    return [row for part in parts for row in part.fetchall()]


def comparable(rows):
    """Sums of floats depend on their order in the last digits."""
    return Counter(repr([f"{v:.9g}" if isinstance(v, float) else v for v in row]) for row in rows)


def breaches(entry, catalog, whole, by_rank):
    yield from text_breaches(entry, catalog)
    if not entry.macros:
        yield from result_breaches(entry, whole, by_rank)


@pytest.mark.parametrize("entry", CATALOG.entries, ids=lambda entry: entry.view)
def test_the_header_is_true(entry, warehouses):
    assert list(breaches(entry, CATALOG, *warehouses)) == []


def test_the_remembered_references_are_current():
    assert BUILT_IN.read_text() == built_in_references(), "Run `make docs`."


@pytest.fixture(scope="module")
def one_run(tmp_path_factory):
    steps = [step(1, 0, 1000)]
    return load_ranks(tmp_path_factory.mktemp("one_run"), steps, steps, run=SHARDED_RUNS[0]).path


HONEST = """\
-- summary: Steps of each rank.
-- scope: rank
-- grain: run, rank
-- param: weight BIGINT = 2 What each counts for.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: score BIGINT Weighted count.
-- check: score > 0
SELECT run, rank, count(*) * coalesce(getvariable('weight'), 2) AS score
FROM steps_v1
GROUP BY run, rank
"""


@pytest.mark.parametrize(
    ("truth", "lie", "caught"),
    [
        ("", "", []),
        ("-- summary: Steps of each rank.\n", "", ["summary"]),
        ("score BIGINT", "score INTEGER", ["columns"]),
        ("column: score", "column: points", ["columns"]),
        ("grain: run, rank", "grain: run", ["grain"]),
        ("score > 0", "score > 2", ["check"]),
        ("count(*)", "count(*) OVER (PARTITION BY run)", ["scope"]),
        ("scope: rank", "scope: runs", ["scope"]),
        ("= 2", "= 3", ["default"]),
        (" = 2", "", ["default"]),
        ("-- param: weight BIGINT = 2 What each counts for.\n", "", ["param"]),
        ("weight", "short_gap_ns", ["meaning"]),
        ("steps_v1", "steps", ["pin"]),
        ("GROUP BY", "WHERE rank < 0 GROUP BY", ["rows"]),
    ],
)
def test_the_walk_catches_a_false_header(one_run, tmp_path, truth, lie, caught):
    (tmp_path / "mine.v1.sql").write_text(HONEST.replace(truth, lie))
    catalog = Catalog(tmp_path)
    opened = [tracelake.open(one_run, sql_dir=tmp_path) for _ in ("whole", "by rank")]
    found = breaches(catalog.get("mine"), catalog, *opened)
    assert [breach.partition(":")[0] for breach in found] == caught


def test_no_result_of_a_large_run_plans_much_sql_over_and_over():
    """A view is planned again wherever it is named. Store one that has many readers."""
    catalog = Catalog()
    code = {entry: re.sub("--.*", "", entry.text) for entry in catalog.closure(catalog.entries)}

    def inlined(entry):
        for name, need in catalog.needs(entry).items():
            if not (need.table or need.is_stored):
                times = len(re.findall(rf"\b{name}\b", code[entry])) or 1
                yield from [*([] if need.macros else [need]), *inlined(need)] * times

    for entry in catalog.entries:
        views = list(inlined(entry))
        repeated = sum(len(code[view]) for view in views) - sum(len(code[v]) for v in set(views))
        assert repeated < 60_000, entry.view
