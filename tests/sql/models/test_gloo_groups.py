"""Simulated meshes over gloo, whose calls do not say which group they are in."""

from random import Random

import pytest

from tests.graphs.jobs import US, label, marker, operator
from tests.graphs.test_background import MS, over_gloo
from tests.sql.analyses.test_own_work import passing
from tests.support import load, rows, span, write_trace

MEMBERS = "SELECT DISTINCT list(rank ORDER BY rank) FROM collectives GROUP BY collective_id"


def load_mesh(tmp_path, ranks, groups):
    """Each group is a description and its ranks."""
    for rank, events in enumerate(ranks):
        own = [
            {"pg_name": str(name), "pg_desc": about, "pg_size": len(members), "ranks": members}
            for name, (about, members) in enumerate(groups)
            if rank in members
        ]
        stated = {"rank": rank, "world_size": len(ranks), "pg_config": own}
        write_trace(tmp_path / f"job/{rank}.json", events, distributedInfo=stated, host_name="one")
    return load(tmp_path / "job", tmp_path)


def test_ranks_that_wait_in_different_gloo_groups_are_not_paired(tmp_path):
    """Rank 1 waits 20 ms for rank 0, and rank 3 waits 50 ms for rank 2."""
    groups = [("undefined", ranks) for ranks in ([0, 1, 2, 3], [0, 2], [1, 3], [0, 1], [2, 3])]
    ranks = [[] for _ in range(4)]
    for events, (came, ended) in zip(ranks, [(20, 21), (1, 21), (50, 51), (1, 51)], strict=True):
        for number, at in enumerate(range(0, 240, 60)):
            begun, end = (at + came) * MS, (at + ended) * MS
            events += [marker(at * MS, (at + 60) * MS, number), label("forward", at * MS, begun)]
            events += [operator("c10d::allreduce_", begun, begun + 1)]
            events += [span("user_annotation", "gloo:all_reduce", begun * US, end * US, tid=2)]
    assert sorted(rows(load_mesh(tmp_path, ranks, groups), MEMBERS)) == [([0, 1],), ([2, 3],)]


GRID = [("mesh_dp", [1, 3]), ("mesh_dp", [0, 2]), ("mesh_tp", [0, 1]), ("mesh_tp", [2, 3])]


@pytest.mark.parametrize(("early", "late"), [([0, 1], [2, 3]), ([0, 2], [1, 3])])
def test_of_two_possible_dimensions_that_whose_calls_end_together_is_taken(early, late, tmp_path):
    ranks = [[] for _ in range(4)]
    for number, at in enumerate(range(0, 40 * MS, 10 * MS)):
        for rank, events in enumerate(ranks):
            end = at + (6 if rank in early else 8) * MS
            events += [marker(at, at + 10 * MS, number), *over_gloo("all_reduce", at + MS, end)]
    assert sorted(rows(load_mesh(tmp_path, ranks, GRID), MEMBERS)) == [(early,), (late,)]


def test_ranks_that_share_no_group_with_the_first_are_matched_by_their_order(tmp_path):
    """The second pair's calls end as the first pair's next ones do, but for one in each step."""
    random, ranks = Random(0), [[] for _ in range(4)]
    for number, at in enumerate(range(0, 2000 * MS, 500 * MS)):
        ends = [at := at + random.randrange(10, 60) * MS for _ in range(8)]
        for rank, events in enumerate(ranks):
            events.append(marker(number * 500 * MS, (number + 1) * 500 * MS, number))
            for end in ends[:-1] if rank < 2 else ends[1:]:
                events += over_gloo("all_reduce", end - 2 * MS, end)
    warehouse = load_mesh(tmp_path, ranks, GRID)
    assert sorted(rows(warehouse, MEMBERS)) == [([0, 1],), ([2, 3],)]
    assert rows(warehouse, "SELECT count(*) FROM collectives") == [(4 * 4 * 7,)]


def piped(chains, is_labelled):
    """One micro-batch goes forward along each chain of ranks, and back. Senders have place 0."""
    ranks = [[marker(0, 100 * MS, 0)] for chain in chains for _ in chain]
    for chain in chains:
        stages = range(len(chain))
        hops = [("F", stage, stage + 1) for stage in stages[:-1]]
        hops += [("B", stage, stage - 1) for stage in stages[:0:-1]]
        for place, (pass_, source, target) in enumerate(hops):
            start, end = (10 * place + 1) * MS, (10 * place + 3) * MS
            for op, stage, peer in (("send", source, 1), ("recv", target, 0)):
                ranks[chain[stage]] += passing(op, peer, start, end)
                if is_labelled:
                    name = f"PP:{stage}{op.upper()}_{pass_}0"
                    ranks[chain[stage]].append(label(name, start - 1, end + 1))
    return ranks


def edges(*pairs):
    return [("pp_p2p_round_0", [*way]) for pair in pairs for way in (pair, pair[::-1])]


@pytest.mark.parametrize(
    ("chains", "groups", "is_labelled", "stages"),
    [
        (
            [(0, 2), (1, 3)],
            [("mesh_dp", [0, 1]), ("mesh_dp", [2, 3]), *edges((0, 2), (1, 3))],
            False,
            [0, 0, 1, 1],
        ),
        ([(0, 1, 2)], edges((0, 1), (1, 2)), True, [0, 1, 2]),
        ([(0, 1, 2)], edges((0, 1), (1, 2)), False, [None] * 3),
    ],
)
def test_a_pipeline_with_a_group_for_each_direction(chains, groups, is_labelled, stages, tmp_path):
    warehouse = load_mesh(tmp_path, piped(chains, is_labelled), groups)
    assert rows(warehouse, "SELECT list(stage ORDER BY rank) FROM rank_roles") == [(stages,)]
