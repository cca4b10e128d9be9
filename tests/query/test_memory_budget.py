"""What happens when a result does not fit into the memory budget."""

import duckdb
import pytest

from tracelake import TracelakeError
from tracelake.query.builder import SMALL_RECORDS, Builder
from tracelake.query.tasks import Statement, Task
from tracelake.runtime.resources import Resources

MIB = 2**20
SETTINGS = "SELECT current_setting('threads') AS cores, current_setting('memory_limit') AS memory"
# One list cannot spill, and this one needs over 32 MiB.
HUNGRY = f"{SETTINGS}, len(list(range)) AS length FROM range(5000000)"


def chain(folder, *queries):
    """Tasks of which each waits for the one before."""
    targets = [folder / f"{n}.parquet" for n in range(len(queries))]
    statements = [
        Statement(f"query {n}", sql, frozenset(targets[:n])) for n, sql in enumerate(queries)
    ]
    return [
        Task([], statement, "run", target, SMALL_RECORDS, is_for_workers=False)
        for statement, target in zip(statements, targets, strict=True)
    ]


def build(tasks, *, jobs, is_fixed=False):
    """The cores and the memory that each task was computed with."""
    done = []
    builder = Builder(Resources(jobs, 32 * MIB, is_fixed), solve=None)
    builder.build(tasks, lambda: done.append(1))
    assert len(done) == len(tasks)
    return [duckdb.read_parquet(str(task.target)).fetchall()[0][:2] for task in tasks]


@pytest.mark.parametrize("jobs", [1, 2])
def test_only_the_hungry_task_gets_one_core_and_more_memory(tmp_path, jobs):
    before, (cores, memory), after = build(chain(tmp_path, SETTINGS, HUNGRY, SETTINGS), jobs=jobs)
    assert before == after == (jobs, "32.0 MiB")
    assert cores == 1 and float(memory.split()[0]) > 32


def test_repeated_shortages_halve_the_cores(tmp_path):
    tasks = chain(tmp_path, HUNGRY, HUNGRY, SETTINGS, HUNGRY, SETTINGS)
    assert [cores for cores, _ in build(tasks, jobs=4)] == [1, 1, 4, 1, 2]


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_users_limit_is_kept_and_the_task_is_named(tmp_path, jobs):
    with pytest.raises(TracelakeError, match=r"query 1 ran out of memory.*Raise --memory-limit"):
        build(chain(tmp_path, SETTINGS, HUNGRY), jobs=jobs, is_fixed=True)
