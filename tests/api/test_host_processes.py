"""The Python API inside programs that fork, pickle, and replace their streams."""

import multiprocessing
import pickle
import subprocess
import sys
from types import SimpleNamespace

import pytest

import tracelake
from tests.support import FIXTURES, load, rows

BASELINE = FIXTURES / "quirks/baseline"

FORKING = """
import multiprocessing, sys, tracelake
job, root = sys.argv[1:]
inherited = tracelake.ingest(job, f"{root}/parent", quiet=True)
inherited.analysis("steps").fetchall()

def ask(is_new):
    own = tracelake.ingest(job, f"{root}/child", quiet=True) if is_new else inherited
    return own.analysis("kernel_stats").order("ALL").fetchall()

with multiprocessing.get_context("fork").Pool(1) as pool:
    answers = pool.map_async(ask, [False, True]).get(120)
assert answers == [ask(False)] * 2 != [[], []]
"""


DROPPING = """
import gc, os, sys, tracelake
job, root = sys.argv[1:]
inherited = tracelake.ingest(job, root, quiet=True, jobs=2)
relation = inherited.analysis("steps")
relation.fetchall()
if not (child := os.fork()):
    del inherited, relation
    gc.collect()
    os._exit(0)
assert os.waitpid(child, 0)[1] == 0
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forking is unsafe elsewhere")
@pytest.mark.parametrize("program", [FORKING, DROPPING], ids=["asks", "drops"])
def test_a_forked_process_can_use_or_drop_what_it_inherited(tmp_path, program):
    command = [sys.executable, "-c", program, BASELINE, tmp_path]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr


def load_dumps(folder):
    return load(FIXTURES / "dumps/cascade/pickle", folder), len(multiprocessing.active_children())


def test_a_pools_worker_reads_pickles_and_leaves_no_process_behind(tmp_path):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        warehouse, children = pool.apply(load_dumps, [tmp_path])
    assert (rows(warehouse, "SELECT count(*) FROM sources"), children) == ([(4,)], 0)


def test_a_pickled_error_keeps_its_warehouse_with_the_run_and_the_users_analyses(tmp_path):
    (tmp_path / "sql").mkdir()
    (tmp_path / "sql/answer.v1.sql").write_text("SELECT 42 AS answer")
    first, _ = (
        tracelake.ingest(BASELINE, tmp_path / "wh", run=run, sql_dir=tmp_path / "sql", quiet=True)
        for run in ("first", "second")
    )
    pickled = pickle.dumps(tracelake.StrictError("a warning", first))
    assert b"SELECT" not in pickled
    error = pickle.loads(pickled)
    assert (str(error), error.warehouse.default_run) == ("a warning", "first")
    assert rows(error.warehouse, "FROM answer") == [(42,)]


def test_standard_error_need_only_write_and_flush(tmp_path, monkeypatch):
    written = []
    monkeypatch.setattr(sys, "stderr", SimpleNamespace(write=written.append, flush=lambda: None))
    tracelake.ingest(FIXTURES / "no_steps", tmp_path)
    assert "read 1 file" in "".join(written)
