"""The command line: argument parsing over the Python interface."""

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


def main() -> None:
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

        tell(f"error: {duck.brief(error) if isinstance(error, duckdb.Error) else error}")
        sys.exit(2)
    except RuntimeError as error:
        if "interrupted" not in str(error):  # How DuckDB reports Ctrl-C.
            raise
        sys.exit(130)
