"""Where the waiting in a hung job ends: the sinks and cycles of its wait-for graph."""

import networkx as nx

from ..runtime.duck import Relation, Row


def solve(edges: Relation) -> list[Row]:
    """For each dead end, its own nodes and all that lead to it, each with its next hop."""
    graph: nx.DiGraph[str] = nx.DiGraph(edges.select("waiter, awaited").order("ALL").fetchall())
    components = nx.condensation(graph)
    ends = [set(components.nodes[c]["members"]) for c, out in components.out_degree if not out]
    # Thousands of ranks can be absent from one call; those with the same waiters share a search.
    alike: dict[frozenset[str], set[str]] = {}
    for end in ends:
        waiters = frozenset(waiter for node in end for waiter in graph.pred[node])
        alike.setdefault(waiters, set()).update(end)
    cyclic = set().union(*(end for end in ends if len(end) > 1))
    rows = []
    for number, nodes in enumerate(sorted(alike.values(), key=min)):
        nearer: set[str] = set()
        for hops, layer in enumerate(nx.bfs_layers(graph.reverse(copy=False), sorted(nodes))):
            for node in layer:
                ahead = nearer or nodes
                next_node = min((n for n in graph.succ[node] if n in ahead), default=None)
                rows.append(
                    {
                        "dead_end": number,
                        "is_cycle": not nodes.isdisjoint(cyclic),
                        "node": node,
                        "hops": hops,
                        "next_node": next_node,
                    }
                )
            nearer = set(layer)
    return rows
