"""Everything that a program may rely on. Run it to add what is new to the pinned file."""

import inspect
from enum import Enum

from typer.main import get_command

import tracelake
import tracelake.hta
from tests.support import FIXTURES
from tracelake.api.diagnosis import Diagnosis
from tracelake.catalog.catalog import Catalog
from tracelake.cli import app
from tracelake.outputs.bi.export_targets import ExportFormat
from tracelake.outputs.terminal.rows import Format

PINNED = FIXTURES / "releases/interface.txt"
SEPARATOR = " | "


def current():
    """The promises, by what they are about."""
    return dict([*python_names(), *commands(), *analyses()])


def python_names():
    yield from (
        promise for promise in described("Diagnosis", Diagnosis) if "__init__" not in promise[0]
    )
    for module in (tracelake, tracelake.hta):
        for name in module.__all__:
            yield from described(f"{module.__name__}.{name}", getattr(module, name))


def described(name, thing):
    if inspect.isclass(thing) and issubclass(thing, Enum):
        yield f"python {name}", list(thing.__members__)
    elif inspect.isclass(thing):
        members = [member for member in vars(thing) if not member.startswith("_")]
        yield f"python {name}", members or ["a class"]
        for member in ["__init__", *members]:
            if inspect.isfunction(function := getattr(thing, member)):
                yield from described(f"{name}.{member}", function)
    else:
        parameters = list(inspect.signature(thing).parameters.values())
        # As one promise, so that a new required argument breaks it.
        required = [p.name for p in parameters if p.default is p.empty and "VAR" not in p.kind.name]
        arguments = [argument(place, parameter) for place, parameter in enumerate(parameters)]
        yield f"python {name}", [f"requires ({', '.join(required)})", *arguments]


def argument(place, parameter):
    text = str(parameter.replace(annotation=parameter.empty))
    return f"{text} at {place}" if "POSITIONAL" in parameter.kind.name else text


def commands():
    for name, command in get_command(app).commands.items():
        required = [parameter.opts[0] for parameter in command.params if parameter.required]
        words = [word for parameter in command.params for word in parameter.opts]
        yield f"command {name}", [f"requires ({', '.join(required)})", *words]
    yield "formats of rows", list(Format)
    yield "formats of export", list(ExportFormat)


def analyses():
    catalog = Catalog()
    for entry in catalog.entries:
        for name in dict.fromkeys([entry.name, entry.view]) if entry.is_public else ():
            named = catalog.get(name)
            columns = [f"{column.name} {column.type}" for column in named.columns]
            parameters = [f"--set {parameter}" for parameter in sorted(catalog.parameters([named]))]
            yield f"sql {name}", columns + parameters


def pinned():
    lines = (line.partition(": ") for line in PINNED.read_text().splitlines())
    return {subject: promises.split(SEPARATOR) for subject, _, promises in lines}


def lacking(promised, offered):
    return [
        f"{subject}: {promise}"
        for subject, promises in promised.items()
        for promise in promises
        if promise not in offered.get(subject, ())
    ]


if __name__ == "__main__":
    merged = pinned()
    for subject, promises in current().items():
        merged[subject] = list(dict.fromkeys(merged.get(subject, []) + promises))
    PINNED.write_text("".join(f"{s}: {SEPARATOR.join(merged[s])}\n" for s in sorted(merged)))
