"""What a stored result is named by: its SQL, its parameters and its input files, at any depth."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path

import duckdb

from ..catalog.catalog import Catalog
from ..catalog.entry import Entry
from ..version import VERSION
from ..warehouse.manifest import Manifest
from ..warehouse.tables import Table
from .shards import Shard
from .tasks import Probe


class Keys:
    """Those of one committed state and one set of parameter values, each worked out once."""

    def __init__(
        self, catalog: Catalog, root: Path, manifest: Manifest, values: Mapping[str, str]
    ) -> None:
        self.manifest = manifest
        #: SQL constants by parameter name.
        self.values = values
        self._catalog = catalog
        self._root = root
        self._keys: dict[tuple[Entry, Shard], str] = {}
        self._files: dict[tuple[str, Shard], list[Path]] = {}

    def name(self, entry: Entry, unit: Shard) -> str:
        return f"{entry.view}-{self._key(entry, unit)}"

    def probe(self, source: str, read: Iterable[Entry], shard: Shard) -> Probe:
        keys = [self._key(entry, shard) for entry in read]
        return Probe(shard.run, source, (*keys, *self._values_read_by(source)))

    def files(self, table: Table, shard: Shard) -> list[Path]:
        if (table.name, shard) not in self._files:
            self._files[table.name, shard] = [self._root / p for p in self._paths(table, shard)]
        return self._files[table.name, shard]

    def _key(self, entry: Entry, unit: Shard) -> str:
        unit = unit if entry.scope == "rank" else unit.whole()
        if (entry, unit) not in self._keys:
            # hash() and the solvers may differ between releases, of DuckDB or ours.
            parts = [entry.fingerprint, str(unit.ranks), duckdb.__version__, VERSION]
            if entry.table:
                parts += [f"{p.parent.name}/{p.name}" for p in self.files(entry.table, unit)]
            parts += [self._key(need, unit) for need in self._catalog.needs(entry).values()]
            parts += [f"{name}={value}" for name, value in self._values_read_by(entry.text)]
            self._keys[entry, unit] = hashlib.sha256("\0".join(parts).encode()).hexdigest()[:24]
        return self._keys[entry, unit]

    def _values_read_by(self, text: str) -> list[tuple[str, str]]:
        # By the text rather than the header, so that an undeclared parameter cannot go stale.
        return sorted(item for item in self.values.items() if reads_variable(text, item[0]))

    def _paths(self, table: Table, shard: Shard) -> list[str]:
        run = self.manifest.runs[shard.run]
        if not table.by_rank:
            rankless = [file for r in run.recordings() if r.rank is None for file in r.files]
            return [run.path_of(file) for file in run.files + rankless if file.table == table.name]
        recordings = [r for r in run.recordings() if r.rank is not None and shard.holds(r.rank)]
        recordings.sort(key=lambda r: (r.rank, r.start_ns or 0, r.trace_id))
        return [
            run.path_of(file, recording.rank)
            for recording in recordings
            for file in recording.files
            if file.table == table.name
        ]


def reads_variable(text: str, name: str) -> bool:
    return f"'{name.lower()}'" in text.lower()
