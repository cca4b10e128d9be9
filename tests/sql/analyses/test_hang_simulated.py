"""Verdicts on simulated NCCL jobs, against the faults that were put into them."""

import pytest

import tracelake
from fixtures.nccl_job import Fault, simulate
from tests.support import records

# A job takes over a second, so the suite has one or two of each fault. Any seed can be tried.
SEEDS = {
    Fault.NONE: [0],
    Fault.STUCK: [9],  # active-only, with the members of finished batches
    Fault.TWO_STUCK: [0],
    Fault.STUCK_WITHOUT_DUMP: [0, 2],  # one rank without a dump, and two
    Fault.KERNEL_NEVER_ENDS: [0],
    Fault.KERNEL_NEVER_STARTS: [1],
    Fault.WRONG_OP: [29],  # counters that count sends, beside drifting clocks
    Fault.WRONG_SIZE: [0],  # no majority
    Fault.WRONG_DTYPE: [0],
    Fault.SKIPPED_CALL: [2],  # in a circle, with too little history
    Fault.SWAPPED_ORDER: [7],
    Fault.MISSING_SEND: [5],
    Fault.NETWORK_STALL: [12],
}
CASES = [(fault, seed) for fault in Fault for seed in SEEDS[fault]]
LEFTOVER_CASES = [(Fault.STUCK_WITHOUT_DUMP, 0), (Fault.STUCK_WITHOUT_DUMP, 2)]


def diagnose(folder, cases):
    """The verdict rows of each (fault, seed, with_leftovers), all as runs of one warehouse."""
    runs = {}
    for case in cases:
        fault, seed, with_leftovers = case
        run = f"{fault}_{seed}{'_leftovers' * with_leftovers}"
        dumps = simulate(fault, seed).write(folder / run, with_leftovers=with_leftovers)
        runs[case] = records(tracelake.ingest(dumps, folder / "wh", run=run, quiet=True).hang())
    return runs


def check(scenario, rows):
    if scenario.fault == Fault.NONE:
        assert conclusions(rows) == [["healthy", False, [], [], []]]
        return
    roots = [row for row in rows if row["is_root_cause"]]
    assert rows[: len(roots)] == roots
    assert {row["verdict"] for row in roots} == {scenario.answer.verdict}
    injected = set(scenario.injected_ranks)
    culprits = {rank for row in roots for rank in row["culprit_ranks"]}
    suspects = {rank for row in roots for rank in row["suspect_ranks"]}
    if scenario.answer.is_decidable:
        assert culprits == injected
    else:
        assert culprits <= injected <= culprits | suspects
    for row in roots:
        assert not set(row["culprit_ranks"]) & set(row["victim_ranks"])
        if scenario.hosts and not culprits & set(scenario.lost_ranks):
            assert set(row["culprit_hosts"]) == {scenario.hosts[r] for r in row["culprit_ranks"]}


def conclusions(rows):
    columns = ("verdict", "is_root_cause", "culprit_ranks", "suspect_ranks", "victim_ranks")
    return [[row[column] for column in columns] for row in rows]


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    cases = [(*case, False) for case in CASES]
    cases += [(*case, True) for case in LEFTOVER_CASES]
    return diagnose(tmp_path_factory.mktemp("jobs"), cases)


@pytest.mark.parametrize(("fault", "seed"), CASES)
def test_the_verdict_names_the_injected_fault(verdicts, fault, seed):
    check(simulate(fault, seed), verdicts[fault, seed, False])


@pytest.mark.parametrize(("fault", "seed"), LEFTOVER_CASES)
def test_a_leftover_of_an_earlier_attempt_changes_no_verdict(verdicts, fault, seed):
    check(simulate(fault, seed), verdicts[fault, seed, True])
    assert conclusions(verdicts[fault, seed, True]) == conclusions(verdicts[fault, seed, False])
