"""Running a user's query or one analysis against the committed state of a warehouse."""

import re
from collections import deque
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager

import duckdb

from ..catalog.catalog import Catalog
from ..catalog.entry import Entry, Parameter
from ..runtime import duck
from ..runtime.errors import TracelakeError, suggest
from ..runtime.per_process import per_process
from ..runtime.resources import Resources
from ..runtime.text import numbered, parse_ranges
from ..warehouse.layout import Layout
from ..warehouse.manifest import Manifest
from . import scripts
from .binder import Binder, Use
from .keys import Keys
from .sessions import Session
from .shards import Shard, split
from .store import Progress, Store
from .tasks import Solve, Statement

_NO_TABLE = r'Table with name "?(.+?)"? does not exist'
#: A summary or a report asks many queries with the same few sets of values.
_KEPT_KEYS = 4


class Queries:
    def __init__(
        self,
        layout: Layout,
        catalog: Catalog,
        resources: Resources,
        solve: Solve,
        progress: Progress,
    ) -> None:
        self.layout = layout
        self.catalog = catalog
        self._store = per_process(lambda: Store(layout, resources, solve, progress))
        self._latest_keys: deque[Keys] = deque(maxlen=_KEPT_KEYS)

    @property
    def store(self) -> Store:
        return self._store()

    def cursor(
        self,
        named: Mapping[str, Entry],
        shards: list[Shard] | None = None,
        values: Mapping[str, object] | None = None,
        *,
        use: Use = Use.QUERY,
    ) -> duck.Connection:
        """A cursor of its own in which these names are views. By default it sees every run."""
        with self.explained():
            statements = self.statements(named, shards, values, use=use)
            return Session(self.store.database).cursor(statements)

    def statements(
        self,
        named: Mapping[str, Entry],
        shards: list[Shard] | None = None,
        values: Mapping[str, object] | None = None,
        *,
        use: Use = Use.QUERY,
    ) -> list[Statement]:
        """What defines these names. The stored results that they read are computed first."""
        manifest = self.layout.read()
        shards = [Shard(name) for name in manifest.runs] if shards is None else shards
        parameters = self.catalog.parameters(named.values())
        constants = {
            name: _constant(name, value, parameters)
            for name, value in (values or {}).items()
            if value is not None
        }
        with self.explained():
            runs = [manifest.runs[name] for name in {shard.run for shard in shards}]
            is_in_memory = use is not Use.SCRIPT and self.store.fits_in_memory(runs)
            keys = self._keys_for(manifest, constants)
            binder = Binder(
                self.catalog, self.layout, self.store, keys, is_in_memory=is_in_memory, use=use
            )
            return binder.bind(named, shards)

    def _keys_for(self, manifest: Manifest, constants: Mapping[str, str]) -> Keys:
        for keys in list(self._latest_keys):
            if keys.manifest is manifest and keys.values == constants:
                return keys
        self._latest_keys.append(keys := Keys(self.catalog, self.layout.root, manifest, constants))
        return keys

    def sql(self, query: str, arguments: Mapping[str, object]) -> duck.Relation:
        named = self.catalog.named_in(query)
        with self.explained(named):
            statements = self.store.database.connection.cursor().extract_statements(query)
            if not statements:
                raise TracelakeError("The query is empty. Try: SELECT * FROM runs")
            if any(re.match(r"(?i)\s*show\s+(all\s+)?tables", s.query) for s in statements):
                raise TracelakeError("Tables are bound as queries name them: see `tracelake list`.")
            used = {name for statement in statements for name in statement.named_parameters}
            unused = {name: value for name, value in arguments.items() if name not in used}
            values = unused | self._set_in(statements, named, arguments)
            cursor = self.cursor(named, values=values)
            for statement in statements[:-1]:
                scripts.run(cursor, statement, arguments)
            relation = scripts.relation(cursor, statements[-1], arguments)
            # A statement such as COPY has run by now and has no rows.
            return cursor.sql("SELECT 'done' AS status") if relation is None else relation

    def _set_in(
        self,
        statements: list[duckdb.Statement],
        named: Mapping[str, Entry],
        arguments: Mapping[str, object],
    ) -> duck.Row:
        """Parameters that the query sets itself, which stored results must follow too."""
        if not (setters := scripts.parameter_setters(statements, self.catalog, named.values())):
            return {}
        read = {name: e for s in setters for name, e in self.catalog.named_in(s.query).items()}
        cursor = self.cursor(read)
        for setter in setters:
            scripts.run(cursor, setter, arguments)
        return {
            name: cursor.sql(f"SELECT getvariable({duck.literal(name)})").fetchall()[0][0]
            for name in self.catalog.parameters(named.values())
        }

    def analysis(
        self,
        name: str,
        run: str | None = None,
        ranks: Collection[int] | None = None,
        steps: Collection[int] | None = None,
        values: Mapping[str, object] | None = None,
    ) -> duck.Relation:
        entry = self.catalog.get(name)
        chosen = self.layout.read().run(run)
        if ranks is not None and len(chosen.lacks(ranks)) == len(set(ranks)):
            raise TracelakeError(
                f"Run {chosen.name} has no {numbered('rank', ranks)}. "
                f"It has {numbered('rank', chosen.ranks())}."
            )
        is_pruned = ranks is not None and entry.scope == "rank"
        shards = split(chosen, ranks) if is_pruned else [Shard(chosen.name)]
        if entry.scope == "runs":
            shards = [Shard(name) for name in self.layout.read().runs]
        takes_steps = "steps" in self.catalog.parameters([entry])
        values = {**(values or {}), **({"steps": steps} if takes_steps and steps else {})}
        # `events` has a column of that name too, but it is the trace format's.
        has_phase = entry.is_built_in and not entry.table and "phase" in entry.types
        takes_phase = "phase" in self.catalog.parameters([entry])
        is_by_step = (
            entry.is_built_in and not takes_phase and {"trace_id", "step"} <= {*entry.types}
        )
        phase = values.get("phase") if has_phase or is_by_step else None
        named, in_phase = {entry.view: entry}, f"phase = {duck.literal(phase)}"
        if phase is not None and not takes_phase:
            del values["phase"]
        if phase is not None and not has_phase:
            named["_step_phases"] = self.catalog.get("_step_phases")
            in_phase = (
                f"(trace_id, step) IN (SELECT (trace_id, step) FROM _step_phases WHERE {in_phase})"
            )
        with self.explained():
            relation = self.cursor(named, shards, values).table(entry.view)
            if phase is not None:
                relation = relation.filter(in_phase)
            if ranks is not None:
                relation = _keep(relation, entry, "rank", ranks)
            if steps is not None and ("step" in relation.columns or not takes_steps):
                relation = _keep(relation, entry, "step", steps)
        return relation

    @contextmanager
    def explained(self, named: Mapping[str, Entry] | None = None) -> Iterator[None]:
        """Turn DuckDB's errors into short ones with a remedy."""
        try:
            yield
        except duckdb.Error as error:
            raise self._explain(error, named or {}) from error
        except TracelakeError as error:
            if not (match := re.match(rf"(.+\.sql): {_NO_TABLE}", str(error))):
                raise
            raise TracelakeError(f"{match[1]}: {self.catalog.unknown(match[2])}") from error

    def _explain(self, error: duckdb.Error, named: Mapping[str, Entry]) -> TracelakeError:
        message = duck.brief(error)
        if match := re.match(_NO_TABLE, message):
            return self.catalog.unknown(match[1])
        missing = re.search(r'(?:Referenced column|have a column named) "(.+?)"', message)
        columns = [column.name for entry in named.values() for column in entry.columns]
        if missing and missing[1] not in columns and (hint := suggest(missing[1], columns)):
            return TracelakeError(f"There is no column named {missing[1]!r}.{hint}")
        return TracelakeError(duck.with_remedy(error))


def _constant(name: str, value: object, parameters: Mapping[str, Parameter]) -> str:
    if name not in parameters:
        known = f" There are: {', '.join(parameters)}." if parameters else " This query takes none."
        hint = suggest(name, parameters) or known
        if name in ("rank", "step"):
            hint = f" To choose {name}s, use --{name}s, or {name}s= in `analysis`."
        raise TracelakeError(f"There is no parameter {name!r}.{hint}")
    if name == "steps" and isinstance(value, str | int):
        value = parse_ranges(value)
    return f"CAST({duck.literal(value)} AS {parameters[name].type})"


def _keep(
    relation: duck.Relation, entry: Entry, column: str, kept: Collection[int]
) -> duck.Relation:
    if column not in relation.columns:
        raise TracelakeError(f"{entry.name} is not split by {column}. Leave out the {column}s.")
    return relation.filter(f"{column} IN {duck.literal(kept)}")
