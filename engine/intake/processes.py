"""Worker processes for readers that hold the GIL. Those of loky need no main guard."""

import atexit
import multiprocessing
import sys
import threading
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, TypeVar

from ..runtime.per_process import per_process
from .limits import Unusable

Result = TypeVar("Result")

_IDLE_WORKER_SECONDS = 10

# By size. loky's reusable pool is one for each thread, which would square the workers.
_pools: Callable[[], dict[int, Any]] = per_process(dict)
# Left until modules are torn down, a pool prints a traceback.
atexit.register(lambda: _pools().clear())
_choosing = threading.Lock()
_retry = threading.Lock()


def in_process(jobs: int, function: Callable[..., Result], *arguments: object) -> Result:
    from loky import BrokenProcessPool, ProcessPoolExecutor

    # A worker of Dask or of a Pool is a daemon, which may have no children lest they be left
    # behind. These end by themselves.
    multiprocessing.current_process().daemon = False
    pools = _pools()
    # A file that crashes a worker takes its neighbours along, so each gets a second try alone.
    for turn, size in ((nullcontext(), jobs), (_retry, 0)):
        with turn:
            with _choosing:
                if size not in pools:
                    pools[size] = ProcessPoolExecutor(
                        size or 1, timeout=_IDLE_WORKER_SECONDS, initializer=_start_worker
                    )
                pool = pools[size]
            try:
                result: Result = pool.submit(function, *arguments).result()
                return result
            except BrokenProcessPool:
                with _choosing:
                    if pools.get(size) is pool:
                        del pools[size]
    raise Unusable("crashed_reader", "Not loaded: it crashed its reader. Export it again.")


def _start_worker() -> None:
    # pyarrow would import these if it could, which takes longer than reading twenty dumps.
    for unneeded in ("numpy", "pandas"):
        sys.modules.setdefault(unneeded, None)  # type: ignore[arg-type]
