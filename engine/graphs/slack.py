"""Slack: the least spare time on any way from a node to the end of a step."""

import networkx as nx

from ..runtime.duck import Relation, Row


def solve(edges: Relation) -> list[Row]:
    rows = edges.select("to_node, from_node, spare_ns, is_finish").order("spare_ns DESC").fetchall()
    backwards: nx.DiGraph[int] = nx.DiGraph()
    backwards.add_weighted_edges_from(row[:3] for row in rows)
    ends = {row[0] for row in rows if row[3]}
    slacks = nx.multi_source_dijkstra_path_length(backwards, ends) if ends else {}
    return [{"node": node, "slack_ns": slack} for node, slack in slacks.items()]
