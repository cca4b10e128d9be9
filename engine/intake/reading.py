"""Reading many files at once, on this machine's threads or on a cluster, by the same task."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from ..runtime import cluster
from ..runtime.resources import Resources
from ..warehouse.manifest import Source
from .processes import dismiss_in_worker
from .staging import read_source
from .workshop import Order, Workshop


@contextmanager
def read_all(
    orders: list[Order], resources: Resources, on_read: Callable[[int], None]
) -> Iterator[Iterator[Source]]:
    """The sources in the order given, so that the same files always give the same warehouse."""
    if resources.scheduler is None:
        try:
            with Workshop(resources, on_read) as workshop:
                futures = [workshop.pool.submit(read_source, order, workshop) for order in orders]
                yield (future.result() for future in futures)
        finally:
            dismiss_in_worker()
        return
    with cluster.connect(resources.scheduler) as workers:
        futures = []
        for order in orders:
            order.folder.parent.mkdir(parents=True, exist_ok=True)
            needs = [
                order.folder.parent,
                *([order.file] if order.stamp and isinstance(order.file, Path) else []),
            ]
            futures.append(workers.submit(needs, _read_alone, order, resources.for_one_task()))
            futures[-1].add_done_callback(partial(_report, on_read, order.size()))
        yield (future.result() for future in futures)


def _report(on_read: Callable[[int], None], size: int, _done: object) -> None:
    on_read(size)


def _read_alone(order: Order, resources: Resources) -> Source:
    with Workshop(resources) as workshop:
        return read_source(order, workshop)
