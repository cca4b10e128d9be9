"""Linking one pair of files without leaving a warehouse behind."""

import tempfile
from pathlib import Path

from ..runtime import duck
from ..runtime.errors import TracelakeError
from . import loading
from .warehouse import PathLike


def link(
    host_trace: PathLike,
    device_trace: PathLike,
    output: PathLike,
    *,
    rank: int | None = None,
) -> duck.Row:
    """Join an execution trace to its profiler trace, and write the JSON that Chakra converts.

    Returns the pair's row of `execution_coverage`, with the `warnings` about the files.
    Raises `TracelakeError` when the two do not belong together.
    """
    from ..outputs.chakra.linked_graph import doubts, linked_graphs
    from ..outputs.chakra.linked_json import write_linked_json

    given = {"execution": Path(host_trace).expanduser(), "trace": Path(device_trace).expanduser()}
    target = Path(output).expanduser()
    for path in given.values():
        if not path.is_file():
            raise TracelakeError(f"{path} is not a file. Name the two traces of one rank.")
        if path.resolve() == target.resolve():
            raise TracelakeError(f"{output} is one of the inputs. Write to another file.")
    with tempfile.TemporaryDirectory(prefix="tracelake-") as folder:
        warehouse = loading.ingest(given["trace"], folder, run="pair", rank=rank, quiet=True)
        run = warehouse._layout.read().run()
        if run.kinds() != {"trace"}:
            raise TracelakeError(f"{device_trace} is not a profiler trace. Are the two swapped?")
        loading.ingest(given["execution"], folder, run="pair", rank=run.ranks()[0], quiet=True)
        if "execution" not in warehouse._layout.read().run().kinds():
            raise TracelakeError(f"{host_trace} is not an execution trace. Are the two swapped?")
        [graph], _ = linked_graphs(warehouse._queries, "pair")
        write_linked_json(graph, target)
        problems = warehouse.sql(
            "SELECT path || ': ' || message FROM problems "
            "WHERE path IS NOT NULL AND code NOT IN ('no_gpu_events', 'rank_from_name')"
        )
        warnings = [warning for (warning,) in problems.fetchall()]
        return graph.coverage | {"warnings": warnings + doubts([graph], "_link_doubts")}
