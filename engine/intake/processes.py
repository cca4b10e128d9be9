"""Worker processes for readers that hold the GIL. Those of loky need no main guard."""

import atexit
import multiprocessing
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from ..runtime.errors import TracelakeError
from ..runtime.per_process import per_process
from .limits import Unusable

Result = TypeVar("Result")

_IDLE_WORKER_SECONDS = 10

# By size. loky's reusable pool is one for each thread, which would square the workers.
_pools: Callable[[], dict[int, Any]] = per_process(dict)
# Left until modules are torn down, a pool prints a traceback.
atexit.register(lambda: _pools().clear())
_choosing = per_process(threading.Lock)
_retry = per_process(threading.Lock)


def in_process(jobs: int, function: Callable[..., Result], *arguments: object) -> Result:
    from loky import BrokenProcessPool

    # A file that crashes a worker takes its neighbours along, so each gets a second try alone.
    with suppress(BrokenProcessPool):
        return _in_pool(jobs, function, *arguments)
    with _retry():
        with suppress(BrokenProcessPool):
            return _in_pool(0, function, *arguments)
        try:
            _in_pool(0, int)
        except BrokenProcessPool as error:
            raise TracelakeError(
                f"Cannot start {sys.executable} to read dumps and snapshots. Install tracelake "
                "for it, or put it on PYTHONPATH: a change to sys.path is not enough."
            ) from error
    raise Unusable("crashed_reader", "Not loaded: it crashed its reader. Export it again.")


def dismiss_in_worker() -> None:
    """Another program's worker would wait for ours at its exit, or be ended and leave them."""
    if multiprocessing.parent_process():
        with _choosing():
            pools = [_pools().pop(size) for size in list(_pools())]
        for pool in pools:
            pool.shutdown()


def _in_pool(size: int, function: Callable[..., Result], *arguments: object) -> Result:
    from loky import BrokenProcessPool, ProcessPoolExecutor

    # A worker of Dask or of a Pool is a daemon, which may have no children lest they be left
    # behind. These end by themselves.
    multiprocessing.current_process().daemon = False
    pools = _pools()
    try:
        with _choosing():
            if size not in pools:
                pools[size] = ProcessPoolExecutor(
                    size or 1, timeout=_IDLE_WORKER_SECONDS, initializer=_start_worker
                )
            pool = pools[size]
            future = pool.submit(function, *arguments)
        result: Result = future.result()
    except BrokenProcessPool:
        with _choosing():
            if pools.get(size) is pool:
                del pools[size]
        raise
    return result


def _start_worker() -> None:
    # pyarrow would import these if it could, which takes longer than reading twenty dumps.
    for unneeded in ("numpy", "pandas"):
        sys.modules.setdefault(unneeded, None)  # type: ignore[arg-type]
