"""Object storage, through fsspec. Credentials are each library's business, and never ours."""

import errno
import hashlib
import io
import logging
import os
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from .errors import TracelakeError, writing

_SECRET = re.compile(r"^[^/@]*:[^@]*@|\?(.*&)?[\w-]+=|://")
_EXTRAS = {"s3": "s3", "s3a": "s3", "gs": "gcs", "gcs": "gcs"}
_EXTRAS |= dict.fromkeys(("az", "abfs", "abfss"), "azure")
# A `Path` has lost one of the two slashes. With any other word, that is a folder such as `node1:`.
_URL = re.compile(rf"([a-z][a-z0-9]+(?=://)|https?|{'|'.join(_EXTRAS)})://?(.*)", re.DOTALL)
_VERSION_KEYS = ("ETag", "etag", "generation", "LastModified", "last_modified", "mtime", "created")
_IS_DENIED = re.compile(
    r"(?i)credential|auth|token|forbidden|permission|denied|requester pays|\b40[13]\b"
)
_BLOCK_BYTES = 8 << 20

# They log a traceback before they raise, which Python prints unless there is a handler.
for _library in ("gcsfs", "adlfs", "azure"):
    logging.getLogger(_library).addHandler(logging.NullHandler())


class Unavailable(TracelakeError):
    """The service answered that this is not there, or not for us."""

    def __init__(self, message: str, code: int = errno.ENOENT) -> None:
        super().__init__(message)
        self.code = code


def url_of(place: str | os.PathLike[str]) -> str | None:
    """The URL that this is, or None for a local path."""
    match = _URL.fullmatch(os.fspath(place))
    if not match:
        return None
    scheme, rest = match.groups()
    if _SECRET.search(rest):
        raise TracelakeError(
            f"The {scheme} URL seems to hold a credential or an option, which would be stored with "
            "the run. Give the plain URL, and credentials through the environment."
        )
    if not rest.strip("/") or (scheme in _EXTRAS and rest.startswith("/")):
        raise TracelakeError(
            f"The {scheme} URL names no bucket. Write it as {scheme}://BUCKET/PATH."
        )
    return f"{scheme}://{rest}".rstrip("/")


@dataclass(frozen=True)
class Remote:
    """One object. Plain data, so that any worker can open it with credentials of its own."""

    url: str
    size: int
    #: Changes whenever the content may have; empty if the service does not tell.
    stamp: str
    #: With a `Content-Encoding`, its library unpacks each response, so it cannot be read in parts.
    is_encoded: bool = False

    def open(self, _mode: str = "rb") -> io.BufferedReader:
        if not self.is_encoded:
            return io.BufferedReader(_Stream(self))
        with TemporaryDirectory(prefix="tracelake-") as folder:
            copy = Path(folder, "object")
            with _object(self.url) as (service, path):
                service.get_file(path, str(copy), headers={})  # Without these gcsfs asks for parts.
            return copy.open("rb")


class _Stream(io.RawIOBase):
    def __init__(self, remote: Remote) -> None:
        self._remote = remote
        self._position, self._start, self._block = 0, 0, b""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = (0, self._position, self._remote.size)[whence] + offset
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._remote.size:
            return 0
        if not 0 <= self._position - self._start < len(self._block):
            # The first block is small, since most of what is no trace is known by it.
            size = _BLOCK_BYTES if self._position else _BLOCK_BYTES // 4
            self._start, end = self._position, min(self._position + size, self._remote.size)
            with _object(self._remote.url) as (service, path):
                self._block = service.cat_file(path, start=self._start, end=end)
        piece = memoryview(self._block)[self._position - self._start :][: len(buffer)]
        buffer[: len(piece)] = piece
        self._position += len(piece)
        return len(piece)


def list_objects(url: str) -> list[Remote]:
    """The object at a URL or all below it. Failing those, the same for what its pattern matches."""
    with _service(url) as (service, path):
        service.invalidate_cache()
        found = service.find(path, detail=True)
        if isinstance(found, list):  # For a single object adlfs gives only its name.
            found = {name: service.info(name) for name in found}
        matches = service.glob(path, detail=True) if is_pattern(url) and not found else {}
        for name, facts in matches.items():
            is_file = facts["type"] == "file"
            found |= {name: facts} if is_file else service.find(name, detail=True)
        if not found:
            service.ls(path.partition("/")[0])  # Raises if it is the bucket that is missing.
    # Azure's URLs name an account, which its paths leave out.
    bucket = "/".join(url.split("/")[:3])
    return [
        _remote(f"{bucket}/{name.lstrip('/').partition('/')[2]}", facts)
        for name, facts in sorted(found.items())
        if facts["type"] == "file" and not name.endswith("/")
    ]


