"""State that a forked process must make anew, since threads do not survive a fork."""

import os
import threading
from collections.abc import Callable
from typing import TypeVar
from weakref import WeakSet

Made = TypeVar("Made")

_unclosable: WeakSet[object] = WeakSet()
_inherited: list[object] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _inherited.extend(_unclosable))


def kept_by_children(connection: Made) -> Made:
    """A child that closed its parent's database, if only by collecting garbage, would abort."""
    _unclosable.add(connection)
    return connection


def per_process(make: Callable[[], Made]) -> Callable[[], Made]:
    """Made on first use."""
    made: dict[int, Made] = {}
    making: dict[int, threading.Lock] = {}

    def own() -> Made:
        process = os.getpid()
        with making.setdefault(process, threading.Lock()):
            if process not in made:
                made[process] = make()
        return made[process]

    return own
