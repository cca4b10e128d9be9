"""The native scanner of traces and dumps, which pip builds where it finds a C compiler."""

from collections.abc import Callable
from mmap import mmap
from typing import Any, TypeAlias

Column: TypeAlias = list[Any] | tuple[bytes, bytes]
SplitDump: TypeAlias = tuple[dict[Any, Any], dict[str, Column], tuple[list[dict[str, Any]], bytes]]

scan: Callable[[mmap], tuple[int, object] | None] | None
split_dump: Callable[[bytes, tuple[str, ...]], SplitDump | None] | None
try:
    from ._scanner import scan, split_dump
except ImportError:
    scan = split_dump = None
