"""The native scanner of traces and dumps, which pip builds where it finds a C compiler."""

from collections.abc import Callable
from mmap import mmap
from typing import Any, TypeAlias

SplitDump: TypeAlias = tuple[dict[Any, Any], dict[str, list[Any]], list[dict[str, Any]]]

scan: Callable[[mmap], tuple[int, object] | None] | None
split_dump: Callable[[bytes, tuple[str, ...]], SplitDump | None] | None
try:
    from ._scanner import scan, split_dump
except ImportError:
    scan = split_dump = None
