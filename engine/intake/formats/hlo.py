"""What a compiled XLA program says of its collectives, and of the libraries that it calls."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any

from ...runtime.protos import message_classes
from .. import limits

MESSAGES = message_classes(
    "xla",
    {
        "Hlo": "1 Module module",
        "Module": "1 string name, 3 Computation[] computations, 19 Attributes attributes",
        "Attributes": "1 Attribute[] entries",
        "Attribute": "1 string key, 2 bytes value",
        "Computation": "2 Instruction[] instructions, 5 int64 id",
        "Instruction": "1 string name, 2 string opcode, 3 Shape shape, 28 string target, "
        "35 int64 id, 36 int64[] operands, 38 int64[] called, 49 Group[] groups, "
        "87 Devices devices, 92 Iota iota, 93 MeshAxes mesh_axes",
        "Shape": "2 int32 element_type, 3 int64[] dimensions, 4 Shape[] members, 5 Layout layout",
        "Layout": "8 int64 memory_space",
        "Group": "1 int64[] ids",
        "Devices": "1 Group[] groups, 2 Iota iota",
        "Iota": "1 int64 count, 2 int64 size, 3 int64[] dimensions, 4 int32[] order",
        "MeshAxes": "1 Mesh mesh, 2 AxisReference[] references",
        "Mesh": "1 Axis[] axes",
        "Axis": "2 int64 size",
        "AxisReference": "1 int64 index",
    },
)

_COLLECTIVES = {
    "all-reduce",
    "all-gather",
    "reduce-scatter",
    "all-to-all",
    "collective-broadcast",
    "collective-permute",
}
_WRAPPERS = ("async-start", "fusion")
_SLICES = ("dynamic-slice", "dynamic-update-slice")
_SOUGHT = {*_WRAPPERS, *_SLICES, *_COLLECTIVES, *(f"{name}-start" for name in _COLLECTIVES)}
_HOST_MEMORY = 5
_MOST_DEVICES = 1 << 20
# Newer XLA keeps the computation's id in the upper half of an instruction's.
_LOCAL_ID = 0xFFFFFFFF
_TUPLE = 13
_BITS = {
    code: bits
    for bits, codes in {
        2: (26, 27),
        4: (21, 22),
        8: (1, 2, 6, 19, 20, 23, 24, 25),
        16: (3, 7, 10, 16),
        32: (4, 8, 11),
        64: (5, 9, 12, 15),
        128: (18,),
    }.items()
    for code in codes
}


@dataclass(frozen=True)
class Transfer:
    """A collective, or an offload between the device and the host."""

    collective: str
    #: As nsys-jax counts it: one member's part of a gather or scatter.
    message_bytes: int | None
    #: The whole buffer, as nccl-tests counts it.
    buffer_bytes: int | None
    group_size: int | None
    groups: Sequence[Sequence[int]] = ()
    is_offload: bool = False


class Program:
    def __init__(self, content: bytes) -> None:
        module = MESSAGES["Hlo"].FromString(content).module
        attributes = {entry.key: entry.value for entry in module.attributes.entries}
        self.fingerprint = attributes.get("fingerprint_before_lhs", b"").decode(errors="replace")
        self.unknown_types: set[int] = set()
        self._by_id: dict[int, dict[int, Any]] = {}
        self._computations = {computation.id: computation for computation in module.computations}

    def transfers(self, names: set[str]) -> dict[str, Transfer]:
        """Those of the named instructions that move data between devices, or to the host."""
        return {
            instruction.name: transfer
            for computation in self._computations.values()
            for instruction in computation.instructions
            if instruction.name in names and (transfer := self._transfer(instruction, computation))
        }

    def call_targets(self, names: set[str]) -> dict[str, str]:
        """What those of the named instructions call that XLA leaves to a library."""
        return {
            instruction.name: instruction.target
            for computation in self._computations.values()
            for instruction in computation.instructions
            if instruction.target and instruction.name in names
        }

    def _transfer(self, outer: Any, home: Any) -> Transfer | None:
        pending, seen = [(outer, home)], set[int]()
        while pending:
            instruction, computation = pending.pop()
            opcode = instruction.opcode
            if opcode.removesuffix("-start") in _COLLECTIVES:
                return self._collective(instruction, self._operands(instruction, computation))
            if opcode in _SLICES and instruction is not outer:
                if offload := self._offload(instruction, self._operands(instruction, computation)):
                    return offload
            elif opcode in _WRAPPERS:
                for called in set(instruction.called) - seen:
                    seen.add(called)
                    if inner := self._computations.get(called):
                        pending += [(i, inner) for i in inner.instructions if i.opcode in _SOUGHT]
        return None

    def _operands(self, instruction: Any, computation: Any) -> list[Any]:
        if computation.id not in self._by_id:
            self._by_id[computation.id] = {i.id & _LOCAL_ID: i for i in computation.instructions}
        return [self._by_id[computation.id][i & _LOCAL_ID].shape for i in instruction.operands]

    def _collective(self, instruction: Any, operands: list[Any]) -> Transfer:
        name = instruction.opcode.removesuffix("-start")
        groups = _groups(instruction)
        size = 2 if name == "collective-permute" else (len(groups[0]) or None) if groups else None
        message = buffer = self._bytes(operands)
        if name == "all-gather":
            buffer = message * size if message is not None and size else None
        elif name == "reduce-scatter":
            message = buffer // size if buffer is not None and size else None
        return Transfer(name, message, buffer, size, groups)

    def _offload(self, instruction: Any, operands: list[Any]) -> Transfer | None:
        ends = (
            operands[:2] if "update" in instruction.opcode else [*operands[:1], instruction.shape]
        )
        if len(ends) < 2 or sum(end.layout.memory_space == _HOST_MEMORY for end in ends) != 1:
            return None
        size = self._bytes(ends[1:])
        is_to_host = (ends[0].layout.memory_space == _HOST_MEMORY) == (
            "update" in instruction.opcode
        )
        name = "device-to-host" if is_to_host else "host-to-device"
        return Transfer(name, size, size, 1, is_offload=True)

    def _bytes(self, shapes: list[Any]) -> int | None:
        total, pending = 0, list(shapes)
        while pending:
            shape = pending.pop()
            if shape.element_type == _TUPLE:
                pending += shape.members
            elif shape.element_type in _BITS:
                total += (prod(shape.dimensions) * _BITS[shape.element_type] + 7) // 8
            else:
                self.unknown_types.add(shape.element_type)
                return None
        return total if shapes and 0 <= total < 1 << 42 else None


def _groups(instruction: Any) -> list[list[int]]:
    if listed := instruction.groups or instruction.devices.groups:
        return [list(group.ids) for group in listed]
    for iota in (instruction.iota, instruction.devices.iota):
        if iota.size > 0:
            dimensions = list(iota.dimensions) or [max(iota.count, 1) * iota.size]
            return _transposed(dimensions, list(iota.order or range(len(dimensions))), iota.size)
    sizes = [axis.size for axis in instruction.mesh_axes.mesh.axes]
    if inner := [reference.index for reference in instruction.mesh_axes.references]:
        outer = [axis for axis in range(len(sizes)) if axis not in inner]
        return _transposed(sizes, outer + inner, prod(sizes[axis] for axis in inner))
    return []


def _transposed(dimensions: list[int], order: list[int], size: int) -> list[list[int]]:
    """Ids from 0, laid out in these dimensions, read in another order and cut into groups."""
    if sorted(order) != list(range(len(dimensions))) or min(dimensions) < 1:
        raise ValueError("replica groups that make no sense")
    if prod(dimensions) > _MOST_DEVICES:
        raise limits.over_limit(f"a collective has more than {_MOST_DEVICES:,} devices")
    strides = [prod(dimensions[axis + 1 :]) for axis in range(len(dimensions))]
    steps = (range(0, dimensions[axis] * strides[axis], strides[axis]) for axis in order)
    ids = [sum(parts) for parts in product(*steps)]
    return [ids[first : first + size] for first in range(0, len(ids), size)]
