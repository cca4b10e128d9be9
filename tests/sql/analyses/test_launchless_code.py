"""Simulated GPU jobs whose hosts stop launching for a while."""

from itertools import count

import pytest

from tests.graphs.jobs import call, gpu, label, marker, operator
from tests.sql.analyses.test_trends import WORKERS
from tests.sql.analyses.test_turns import findings, generating, lockstep
from tests.support import cli, load_ranks, records

LAUNCH = "cudaLaunchKernel"


def steps(pause, wrapper=None):
    """A kernel hides most of a pause of 10 ms. The GPU then idles through the update's 6 ms."""
    events, ids = [], count(1)
    for number in range(4):
        at = 16_020 * number
        first = next(ids)
        events += [
            marker(at, at + 16_020, number),
            call(LAUNCH, at + 2, at + 5, first),
            gpu("gemm", at + 10, at + 9_000, correlation=first),
            *pause(at + 6, at + 10_006, number),
            label("update", at + 10_010, at + 16_000),
            *([label(wrapper, at + 1, at + 16_019)] if wrapper else []),
        ]
        for start in range(at + 10_020, at + 16_000, 200):
            own = next(ids)
            events += [call(LAUNCH, start, start + 3, own)]
            events += [gpu("add", start + 5, start + 10, correlation=own)]
    return events


def on_another_thread(start, end, number):
    events = [label("parallel_apply", start, end)]
    for place in range(5):
        at, own = start + 100 * place + 100, 10_000 + 10 * number + place
        events.append(call(LAUNCH, at, at + 3, own) | {"tid": 77})
        events.append(gpu("add", at + 5, at + 10, correlation=own, stream=9))
    return events


PAUSES = {
    "workers": (on_another_thread, "mostly in update"),
    "labelled": (lambda start, end, _: [label("log", start, end)], "mostly because of log"),
    "bare": (lambda *_: [], "mostly because of the code before update"),
    "runtime": (lambda start, end, _: [call("cudaMalloc", start, end)], "mostly in update"),
    "another_each_time": (lambda start, end, n: [label("abcd"[n], start, end)], "mostly in update"),
}


@pytest.mark.parametrize("wrapper", [None, "train_step"])
@pytest.mark.parametrize("name", PAUSES)
def test_code_that_runs_beside_the_gpu_is_named_for_the_idling_after_it(tmp_path, name, wrapper):
    pause, words = PAUSES[name]
    words = words.replace("code before", f"code in {wrapper} before") if wrapper else words
    first = records(load_ranks(tmp_path, steps(pause, wrapper)).findings())[0]
    assert first["title"] == f"The GPU waits for the host, {words}"
    assert ("The host spends 10.0 ms a step" in first["advice"]) == ("because" in words)


def then(program, name, length):
    def longer(events, start, ids):
        at = program(events, start, ids)
        events.append(label(name, at, at + length))
        return at + length

    return longer


def test_a_stragglers_code_is_not_named_again_for_the_rest_of_the_hosts_time(tmp_path):
    usual = generating(20)
    found = findings(tmp_path, *[[then(usual, "log", 15_000), usual]] * 4)
    assert found["straggler"]["title"].endswith("15.0 ms a step slower than its peers, in log")
    assert "log" not in found["host_bound"]["title"] + found["host_bound"]["advice"]


def test_code_that_is_short_on_its_peers_is_not_a_stragglers_own(tmp_path):
    def scheduling(length):
        def program(events, start, ids):
            events.append(operator("schedule", start, start + length))
            return generating(20)(events, start + length, ids)

        return program

    found = findings(tmp_path, *[[scheduling(5000), scheduling(300)]] * 4)["straggler"]
    assert found["title"].endswith("in schedule") and "Compare that code" in found["advice"]


def test_one_checkpoint_on_a_straggler_is_not_what_makes_it_slow(tmp_path):
    usual = generating(20)
    slow = then(usual, "log", 3_000)
    found = findings(tmp_path, *[[slow, usual]] * 5, [then(slow, "save", 100_000), usual])
    assert found["straggler"]["title"].endswith("in log")
    assert found["straggler"]["cost_ns"] == pytest.approx(3e6, rel=0.01)
    assert "mostly in save" in found["outlier_steps"]["advice"]


def computing(host_us, gpu_us):
    def program(events, start, ids):
        own = next(ids)
        events += [label("prepare", start, start + host_us)] if host_us else []
        events += [call(LAUNCH, start + host_us, start + host_us + 2, own)]
        events += [gpu("gemm", start + host_us + 5, start + host_us + gpu_us, correlation=own)]
        events += [call("cudaDeviceSynchronize", start + host_us + 3, start + host_us + gpu_us)]
        return start + host_us + gpu_us

    return program


def test_a_quicker_host_gains_only_what_the_busiest_gpu_leaves(tmp_path):
    """Rank 0 is last, after 5 ms on its host. Rank 1's GPU works for all but 0.4 ms of the step."""
    found = findings(tmp_path, *[[computing(5000, 5300), computing(0, 10_000)]] * 4)[
        "blocking_sync"
    ]
    assert found["cost_ns"] == 405_000 and "the GPU of rank 1 has" in found["advice"]


def test_waiting_for_untraced_ranks_tells_of_the_loader_that_they_probably_share(tmp_path):
    def loading(events, start, ids):
        events.append(label(WORKERS, start, start + 5000))
        return computing(0, 1000)(events, start + 5000, ids)

    traced = lockstep(*[[loading, generating(20)]] * 5)[0]
    first = records(load_ranks(tmp_path, traced).findings())
    waiting = next(row for row in first if row["code"] == "exposed_communication")
    assert "waits 5.00 ms a step for DataLoader workers" in waiting["advice"]


def reading(is_blocking, kernel_us=800):
    """Each of ten kernels takes nearly as long as the host needs to prepare the next."""
    events, at, free, ids = [], 0, 0, count(1)
    for number in range(4):
        start = at
        for place in range(10):
            own = next(ids)
            events += [
                operator("aten::mm", at + 1, at + 990),
                call(LAUNCH, at + 980, at + 985, own),
            ]
            at += 1000
            free = max(free, at) + kernel_us
            events.append(gpu("gemm", free - kernel_us, free, correlation=own))
            if is_blocking or place == 9:
                events.append(operator("aten::item", at, free + 3))
                events.append(call("cudaStreamSynchronize", at + 1, free + 2))
                at = free + 4
        events.append(marker(start, at, number))
    return events


def test_diff_tells_of_added_calls_that_block(tmp_path):
    load_ranks(tmp_path, reading(False), run="before")
    path = load_ranks(tmp_path, reading(True), run="after").path
    words = "block the host went from 1 to 10 a step, above all in aten::item"
    assert words in cli("diff", "before", "after", "-w", path).err
    load_ranks(tmp_path, reading(True, 5000), run="slower")
    assert "block the host" not in cli("diff", "before", "slower", "-w", path).err
