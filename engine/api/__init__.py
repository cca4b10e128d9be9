"""The public calls."""

from .linking import link
from .loading import StrictError, ingest
from .warehouse import PathLike, Warehouse, open

__all__ = ["PathLike", "StrictError", "Warehouse", "ingest", "link", "open"]
