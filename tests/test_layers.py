"""Imports and SQL dependencies point one way."""

import ast
from graphlib import TopologicalSorter

from tests.support import ROOT
from tracelake.catalog.catalog import Catalog
from tracelake.runtime.duck import SQL_ROOT

ENGINE = ROOT / "engine"
# From the bottom up. Folders on one level do not use each other.
ENGINE_LEVELS = [
    "version",
    "runtime",
    "warehouse",
    "catalog graphs",
    "query",
    "intake",
    "outputs",
    "api",
    "__init__",
    "cli hta",
    "__main__",
]
SQL_LEVELS = ["shared", "vocabulary", "models ingest", "analyses", "presentation"]


def imports():
    """Each module with what it imports of ours, both as the parts of their names."""
    for path in ENGINE.rglob("*.py"):
        module = path.relative_to(ENGINE).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level:
                base = (*module[: -node.level], *filter(None, (node.module or "").split(".")))
                yield from ((module, (*base, alias.name)) for alias in node.names)


def readings():
    """Each SQL file with one that it reads, both as the parts of their paths."""
    catalog = Catalog()
    for entry in catalog.entries:
        for need in catalog.needs(entry).values():
            files = [need] if need.path else catalog.needs(need).values()  # Such as all the rules.
            for file in files if entry.path else ():
                yield tuple(e.path.relative_to(SQL_ROOT).parts for e in (entry, file))


def upward(edges, levels):
    level = {name: height for height, names in enumerate(levels) for name in names.split()}
    return [(a, b) for a, b in edges if a[0] != b[0] and level[b[0]] >= level[a[0]]]


def test_a_folder_imports_only_from_those_below_it():
    assert upward(imports(), ENGINE_LEVELS) == []


def test_a_folder_of_sql_reads_only_from_those_below_it():
    edges = list(readings())
    assert upward(edges, SQL_LEVELS) == []
    assert [(a, b) for a, b in edges if a[0] != "ingest" == b[0]] == []


def test_an_edge_upwards_or_sideways_is_caught():
    edges = [(("query",), ("catalog",)), (("catalog",), ("query",)), (("graphs",), ("catalog",))]
    assert upward(edges, ENGINE_LEVELS) == edges[1:]


def test_subjects_form_no_cycle_and_findings_come_last():
    subjects = {}
    for reader, read in readings():
        if reader[0] == read[0] == "analyses" and reader[1] != read[1]:
            subjects.setdefault(reader[1], set()).add(read[1])
    TopologicalSorter(subjects).prepare()
    assert "path" in subjects["findings"]
    assert [subject for subject, read in subjects.items() if "findings" in read] == []


def test_the_command_line_reaches_a_warehouse_only_through_the_public_calls():
    below = {"warehouse", "catalog", "graphs", "query", "intake"}
    assert [(a, b) for a, b in imports() if a[0] == "cli" and b[0] in below] == []
    private = [
        f"{path.name}: {node.attr}"
        for path in ENGINE.glob("cli/*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Attribute) and node.attr[0] == "_" and node.attr[-1] != "_"
        if ast.unparse(node.value) != "self"
    ]
    assert private == []
