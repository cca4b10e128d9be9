"""Simulated traces in the form of Cuspy, the second profiler backend of PyTorch 2.16."""

import pytest

from tests.graphs.jobs import US, call, gpu, marker
from tests.support import load, load_ranks, rows, span, write_trace


def test_a_copy_gets_the_name_that_its_arguments_describe(tmp_path):
    kinds = {"copy kind": "HtoD", "src kind": "pageable", "dst kind": "device"}
    copies = [
        gpu("Memcpy", 0, 9, cat="gpu_memcpy", **kinds),
        gpu("Memcpy", 10, 19, cat="gpu_memcpy"),
    ]
    found = rows(load_ranks(tmp_path, copies), "SELECT name FROM gpu_events ORDER BY start_ns")
    assert found == [("Memcpy HtoD (Pageable -> Device)",), ("Memcpy",)]


def test_a_wait_for_an_event_without_its_stream_is_inferred(tmp_path):
    awaited = {"wait_on_stream": -1, "wait_on_cuda_event_record_corr_id": 2}
    events = [
        marker(0, 1000),
        call("cudaLaunchKernel", 0, 10, 1),
        gpu("gemm", 20, 990, correlation=1),
        call("cudaEventRecord", 30, 35, 2),
        call("cudaEventSynchronize", 40, 992, 3),
        gpu("Event Sync", 40, 992, cat="cuda_sync", stream=-1, correlation=3, **awaited),
    ]
    waits = load_ranks(tmp_path, events).analysis("_sync_waits")
    assert waits.select("end_ns - start_ns, is_inferred").fetchall() == [(952 * US, True)]


@pytest.mark.parametrize("category", ["graph_event_node", "graph_host_node"])
def test_a_graphs_nodes_are_no_spans_of_the_host(tmp_path, category):
    events = [span("cpu_op", "aten::mm", 0, 9), gpu("node", 0, 9, cat=category)]
    assert rows(load_ranks(tmp_path, events), "SELECT name FROM host_events") == [("aten::mm",)]


def test_a_binary_export_says_what_to_export_instead(tmp_path):
    write_trace(tmp_path / "job/rank0.json", [marker(0, 10)])
    (tmp_path / "job/rank1.pftrace").write_bytes(b"\x0a\x04\x40\x01\x50\x00")
    [(message,)] = rows(
        load(tmp_path / "job", tmp_path), "SELECT message FROM problems WHERE path LIKE '%pftrace'"
    )
    assert "ends in .json" in message
