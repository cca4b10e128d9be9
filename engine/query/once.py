"""Work that several threads may ask for, and that is done once."""

from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import Future
from threading import Thread
from typing import Any, TypeVar

Result = TypeVar("Result")


class Once:
    def __init__(self) -> None:
        self._futures: dict[Hashable, Future[Any]] = {}

    def __call__(self, function: Callable[..., Result], *arguments: Hashable) -> Result:
        own: Future[Result] = Future()
        future: Future[Result] = self._futures.setdefault((function, *arguments), own)
        if future is own:
            _settle(own, lambda: function(*arguments))
        return future.result()

    def all(self, work: Mapping[Hashable, Callable[[], None]]) -> None:
        """Side by side. Not in a pool, whose threads would all come to wait for further work."""
        for key, function in work.items():
            own: Future[None] = Future()
            if self._futures.setdefault(key, own) is own:
                Thread(target=_settle, args=(own, function)).start()
        errors = [self._futures[key].exception() for key in work]
        if error := next(filter(None, errors), None):
            raise error


def _settle(future: "Future[Result]", function: Callable[[], Result]) -> None:
    try:
        future.set_result(function())
    except BaseException as error:  # Whoever waits for the future raises it.
        future.set_exception(error)
