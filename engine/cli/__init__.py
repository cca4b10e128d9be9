"""The command line: argument parsing over the Python interface."""

import atexit
import gc
import os
import sys

import duckdb

from ..runtime import duck
from ..runtime.errors import TracelakeError
from . import (
    asking,
    comparing,
    exporting,
    hang,
    housekeeping,
    linking,
    loading,
    reporting,
    timeline,
)
from .app import app

__all__ = [
    "app",
    "asking",
    "comparing",
    "exporting",
    "hang",
    "housekeeping",
    "linking",
    "loading",
    "main",
    "reporting",
    "timeline",
]

#: One each for ingest, for queries and for small things.
_DATABASES = 3
_OBJECTS_PER_COLLECTION = 200_000


def main() -> None:
    # A command makes little garbage, and looking for it takes a twentieth of a short one.
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)
    # Threads that drive DuckDB need the interpreter often, but only for a moment.
    sys.setswitchinterval(0.0005)
    duck.open_ahead(_DATABASES)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="tracelake")
    except BrokenPipeError:
        # The reader has all it wants, as with `| head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (TracelakeError, duckdb.Error, OSError) as error:
        from ..outputs.terminal.screen import tell

        tell(f"error: {duck.with_remedy(error) if isinstance(error, duckdb.Error) else error}")
        sys.exit(2)
    except RuntimeError as error:
        if "interrupted" not in str(error):  # How DuckDB reports Ctrl-C.
            raise
        sys.exit(130)
