"""From the paths and patterns that a user gives to a list of files."""

import glob
import os
import re
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

from ..runtime import storage
from ..runtime.errors import TracelakeError, writing
from ..runtime.storage import Remote
from ..warehouse.layout import is_warehouse

# Opening a pipe or a device could block for ever. What cannot be examined is tried and reported.
_READ_KINDS = (stat.S_IFREG, stat.S_IFDIR, None)
_WAREHOUSE = re.compile(r".*/(?=tables/runs/run=)")


@dataclass(frozen=True)
class Found:
    #: An absolute path or a URL.
    path: str
    location: Path | Remote
    stamp: str
    size: int
    #: Named on its own, rather than met in a folder or through a pattern.
    is_named: bool
    is_piped: bool = False


@dataclass(frozen=True)
class Inputs:
    files: list[Found]
    #: The folder or prefix that holds them all.
    place: str


def discover(
    paths: Iterable[str | os.PathLike[str]], warehouse: Path, prefix: str, cleanup: ExitStack
) -> Inputs:
    found: dict[Path | str, Found] = {}
    places: list[Path] = []
    prefixes: list[str] = []
    for given in paths:
        if not os.fspath(given):
            raise TracelakeError("A path is empty. Name trace files, folders or patterns.")
        if os.fspath(given) in ("-", "/dev/stdin"):
            places.append(Path.cwd())
            found.setdefault(Path("-"), _standard_input(cleanup))
            continue
        if url := storage.url_of(given):
            objects, common = _objects(url)
            prefixes.append(common)
            found |= {o.path: o for o in objects if o.is_named or _name(o).startswith(prefix)}
            continue
        path = Path(os.path.expanduser(given))  # noqa: PTH111
        is_literal = _kind(path) is not None
        for match in [_absolute(path)] if is_literal else _expand(path, warehouse):
            is_folder = _kind(match) == stat.S_IFDIR
            places.append(match if is_folder else match.parent)
            is_named = is_literal and not is_folder
            if is_named and _kind(match) != stat.S_IFREG:
                raise TracelakeError(
                    f"{given} is not a regular file. Save it to one first, or pipe it to `-`."
                )
            for file in _walk(match, warehouse, set()) if is_folder else [match]:
                real = _real(file)
                if is_named or (real not in found and file.name.startswith(prefix)):
                    found[real] = _describe(file, is_named)
    if not places and not prefixes:
        raise TracelakeError("No path was given. Name trace files, folders or patterns.")
    place = os.path.commonpath(places) if places else _common_prefix(prefixes)
    if prefix and not found:
        raise TracelakeError(f"No file in {place} starts with {prefix!r}. Leave out --prefix.")
    # Of two files that conflict the first is kept, and a copy usually has the longer name.
    files = sorted(found.values(), key=lambda file: (len(_name(file)), file.path))
    return Inputs(files, place)


def _name(file: Found) -> str:
    return PurePath(file.path).name


def _objects(url: str) -> tuple[list[Found], str]:
    """Those at a URL, and their prefix. As in a folder, warehouses and hidden parts stay out."""
    listed = storage.list_objects(url)
    if [remote.url for remote in listed] == [url]:
        [only] = listed
        return [Found(url, only, only.stamp, only.size, True)], url.rpartition("/")[0]
    fixed = "/".join(takewhile(lambda part: not storage.is_pattern(part), url.split("/")))
    warehouses = tuple({match[0] for r in listed if (match := _WAREHOUSE.match(r.url))})
    files = [
        Found(remote.url, remote, remote.stamp, remote.size, False)
        for remote in listed
        if not remote.url.startswith(warehouses)
        and not re.search(r"/\.[^/]*/", remote.url.removeprefix(fixed))
    ]
    if not files:
        raise TracelakeError(f"No object is at or below {url}. Check its prefix and ending.")
    folders = [file.path.rpartition("/")[0] for file in files]
    return files, url if files[0].path.startswith(f"{url}/") else _common_prefix(folders)


def _common_prefix(urls: list[str]) -> str:
    levels = zip(*(url.split("/") for url in urls), strict=False)
    shared = "/".join(parts[0] for parts in takewhile(lambda parts: len(set(parts)) == 1, levels))
    return shared if "://" in shared else urls[0]


def _standard_input(cleanup: ExitStack) -> Found:
    """Some readers go over a file twice. The copy is private, and never in the warehouse."""
    if not sys.stdin or sys.stdin.isatty():
        raise TracelakeError("Nothing is piped in. Try: kubectl logs POD | tracelake hang -")
    copy = Path(cleanup.enter_context(TemporaryDirectory(prefix="tracelake-")), "stdin")
    with writing(copy.parent), copy.open("wb") as target:
        shutil.copyfileobj(sys.stdin.buffer, target)
    return replace(_describe(copy, is_named=True), path=str(Path.cwd() / "stdin"), is_piped=True)


def _expand(pattern: Path, warehouse: Path) -> list[Path]:
    names = sorted(glob.glob(str(pattern), recursive=True))  # noqa: PTH207
    matches = [
        match
        for match in (_absolute(Path(name)) for name in names)
        if _kind(match) in _READ_KINDS and not match.is_relative_to(warehouse)
    ]
    if matches:
        return matches
    if storage.is_pattern(str(pattern)):
        raise TracelakeError(f"No file matches the pattern {pattern}. Check its folder and ending.")
    raise TracelakeError(f"{pattern} does not exist. Name trace files, folders or patterns.")


def _absolute(path: Path) -> Path:
    # A link keeps its own name, which may be the only statement of the rank.
    return _real(path) if _kind(path) == stat.S_IFDIR else _real(path.parent) / path.name


def _walk(folder: Path, warehouse: Path, seen: set[Path]) -> Iterator[Path]:
    real = _real(folder)
    if real in seen or real == warehouse or is_warehouse(real):
        return
    seen.add(real)
    try:
        children = sorted(folder.iterdir())
    except OSError:
        yield folder  # Reported like any file that cannot be opened.
        return
    for child in children:
        kind = _kind(child)
        if kind == stat.S_IFDIR:
            if not child.name.startswith("."):
                yield from _walk(child, warehouse, seen)
        elif kind in _READ_KINDS:
            yield child


def _kind(path: Path) -> int | None:
    try:
        return stat.S_IFMT(path.stat().st_mode)
    except OSError:
        return None


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # `Path.resolve` raises on a loop of links.


def _describe(path: Path, is_named: bool) -> Found:
    try:
        facts = path.stat()
    except OSError:
        return Found(str(path), path, "", 0, is_named)
    stamp = f"{facts.st_size}-{facts.st_mtime_ns}-{facts.st_ctime_ns}"
    return Found(str(path), path, stamp, facts.st_size, is_named)
