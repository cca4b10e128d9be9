"""Replaying the dependency graph: each node comes when its last predecessor releases it."""

import networkx as nx

from ..runtime.duck import Relation, Row


def solve(edges: Relation) -> list[Row]:
    rows = edges.select("from_node, to_node, weight_ns, from_ns, is_wanted").fetchall()
    graph: nx.DiGraph[int] = nx.DiGraph()
    graph.add_weighted_edges_from(row[:3] for row in rows)
    measured = {row[0]: row[3] for row in rows}
    try:
        order = list(nx.topological_sort(graph))
    except nx.NetworkXUnfeasible:
        order = list(nx.topological_sort(without_cycles(graph, measured)))
    times: dict[int, int] = {}
    for node in order:
        releases = [times[before] + edge["weight"] for before, edge in graph.pred[node].items()]
        times[node] = max(releases) if releases else measured[node]
    return [{"node": node, "at_ns": times[node]} for node in {row[1] for row in rows if row[4]}]


def without_cycles(graph: "nx.DiGraph[int]", measured: dict[int, int]) -> "nx.DiGraph[int]":
    """A wrong inference can close a loop. Inside one, edges that run against time are dropped."""
    for loop in list(nx.strongly_connected_components(graph)):
        inside = [(a, b) for a in loop for b in graph.succ[a] if b in loop]
        graph.remove_edges_from((a, b) for a, b in inside if (measured[a], a) >= (measured[b], b))
    return graph
