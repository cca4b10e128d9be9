"""What every benchmark is given, and what it gives back."""

import sys
from dataclasses import dataclass
from pathlib import Path

from .processes import Usage, measure
from .scaling import Seed

MB = 10**6
GB = 10**9


@dataclass(frozen=True)
class Bench:
    seed: Seed
    folder: Path  # empty, and removed afterwards
    peer_python: Path | None
    scale: float
    execution_traces: Path | None = None
    jax_archives: Path | None = None
    first_release: Path | None = None
    small_job: Path | None = None

    def repeats_for(self, size_bytes: int) -> int:
        return self.seed.repeats_for(size_bytes * self.scale)

    def python(self, *arguments: str | Path, exit_status: int = 0) -> Usage:
        return measure(sys.executable, *arguments, cwd=self.folder, exit_status=exit_status)

    def tracelake(self, *arguments: str | Path, exit_status: int = 0) -> Usage:
        return self.python("-m", "tracelake", *arguments, exit_status=exit_status)

    def peer(self, *arguments: str | Path) -> Usage | None:
        return measure(self.peer_python, *arguments, cwd=self.folder) if self.peer_python else None


@dataclass(frozen=True)
class Row:
    measure: str
    ours: str
    peer: str = ""
    ratio: str = ""
    target: str = ""
    is_met: bool | None = None  # None without a target, or without the peer it needs


def seconds(usage: Usage) -> str:
    return f"{usage.wall_s:.2f} s"


def megabytes(size_bytes: int) -> str:
    return f"{size_bytes / MB:,.0f} MB"
