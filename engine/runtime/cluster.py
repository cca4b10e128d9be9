"""Running tasks on a Dask cluster whose workers share our file system."""

import socket
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from ..version import VERSION
from .errors import TracelakeError

Result = TypeVar("Result")

CONNECT_SECONDS = 10
WORKER_WAIT_SECONDS = 120


class Cluster:
    def __init__(self, client: Any) -> None:
        self.slots: int = sum(client.nthreads().values())
        self._executor = client.get_executor(pure=False)

    def submit(
        self, needs: list[Path], function: Callable[..., Result], *arguments: object
    ) -> "Future[Result]":
        """Run a function on a worker that can see these paths. Dask reruns it if that one dies."""
        future: Future[Result] = self._executor.submit(_run, VERSION, needs, function, *arguments)
        return future


@contextmanager
def connect(scheduler: object) -> Iterator[Cluster]:
    """`scheduler` is an address, a scheduler file, or a `distributed.Client`, which stays open."""
    try:
        import distributed
    except ImportError:
        raise TracelakeError(
            "A scheduler needs Dask. In tracelake's folder, run: pip install '.[dask]'"
        ) from None
    with ExitStack() as stack:
        client: Any = scheduler
        if not isinstance(scheduler, distributed.Client):
            client = stack.enter_context(_client(distributed, str(scheduler)))
        try:
            client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
        except TimeoutError:
            raise TracelakeError(
                f"The Dask scheduler has had no worker for {WORKER_WAIT_SECONDS} s. Start some, "
                "then run the same command again."
            ) from None
        cluster = Cluster(client)
        stack.callback(cluster._executor.shutdown, wait=False)
        try:
            yield cluster
        except (distributed.KilledWorker, distributed.client.FutureCancelledError) as error:
            raise TracelakeError(
                f"The cluster gave up on a task: {str(error)[:200]} Check that the workers have "
                "tracelake and enough memory, then run the same command again."
            ) from error
        except (CancelledError, distributed.comm.core.CommClosedError) as error:
            raise TracelakeError(
                "The Dask scheduler has gone. Start it, then run the same command again."
            ) from error


def _client(distributed: Any, address: str) -> Any:
    where = {"scheduler_file" if Path(address).is_file() else "address": address}
    try:
        return distributed.Client(**where, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise TracelakeError(
            f"Cannot reach a Dask scheduler at {address} ({str(error)[:100]}). Check the address, "
            "such as tcp://head:8786, or leave out --scheduler to work on this machine."
        ) from error


def _run(
    version: str, needs: list[Path], function: Callable[..., Result], *arguments: object
) -> Result:
    worker = f"The Dask worker on {socket.gethostname()}"
    if version != VERSION:
        raise TracelakeError(f"{worker} has tracelake {VERSION}, not {version}. Install the same.")
    for path in needs:
        if not path.exists():
            raise TracelakeError(
                f"{worker} cannot see {path}. Put the inputs and the warehouse on a file system "
                "that every worker has at the same path."
            )
    return function(*arguments)
