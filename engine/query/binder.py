"""Turning names into the statements that define them, storing costly results on the way."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, closing
from enum import Enum, auto
from functools import partial
from pathlib import Path

from ..catalog import rules
from ..catalog.catalog import Catalog
from ..catalog.entry import Entry
from ..runtime import duck
from ..warehouse import parquet, stamps
from ..warehouse.layout import Layout
from .keys import Keys
from .once import Once
from .sessions import Sessions
from .shards import Shard, split
from .store import Store
from .tasks import Place, Statement, Task

_MACRO = re.compile(r"(?im)^CREATE MACRO")
_LAST_SEMICOLON = re.compile(r";(?=(?:\s|--[^\n]*+|/\*.*?\*/)*+\Z)", re.DOTALL)


class Use(Enum):
    """What names are bound for, which decides where their results are stored."""

    QUERY = auto()
    #: A summary or a report. It stores its own answers, and so never needs the bulky ones again.
    OVERVIEW = auto()
    #: SQL for another program, which sees only the warehouse's files.
    SCRIPT = auto()


class Binder:
    """Binds against one committed state and one set of parameter values."""

    def __init__(
        self,
        catalog: Catalog,
        layout: Layout,
        store: Store,
        keys: Keys,
        *,
        is_in_memory: bool,
        use: Use,
    ) -> None:
        self._catalog = catalog
        self._layout = layout
        self._runs = keys.manifest.runs
        self._store = store
        self._keys = keys
        self._splits: dict[str, list[Shard]] = {}
        self._is_in_memory = is_in_memory
        self._use = use
        self._asked: set[Entry] = set()
        self._once = Once()
        self._sessions = Sessions(store.database)
        self._tasks: list[Task] = []
        #: Puts a task off, or for a small run computes it at once.
        self._take: Callable[[Task], None] = self._tasks.append

    def bind(self, named: Mapping[str, Entry], shards: list[Shard]) -> list[Statement]:
        """Statements that make each name a view over these shards."""
        self._catalog.closure(named.values())
        self._asked = set(named.values())
        with closing(self._sessions), ExitStack() as turn, self._sessions.computation:
            if self._is_in_memory:
                shards = list(dict.fromkeys(shard.whole() for shard in shards))
                self._take = turn.enter_context(self._store.filling(self._sessions))
            statements = self._statements(named, shards)
            if 0 < len(facts := _before_rules(self._tasks)) < len(self._tasks):
                # Most rules have no rows, and need no planning once the facts show that.
                self._store.build(facts)
                self._tasks.clear()
                self._once = Once()
                statements = self._statements(named, shards)
        if self._tasks:
            self._store.build(self._tasks)
        return statements

    def _variables(self) -> list[Statement]:
        return [
            Statement(f"The parameter {name}", f"SET VARIABLE {duck.identifier(name)} = {value}")
            for name, value in self._keys.values.items()
        ]

    def _statements(self, named: Mapping[str, Entry], shards: list[Shard]) -> list[Statement]:
        defined: dict[str, Statement] = {}
        if self._is_in_memory:
            self._compute(named.values(), shards)

        def define(name: str, entry: Entry) -> None:
            if entry.view not in defined:
                if self._is_ruled_out(entry, shards):
                    empty = _view(entry.view, duck.no_rows(rules.types_of(entry)))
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
        return self._variables() + list(defined.values())

    def _compute(self, entries: Iterable[Entry], shards: list[Shard]) -> None:
        """Compute the results behind these side by side. Each does the same for its own needs."""

        def compute(entry: Entry) -> None:
            if self._is_ruled_out(entry, shards):
                return
            if self._is_stored(entry, shards):
                self._definition(entry, shards)
            else:
                self._compute(self._catalog.needs(entry).values(), shards)

        queries = [e for e in entries if not e.table and not self._is_plain_macros(e)]
        self._once.all({(e, *shards): partial(compute, e) for e in queries})

    def _definition(self, entry: Entry, shards: list[Shard]) -> Statement:
        origin = str(entry.path or entry.name)
        if entry.macros:
            # A macro that reads a view can only be defined beside it.
            is_shared = self._is_plain_macros(entry)
            opening = "CREATE OR REPLACE MACRO" if is_shared else "CREATE TEMP MACRO"
            return Statement(origin, _MACRO.sub(opening, entry.text), is_shared=is_shared)
        if entry.table:
            paths = [path for shard in shards for path in self._keys.files(entry.table, shard)]
            self._layout.provide(paths)
            scan = parquet.scan(entry.table, list(dict.fromkeys(paths)))
            return Statement(origin, _view(entry.view, scan))
        if self._is_stored(entry, shards):
            units = self._units(entry, shards)
            useful = [unit for unit in units if self._can_have_rows(entry, unit)] or units[:1]
            places = [self._once(self._stored, entry, unit) for unit in useful]
            return Statement(origin, _view(entry.view, _scan(places)), frozenset(places))
        if entry.is_stored:
            # There are no runs. As views, the models would be inlined into each other without end.
            table = f"CREATE TEMP TABLE {duck.identifier(entry.view)} AS\n{entry.text}"
            return Statement(origin, table)
        # A user's file is bound at once, so that a mistake is blamed on it and not on its reader.
        return Statement(origin, _view(entry.view, entry.text, is_checked=not entry.is_built_in))

    def _is_plain_macros(self, entry: Entry) -> bool:
        return bool(entry.macros) and all(n.macros for n in self._catalog.needs(entry).values())

    def _is_ruled_out(self, entry: Entry, shards: list[Shard]) -> bool:
        """Whether no shard can have rows. Without runs, a graph step has nothing to solve."""
        if not rules.types_of(entry):  # Only its query can tell what the empty result looks like.
            return False
        if not shards:
            return bool(entry.solver)
        return not any(self._can_have_rows(entry, shard) for shard in shards)

    def _can_have_rows(self, entry: Entry, shard: Shard) -> bool:
        run = self._runs[shard.run]
        if entry.requires and entry.requires.isdisjoint(run.kinds() | run.formats()):
            return False
        # On a large run, to compute them first would keep shards from being computed side by side.
        source, whole = entry.requires_rows, shard.whole()
        if not source:
            return True
        if self._is_in_memory or self._once(self._is_at_hand, source, whole):
            return bool(self._found(entry, whole)) or self._once(self._has_rows, source, whole)
        return all(self._can_have_rows(e, shard) for e in self._catalog.probed_by(source).values())

    def _is_at_hand(self, source: str, shard: Shard) -> bool:
        """Whether all that a look at these rows needs is a small table, or is stored by now."""
        entries = [e for e in self._catalog.probed_by(source).values() if not e.macros]
        return all(
            not entry.table.by_rank
            if entry.table
            else entry.is_stored
            and all(self._found(entry, unit) for unit in self._units(entry, [shard]))
            for entry in entries
        )

    def _has_rows(self, source: str, shard: Shard) -> bool:
        named = self._catalog.probed_by(source)
        probe = self._keys.probe(source, named.values(), shard)
        return self._store.has_rows(probe, self._sessions, lambda: self._statements(named, [shard]))

    def _is_stored(self, entry: Entry, shards: list[Shard]) -> bool:
        if entry.table or entry.macros or entry.scope == "runs" or not shards:
            return False
        if self._is_in_memory:
            # As a view it would be planned again for each reader, which is most of the work.
            return entry.is_stored or (entry.is_built_in and bool(entry.path) and len(shards) == 1)
        # Seen from some ranks only, a result about the whole run has to be computed apart.
        return entry.is_stored or (entry.scope == "run" and any(s.ranks for s in shards))

    def _found(self, entry: Entry, unit: Shard) -> Place | None:
        name = self._keys.name(entry, unit)
        if self._is_in_memory and (table := f"{unit.run}/{name}") in self._store.tables:
            return table
        return self._store.find(unit.run, name + stamps.SUFFIX, must_last=self._use is Use.SCRIPT)

    def _stored(self, entry: Entry, unit: Shard) -> Place:
        """Where a result lies, or will once the tasks have run."""
        if found := self._found(entry, unit):
            return found
        name = self._keys.name(entry, unit)
        # Of a small run, only the answers are kept for the next command.
        is_answer = entry in self._asked and entry.is_stored and entry.is_public
        place: Place = f"{unit.run}/{name}"
        if is_answer or not self._is_in_memory:
            is_passing = entry.is_bulky and self._use is Use.OVERVIEW
            place = self._store.writable_folder(unit.run, is_passing=is_passing) / (
                name + stamps.SUFFIX
            )
        self._take(self._task(entry, unit, place))
        return place

    def _task(self, entry: Entry, unit: Shard, target: Place) -> Task:
        statements = self._statements(self._catalog.needs(entry), [unit])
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
            unit.ranks is not None and entry.is_built_in,
            entry.solver,
            entry.types,
        )

    def _units(self, entry: Entry, shards: list[Shard]) -> list[Shard]:
        """The pieces in which an entry is stored, as far as these shards need them."""
        if entry.scope != "rank" or self._is_in_memory:
            return list(dict.fromkeys(shard.whole() for shard in shards))
        for shard in shards:
            if shard.run not in self._splits:
                self._splits[shard.run] = split(self._runs[shard.run])
        return [unit for shard in shards for unit in self._splits[shard.run] if unit.meets(shard)]


def _before_rules(tasks: list[Task]) -> list[Task]:
    """Those that need no rule of `findings`. Each task is listed after those that it reads."""
    later: set[Place] = set()
    for task in tasks:
        if task.reads() & later or any(each.origin == rules.NAME for each in task.setup):
            later.add(task.target)
    return [task for task in tasks if task.target not in later]


def without_semicolon(sql: str) -> str:
    return _LAST_SEMICOLON.sub("", sql)


def _scan(places: list[Place]) -> str:
    if all(isinstance(place, Path) for place in places):
        return f"FROM {duck.read_parquet(places)}"
    return " UNION ALL ".join(
        f"FROM {duck.read_parquet([p]) if isinstance(p, Path) else duck.identifier(p)}"
        for p in places
    )


def _view(name: str, query: str, *, is_checked: bool = False) -> str:
    options = "" if is_checked else " WITH (DEFER_BINDING)"
    return f"CREATE TEMP VIEW {duck.identifier(name)}{options} AS\n{query}"
