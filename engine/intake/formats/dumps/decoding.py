"""From a dump's bytes to plain containers, without running anything that the file names."""

import io
import json
import pickle
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

from ...limits import MIB, Unusable

# Honest dumps take about ten times their size once unpickled.
_MEMORY_PER_BYTE = 60


class _DataOnlyUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise Unusable(
            "unsafe_pickle",
            f"Not loaded: the pickle refers to the Python object {module[:60]}.{name[:60]}. "
            "A dump holds only plain data, and tracelake never runs code from a file.",
        )


def decode(data: bytes) -> dict[str, Any]:
    try:
        with _memory_bound(256 * MIB + _MEMORY_PER_BYTE * len(data)):
            if data.startswith(pickle.PROTO):
                # With a buffer to peek into, the unpickler need not ask for each opcode.
                stream = io.BufferedReader(io.BytesIO(data), MIB)
                dump = _DataOnlyUnpickler(stream, errors="replace").load()
            else:
                dump = json.loads(data.decode("utf-8", "replace"), strict=False)
    except Unusable:
        raise
    except Exception as error:  # A damaged pickle can raise almost anything.
        raise unreadable(str(error)[:80] or type(error).__name__) from error
    dump = {"entries": dump} if isinstance(dump, list) else dump
    entries = dump.get("entries", []) if isinstance(dump, dict) else None
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise unreadable("it has no list of entries")
    if not (entries or {"pg_config", "pg_status", "version"} & dump.keys()):
        raise unreadable("it has neither entries nor groups")
    return {str(key): value for key, value in dump.items() if isinstance(key, str)}


def unreadable(reason: str) -> Unusable:
    return Unusable(
        "unreadable_dump",
        f"Not loaded: the dump is cut short or corrupt ({reason}), so its rank counts as "
        "missing. Copy it again if the original is whole.",
        "warning",
    )


@contextmanager
def _memory_bound(extra_bytes: int) -> Iterator[None]:
    """One wrong index in a pickle can ask for gigabytes. Only for use in a worker process."""
    if sys.platform != "linux":
        yield
        return
    import resource

    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    bound = in_use + extra_bytes
    resource.setrlimit(resource.RLIMIT_AS, (bound if soft < 0 else min(bound, soft), hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, (soft, hard))
