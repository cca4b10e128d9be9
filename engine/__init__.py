"""SQL-first analysis of traces from large GPU jobs."""

from .api import StrictError, Warehouse, ingest, link, open
from .runtime.errors import TracelakeError
from .version import VERSION

__version__ = VERSION
__all__ = ["StrictError", "TracelakeError", "Warehouse", "ingest", "link", "open"]
