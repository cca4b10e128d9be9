"""The members of an nsys-jax archive, whether it holds one process or several combined."""

import lzma
import re
import zipfile
from collections import defaultdict
from pathlib import Path
from typing import IO

from ... import limits
from ...archives import DAMAGE
from ...content import BLOCK_BYTES

PROJECTION = "nvtx_gpu_proj_trace/trace.parquet"
_HLO = re.compile(r"dump/module_(\d{1,18})\.([^/]*)after_optimizations\.hlo\.pb\.xz")


def is_nsys_jax(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            if file.read(4) != b"PK\x03\x04":
                return False
            with zipfile.ZipFile(file) as zipped:
                return bool(_processes(zipped))
    except (OSError, *DAMAGE):
        return False


def corrupt(what: str) -> limits.Unusable:
    return limits.Unusable(
        "corrupt_archive", f"Not loaded: the nsys-jax archive is damaged ({what}). Copy it again."
    )


def _processes(zipped: zipfile.ZipFile) -> list[str]:
    """Combining turns a member that differs into a folder, with a file for each process."""
    files = {name for name in zipped.namelist() if not name.endswith("/")}
    return sorted(n[len(PROJECTION) :] for n in files if f"{n}/".startswith(f"{PROJECTION}/"))


class Archive:
    """A process is named by what follows its members' names: nothing, or `/` and a stem."""

    def __init__(self, zipped: zipfile.ZipFile, packed_bytes: int) -> None:
        self._zipped = zipped
        self._names = set(zipped.namelist())
        if len(self._names) > limits.ARCHIVE_MEMBERS:
            raise limits.over_limit(f"it has more than {limits.ARCHIVE_MEMBERS:,} members")
        self._packed_bytes = packed_bytes
        self._unpacked_bytes = 0
        self.processes = _processes(zipped)
        self._dumps: dict[int, dict[str, str]] = defaultdict(dict)
        for match in filter(None, map(_HLO.match, sorted(self._names))):
            self._dumps[int(match[1])][match[0]] = match[2]

    def find(self, process: str, *paths: str) -> str | None:
        """The first of these that the process has, as its own or in common with the others."""
        wanted = (name for path in paths for name in (path + process, path))
        return next((name for name in wanted if name in self._names), None)

    def find_hlo(self, process: str, program_id: int, name: str) -> str | None:
        # Another process may have given the same id to another program.
        dumps = self._dumps[program_id]
        return self.find(process, *(p for p, rest in dumps.items() if rest.startswith(f"{name}.")))

    def copy(self, member: str, target: IO[bytes]) -> None:
        """Write a member's content, without its xz compression if it has any."""
        try:
            with self._zipped.open(member) as packed:
                is_xz = re.search(r"\.xz(/|$)", member)
                with lzma.open(packed) if is_xz else packed as stream:
                    while block := stream.read(BLOCK_BYTES):
                        self.count(len(block))
                        target.write(block)
        except DAMAGE as error:
            raise corrupt(f"{member}: {error}") from error

    def count(self, unpacked_bytes: int) -> None:
        self._unpacked_bytes += unpacked_bytes
        limits.check_expansion(self._packed_bytes, self._unpacked_bytes)
