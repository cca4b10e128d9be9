"""Simulated ranks that do different work, and are no pipeline."""

from tests.graphs.jobs import call, gpu, marker, nccl
from tests.support import load_ranks, records, rows


def stepping(*work):
    """Each of `work` is a kernel's name, or None for a collective, and its end in a 10 ms step."""
    events = []
    for step in range(4):
        at, start = 10_000 * step, 20
        events.append(marker(at, at + 10_000, step))
        for place, (name, end) in enumerate(work):
            number = 10 * step + place + 1
            times = at + start, at + end
            events.append(call("cudaLaunchKernel", at + place, at + place + 1, number))
            events.append(
                gpu(name, *times, correlation=number)
                if name
                else nccl(*times, correlation=number, Seq=end + at)
            )
            start = end + 1
        events.append(call("cudaDeviceSynchronize", at + 10, at + start))
    return events


def test_a_trainer_is_no_slow_peer_of_ranks_that_use_its_kernel_for_a_moment(tmp_path):
    trainer = stepping((None, 3000), ("gemm", 9900), (None, 9990))
    generator = stepping(("gemm", 50), ("decode", 2950), (None, 3000), (None, 9990))
    warehouse = load_ranks(tmp_path, trainer, generator, generator)
    assert rows(warehouse, "SELECT role FROM rank_roles") == [(0,), (1,), (1,)]
    titles = {row["code"]: row["title"] for row in records(warehouse.findings())}
    assert "straggler" not in titles
    assert (
        "69% of the step on ranks 1-2, and 29% of the step on rank 0" in titles["pipeline_bubbles"]
    )
