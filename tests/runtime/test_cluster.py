"""A real Dask scheduler and worker processes, on loopback."""

import os
import signal
import socket
import sys
import threading
from concurrent.futures import CancelledError
from pathlib import Path

import pytest

import tracelake
from tests.support import FIXTURES, cli, load
from tracelake.query import shards
from tracelake.runtime import cluster

distributed = pytest.importorskip("distributed", reason="the dask extra is not installed")

JOB = [FIXTURES / "simulated_gpu", FIXTURES / "dumps/cascade/pickle"]
COMPARED = ["events", "dump_records", "sources", "problems", "gpu_events", "temporal_breakdown"]


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **options) as local, distributed.Client(local) as c:
        yield c


@pytest.fixture(autouse=True)
def _a_shard_for_each_rank(monkeypatch):
    monkeypatch.setattr(shards, "SHARD_ROWS", 1)


def contents(warehouse):
    tables = warehouse.path / "tables"
    # A run's own row holds the time of its ingest.
    files = sorted(
        p.relative_to(tables) for p in tables.rglob("*.parquet") if "runs" not in p.parts
    )
    return files, {name: warehouse.sql(f"FROM {name} ORDER BY ALL").fetchall() for name in COMPARED}


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    return contents(load(JOB, tmp_path_factory.mktemp("local"), run="job"))


def tasks_run(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_the_warehouse_equals_a_local_one_and_workers_made_it(client, expected, tmp_path):
    before = tasks_run(client)
    warehouse = load(JOB, tmp_path, run="job", scheduler=client)
    assert tasks_run(client) - before == 8  # One for each file.
    assert contents(warehouse) == expected
    assert tasks_run(client) - before >= 8 + 4  # And at least one result for each rank.


def test_the_command_takes_an_address(client, tmp_path):
    address, before = client.scheduler.address, tasks_run(client)
    result = cli("ingest", JOB[0], "-w", tmp_path / "wh", "--scheduler", address)
    assert (result.status, tasks_run(client) - before) == (0, 4)


def test_a_worker_killed_mid_run_changes_nothing(client, expected, tmp_path):
    marker = tmp_path / "killed"

    def die_at_first_staged_file():
        from tracelake.warehouse import parquet

        seal = parquet.seal

        def seal_or_die(*arguments):
            if not marker.exists():
                marker.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return seal(*arguments)

        parquet.seal = seal_or_die

    client.run(die_at_first_staged_file)
    warehouse = load(JOB, tmp_path, run="job", scheduler=client)
    assert marker.exists()
    assert contents(warehouse) == expected
    client.wait_for_workers(2)


def test_a_worker_that_cannot_see_the_files_says_so(client, tmp_path):
    hidden = str(JOB[0])

    def hide():
        threading.main_thread().real_exists = exists = Path.exists
        Path.exists = lambda path: hidden not in str(path) and exists(path)

    def reveal():
        Path.exists = threading.main_thread().real_exists

    client.run(hide)
    try:
        with pytest.raises(
            tracelake.TracelakeError, match=r"cannot see .*simulated_gpu.*same path"
        ):
            load(JOB[0], tmp_path, scheduler=client)
    finally:
        client.run(reveal)
    assert tracelake.open(tmp_path / "wh").runs().fetchall() == []


def test_a_users_sql_opens_the_users_files(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "owners.csv").write_text("rank,owner\n1,storage\n")
    header = "-- scope: rank\n-- stored: yes\n"
    query = "SELECT DISTINCT run, rank, owner FROM steps JOIN read_csv('owners.csv') USING (rank)"
    (tmp_path / "owned.sql").write_text(header + query)
    warehouse = load(JOB[0], tmp_path, run="job", scheduler=client, sql_dir=tmp_path)
    assert warehouse.analysis("owned").fetchall() == [("job", 1, "storage")]


def test_work_that_the_scheduler_cancels_gets_a_message(client):
    with pytest.raises(tracelake.TracelakeError, match="has gone"), cluster.connect(client):
        raise CancelledError


def test_an_unreachable_scheduler_gets_a_message(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:  # Ours, and not listening.
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        result = cli("ingest", JOB[0], "-w", tmp_path / "wh", "--scheduler", address)
    assert result.status == 2
    assert f"Cannot reach a Dask scheduler at {address}" in result.err


def test_a_missing_extra_gets_a_message(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    result = cli("ingest", JOB[0], "-w", tmp_path / "wh", "--scheduler", "tcp://127.0.0.1:1")
    assert (result.status, ".[dask]" in result.err) == (2, True)
