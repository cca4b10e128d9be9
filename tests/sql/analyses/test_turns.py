"""Simulated GPU ranks whose hosts hold each other up in turns."""

from itertools import count

import pytest

from tests.graphs.jobs import call, gpu, label, marker, nccl
from tests.support import by_code, load_ranks


def lockstep(*steps):
    """In each step, every rank runs its program, which returns when it ends, and then reduces."""
    ranks, now, ids = [[] for _ in steps[0]], 0, count(1)
    for number, programs in enumerate(steps):
        ends = [program(events, now, ids) for events, program in zip(ranks, programs, strict=True)]
        end = max(ends) + 100
        for events, at in zip(ranks, ends, strict=True):
            launched = next(ids)
            events += [
                marker(now, end, number),
                call("cudaLaunchKernel", at, at + 2, launched),
                nccl(at + 5, end - 2, correlation=launched, Seq=number),
                call("cudaDeviceSynchronize", at + 3, end),
            ]
        now = end
    return ranks


def generating(tokens, us_each=500, name="generate"):
    """The host takes far longer over a token than the GPU."""

    def program(events, start, ids):
        for at in range(start + us_each, start + us_each * (tokens + 1), us_each):
            number = next(ids)
            events.append(call("cudaLaunchKernel", at - 20, at - 18, number))
            events.append(gpu("decode", at - 15, at - 5, correlation=number))
        events += [label(name, start, at)] if name else []
        return at

    return program


def saving(events, start, ids):
    """After its work, it copies to pageable memory for 10 ms, and writes for 40 ms."""
    at, number = generating(20)(events, start, ids), next(ids)
    copy = "Memcpy DtoH (Device -> Pageable)"
    events += [
        label("save", at, at + 50_000),
        call("cudaMemcpyAsync", at + 1, at + 10_000, number),
        gpu(copy, at + 5, at + 9_998, correlation=number, cat="gpu_memcpy"),
    ]
    return at + 50_000


def findings(tmp_path, *steps):
    return by_code(load_ranks(tmp_path, *lockstep(*steps)))


@pytest.mark.parametrize("name", ["generate", None])
def test_more_tokens_on_changing_ranks_are_uneven_work_though_the_gpu_is_idle(tmp_path, name):
    short, long = generating(20, name=name), generating(60, name=name)
    found = findings(tmp_path, *[[short, long], [long, short]] * 3)["work_imbalance"]
    assert f"more launches (above all in {name or 'untraced host time'})" in found["title"]
    assert found["cost_ns"] == pytest.approx(20 * 500e3, rel=0.05)


def test_the_same_tokens_in_more_time_are_no_uneven_work(tmp_path):
    quick, slow = generating(20), generating(20, us_each=900)
    assert "work_imbalance" not in findings(tmp_path, *[[quick, slow], [slow, quick]] * 3)


def test_a_checkpoints_copies_are_counted_once(tmp_path):
    usual = [generating(20)] * 2
    found = findings(tmp_path, *[usual, usual, usual, [saving, usual[1]]] * 2, usual)
    assert found["host_stalls"]["cost_ns"] == pytest.approx(2 * 40e6 / 8, rel=0.02)
    assert found["outlier_steps"]["cost_ns"] == pytest.approx(2 * 10e6 / 8, rel=0.02)
    assert "copies of pageable memory" in found["outlier_steps"]["advice"]
    assert "pageable_copies" not in found
