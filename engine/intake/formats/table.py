"""Every format. A file belongs to the first that recognises it."""

import re
from pathlib import Path

from ..limits import Unusable
from . import execution, memory_export, rocprof, trace_events
from .dumps import reader as dumps
from .format import Format, Sample, refused, skipped
from .logs import reader as logs
from .nsight import reader as nsight
from .nsys_jax import reader as nsys_jax
from .snapshots import reader as snapshots
from .xplane import reader as xplane


def _is_unfinished(sample: Sample) -> bool:
    return sample.order.path.endswith(".tmp") and not sample.order.is_named


def _is_ours(sample: Sample) -> object:
    return re.match(rb'\{\s*"(?:tracelake|format"\s*:\s*"tracelake)', sample.head)


def _is_lfs_pointer(sample: Sample) -> bool:
    return sample.head.startswith(b"version https://git-lfs.github.com/spec/")


def _is_perfetto(sample: Sample) -> bool:
    is_json = sample.head.startswith((b"{", b"["))
    return sample.order.path.endswith((".pftrace", ".pftrace.gz")) and not is_json


_PERFETTO = "Perfetto's binary format is not read. Export the trace to a name that ends in .json."
_LFS_POINTER = "Not loaded: this is a Git LFS pointer, and not the file itself. Run `git lfs pull`."
_UNFINISHED = (
    "Skipped: a .tmp file is an unfinished export. Name it on its own to load what it has."
)

FORMATS = (
    refused(_is_unfinished, lambda _: Unusable("unfinished_export", _UNFINISHED, "warning")),
    refused(_is_lfs_pointer, lambda _: Unusable("lfs_pointer", _LFS_POINTER)),
    nsys_jax.FORMAT,
    xplane.FORMAT,
    rocprof.FORMAT,
    rocprof.OTHER_OUTPUT,
    refused(_is_perfetto, lambda order: skipped(_PERFETTO, order)),
    nsight.EXPORT,
    nsight.REPORT,
    snapshots.FORMAT,
    dumps.FORMAT,
    refused(_is_ours, lambda order: skipped("tracelake's own output.", order)),
    execution.FORMAT,
    memory_export.FORMAT,
    memory_export.PLOTTED,
    trace_events.LEGACY,
    trace_events.LINES,
    trace_events.FORMAT,
    trace_events.HEADER_ONLY,
    logs.FORMAT,
)

#: In the order in which they are placed: each leans on the ranks of those before it.
KINDS = {
    format_.kind.name: format_.kind
    for format_ in sorted(FORMATS, key=lambda f: f is snapshots.FORMAT)
    if format_.kind
}

_TITLES = [f.title for f in sorted(FORMATS, key=lambda f: f is not trace_events.FORMAT) if f.title]
LOOKED_FOR = f"{', '.join(_TITLES[:-1])} and {_TITLES[-1]} (plain, compressed or in an archive)"


def format_of(sample: Sample) -> Format | None:
    return next((format_ for format_ in FORMATS if format_.recognises(sample)), None)


def is_one_input(archive: Path) -> bool:
    return any(format_.claims_archive(archive) for format_ in FORMATS)
