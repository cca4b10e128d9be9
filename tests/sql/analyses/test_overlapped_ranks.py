"""Simulated GPU ranks whose collectives run beside their kernels, or carry uneven loads."""

from itertools import count

import pytest

from tests.graphs.jobs import call, gpu, marker, nccl
from tests.support import by_code, load_ranks, rows


def job(tmp_path, *steps, name="gemm"):
    """A step lists each rank's kernels as (start, end), and collectives with their args too."""
    ranks, now, ids = [[] for _ in steps[0]], 0, count(1)
    for number, programs in enumerate(steps):
        end = now + max(item[1] for program in programs for item in program) + 5
        for events, program in zip(ranks, programs, strict=True):
            for place, (start, stop, *more) in enumerate(program):
                at, launched = now + place / 4, next(ids)
                times, args = (now + start, now + stop), {"correlation": launched}
                events.append(call("cudaLaunchKernel", at, at + 0.1, launched))
                if more:
                    args |= {"stream": 20, "Seq": 100 * number + place} | more[0]
                    events.append(nccl(*times, range(len(ranks)), **args))
                else:
                    events.append(gpu(name, *times, **args))
            events += [marker(now, end, number), call("cudaDeviceSynchronize", now + 15, end)]
        now = end
    return load_ranks(tmp_path, *ranks)


def reducing(forward, backward, end):
    """The reduction starts with the backward pass, and may outlast it."""
    return [(20, forward), (forward + 1, backward), (forward + 1, end, {})]


@pytest.mark.parametrize(("forward", "ranks"), [(13_000, [1]), (10_500, None)])
def test_a_slow_gpu_behind_a_busy_link_is_named_if_fixing_it_gains(tmp_path, forward, ranks):
    end = forward + 20_000
    quick, slow = reducing(10_000, 20_000, end), reducing(forward, 26_000, end)
    straggler = by_code(job(tmp_path, *[[quick, slow, quick]] * 5)).get("straggler", {})
    assert straggler.get("ranks") == ranks
    assert not ranks or straggler["cost_ns"] == pytest.approx(3e6, rel=0.01)


def test_a_slow_gpu_is_noted_when_waiting_collectives_slow_its_peers_as_much(tmp_path):
    quick, slow = reducing(10_000, 43_000, 44_100), reducing(11_000, 44_000, 44_100)
    warehouse = job(tmp_path, *[[quick, slow, quick]] * 5)
    note = by_code(warehouse)["straggler"]
    assert (note["severity"], note["ranks"]) == ("note", [1])
    assert "10% longer on rank 1 than on peers, which may cost 4.01 ms" in note["title"]
    verdicts = rows(warehouse, "SELECT is_straggler FROM stragglers ORDER BY rank")
    assert verdicts == [(False,), (None,), (False,)]
    sharded = job(tmp_path / "shards", *[[quick, slow, quick]] * 5, name="fused_adam_kernel")
    assert "straggler" not in by_code(sharded)


@pytest.mark.parametrize(("floats", "words"), [(10**5, "25 calls a step"), (10**7, "Overlap it")])
def test_many_small_calls_are_to_be_merged(tmp_path, floats, words):
    calls = [(at, at + 199, {"floats": floats}) for at in range(5000, 10_000, 200)]
    warehouse = job(tmp_path, *[[[(20, 4999), *calls]] * 2] * 3)
    assert words in by_code(warehouse)["exposed_communication"]["advice"]


def routing(*loads):
    end = 5000 * max(loads)
    sizes = [{"op": "all_to_allv", "Out msg nelems": int(10**7 * load)} for load in loads]
    return [
        [(20, 5000 * load), (5000 * load + 1, end + 5000, size | {"floats": 10**7})]
        for load, size in zip(loads, sizes, strict=True)
    ]


def test_a_rank_that_receives_more_tokens_is_no_slow_gpu(tmp_path):
    findings = by_code(job(tmp_path, *[routing(1, 4, 1)] * 5))
    assert "It receives 4 times as much" in findings["straggler"]["advice"]
    assert "gets 2 times as much" in findings["exposed_communication"]["advice"]


def test_loads_that_take_a_few_values_by_chance_name_no_rank(tmp_path):
    loads = (1, 1, 1), (2, 1, 2), (2, 2, 1), (3, 1, 1), (2, 1, 2), (1, 2, 1)
    findings = by_code(job(tmp_path, *[routing(*step) for step in loads]))
    assert "work_imbalance" in findings and "straggler" not in findings


def test_a_gpu_that_is_slower_on_long_and_short_batches_alike_is_named(tmp_path):
    steps = [routing(load, 1.3 * load) for load in (1, 3) * 4]
    assert by_code(job(tmp_path, *steps))["straggler"]["ranks"] == [1]
