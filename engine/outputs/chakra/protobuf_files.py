"""Chakra `.et` files: protobuf messages, each after its length."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from google.protobuf import proto

from ...query.queries import Queries
from ...runtime import duck
from ...runtime.errors import TracelakeError, writing
from ...runtime.protos import message_classes
from ...runtime.text import numbered
from ...warehouse.layout import atomically
from .linked_graph import NUMBER_ATTRIBUTES, LinkedGraph, doubts, linked_graphs

_MESSAGES = message_classes(
    "chakra",
    {
        "Attribute": "1 string name, 7 int32 int32, 9 int64 int64, 13 uint64 uint64, "
        "27 bool bool, 29 string string",
        "Header": "2 Attribute[] attributes",
        "Values": "1 string values, 2 string shapes, 3 string types",
        "Node": "1 uint64 id, 2 string name, 3 int32 type, 4 uint64[] ctrl_deps, "
        "5 uint64[] data_deps, 6 uint64 start_micros, 7 uint64 duration_micros, "
        "8 Values inputs, 9 Values outputs, 10 Attribute[] attributes",
    },
)
_METADATA, _COMPUTE, _SEND, _RECEIVE, _COLLECTIVE = 1, 4, 5, 6, 7
_COMM_TYPES = {
    "all_reduce": 0,
    "reduce": 1,
    "all_gather": 2,
    "gather": 3,
    "scatter": 4,
    "broadcast": 5,
    "all_to_all": 6,
    "reduce_scatter": 7,
    "barrier": 9,
}


def write_run(
    queries: Queries, run: str, folder: Path, prefix: str, warn: Callable[[str], None]
) -> list[Path]:
    graphs, left_out = linked_graphs(queries, run)
    linked = {graph.coverage["rank"] for graph in graphs}
    if absent := set(queries.layout.read().run(run).ranks()) - linked:
        left_out.append(f"No file for {numbered('rank', absent)}; a simulator needs them all.")
    for reason in left_out + doubts(graphs, "_link_doubts") + doubts(graphs, "_simulation_doubts"):
        warn(reason)
    return [write_chakra(graph, folder, prefix) for graph in graphs]


def write_chakra(graph: LinkedGraph, folder: Path, prefix: str) -> Path:
    if not re.fullmatch(r"\w[\w.-]*", prefix):
        raise TracelakeError(f"{prefix!r} cannot start a file name. Use letters, digits and ._-")
    path = folder / f"{prefix}.{graph.coverage['rank']}.et"
    header = _MESSAGES["Header"]()
    for name, value in graph.header().items():
        _add(header, name, "string" if isinstance(value, str) else "uint64", value)
    with writing(path):
        folder.mkdir(parents=True, exist_ok=True)
        with atomically(path) as scratch, scratch.open("wb") as file:
            proto.serialize_length_prefixed(header, file)  # type: ignore[arg-type]
            for node in graph.nodes():
                proto.serialize_length_prefixed(_message(node), file)  # type: ignore[arg-type]
    return path


def _message(node: duck.Row) -> Any:
    type_ = _type(node)
    message = _MESSAGES["Node"](
        id=node["id"],
        name=node["name"],
        type=type_,
        ctrl_deps=[] if node["parent_id"] == node["id"] else [node["parent_id"]],
        data_deps=node["data_deps"],
        start_micros=max(node["start_ns"] or 0, 0) // 1000,
        duration_micros=((node["work_ns"] or 0) + 500) // 1000,
        inputs=_values(node["inputs"]),
        outputs=_values(node["outputs"]),
    )
    for name in NUMBER_ATTRIBUTES:
        _add(message, name, "int64", node[name])
    _add(message, "op_schema", "string", node["op_schema"])
    is_communication = type_ in (_SEND, _RECEIVE, _COLLECTIVE)
    _add(message, "is_cpu_op", "bool", not (node["is_gpu"] or is_communication))
    _add(message, "stream", "int64", node["stream"])
    if is_communication:
        _add(message, "comm_size", "int64", node["size_bytes"] or 0)
        _add(message, "comm_type", "int64", _COMM_TYPES.get(node["op"]))
        _add(message, "pg_name", "string", node["process_group"])
        for name in ("comm_src", "comm_dst", "comm_tag") if type_ != _COLLECTIVE else ():
            _add(message, name, "int32", node[name])
    return message


def _type(node: duck.Row) -> int:
    if "process_group:init" in node["name"]:
        return _METADATA
    if node["comm_src"] is not None:
        return _SEND if node["op"] == "send" else _RECEIVE
    # Without its operation or its peer, a simulator can only replay its duration.
    return _COLLECTIVE if node["op"] in _COMM_TYPES else _COMPUTE


def _values(text: str | None) -> dict[str, str]:
    values = json.loads(text or "{}")
    parts = values if isinstance(values, dict) else {}
    return {key: ascii(parts.get(key, [])) for key in ("values", "shapes", "types")}


def _add(message: Any, name: str, type_: str, value: object) -> None:
    if value is not None:
        message.attributes.add(name=name, **{type_: value})
