"""Leaks and failures in simulated loops that are more than forward, backward and one optimizer."""

import pickle
from random import Random

import pytest

from fixtures.allocator import Allocator, OutOfMemory
from fixtures.allocator.allocator import MIB
from tests.support import by_code, load, rows

TORCH = "/env/site-packages/torch/"


def frame(filename, line, name):
    return {"filename": filename, "line": line, "name": name}


def in_loop(line):
    return [frame("train.py", line, "main")]


def in_model(line, caller=1):
    call = frame(f"{TORCH}nn/modules/module.py", 9, "_call_impl")
    return [frame("model.py", line, "forward"), call, *in_loop(caller)]


def forward(memory, caller=1, mib=10):
    """The batch, and twelve activations."""
    batch = memory.allocate(2 * MIB, in_loop(caller))
    return [batch, *(memory.allocate(mib * MIB, in_model(n % 3, caller)) for n in range(12))]


def release(memory, blocks):
    for block in blocks:
        memory.free(block, [])


def update(memory, held):
    release(memory, [memory.allocate(5 * MIB, []), *held])
    memory.annotate("START", "Optimizer.step#Adam.step")
    memory.annotate("END", "Optimizer.step#Adam.step")


def steps(memory, count, leak_mib=lambda _: 0, profiled=0):
    for number in range(count):
        if number < profiled:
            memory.annotate("START", f"ProfilerStep#{number}")
        update(memory, forward(memory))
        if leak_mib(number):
            memory.allocate(leak_mib(number) * MIB, in_loop(90))
        if number < profiled:
            memory.annotate("END", f"ProfilerStep#{number}")
    return memory


def loaded(tmp_path, *ranks):
    for rank, memory in enumerate(ranks):
        memory.write(tmp_path / "job" / f"rank{rank}.pickle")
    return load(tmp_path / "job", tmp_path)


def rates_mib(tmp_path, memory):
    found = rows(loaded(tmp_path, memory), "SELECT point_growth_bytes FROM memory_growth")
    return [rate / MIB for (rate,) in found]


def test_two_optimizers_of_one_class_hide_no_leak(tmp_path):
    memory = Allocator(2**40)
    for _ in range(8):
        generated = forward(memory, caller=1)
        update(memory, forward(memory, caller=2))
        memory.allocate(4 * MIB, in_model(0, caller=3))
        update(memory, generated)
    assert rates_mib(tmp_path, memory) == [4]


@pytest.mark.parametrize(
    ("leak_mib", "profiled", "rates"),
    [
        (lambda n: 3 * (n >= 10), 4, [3]),
        (lambda n: 3 * (n < 5), 4, []),
        (lambda n: 3 * (n >= 24), 0, [3]),
        (lambda n: 900 if n == 2 else 2 * (n > 2), 0, [2]),
        (lambda n: 29 * (n % 6 == 4), 0, [pytest.approx(29 / 6, rel=0.15)]),
    ],
    ids=["after_profiler", "only_under_profiler", "late", "after_a_jump", "each_epoch"],
)
def test_a_leak_has_the_rate_at_which_it_goes_on(tmp_path, leak_mib, profiled, rates):
    assert rates_mib(tmp_path, steps(Allocator(2**40), 30, leak_mib, profiled)) == rates


@pytest.mark.parametrize(
    ("function", "severity", "advice"),
    [("_init_group", "medium", "an optimizer's state"), ("step", "high", "what keeps")],
)
def test_state_of_parameters_that_are_first_used_late_need_be_no_leak(
    tmp_path, function, severity, advice
):
    memory = Allocator(2**40)
    for _ in range(6):
        steps(memory, 1)
        memory.allocate(8 * MIB, [frame(f"{TORCH}optim/adam.py", 9, function), *in_loop(5)])
    found = by_code(loaded(tmp_path, memory))["memory_growth"]
    assert found["severity"] == severity and advice in found["advice"]


def test_steps_count_though_some_are_logged_and_a_second_loop_follows(tmp_path):
    memory = Allocator(2**40)
    for number in range(30):
        update(memory, forward(memory, caller=1 + (number >= 18)))
        release(memory, [memory.allocate(MIB, in_loop(8)) for _ in range(number % 2)])
        if number >= 18:
            memory.allocate(3 * MIB, in_loop(90))
    assert rates_mib(tmp_path, memory) == [3]


def test_tasks_that_are_drawn_at_random_are_all_steps(tmp_path):
    memory, random = Allocator(2**40), Random(1)
    for _ in range(30):
        update(memory, forward(memory, caller=random.randrange(3)))
        memory.allocate(3 * MIB, in_loop(90))
    assert rates_mib(tmp_path, memory) == [3]


def failure(tmp_path, *ranks):
    return by_code(loaded(tmp_path, *ranks))["out_of_memory"]


def exhaust(memory, work):
    with pytest.raises(OutOfMemory):
        work(memory)
    return memory


@pytest.mark.parametrize(
    ("afterwards", "severity"),
    [
        (lambda m: release(m, forward(m)), "low"),
        (lambda m: [release(m, [m.allocate(512, in_loop(7))]) for _ in range(8)], "critical"),
    ],
    ids=["model", "handler"],
)
def test_a_failure_is_survived_only_if_work_follows(tmp_path, afterwards, severity):
    memory = exhaust(Allocator(300 * MIB), lambda m: m.allocate(400 * MIB, in_loop(2)))
    afterwards(memory)
    assert failure(tmp_path, memory)["severity"] == severity


