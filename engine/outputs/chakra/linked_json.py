"""The linked trace as the JSON that Chakra's converter reads."""

import gzip
import json
from pathlib import Path

from ...runtime import duck
from ...runtime.errors import writing
from ...warehouse.layout import atomically
from .linked_graph import NUMBER_ATTRIBUTES, LinkedGraph

_NO_VALUES = '{"values": [], "shapes": [], "types": []}'


def write_linked_json(graph: LinkedGraph, path: Path) -> None:
    header = json.dumps({"tracelake": "linked trace"} | graph.header())
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        opener = gzip.open if path.suffix == ".gz" else open
        with atomically(path) as scratch, opener(scratch, "wt", encoding="utf-8") as file:
            file.write(f'{header[:-1]}, "nodes": [')
            for index, node in enumerate(graph.nodes()):
                file.write(f"{',' * (index > 0)}\n{_as_json(node)}")
            file.write("\n]}\n")


def _as_json(node: duck.Row) -> str:
    # The converter knows sends and receives only by the newer spelling of NCCL's kernels.
    name = node["name"].replace("ncclKernel_SendRecv", "ncclDevKernel_SendRecv")
    plain = {"id": node["id"], "name": name, "ctrl_deps": node["parent_id"]}
    if node["start_ns"] is not None:
        plain |= {"inter_thread_dep": node["inter_thread_dep"]}
    if node["sync_deps"]:
        plain["sync_dep"] = node["sync_deps"]
    if node["is_gpu"]:
        plain |= {"cat": node["category"], "ph": "X", "stream": node["stream"] or 0}
        plain |= {"pg_name": node["process_group"]} if node["process_group"] else {}
    # These are JSON already, or need more digits than a float has.
    texts = {
        "inputs": node["inputs"] or _NO_VALUES,
        "outputs": node["outputs"] or _NO_VALUES,
        "attrs": node["attrs"] or json.dumps(_attributes(node)),
    }
    if node["start_ns"] is not None:
        times = {"ts": "start_ns", "inclusive_dur": "duration_ns", "exclusive_dur": "self_ns"}
        texts |= {key: f"{node[ns] // 1000}.{node[ns] % 1000:03}" for key, ns in times.items()}
    return json.dumps(plain)[:-1] + "".join(f', "{k}": {text}' for k, text in texts.items()) + "}"


def _attributes(node: duck.Row) -> list[dict[str, object]]:
    numbers = [
        {"name": name, "type": "int64" if name == "seq_id" else "uint64", "value": node[name]}
        for name in NUMBER_ATTRIBUTES
    ]
    return [*numbers, {"name": "op_schema", "type": "string", "value": node["op_schema"]}]
