"""What to say when a script reaches for HTA's internals."""

from collections.abc import Mapping
from typing import ClassVar, NoReturn

from ..runtime.errors import TracelakeError, suggest

EVENTS = "`.warehouse.sql('FROM events')`, or `host_events`, `gpu_events` and `call_tree`"


class NoSuchInternalError(TracelakeError, AttributeError):
    """Also an AttributeError, so that `hasattr`, copying and notebooks' probing still work."""


class WithoutInternals:
    #: HTA's attribute, and what to use instead.
    _EQUIVALENTS: ClassVar[Mapping[str, str]] = {"t": EVENTS}

    def __getattr__(self, name: str) -> NoReturn:
        owner = type(self).__name__
        if name in self._EQUIVALENTS:
            raise NoSuchInternalError(
                f"{owner}.{name} is internal to HTA and tracelake does not have it. "
                f"Use {self._EQUIVALENTS[name]}."
            )
        public = [known for known in dir(self) if not known.startswith("_")]
        raise NoSuchInternalError(f"{owner} has no attribute {name!r}.{suggest(name, public)}")
