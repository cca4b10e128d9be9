"""Every table, model and analysis by name, built-in or the user's own."""

import functools
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..runtime.duck import SQL_ROOT
from ..runtime.errors import TracelakeError, suggest
from ..warehouse.tables import TABLES
from . import rules
from .entry import Entry, Parameter
from .references import named_by_built_in, tables_in, words_in

_RESERVED = "No built-in name will ever start with my_ or _my_."


class Catalog:
    def __init__(self, sql_dir: str | os.PathLike[str] | None = None) -> None:
        folder = sql_dir or os.environ.get("TRACELAKE_SQL_DIR")
        self._folder = Path(folder).expanduser().absolute() if folder else None
        self.entries = [*_built_in_entries(), *_users_entries(self._folder)]
        self._by_name: dict[str, Entry] = {}
        self._by_macro: dict[str, Entry] = {}
        self._needs: dict[Entry, dict[str, Entry]] = {}
        for entry in sorted(self.entries, key=lambda entry: entry.version or 0):
            self._register(entry)
        newest = [e for e in self.entries if rules.is_rule(e) and self._by_name[e.name] is e]
        union = rules.union_of(newest)
        self._register(union)
        self._needs[union] = {rule.view: rule for rule in newest}

    def __reduce__(self) -> tuple[type["Catalog"], tuple[Path | None]]:
        return Catalog, (self._folder,)

    def current(self) -> "Catalog":
        """Itself, unless the user's files have changed."""
        if not self._folder:
            return self
        known = [(e.path, e.text) for e in self.entries if not e.is_built_in]
        is_same = known == [(e.path, e.text) for e in _users_entries(self._folder)]
        return self if is_same else Catalog(self._folder)

    def _register(self, entry: Entry) -> None:
        other = self._by_name.get(entry.view) or self._by_name.get(entry.name)
        if other and (other.table or other.view == entry.view):
            is_users = other.version and not other.is_built_in
            versioned = ", or give it a higher version" if is_users else ""
            raise TracelakeError(
                f"{entry.path} has the name of {other.path or 'a base table'}. "
                f"Rename it{versioned}. {_RESERVED}"
            )
        for macro in map(str.lower, entry.macros):
            if (owner := self._by_macro.setdefault(macro, entry)) is not entry:
                raise TracelakeError(
                    f"{entry.path} and {owner.path} both define the macro {macro}. "
                    f"Rename yours. {_RESERVED}"
                )
        self._by_name[entry.view] = self._by_name[entry.name] = entry

    def public(self) -> list[Entry]:
        """The newest version of each."""
        return [e for e in self.entries if e.is_public and self._by_name[e.name] is e]

    def get(self, name: str) -> Entry:
        entry = self._by_name.get(name.lower())
        if entry is None or entry.macros:
            raise self.unknown(name)
        return entry

    def require_columns(self, entry: Entry, columns: Iterable[str]) -> None:
        """A user's version of a built-in name is shown in its place, and needs its columns."""
        built_in = [e for e in self.entries if e.name == entry.name and e.is_built_in]
        if built_in and (lacking := sorted(built_in[-1].types.keys() - {*columns})):
            raise TracelakeError(
                f"{entry.path} takes the place of {entry.name}, but lacks its columns "
                f"{', '.join(lacking)}. Add them, or rename it. {_RESERVED}"
            )

    def unknown(self, name: str) -> TracelakeError:
        if (entry := self._by_name.get(name.lower())) and not entry.macros:
            # Known, yet unbound: no file is counted among its own needs.
            return TracelakeError(
                f"{name} cannot be read here. A file cannot read itself; "
                f"to build on an earlier version, pin it, as in {entry.name}_v1."
            )
        pinned = [e.view for e in self.entries if e.is_public and name.startswith(e.name + "_v")]
        hint = suggest(name, pinned or [entry.name for entry in self.public()])
        return TracelakeError(
            f"There is no table or analysis named {name!r}.{hint} `tracelake list` shows them all."
        )

    def named_in(self, sql: str) -> dict[str, Entry]:
        """What a query reads or calls, by the name that it uses."""
        names = named_by_built_in(sql)
        found = self._macros_among(words_in(sql) if names is None else names)
        if names is None and words_in(sql) & self._by_name.keys():
            names = sorted(tables_in(sql))
        tables = [name for name in names or () if name in self._by_name]
        return found | {name: self._by_name[name] for name in tables}

    def probed_by(self, source: str) -> dict[str, Entry]:
        """What the `NAME [CONDITION]` of a `requires: rows of` line reads or calls."""
        name = source.split()[0]
        return self._macros_among(words_in(source)) | {name: self.get(name)}

    def _macros_among(self, words: Iterable[str]) -> dict[str, Entry]:
        called = (self._by_macro[word] for word in sorted(self._by_macro.keys() & words))
        return {entry.name: entry for entry in called}

    def needs(self, entry: Entry) -> dict[str, Entry]:
        if entry not in self._needs:
            named = self.named_in(entry.text)
            self._needs[entry] = {name: need for name, need in named.items() if need is not entry}
        return self._needs[entry]

    def closure(self, entries: Iterable[Entry]) -> list[Entry]:
        """The entries and all that they need, each after its needs."""
        ordered: dict[Entry, None] = {}

        def visit(entry: Entry, trail: tuple[Entry, ...]) -> None:
            if entry in trail:
                circle = " -> ".join(e.view for e in (*trail[trail.index(entry) :], entry))
                raise TracelakeError(f"These analyses read each other: {circle}. Break the circle.")
            for need in self.needs(entry).values():
                if need not in ordered:
                    visit(need, (*trail, entry))
            ordered[entry] = None

        for entry in entries:
            visit(entry, ())
        return list(ordered)

    def parameters(self, entries: Iterable[Entry]) -> dict[str, Parameter]:
        """Their own parameters and those of all that they read."""
        return {p.name: p for entry in self.closure(entries) for p in entry.parameters}

    def taken_by(
        self, entries: Iterable[Entry], offered: Mapping[str, object]
    ) -> dict[str, object]:
        """Those of the values that these have a parameter for."""
        taken = self.parameters(entries)
        return {name: value for name, value in offered.items() if name in taken}


@functools.cache
def _built_in_entries() -> list[Entry]:
    files = [
        Entry.of_file(path, _subject(path)) for path in sorted(SQL_ROOT.rglob("*.sql"), key=str)
    ]
    return [*map(Entry.of_table, TABLES.values()), *files]


def _subject(path: Path) -> str:
    layer = path.parts[len(SQL_ROOT.parts)]
    return path.parent.name if layer in ("analyses", "presentation") else layer


def _users_entries(root: Path | None) -> list[Entry]:
    if not root:
        return []
    if not root.is_dir():
        raise TracelakeError(
            f"The SQL folder {root} does not exist. Correct --sql-dir or $TRACELAKE_SQL_DIR."
        )
    paths = [
        path
        for path in sorted(root.rglob("*.sql"))
        if not any(part.startswith(".") for part in path.relative_to(root).parts)
    ]
    return [Entry.of_file(path, "yours") for path in paths]
