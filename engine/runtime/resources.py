"""How many cores and how much memory heavy work may take."""

import os
from dataclasses import dataclass

from .duck import parse_size
from .errors import TracelakeError

BYTES_PER_JOB = 250_000_000
MOST_DEFAULT_JOBS = 16


@dataclass(frozen=True)
class Resources:
    jobs: int
    memory_bytes: int
    #: A limit that the user set is kept; our own default may grow when a query needs more.
    is_memory_fixed: bool
    #: A Dask scheduler's address, or a client; None to work on this machine alone.
    scheduler: object = None

    def for_one_task(self) -> "Resources":
        """What a task may take on a cluster's worker. A limit that the user set holds for each."""
        memory_bytes = self.memory_bytes if self.is_memory_fixed else 3 * BYTES_PER_JOB
        return Resources(1, memory_bytes, self.is_memory_fixed)

    @classmethod
    def choose(
        cls,
        jobs: int | None = None,
        memory_limit: str | int | None = None,
        scheduler: object = None,
    ) -> "Resources":
        if jobs is not None and jobs < 1:
            raise TracelakeError(f"Cannot work with {jobs} jobs. Give 1 or more.")
        jobs = jobs or min(_usable_cores(), MOST_DEFAULT_JOBS)
        if memory_limit is None:
            return cls(jobs, (jobs + 1) * BYTES_PER_JOB, False, scheduler)
        limit = parse_size(memory_limit)
        if limit < BYTES_PER_JOB:
            raise TracelakeError(f"The memory limit {memory_limit} is too low. Give 250MB or more.")
        return cls(min(jobs, limit // BYTES_PER_JOB), limit, True, scheduler)


def _usable_cores() -> int:
    # A batch scheduler grants fewer cores than the host has.
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
