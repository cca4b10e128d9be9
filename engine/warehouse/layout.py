"""Where things lie in a warehouse, and reading its committed state."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..runtime import storage
from ..runtime.duck import printable_unicode
from ..runtime.errors import TracelakeError
from . import mirror
from .manifest import FORMAT, Manifest

DEFAULT_FOLDER = "tracelake-warehouse"
KEPT = ".kept"


class Layout:
    def __init__(self, root: str | os.PathLike[str] | None = None) -> None:
        chosen = root or os.environ.get("TRACELAKE_WAREHOUSE") or DEFAULT_FOLDER
        #: Where a warehouse in object storage is. `root` then caches what has been read of it.
        self.url = storage.url_of(chosen)
        if self.url:
            cache = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
            chosen = Path(cache, "tracelake", hashlib.sha256(self.url.encode()).hexdigest()[:16])
        self.root = Path(os.path.realpath(os.path.expanduser(chosen)))  # noqa: PTH111
        if (shown := printable_unicode(str(self.root))) != str(self.root):
            raise TracelakeError(
                f"DuckDB cannot open files in {shown}, because that path is not UTF-8. "
                "Give --warehouse another folder."
            )
        self.manifest = self.root / "manifest.json"
        self.lock = self.root / ".tracelake.lock"
        self.tables = self.root / "tables"
        self.derived = self.root / "derived"
        self.staging = self.root / "staging"
        self._last: tuple[bytes, Manifest] | None = None

    def derived_of(self, run: str) -> Path:
        return self.derived / f"run={run}"

    def holds(self, place: str | os.PathLike[str]) -> bool:
        """Whether this path or URL is inside the warehouse."""
        if url := storage.url_of(place):
            return bool(self.url) and f"{url}/".startswith(f"{self.url}/")
        return Path(place).expanduser().resolve().is_relative_to(self.root)

    def require_local(self) -> None:
        if self.url:
            raise TracelakeError(
                f"A warehouse in object storage is read-only, so {self.url} cannot be written. "
                "Give --warehouse a local folder, and copy that there afterwards."
            )

    def is_unused(self) -> bool:
        """Absent, empty, or holding only what we make before the first manifest."""
        if not self.root.is_dir():
            return not self.root.exists()
        ours = (self.lock.name, f".{self.manifest.name}.")
        others = [path for path in self.root.iterdir() if not path.name.startswith(ours)]
        if others == [self.derived] and self.derived.is_dir():  # A cache of the first release.
            return all("references.json" in path.name for path in self.derived.iterdir())
        return not others

    def read(self) -> Manifest:
        """The committed state. Callers share the result and must not change it."""
        if self.url:
            self._last = self._last or (b"", mirror.open_manifest(self.url, self.root))
            return self._last[1]
        try:
            # In this order, because the first writer may add the manifest at any moment.
            if not self.manifest.exists() and self.root.is_dir() and self.is_unused():
                return Manifest()
            text = self.manifest.read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            raise self._not_a_warehouse() from None
        except OSError as error:
            raise TracelakeError(f"Cannot read {self.manifest}: {error.strerror}.") from error
        if self._last is None or self._last[0] != text:
            self._last = text, Manifest.parse(text, self.manifest)
        return self._last[1]

    def provide(self, paths: list[Path]) -> None:
        """See to it that these committed files are at hand."""
        if self.url:
            mirror.fetch(self.url, self.root, paths)

    def _not_a_warehouse(self) -> TracelakeError:
        if not self.root.exists():
            return TracelakeError(
                f"There is no warehouse at {self.root}. Make one with `tracelake ingest PATH`, "
                "or name yours with --warehouse or $TRACELAKE_WAREHOUSE."
            )
        return TracelakeError(
            f"{self.root} is not a tracelake warehouse, and is not an empty folder. "
            "Give --warehouse an existing warehouse, or a new or empty folder."
        )


def kept_twin(path: Path) -> Path:
    """A second name for a file of a per-run table, under which readers open it.

    Every commit replaces these files, and `tables/` may hold only the newest. The twin stays a
    while longer, for queries that began before the commit.
    """
    return path.parents[3] / "derived" / path.parent.name / f"{path.name}{KEPT}"


def is_warehouse(folder: Path) -> bool:
    try:
        with (folder / "manifest.json").open("rb") as manifest:
            return FORMAT.encode() in manifest.read(100)
    except OSError:
        return False


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """A scratch file that takes the place of `path` only once it is whole."""
    scratch = path.with_name(f".{path.name[:100]}.{os.urandom(6).hex()}.tmp")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def remove_scratch_files(path: Path) -> None:
    """Delete what `atomically` left beside `path` when its process was killed."""
    for scratch in path.parent.glob(f".{path.name}.*.tmp"):
        scratch.unlink()


def flush(path: Path) -> None:
    """Make a file outlast a power cut."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())
