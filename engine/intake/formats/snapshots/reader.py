"""Recognising a snapshot, having a worker process flatten it, and telling ranks from a series."""

import re
from pathlib import Path, PurePath

from ....warehouse.manifest import Problem, Recording, Run, Source
from ... import pickles
from ...content import Content
from ...file_names import Evidence, rank_in
from ...processes import in_process
from ...workshop import Order, Workshop
from ..format import Format, Kind, Sample, are_copies, give_rank

_SIGNS = (b"device_traces", b"segment_type", b"allocator_settings")
_SEGMENTS = re.compile(rb"\x08\0*segments")
_REMEDY = "Put rank<N> in each file's name to choose."
_GPUS_OF_A_HOST = (4, 8, 16)
#: A higher number is more likely a process id.
_MOST_UNSTATED_RANKS = 4096


def _recognises(sample: Sample) -> object:
    head = sample.head
    return pickles.OPENING.match(head) and (
        any(s in head for s in _SIGNS) or _SEGMENTS.search(head)
    )


def _read(_: Content, order: Order, workshop: Workshop) -> tuple[list[Recording], list[Problem]]:
    made, problems = in_process(
        workshop.jobs, _flatten, order.local_file, order.trace_id, order.folder
    )
    return [made], problems


def _flatten(file: Path, trace_id: str, folder: Path) -> tuple[Recording, list[Problem]]:
    from .flatten import flatten  # Only the worker pays for loading pyarrow.

    return flatten(file, trace_id, folder)


def _place(sources: list[Source], run: Run) -> None:
    """Ranks of a host use a GPU each, so files on one GPU are a series."""
    unnamed = []
    for source in sources:
        if (rank := rank_in(str(PurePath(source.path).parent), Evidence.STATED)) is None:
            unnamed.append(source)
        else:
            give_rank(source, rank, "file_name")
    devices = [_device(source.recordings[0]) for source in unnamed]
    if numbers := _ranks_in_names(unnamed, devices):
        for source, number in zip(unnamed, numbers, strict=True):
            give_rank(source, number, "file_name")
        return
    ranks = run.ranks()
    others = {_device(r) for r in run.recordings() if r.kind == "snapshot" and r.members}
    has_logs = not ranks and "log" in run.kinds()
    if len({*devices, *others}) > 1 or len(ranks) > 1 or has_logs:
        warning = f"A snapshot states no rank, so its GPU's number was taken. {_REMEDY}"
        size = max((r.world_size or 0 for r in run.recordings()), default=0)
        for source, device in zip(unnamed, devices, strict=True):
            give_rank(source, device % size if size else device, "assigned", warning)
        return
    rank = ranks[0] if ranks else 0
    warning = f"A snapshot states no rank, so it was taken as one of rank {rank}'s. {_REMEDY}"
    for source in unnamed:
        give_rank(source, rank, "assigned", warning if len(unnamed) > 1 else None)


def _device(recording: Recording) -> int:
    return (recording.members or [0])[0]


def _ranks_in_names(sources: list[Source], devices: list[int]) -> list[int]:
    """The number in each name, if the GPUs or the times show that these count ranks."""
    numbers = [n for source in sources if (n := rank_in(source.path)) is not None]
    if len(numbers) < max(len(sources), 2) or max(numbers) >= _MOST_UNSTATED_RANKS:
        return []
    if len(set(devices)) > 1:
        sizes = {max(devices) + 1, *(size for size in _GPUS_OF_A_HOST if size > max(devices))}
        return numbers if any([n % size for n in numbers] == devices for size in sizes) else []
    # Each process may see only its own GPU. A series would end in the order of its numbers.
    own = [s.recordings[0] for s in sorted(sources, key=lambda s: rank_in(s.path) or 0)]
    starts, ends = [r.start_ns or 0 for r in own], [r.end_ns or 0 for r in own]
    are_at_once = max(starts) < min(ends) and ends != sorted(ends)
    return numbers if are_at_once and sorted(numbers) == [*range(len(numbers))] else []


def _settle(run: Run) -> None:
    for recording in run.recordings():
        if recording.kind == "snapshot":
            recording.members = None


_SNAPSHOT = Kind("snapshot", Evidence.STATED, _place, are_copies, settle=_settle)
FORMAT = Format(_recognises, _read, _SNAPSHOT, "memory snapshots", needs_file=True)
