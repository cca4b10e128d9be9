"""Help text and the reference docs, both made from the SQL headers."""

from itertools import groupby

from ..catalog.catalog import Catalog
from ..catalog.entry import Entry, Parameter
from ..runtime import duck
from .terminal import screen

_LIST_TYPES = {"name": "VARCHAR", "version": "INTEGER", "subject": "VARCHAR", "summary": "VARCHAR"}
_FIRST_SUBJECTS = ["tables", "models"]


def listing(catalog: Catalog) -> duck.Relation:
    rows = [{key: getattr(entry, key) for key in _LIST_TYPES} for entry in _in_order(catalog)]
    return duck.scratch().sql(duck.rows_query(rows, _LIST_TYPES))


def describe(catalog: Catalog, entry: Entry) -> str:
    lines = [screen.heading(entry.view), screen.paragraph(entry.summary or "No summary.")]
    lines.append(screen.paragraph(_facts(entry)))
    lines += [screen.paragraph(f"Caveat: {caveat}") for caveat in entry.caveats]
    if entry.when_empty:
        lines.append(screen.paragraph(f"When empty: {entry.when_empty}"))
    if entry.columns:
        columns = [(column.name, column.type, column.meaning) for column in entry.columns]
        lines += ["", screen.table(["column", "type", "meaning"], columns)]
    if parameters := _parameter_rows(catalog, entry):
        lines += ["", screen.table(["parameter", "type", "default", "meaning"], parameters)]
    if entry.path:
        lines += ["", screen.paragraph(f"SQL: {entry.path}")]
    return "\n".join(lines)


def markdown(catalog: Catalog) -> str:
    lines = [
        "# Tables and analyses",
        "",
        "Generated from the SQL headers by `make docs`; `tracelake describe NAME` prints the same.",
        "Times are nanoseconds, intervals are half-open, and unknown is NULL.",
        "",
        "| Subject | Names |",
        "|---|---|",
    ]
    subjects = [(s, list(group)) for s, group in groupby(_in_order(catalog), lambda e: e.subject)]
    for subject, entries in subjects:
        lines.append(f"| {subject} | {', '.join(f'[{e.name}](#{e.name})' for e in entries)} |")
    for subject, entries in subjects:
        lines += ["", f"## {subject.capitalize()}"]
        for entry in entries:
            lines += _markdown_entry(catalog, entry)
    return "\n".join(lines) + "\n"


def _markdown_entry(catalog: Catalog, entry: Entry) -> list[str]:
    lines = ["", f"### {entry.name}", "", f"{entry.summary} {_facts(entry)}"]
    notes = [*entry.caveats, *([f"When empty: {entry.when_empty}"] if entry.when_empty else [])]
    lines += ["", *(f"- {note}" for note in notes)] if notes else []
    lines += ["", "| Column | Type | Meaning |", "|---|---|---|"]
    lines += [f"| `{c.name}` | {c.type} | {c.meaning} |" for c in entry.columns]
    if parameters := _parameter_rows(catalog, entry):
        lines += ["", "| Parameter | Type | Default | Meaning |", "|---|---|---|---|"]
        lines += ["| `{}` | {} | {} | {} |".format(*row) for row in parameters]
    return lines


def _facts(entry: Entry) -> str:
    grain = f"One row per {', '.join(entry.grain)}. " if entry.grain else ""
    if entry.table:
        return f"{grain}A base table."
    return f"{grain}Version {entry.version}, scope {entry.scope}."


def _parameter_rows(catalog: Catalog, entry: Entry) -> list[tuple[str, ...]]:
    parameters: list[Parameter] = list(catalog.parameters([entry]).values())
    return [(p.name, p.type, p.default or "none", p.meaning) for p in parameters]


def _in_order(catalog: Catalog) -> list[Entry]:
    def position(entry: Entry) -> tuple[int, str, str]:
        subjects = [*_FIRST_SUBJECTS, entry.subject]
        return subjects.index(entry.subject), entry.subject, entry.name

    return sorted(catalog.public(), key=position)


if __name__ == "__main__":
    print(markdown(Catalog()), end="")
