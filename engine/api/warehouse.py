"""A warehouse as Python sees it. The commands are thin wrappers over this."""

import builtins
import os
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from .. import graphs
from ..catalog.catalog import Catalog
from ..query import hang_options, whatif_options
from ..query.comparison import Comparisons
from ..query.dialects import to_duckdb
from ..query.doubts import doubts_about
from ..query.phases import chosen_phases
from ..query.queries import Queries
from ..runtime import duck
from ..runtime.duck import Relation
from ..runtime.errors import TracelakeError
from ..runtime.resources import Resources
from ..runtime.text import chosen_numbers, counted, numbered
from ..warehouse.layout import Layout
from ..warehouse.settings import Settings
from .destinations import Written, to_file, to_folder
from .diagnosis import Diagnosis
from .reference import Reference

if TYPE_CHECKING:
    import networkx as nx
    import plotly.graph_objects as go

PathLike: TypeAlias = str | os.PathLike[str]
Numbers: TypeAlias = int | str | Iterable[int]


class Warehouse:
    """A folder of Parquet files and the analyses over it. Get one from `ingest` or `open`.

    Every call sees the latest committed state, and the files in `sql_dir` as they are then. Methods
    about one run default to the run that `ingest` returned this object for, or else to the latest.
    """

    def __init__(
        self,
        path: PathLike | None = None,
        *,
        sql_dir: PathLike | None = None,
        jobs: int | None = None,
        memory_limit: str | int | None = None,
        scheduler: object = None,
    ) -> None:
        self._layout = Layout(path)
        self._layout.read()
        self._reference = Reference(sql_dir)
        self._resources = Resources.choose(jobs, memory_limit, scheduler)
        self._ingested_run: str | None = None
        self._connect(self._reference._catalog)

    def _connect(self, catalog: Catalog) -> None:
        self._last_queries = Queries(
            self._layout, catalog, self._resources, graphs.solve, _progress
        )
        self._comparisons = Comparisons(self._last_queries, _warn)

    def _follow_edits(self) -> None:
        if (catalog := self._reference._catalog) is not self._last_queries.catalog:
            self._connect(catalog)

    @property
    def _queries(self) -> Queries:
        self._follow_edits()
        return self._last_queries

    def __getstate__(self) -> dict[str, Any]:
        connected = dict.fromkeys(("_last_queries", "_comparisons"))
        return vars(self) | connected | {"_layout": self._layout.url or self.path}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _layout=Layout(state["_layout"]))
        self._connect(self._reference._catalog)

    def __repr__(self) -> str:
        runs = counted(len(self._layout.read().runs), "run")
        return f"<tracelake.Warehouse {self._layout.url or self.path}: {runs}>"

    def _repr_html_(self) -> str | None:
        from ..outputs.report.run_page import run_page

        if not self._layout.read().runs:
            return None
        return run_page(self._queries, self.default_run, with_panels=False).fragment()

    @property
    def path(self) -> Path:
        return self._layout.root

    @property
    def default_run(self) -> str:
        """The run that a method without `run=` is about."""
        return self._run(None)

    def list(self) -> Relation:
        """The tables and analyses, each with its summary."""
        return self._reference.list()

    def describe(self, name: str, /) -> str:
        """A table or analysis in words: its columns, parameters and caveats."""
        return self._reference.describe(name)

    def sql(self, query: str, /, **arguments: object) -> Relation:
        """Any query over tables and analyses, across all runs. `$name` takes `name=...`.

        Any other keyword sets a parameter of the analyses that the query reads.
        `dialect="postgres"` translates the query first, unless the query itself uses `$dialect`.
        """
        if not re.search(r"\$dialect\b", query) and (dialect := arguments.pop("dialect", None)):
            query = to_duckdb(query, str(dialect))
        return self._queries.sql(query, arguments)

    def analysis(
        self,
        name: str,
        /,
        *,
        run: str | None = None,
        ranks: Numbers | None = None,
        steps: Numbers | None = None,
        **parameters: object,
    ) -> Relation:
        """One table or analysis for one run. `ranks` and `steps` take `[0, 4]` or `"0,4-7"`.

        `phase="decode"` chooses a phase of a serving run. Each result has a connection of its own,
        so to join two analyses, use `sql`. Reasons to doubt it go to standard error.
        """
        chosen, wanted = self._layout.read().run(self._run(run)), chosen_numbers(ranks)
        queries = self._queries
        if parameters.get("phase") is not None and queries.catalog.get(name).is_built_in:
            chosen_phases(queries, chosen.name, parameters["phase"])
        numbers = chosen_numbers(steps)
        rows = queries.analysis(name, chosen.name, wanted, numbers, parameters)
        for doubt in doubts_about(queries, name, chosen.name, numbers, parameters):
            _warn(doubt)
        if absent := chosen.lacks(wanted or ()):
            _warn(f"Run {chosen.name} has no {numbered('rank', absent)}.")
        return rows

    def why_empty(self, name: str, /, *, run: str | None = None) -> str:
        """Why a table or analysis may have no rows for a run, and what to record."""
        chosen, entry = self._layout.read().run(self._run(run)), self._queries.catalog.get(name)
        if "trace" not in chosen.kinds() and not entry.requires:
            return f"Run {chosen.name} has no profiler trace."
        return entry.when_empty

    def summary(self, *, run: str | None = None, phase: str | None = None) -> str:
        """What `analyze` prints: the step, the findings and where GPU time goes."""
        from ..outputs.terminal.summary import summary

        return summary(self._queries, self._run(run), phase)

    def hang(
        self,
        *,
        run: str | None = None,
        since: hang_options.Moment | None = None,
        hosts: hang_options.Hosts | None = None,
        group_world_size: int | None = None,
    ) -> Relation:
        """The rows of `hang_verdicts`, root causes first. The arguments are `diagnose`'s."""
        found = self.diagnose(run=run, since=since, hosts=hosts, group_world_size=group_world_size)
        return found.verdicts

    def diagnose(
        self,
        *,
        run: str | None = None,
        since: hang_options.Moment | None = None,
        hosts: hang_options.Hosts | None = None,
        group_world_size: int | None = None,
    ) -> Diagnosis:
        """A hang's verdicts, as rows and in words, and the calls behind them.

        Dumps that end before `since` belong to an earlier attempt. `hosts` maps ranks to host
        names, or is a file that does. `group_world_size` is the size of a torchft replica.
        """
        values = hang_options.parameters(since, hosts, group_world_size)
        return Diagnosis(self._queries, self._run(run), values)

    def whatif(
        self,
        scale: whatif_options.Scales | None = None,
        *,
        run: str | None = None,
        scale_comm: float | None = None,
        fix_rank: Numbers | None = None,
        balance: bool = False,
        even_stages: bool = False,
        even_batches: bool = False,
        no_stalls: bool = False,
        phase: str | None = None,
    ) -> Relation:
        """Each step's measured and predicted time after a change.

        `scale` is like `"data_load=0.25@2"` or `{"forward": 0.5}`. Reasons to doubt the
        prediction go to standard error.
        """
        chosen = self._run(run, needs="trace")
        values = whatif_options.parameters(
            scale,
            scale_comm,
            chosen_numbers(fix_rank),
            balance=balance,
            even_stages=even_stages,
            even_batches=even_batches,
            no_stalls=no_stalls,
        )
        values = whatif_options.checked(self._queries, chosen, values)
        return self.analysis("whatif", run=chosen, phase=phase, **values)

    def diff(
        self,
        baseline: str,
        candidate: str,
        *,
        steps: Numbers | None = None,
        phase: str | None = None,
    ) -> Relation:
        """What changed from one run to another: the rows of `diff`, the step's first.

        Serving runs have such rows for each phase that they share, unless `phase` chooses one.
        Runs with memory snapshots end with rows on their peaks.
        """
        kinds = [self._layout.read().run(run).kinds() for run in (baseline, candidate)]
        needed = "snapshot" if all("snapshot" in own for own in kinds) else "trace"
        baseline, candidate = (self._run(run, needs=needed) for run in (baseline, candidate))
        self._follow_edits()
        return self._comparisons.of(baseline, candidate, chosen_numbers(steps), phase)

    def graph(
        self, step: int | None = None, *, run: str | None = None, capture: int | None = None
    ) -> "nx.DiGraph[int]":
        """A step's dependency graph; by default that of the first typical step.

        Nodes are moments, with `name`, `at_ns`, `rank`, `trace_id` and `event_id`. Edges have a
        `kind` and a `weight` in nanoseconds. The longest path from node 0 to node 1 is the step.
        """
        from ..query.step_graph import step_graph

        return step_graph(self._queries, self._run(run, needs="trace"), step, capture)

    def findings(self, *, run: str | None = None, phase: str | None = None) -> Relation:
        """What to fix first, and what it is worth: the rows of `findings`.

        Of a serving run they are about one phase, by default that with most time.
        """
        return self.analysis("findings", run=run, phase=phase)

    def report(
        self,
        path: PathLike | None = None,
        *,
        run: str | None = None,
        baseline: str | None = None,
        steps: Numbers | None = None,
        phase: str | None = None,
    ) -> Written:
        """Write one HTML page about a run, or about how it differs from `baseline`.

        `steps` narrows that comparison. Without a `path` it goes beside the run's stored results.
        """
        from ..outputs.report.diff_page import diff_page
        from ..outputs.report.run_page import run_page

        chosen = self._run(run)
        if steps is not None and baseline is None:
            raise TracelakeError("Steps can be chosen only for a comparison. Name a baseline too.")
        if path is None:
            folder = self._queries.store.writable_folder(chosen)
            if not folder.is_relative_to(self.path):  # It would vanish when we exit.
                raise TracelakeError(f"{self.path} is read-only. Name a file for the report (-o).")
            path = folder / ("report.html" if baseline is None else "comparison.html")
        if baseline is None:
            page = run_page(self._queries, chosen, phase)
        else:
            rows = duck.records(self.diff(baseline, chosen, steps=steps, phase=phase))
            warnings = self._comparisons.warnings
            page = diff_page(rows, baseline, chosen, chosen_numbers(steps), warnings)
        return to_file(path, page.write)

    def plot(self, name: str, *, run: str | None = None, phase: str | None = None) -> "go.Figure":
        """One of the report's charts as a plotly figure, such as `"path"` or `"heat_map"`."""
        import plotly.graph_objects as go

        from ..outputs.report.panels import plot

        queries, chosen = self._queries, self._run(run)
        leading = chosen_phases(queries, chosen, phase)[0]
        return go.Figure(plot(queries, chosen, name, leading))

    def runs(self) -> Relation:
        """The runs, the latest ingested last."""
        return self.sql("FROM runs")

    def configure(
        self,
        *,
        run: str | None = None,
        labels: Mapping[str, str] | None = None,
        step_annotation: str | None = None,
        kernel_rules: Mapping[str, str] | None = None,
    ) -> None:
        """Change a run's settings without reading its sources again.

        `kernel_rules` maps regular expressions to kinds or families, and replaces the run's earlier
        rules. An empty value restores a default or removes a label.
        """
        from ..warehouse.writer import open_writer

        settings = Settings(labels, step_annotation, kernel_rules)
        with open_writer(self._layout) as writer:
            chosen = writer.manifest.run(self._run(run))
            settings.apply(chosen)
            writer.commit(chosen)
        if step_annotation:
            self._check_marker(chosen.name, step_annotation)

    def drop(self, run: str) -> None:
        """Delete a run and what was derived from it. Its source files are not touched."""
        from ..warehouse.writer import open_writer

        with open_writer(self._layout) as writer:
            writer.drop(run)

    def check(self) -> Relation:
        """A row for each missing or corrupt file, with the command that restores it."""
        from ..warehouse.integrity import FAULT_TYPES, find_faults

        return self.sql(duck.rows_query(find_faults(self._layout), FAULT_TYPES))

    def export(
        self,
        folder: PathLike,
        *,
        names: Iterable[str] | None = None,
        format: str = "parquet",
        run: str | None = None,
        phase: str | None = None,
    ) -> builtins.list[Written]:
        """Write the summaries, or the tables and analyses named, as flat tables for BI tools.

        `format` is `parquet`, `csv` or `duckdb`. With `run`, only that run is added or replaced.
        Reasons to doubt a table go to standard error.
        """
        from ..outputs.bi.export import export, is_exported

        queries = self._queries
        if self._layout.holds(folder):
            raise TracelakeError(f"{folder} is inside the warehouse. Export to another place.")
        return to_folder(
            folder,
            lambda at: export(queries, at, names, format, run, phase, _warn),
            is_exported(queries.catalog),
        )

    def views(self, *, names: Iterable[str] | None = None) -> str:
        """SQL that defines the tables and analyses, as they are now, in any DuckDB client."""
        from ..outputs.bi.views import views

        return views(self._queries, names)

    def timeline(
        self,
        path: PathLike,
        *,
        run: str | None = None,
        ranks: Numbers | None = None,
        steps: Numbers | None = None,
        capture: int | None = None,
    ) -> Written:
        """Write one clock-aligned Chrome trace for Perfetto, gzipped if `path` ends in `.gz`."""
        from ..outputs.perfetto.timeline import write_timeline

        chosen = self._run(run, needs="trace")
        part = chosen_numbers(ranks), chosen_numbers(steps), capture
        return to_file(path, lambda at: write_timeline(self._queries, at, chosen, *part))

    def chakra(
        self, folder: PathLike, *, prefix: str = "chakra", run: str | None = None
    ) -> builtins.list[Written]:
        """Write `<prefix>.<rank>.et` for each rank whose execution trace links to its trace.

        Ranks that are left out are reported on standard error.
        """
        from ..outputs.chakra.protobuf_files import write_run

        chosen = self._run(run)
        return to_folder(folder, lambda at: write_run(self._queries, chosen, at, prefix, _warn))

    def _check_marker(self, run: str, glob: str) -> None:
        if not self.analysis("_step_spans", run=run).filter("is_chosen_marker").limit(1).fetchall():
            _warn(f"No span is named like {glob!r}, so the usual step markers are used.")

    def _run(self, run: str | None, needs: str | None = None) -> str:
        manifest = self._layout.read()
        default = self._ingested_run if self._ingested_run in manifest.runs else None
        chosen = manifest.run(default if run is None else run)
        if needs and needs not in chosen.kinds():
            raise TracelakeError(
                f"Run {chosen.name} has no {needs}s. `tracelake runs` lists the others."
            )
        return chosen.name


def _progress(tasks: int) -> AbstractContextManager[Callable[[], None]]:
    from ..outputs.terminal.progress import computing

    return computing(tasks)


def _warn(message: str) -> None:
    from ..outputs.terminal.screen import tell

    tell(f"warning: {message}")


def open(
    path: PathLike | None = None,
    *,
    sql_dir: PathLike | None = None,
    jobs: int | None = None,
    memory_limit: str | int | None = None,
    scheduler: object = None,
) -> Warehouse:
    """Open the warehouse at `path`, else `$TRACELAKE_WAREHOUSE`, else `./tracelake-warehouse`."""
    return Warehouse(
        path, sql_dir=sql_dir, jobs=jobs, memory_limit=memory_limit, scheduler=scheduler
    )
