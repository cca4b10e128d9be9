"""From a dump's bytes to plain containers, without running anything that the file names."""

import io
import pickle
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

import ijson

from ... import limits
from ...content import Content
from ...json.streaming import batches, text_of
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


class Dump:
    """`metadata` holds the top-level keys but the entries, once `batches` is exhausted."""

    def __init__(self, content: Content) -> None:
        self._content = content
        self.is_pickle = content.peek(1) == pickle.PROTO
        self.metadata: dict[str, Any] = {}

    def batches(self) -> Iterator[list[dict[str, Any]]]:
        has_entries = False
        try:
            for entries in [self._unpickled()] if self.is_pickle else batches(self._streamed()):
                if not isinstance(entries, list) or not all(isinstance(e, dict) for e in entries):
                    raise unreadable("it has no list of entries")
                has_entries |= bool(entries)
                yield entries
        except Unusable:
            raise
        except Exception as error:  # A damaged pickle can raise almost anything.
            raise unreadable(str(error).partition("\n")[0][:80] or type(error).__name__) from error
        if not (has_entries or {"pg_config", "pg_status", "version"} & self.metadata.keys()):
            raise unreadable("it has neither entries nor groups")

    def _unpickled(self) -> Any:
        data = b"".join(self._content.take(limits.PICKLE_BYTES + 1))
        if len(data) > limits.PICKLE_BYTES:
            raise limits.over_limit(f"the dump is larger than {limits.PICKLE_BYTES // MIB} MiB")
        with _memory_bound(256 * MIB + _MEMORY_PER_BYTE * len(data)):
            # With a buffer to peek into, the unpickler need not ask for each opcode.
            stream = io.BufferedReader(io.BytesIO(data), MIB)
            dump = _DataOnlyUnpickler(stream, errors="replace").load()
        if not isinstance(dump, dict):
            return dump
        entries = dump.pop("entries", [])
        self.metadata = {key: value for key, value in dump.items() if isinstance(key, str)}
        return entries

    def _streamed(self) -> Iterator[Any]:
        events = ijson.parse(text_of(self._content), use_float=True)
        for prefix, event, key in events:
            if event == "start_array" and prefix in ("", "entries"):
                inside = iter(events.__next__, (prefix, "end_array", None))
                yield from ijson.items(inside, f"{prefix}.item".lstrip("."))
            elif prefix == "entries":
                raise unreadable("it has no list of entries")
            elif event == "map_key" and key != "entries":
                self.metadata[key] = next(ijson.items(events, key))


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
