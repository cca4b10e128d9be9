"""From a pickle's bytes to plain containers, without running anything that the file names."""

import io
import pickle
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

from . import limits
from .content import Content
from .limits import MIB, Unusable

OPENING = re.compile(rb"\x80[\x02-\x05]")
# Honest files take about ten times their size once unpickled.
_MEMORY_PER_BYTE = 60


class _DataOnlyUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise Unusable(
            "unsafe_pickle",
            f"Not loaded: the pickle refers to the Python object {module[:60]}.{name[:60]}. "
            "PyTorch writes only plain data, and tracelake never runs code from a file.",
        )


def plain_data(data: bytes) -> Any:
    # With a buffer to peek into, the unpickler need not ask for each opcode.
    stream = io.BufferedReader(io.BytesIO(data), MIB)
    return _DataOnlyUnpickler(stream, errors="replace").load()


def unpickled(content: Content, decode: Callable[[bytes], Any] = plain_data) -> Any:
    """A damaged pickle can raise almost anything."""
    data = content.whole(limits.PICKLE_BYTES, "the pickle")
    with _memory_bound(256 * MIB + _MEMORY_PER_BYTE * len(data)):
        return decode(data)


def reason_of(error: Exception) -> str:
    return str(error).partition("\n")[0][:80] or type(error).__name__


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
