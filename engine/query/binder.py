"""Turning names into the statements that define them, storing costly results on the way."""

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path

import duckdb

from ..catalog.catalog import Catalog
from ..catalog.entry import Entry
from ..runtime import duck
from ..version import VERSION
from ..warehouse import parquet
from ..warehouse.layout import Layout
from ..warehouse.manifest import Manifest
from ..warehouse.tables import Table
from .shards import Shard, split
from .store import Statement, Store, Task

_LAST_SEMICOLON = re.compile(r";(?=(?:\s|--[^\n]*+|/\*.*?\*/)*+\Z)", re.DOTALL)


class Binder:
    """Binds against one committed state and one set of parameter values."""

    def __init__(
        self,
        catalog: Catalog,
        layout: Layout,
        manifest: Manifest,
        store: Store,
        values: Mapping[str, str],
    ) -> None:
        self._catalog = catalog
        self._layout = layout
        self._runs = manifest.runs
        self._store = store
        #: SQL constants by parameter name.
        self._values = values
        self._keys: dict[tuple[Entry, Shard], str] = {}
        self._splits: dict[str, list[Shard]] = {}
        self._paths: dict[tuple[Entry, Shard], Path] = {}
        self._tasks: dict[Path, Task] = {}

    def bind(self, named: Mapping[str, Entry], shards: list[Shard]) -> list[Statement]:
        """Statements that make each name a view over these shards."""
        self._catalog.closure(named.values())
        statements = self._variables() + self._statements(named, shards)
        if self._tasks:
            self._store.build(list(self._tasks.values()))
        return statements

    def _variables(self) -> list[Statement]:
        return [
            Statement(f"The parameter {name}", f"SET VARIABLE {duck.identifier(name)} = {value}")
            for name, value in self._values.items()
        ]

    def _statements(self, named: Mapping[str, Entry], shards: list[Shard]) -> list[Statement]:
        defined: dict[str, Statement] = {}

        def define(name: str, entry: Entry) -> None:
            if entry.view not in defined:
                if self._is_ruled_out(entry, shards):
                    empty = _view(entry.view, duck.rows_query([], entry.types))
                    defined[entry.view] = Statement(entry.view, empty)
                    return define(name, entry)
                if not self._is_stored(entry, shards):
                    for need in self._catalog.needs(entry).items():
                        define(*need)
                defined[entry.view] = self._definition(entry, shards)
            if name not in defined:
                defined[name] = Statement(name, _view(name, f"FROM {entry.view}"))
            return None

        for name, entry in named.items():
            define(name, entry)
        return list(defined.values())

    def _definition(self, entry: Entry, shards: list[Shard]) -> Statement:
        if entry.macros:
            sql = duck.temporary(entry.text)
        elif entry.table:
            paths = [path for shard in shards for path in self._files(entry.table, shard)]
            sql = _view(entry.view, parquet.scan(entry.table, list(dict.fromkeys(paths))))
        elif self._is_stored(entry, shards):
            units = self._units(entry, shards)
            useful = [unit for unit in units if self._can_have_rows(entry, unit)] or units[:1]
            paths = [self._stored(entry, unit) for unit in useful]
            sql = _view(entry.view, f"FROM {duck.read_parquet(paths)}")
            return Statement(str(entry.path or entry.name), sql, frozenset(paths))
        elif entry.is_stored:
            # There are no runs. As views, the models would be inlined into each other without end.
            sql = f"CREATE TEMP TABLE {duck.identifier(entry.view)} AS\n{entry.text}"
        else:
            sql = _view(entry.view, entry.text)
        return Statement(str(entry.path or entry.name), sql)

    def _is_ruled_out(self, entry: Entry, shards: list[Shard]) -> bool:
        """Whether no shard can have rows. Without runs, a graph step has nothing to solve."""
        if not entry.columns:  # Only its query can tell what the empty result looks like.
            return False
        if not shards:
            return bool(entry.solver)
        return not any(self._can_have_rows(entry, shard) for shard in shards)

    def _can_have_rows(self, entry: Entry, shard: Shard) -> bool:
        run = self._runs[shard.run]
        return entry.requires is None or entry.requires in run.kinds() | run.formats()

    def _is_stored(self, entry: Entry, shards: list[Shard]) -> bool:
        if entry.table or entry.macros or entry.scope == "runs" or not shards:
            return False
        # Seen from some ranks only, a result about the whole run has to be computed apart.
        return entry.is_stored or (entry.scope == "run" and any(s.ranks for s in shards))

    def _stored(self, entry: Entry, unit: Shard) -> Path:
        """Where a result lies, or will once the tasks have run."""
        if (entry, unit) not in self._paths:
            name = f"{entry.view}-{self._key(entry, unit)}.parquet"
            path = self._store.find(unit.run, name)
            if not path:
                path = self._store.writable_folder(unit.run) / name
                self._tasks[path] = self._task(entry, unit, path)
            self._paths[entry, unit] = path
        return self._paths[entry, unit]

    def _task(self, entry: Entry, unit: Shard, target: Path) -> Task:
        statements = self._variables() + self._statements(self._catalog.needs(entry), [unit])
        # Not through a view, which would be bound twice.
        query = f"FROM (\n{without_semicolon(entry.text)}\n)"
        if unit.ranks:
            query += f" WHERE rank BETWEEN {unit.ranks[0]} AND {unit.ranks[-1]}"
        rows = sum(r.row_count for r in self._runs[unit.run].recordings() if unit.holds(r.rank))
        copied = Statement(str(entry.path), query)
        return Task(
            statements,
            copied,
            unit.run,
            target,
            rows,
            unit.ranks is not None,
            entry.solver,
            entry.types,
        )

    def _units(self, entry: Entry, shards: list[Shard]) -> list[Shard]:
        """The pieces in which an entry is stored, as far as these shards need them."""
        if entry.scope != "rank":
            return list(dict.fromkeys(shard.whole() for shard in shards))
        for shard in shards:
            if shard.run not in self._splits:
                self._splits[shard.run] = split(self._runs[shard.run])
        return [unit for shard in shards for unit in self._splits[shard.run] if unit.meets(shard)]

    def _key(self, entry: Entry, unit: Shard) -> str:
        """Changes with the SQL, the parameters and the input files, at any depth."""
        unit = unit if entry.scope == "rank" else unit.whole()
        if (entry, unit) not in self._keys:
            # hash() and the solvers may differ between releases, of DuckDB or ours.
            parts = [entry.fingerprint, str(unit.ranks), duckdb.__version__, VERSION]
            if entry.table:
                parts += [f"{p.parent.name}/{p.name}" for p in self._files(entry.table, unit)]
            parts += [self._key(need, unit) for need in self._catalog.needs(entry).values()]
            parts += [f"{name}={value}" for name, value in self._values_read_by(entry)]
            self._keys[entry, unit] = hashlib.sha256("\0".join(parts).encode()).hexdigest()[:24]
        return self._keys[entry, unit]

    def _values_read_by(self, entry: Entry) -> list[tuple[str, str]]:
        # By the text rather than the header, so that an undeclared parameter cannot go stale.
        return sorted(item for item in self._values.items() if f"'{item[0]}'" in entry.text)

    def _files(self, table: Table, shard: Shard) -> list[Path]:
        run = self._runs[shard.run]
        if not table.by_rank:
            return [self._layout.root / run.path_of(f) for f in run.files if f.table == table.name]
        recordings = [recording for recording in run.recordings() if shard.holds(recording.rank)]
        recordings.sort(key=lambda r: (r.rank, r.start_ns or 0, r.trace_id))
        return [
            self._layout.root / run.path_of(file, recording.rank)
            for recording in recordings
            for file in recording.files
            if file.table == table.name
        ]


def without_semicolon(sql: str) -> str:
    return _LAST_SEMICOLON.sub("", sql)


def _view(name: str, query: str) -> str:
    return f"CREATE TEMP VIEW {duck.identifier(name)} AS\n{query}"