def exists(place: str) -> bool:
    """Whether there is a file at this path, or an object at this URL."""
    if not _URL.fullmatch(place):
        return os.path.lexists(place)
    with _service(place) as (service, path):
        return bool(service.exists(path))


def is_pattern(text: str) -> bool:
    return any(char in text for char in "*?[")


def _remote(url: str, facts: dict[str, Any]) -> Remote:
    version = next((facts[key] for key in _VERSION_KEYS if facts.get(key)), None)
    stamp = f"{facts['size']}-{version}" if version else ""
    settings = facts.get("content_settings") or {}
    is_encoded = bool(facts.get("contentEncoding") or settings.get("content_encoding"))
    return Remote(url, facts["size"], stamp, is_encoded)


def read(url: str) -> bytes:
    with _service(url) as (service, path):
        return bytes(service.cat_file(path))


@contextmanager
def local_folder(url: str, is_needed: Callable[[str], bool] | None = None) -> Iterator[Path]:
    """A folder that stands for a prefix. It starts with the needed objects, and what is changed
    in it is changed there afterwards. Objects that were not needed are never deleted."""
    with TemporaryDirectory(prefix="tracelake-") as name, writing(url):
        folder = Path(name)
        with _service(url) as (service, root):
            service.invalidate_cache()
            for path in service.find(root) if is_needed else []:
                relative = PurePosixPath(path.lstrip("/")).relative_to(root.strip("/"))
                if is_needed and ".." not in relative.parts and is_needed(str(relative)):
                    (folder / relative).parent.mkdir(parents=True, exist_ok=True)
                    (folder / relative).write_bytes(service.cat_file(path))
        before = _digests(folder)
        yield folder
        after = _digests(folder)
        with _service(url, "write") as (service, root):
            for changed in (path for path in after if after[path] != before.get(path)):
                service.put_file(str(folder / changed), f"{root}/{changed}")
            for gone in before.keys() - after.keys():
                service.rm_file(f"{root}/{gone}")


def _digests(folder: Path) -> dict[str, str]:
    digests = {}
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        with path.open("rb") as file:
            name = path.relative_to(folder).as_posix()
            digests[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return digests


@contextmanager
def _object(url: str) -> Iterator[tuple[Any, str]]:
    """An object that cannot be had is one bad file. A service that is gone stops the work."""
    try:
        with _service(url) as opened:
            yield opened
    except Unavailable as error:
        raise OSError(error.code, os.strerror(error.code)) from None


@contextmanager
def _service(url: str, verb: str = "read") -> Iterator[tuple[Any, str]]:
    """The libraries' own messages are never shown, since some quote a signed request."""
    import fsspec

    scheme, _, bucket, *key = url.split("/")
    scheme = scheme.removesuffix(":")
    if scheme not in _EXTRAS:
        raise TracelakeError(
            f"Cannot {verb} {scheme}:// URLs. Give a local path, or an s3://, gs:// or az:// URL."
        )
    try:
        # Given a whole URL, fsspec would take `::` in a key for a chain of file systems.
        service, root = fsspec.url_to_fs(f"{scheme}://{bucket}")
        yield service, "/".join([root.rstrip("/"), *key])
    except ImportError:
        raise TracelakeError(
            f"{url} needs the extra `{_EXTRAS[scheme]}`. In tracelake's folder, run: "
            f"pip install '.[{_EXTRAS[scheme]}]'"
        ) from None
    except FileNotFoundError:
        raise Unavailable(
            f"Cannot {verb} {url}: the bucket {bucket}, or that object in it, does not exist. "
            "Check the name and the endpoint."
        ) from None
    except zlib.error:
        raise TracelakeError(
            f"Cannot {verb} {url}: its library fails to undo its Content-Encoding, as Azure's does "
            "above 32 MiB. Download it first, or clear that property of the object."
        ) from None
    except Exception as error:  # Each library has its own family of errors.
        kind = type(error).__name__
        if _IS_DENIED.search(f"{kind} {str(error).partition('http')[0]}"):
            raise Unavailable(
                f"No permission to {verb} {url} ({kind}). Check the credentials in your "
                f"environment, and their rights on the bucket {bucket}.",
                errno.EACCES,
            ) from None
        raise TracelakeError(
            f"Cannot {verb} {url}: the service did not answer, or failed ({kind}). Check the "
            "endpoint, the credentials and the network, then run the same command again."
        ) from None
