"""The public calls."""

from .linking import link
from .loading import StrictError, ingest
from .reference import Reference
from .warehouse import PathLike, Warehouse, open

__all__ = ["PathLike", "Reference", "StrictError", "Warehouse", "ingest", "link", "open"]