@pytest.mark.parametrize(
    ("work", "advice"),
    [
        (lambda m: forward(m, mib=40), "Earlier steps peaked at"),
        (lambda m: [forward(m, caller=2, mib=4) for _ in range(99)], "with no backward pass"),
        (lambda m: [forward(m, mib=4) for _ in range(99)], "Earlier steps peaked at"),
        (lambda m: steps(m, 999, lambda _: 2), "keeps growing: fix that first"),
    ],
    ids=["long_batch", "evaluation", "more_views", "leak"],
)
def test_a_small_leak_is_blamed_only_once_it_fills_the_device(tmp_path, work, advice):
    memory = exhaust(steps(Allocator(500 * MIB), 30, lambda _: 2), work)
    assert advice in failure(tmp_path, memory)["advice"]


def test_a_rank_that_cannot_reserve_what_its_peers_do_shares_its_gpu(tmp_path):
    crowded = exhaust(Allocator(60 * MIB), forward)
    found = by_code(loaded(tmp_path, steps(Allocator(500 * MIB), 1), crowded))
    assert list(found) == ["out_of_memory"]
    assert "Other ranks could reserve" in found["out_of_memory"]["advice"]


@pytest.mark.parametrize(("mib", "advice"), [(200, "nvidia-smi"), (9000, "tensor's shape")])
def test_a_first_small_request_that_fails_points_at_another_process(tmp_path, mib, advice):
    memory = exhaust(Allocator(100 * MIB), lambda m: m.allocate(mib * MIB, in_loop(1)))
    assert advice in failure(tmp_path, memory)["advice"]


def keeping_the_last_graph(memory):
    held = []
    while True:
        previous, held = held, forward(memory, caller=2, mib=25)
        release(memory, previous)


def keeping_outputs(memory):
    while True:
        release(memory, forward(memory, caller=2, mib=4)[:-1])


def concatenating(memory):
    held = []
    for count in range(1, 99):
        release(memory, forward(memory, caller=2, mib=1))
        previous, held = held, [memory.allocate(20 * count * MIB, in_loop(70))]
        release(memory, previous)


def lengthening(memory):
    held = []
    for count in range(1, 99):
        previous, held = held, [memory.allocate(20 * count * MIB, in_loop(70))]
        update(memory, previous)


@pytest.mark.parametrize(
    ("work", "said", "unsaid"),
    [
        (keeping_the_last_graph, "from 1 earlier call of modules", "to the host"),
        (keeping_outputs, "move the outputs to the host", ".item()"),
        (concatenating, "train.py:70 in main is replaced by a larger", "no_grad"),
        (lengthening, "On GPU 0", "is replaced"),
    ],
)
def test_an_evaluation_is_told_what_it_keeps(tmp_path, work, said, unsaid):
    advice = failure(tmp_path, exhaust(steps(Allocator(500 * MIB), 5), work))["advice"]
    assert said in advice and unsaid not in advice


def test_a_workspace_that_cudnn_can_do_without_is_not_fatal(tmp_path):
    stack = [frame("??", 0, "at::native::generate_and_filter_plans(cudnnContext*)"), *in_model(1)]
    memory = exhaust(steps(Allocator(500 * MIB), 2), lambda m: m.allocate(600 * MIB, stack))
    found = failure(tmp_path, memory)
    assert found["severity"] == "low" and "PyTorch catches that" in found["title"]


def fragmented():
    """Four segments, each with 70 MiB held and 50 free, and a request for 100."""
    memory = Allocator(500 * MIB)
    for block in [memory.allocate(120 * MIB, in_loop(3)) for _ in range(4)]:
        release(memory, [block])
        memory.allocate(70 * MIB, in_loop(4))
    return exhaust(memory, lambda m: m.allocate(100 * MIB, in_loop(6))).snapshot()


def advice_on(tmp_path, snapshot):
    (tmp_path / "rank0.pickle").write_bytes(pickle.dumps(snapshot))
    return by_code(load(tmp_path / "rank0.pickle", tmp_path))["out_of_memory"]["advice"]


@pytest.mark.parametrize(("pools", "advice"), [(1, "in one private pool"), (2, "share one")])
def test_graphs_can_share_a_pool_only_if_they_have_several(tmp_path, pools, advice):
    snapshot = fragmented()
    for number, segment in enumerate(snapshot["segments"]):
        segment["segment_pool_id"] = (0, 1 + number % pools)
    assert advice in advice_on(tmp_path, snapshot)


def rounding_up(snapshot):
    snapshot["allocator_settings"]["roundup_power2_divisions"] = {"1": 0, "2": 2}
    for segment in snapshot["segments"]:
        held, spare = segment["blocks"]
        segment["blocks"] = [held | {"size": held["size"] + spare["size"]}]


def deferring_frees(snapshot):
    for segment in snapshot["segments"]:
        segment["blocks"][1]["state"] = "active_pending_free"


@pytest.mark.parametrize(
    ("change", "advice"), [(rounding_up, "210 MB is rounding"), (deferring_frees, "kept 210 MB")]
)
def test_unused_memory_that_expandable_segments_would_not_free(tmp_path, change, advice):
    snapshot = fragmented()
    change(snapshot)
    said = advice_on(tmp_path, snapshot)
    assert advice in said and "expandable" not in said
