"""No query pairs every step, or every rank, with every other. Rows are counted, and not timed."""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from fixtures.gpu_job import Job, SlowKernels, simulate
from tests.support import load
from tracelake.query import builder, sessions

JOB = Job(steps=4, layers=1, stragglers=(SlowKernels(1, 2),))
GROWTH = 12
# The first step is left out of much, and a handful of rows says nothing of growth.
ALLOWANCE, FEWEST_ROWS = 1.5, 16
PROFILING = "SET enable_profiling = json; SET profiling_coverage = 'ALL';"
ALL_PAIRS = """\
SELECT a.run, sum(a.start_ns % b.end_ns) FROM _step_spans AS a, _step_spans AS b GROUP BY ALL
"""


def most_rows(operators):
    own = (
        max(each.get("intermediate_rows", 0), most_rows(each.get("children", [])))
        for each in operators
    )
    return max(own, default=0)


def widest_points(job, root):
    """For each answer and stored result, the most rows that one operator of its plan gives."""
    simulate(job).write(root / "job")
    (root / "sql").mkdir()
    (root / "sql/all_pairs.sql").write_text(ALL_PAIRS)
    warehouse = load(root / "job", root, jobs=1, sql_dir=root / "sql")
    found, execute, plan = Counter(), sessions.execute, root / "plan.json"
    profiled = f"{PROFILING} SET profiling_output = '{plan}';"

    def note(name):
        found[name] = max(found[name], most_rows(json.loads(plan.read_text())["operator"]))

    def profile(cursor, origin, sql):
        is_result = sql.startswith("COPY")
        execute(cursor, origin, profiled + sql if is_result else sql)
        if is_result:
            note(Path(origin).stem)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(builder, "SMALL_RECORDS", 0)  # As a large run is planned.
        patch.setattr(sessions, "execute", profile)
        for (name,) in warehouse.list().select("name").fetchall():
            warehouse.sql(f"{profiled} CREATE TEMP TABLE answer AS FROM {name}")
            note(name)
    return found


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return widest_points(JOB, tmp_path_factory.mktemp("base"))


@pytest.mark.parametrize("option", ["steps", "data_parallel"])
def test_only_a_planted_query_grows_faster_than_the_job(base, option, tmp_path):
    grown = widest_points(replace(JOB, **{option: GROWTH * getattr(JOB, option)}), tmp_path)
    bound = {name: ALLOWANCE * GROWTH * max(rows, FEWEST_ROWS) for name, rows in base.items()}
    faster = {name: (base[name], grown[name]) for name in bound if grown[name] > bound[name]}
    assert list(faster) == ["all_pairs"], faster
