"""One SQL file, and the contract that its comment header states."""

import hashlib
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ..runtime.errors import TracelakeError, suggest
from ..warehouse.tables import Column, Table

_FILE_NAME = re.compile(r"([a-z_][a-z0-9_]*?)(?:\.v([1-9][0-9]*))?\.sql")
_FIELD = re.compile(r"-- ?([a-z]+):\s*(.*)")
_TYPE = r"([A-Za-z]\w*(?:\(.*?\))?(?:\[\])*)"
_COLUMN = re.compile(rf"(\w+)\s+{_TYPE}(?:\s+(.*))?")
_PARAMETER = re.compile(rf"(\w+)\s+{_TYPE}(?:\s*=\s*('[^']*'|\S+))?(?:\s+(.*))?")
_MACRO = re.compile(r"(?im)^CREATE (?:OR REPLACE )?MACRO (\w+)")
_KEYS = ("summary", "scope", "grain", "stored", "param", "column", "caveat", "check", "empty")
_REQUIREMENTS = (
    *("trace", "dump", "log", "execution", "memory", "snapshot"),
    *("nsys_jax", "xplane", "ascend"),
)
SCOPES = ("rank", "run", "runs")


@dataclass(frozen=True)
class Parameter:
    name: str
    type: str
    #: As written in the query's `coalesce`; None when NULL is the default.
    default: str | None
    meaning: str


@dataclass(eq=False)
class Entry:
    name: str
    version: int | None = None
    subject: str = "tables"
    path: Path | None = None
    text: str = ""
    table: Table | None = None
    summary: str = ""
    scope: str = "run"
    grain: tuple[str, ...] = ()
    is_stored: bool = False
    #: It is large and only a means to others, so a summary or a report does not leave it behind.
    is_bulky: bool = False
    #: Without one of these kinds of recording a run has no rows, so nothing need be computed.
    requires: frozenset[str] = frozenset()
    #: A name, with a condition if need be, without whose rows this has none.
    requires_rows: str | None = None
    #: The graph step that turns the query's rows into those that the header declares.
    solver: str | None = None
    #: The result whose `doubt` column says why this one may mislead for a run.
    doubts: tuple[str, ...] = ()
    #: Why there may be no rows, and what to record so that there are.
    when_empty: str = ""
    parameters: list[Parameter] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)
    checks: list[str] = field(default_factory=list)

    @property
    def view(self) -> str:
        """The pinned name."""
        return f"{self.name}_v{self.version}" if self.version else self.name

    @property
    def is_public(self) -> bool:
        return not self.name.startswith("_") and not self.macros

    @property
    def is_built_in(self) -> bool:
        return self.subject != "yours"

    @property
    def types(self) -> dict[str, str]:
        return {column.name: column.type for column in self.columns}

    @cached_property
    def macros(self) -> list[str]:
        return macros_defined_in(self.text)

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()[:16]

    @classmethod
    def of_table(cls, table: Table) -> "Entry":
        scope = "rank" if table.by_rank else "run"
        entry = cls(table.name, table=table, summary=table.summary, scope=scope, grain=table.grain)
        entry.columns = list(table.columns)
        return entry

    @classmethod
    def of_file(cls, path: Path, subject: str) -> "Entry":
        named = _FILE_NAME.fullmatch(path.name)
        if not named:
            raise TracelakeError(
                f"{path} cannot name an analysis. Call it like my_analysis.v1.sql, in lower case."
            )
        try:
            text = path.read_text(encoding="utf-8-sig")
        except (OSError, UnicodeDecodeError) as error:
            raise TracelakeError(f"Cannot read {path} ({error}). Save it as UTF-8.") from error
        version = None if path.name.startswith("_") else int(named[2] or 1)
        entry = cls(named[1], version, subject, path, text)
        for key, value in _header_fields(text):
            entry._set(key, value)
        return entry

    def _set(self, key: str, value: str) -> None:
        if key == "summary":
            self.summary = value
        elif key == "scope" and value in SCOPES:
            self.scope = value
        elif key == "grain":
            self.grain = tuple(re.findall(r"\w+", value))
        elif key == "stored" and value in ("yes", "no", "bulky"):
            self.is_stored, self.is_bulky = value != "no", value == "bulky"
        elif key == "solver" and self.is_built_in:
            self.solver, self.is_stored = value, True
        elif key == "doubts" and self.is_built_in:
            self.doubts = tuple(value.split(", "))
        elif key == "requires" and value.startswith("rows of "):
            self.requires_rows = value.removeprefix("rows of ")
        elif key == "requires":
            self.requires = frozenset(value.split(" or "))
            if not self.requires.issubset(_REQUIREMENTS):
                raise TracelakeError(
                    f"{self.path} requires {value!r}. Choose from {', '.join(_REQUIREMENTS)}, "
                    "or `rows of NAME`."
                )
        elif key == "empty":
            self.when_empty = value
        elif key == "caveat":
            self.caveats.append(value)
        elif key == "check":
            self.checks.append(value)
        elif key == "column" and (match := _COLUMN.fullmatch(value)):
            self.columns.append(Column(match[1], _type(match[2]), match[3] or ""))
        elif key == "param" and (match := _PARAMETER.fullmatch(value)):
            self.parameters.append(Parameter(match[1], match[2].upper(), match[3], match[4] or ""))
        elif key in _KEYS or suggest(key, _KEYS):
            raise TracelakeError(
                f"{self.path}: cannot read the header line `-- {key}: {value}`."
                f"{'' if key in _KEYS else suggest(key, _KEYS)} Lines look like `-- scope: rank`, "
                "`-- stored: yes`, `-- column: NAME TYPE meaning` and "
                "`-- param: NAME TYPE = DEFAULT meaning`."
            )


def _type(written: str) -> str:
    return written if "(" in written and " " in written else written.upper()  # Fields keep case.


def macros_defined_in(sql: str) -> list[str]:
    return _MACRO.findall(sql) if "macro" in sql.lower() else []


def _header_fields(text: str) -> list[tuple[str, str]]:
    """The `-- key: value` lines that open a file. An indented line continues the one before."""
    fields: list[tuple[str, str]] = []
    for line in text.lstrip().splitlines():
        if not line.startswith("--"):
            break
        if match := _FIELD.match(line):
            fields.append((match[1], match[2].strip()))
        elif fields and line.startswith("--  "):
            fields[-1] = fields[-1][0], f"{fields[-1][1]} {line[2:].strip()}"
    return fields
