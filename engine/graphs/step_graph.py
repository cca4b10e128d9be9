"""One step's dependency graph, for users to explore."""

import networkx as nx

from ..runtime.duck import Relation, records
from .replay import without_cycles

START, END = 0, 1


def build(edges: Relation) -> "nx.DiGraph[int]":
    graph: nx.DiGraph[int] = nx.DiGraph(start=START, end=END)
    graph.add_node(START, name="step start", at_ns=0)
    # Of two edges between the same nodes, the heavier comes later and stays.
    for edge in records(edges.order("weight_ns, from_node, to_node")):
        is_end = edge["to_node"] == edge["end_node"]
        node = END if is_end else edge["to_node"]
        name = "step end" if is_end else "all arrived" if node < 0 else edge["name"]
        facts = {key: edge[key] for key in ("rank", "trace_id", "event_id")}
        graph.add_node(node, name=name, at_ns=edge["to_ns"], **facts)
        graph.add_edge(
            edge["from_node"],
            node,
            weight=edge["weight_ns"],
            kind=edge["kind"],
            is_inferred=edge["is_inferred"],
        )
        graph.nodes[START]["at_ns"] = edge["start_ns"]
    return without_cycles(graph, nx.get_node_attributes(graph, "at_ns"))
