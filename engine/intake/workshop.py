"""What readers work with: threads, a database, and a folder for the files they make.

Threads suffice because DuckDB and the decompressors release the GIL. Unlike processes, they need
no main guard in the caller's script.
"""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path, PurePath

from ..runtime import duck
from ..runtime.resources import Resources


@dataclass(frozen=True)
class Order:
    """One file to read. Plain data, so that any worker can take it."""

    #: The name that users see and the manifest keeps.
    path: str
    #: Where the bytes are: elsewhere than `path` for a member of an archive.
    file: Path
    stamp: str
    archive: str | None
    is_named: bool
    trace_id: str
    folder: Path

    def size(self) -> int:
        try:
            return self.file.stat().st_size
        except OSError:
            return 0

    @property
    def name(self) -> str:
        """The file's own name, also inside an archive."""
        return PurePath(self.path.removeprefix(f"{self.archive}!")).name


class Workshop:
    def __init__(
        self, resources: Resources, on_read: Callable[[int], None] = lambda _: None
    ) -> None:
        self.jobs = resources.jobs
        self.pool = ThreadPoolExecutor(resources.jobs, thread_name_prefix="tracelake")
        self._on_read = on_read
        self._is_closing = False
        self._database = duck.connect(threads=1, memory_bytes=resources.memory_bytes)
        # Otherwise DuckDB marks a Parquet column as required wherever it sees no NULL in it, and
        # the files of one table differ in schema.
        self._database.execute("SET disabled_optimizers = 'statistics_propagation'")
        # A scratch file keeps its name while its content changes.
        self._database.execute("SET enable_external_file_cache = false")
        self._defined: set[str] = set()
        self._defining = threading.Lock()
        self._local = threading.local()

    def __enter__(self) -> "Workshop":
        return self

    def __exit__(self, *_: object) -> None:
        self._is_closing = True
        self.pool.shutdown(cancel_futures=True)
        self._database.close()

    def cursor(self, *macro_files: str) -> duck.Connection:
        """The calling thread's own cursor, which knows the macros of these files in `ingest/`."""
        if not hasattr(self._local, "cursor"):
            self._local.cursor = duck.cursor(self._database)
        cursor: duck.Connection = self._local.cursor
        with self._defining:
            for name in ("vocabulary/_categories", *(f"ingest/{file}" for file in macro_files)):
                if name not in self._defined:
                    cursor.execute((duck.SQL_ROOT / f"{name}.sql").read_text(encoding="utf-8"))
                    self._defined.add(name)
        return cursor

    def on_read(self, count: int) -> None:
        """Report progress. This is also where readers stop after Ctrl-C."""
        if self._is_closing:
            raise CancelledError
        self._on_read(count)
