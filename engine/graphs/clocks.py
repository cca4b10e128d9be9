"""Chaining differences between pairs of clocks into one offset for each rank."""

import networkx as nx

from ..runtime.duck import Relation, Row, records

# Sends and receives need not end together, so they link only what no collective does.
_P2P_PENALTY = 10**15


def solve(differences: Relation) -> list[Row]:
    graph: nx.MultiGraph[tuple[int, int]] = nx.MultiGraph()
    for link in records(differences.order("ALL")):
        doubt = link["uncertainty_ns"] + _P2P_PENALTY * link["is_p2p"]
        ends = (link["capture"], link["rank"]), (link["capture"], link["other_rank"])
        graph.add_edge(*ends, weight=doubt, link=link)
    forest = nx.minimum_spanning_tree(graph)
    rows = []
    for connected in nx.connected_components(forest):
        root = min(connected)
        offsets, doubts = {root: 0}, {root: 0}
        for known, new in nx.bfs_edges(forest, root):
            [link] = (data["link"] for data in forest[known][new].values())
            sign = 1 if link["rank"] == new[1] else -1
            offsets[new] = offsets[known] + sign * link["later_ns"]
            doubts[new] = doubts[known] + link["uncertainty_ns"]
        # The root's clock is no better than the others: only known through its nearest.
        doubts[root] = min(doubt for node, doubt in doubts.items() if node != root)
        mean = sum(offsets.values()) // len(offsets)
        rows += [
            {
                "capture": capture,
                "rank": rank,
                "offset_ns": offset - mean,
                "uncertainty_ns": doubts[capture, rank],
                "first_rank": root[1],
            }
            for (capture, rank), offset in offsets.items()
        ]
    return rows
