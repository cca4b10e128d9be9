"""The linked graph of each rank, as a stream of nodes, for the two formats that write it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

from ...query.queries import Queries
from ...runtime import duck
from ...runtime.errors import TracelakeError
from ...runtime.text import numbered

PAGE_NODES = 25_000
#: The attributes that Chakra requires of every node, beside `op_schema`.
NUMBER_ATTRIBUTES = ("rf_id", "fw_parent", "seq_id", "scope", "tid", "fw_tid")


@dataclass(frozen=True)
class LinkedGraph:
    queries: Queries
    run: str
    coverage: duck.Row

    def header(self) -> dict[str, Any]:
        stated = dict(self._rows("trace_metadata", "trace_id").select("key, value").fetchall())
        header = {key: json.loads(value) for key, value in stated.items()}
        numbers = {key: header.get(key) for key in ("pid", "start_ts", "finish_ts")}
        whole = {
            key: n if isinstance(n, int) and 0 <= n < 2**63 else 0 for key, n in numbers.items()
        }
        # The flat layout is rewritten as the first that Chakra reads.
        schema = str(header.get("schema"))
        schema = schema if schema.endswith("-chakra.0.0.4") else "1.0.2-chakra.0.0.4"
        return {"schema": schema, "time": str(header.get("time", "")), **whole}

    def nodes(self) -> Iterator[duck.Row]:
        # A page at a time, because DuckDB holds all of a result that Python is reading.
        for first in count(0, PAGE_NODES):
            bounds = {"first_node": first, "page_nodes": PAGE_NODES}
            page = self._rows("_linked_page", "execution_id", **bounds)
            nodes = duck.records(page.order("id"))
            yield from nodes
            if len(nodes) < PAGE_NODES:
                return

    def _rows(self, name: str, id_column: str, **values: int) -> duck.Relation:
        rows = self.queries.analysis(name, self.run, [self.coverage["rank"]], values=values)
        return rows.filter(f"{id_column} = {duck.literal(self.coverage['execution_id'])}")


def doubts(graphs: list[LinkedGraph], name: str) -> list[str]:
    """Each of the doubts that the result `name` has about these graphs, once, with its ranks."""
    written = {graph.coverage["execution_id"] for graph in graphs}
    ranks: dict[str, set[int]] = {}
    for row in duck.records(graphs[0].queries.analysis(name, graphs[0].run).order("doubt")):
        if row["execution_id"] in written:
            ranks.setdefault(row["doubt"], set()).add(row["rank"])
    return [f"On {numbered('rank', own)}: {doubt}" for doubt, own in ranks.items()]


def linked_graphs(queries: Queries, run: str) -> tuple[list[LinkedGraph], list[str]]:
    """Each rank's first linked execution trace, and why any other is left out."""
    graphs: dict[int, LinkedGraph] = {}
    left_out = []
    for row in duck.records(queries.analysis("execution_coverage", run)):
        if row["method"] is None:
            left_out.append(f"{row['path']} was not linked. {row['evidence']}")
        elif row["rank"] in graphs:
            left_out.append(f"{row['path']} was left out: rank {row['rank']} has an earlier one.")
        else:
            graphs[row["rank"]] = LinkedGraph(queries, run, row)
    if not graphs:
        why = "\n".join(left_out[:4]) or queries.catalog.get("execution_coverage").when_empty
        raise TracelakeError(f"Nothing to write. {why}")
    return list(graphs.values()), left_out
