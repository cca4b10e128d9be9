"""A page's parts, and how they become one HTML file."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

import jinja2

from ...runtime.duck import Row
from ...runtime.errors import TracelakeError, writing
from ...runtime.text import numbered
from ...runtime.wording import duration
from ...version import VERSION
from ...warehouse.layout import atomically
from ..caveats import NOTHING
from ..cells import percent, printable
from .drawing import Figure, clipped
from .tables import Table

_FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Card:
    name: str
    title: str
    note: str
    sql: str
    figure: Figure | None = None
    table: Table | None = None
    is_narrow: bool = False


@dataclass(frozen=True)
class Tile:
    label: str
    value: str
    detail: str = ""


@dataclass
class Page:
    title: str
    facts: list[str]
    tiles: list[Tile] = field(default_factory=list)
    #: None on a page that does not look for findings.
    findings: list[Row] | None = None
    #: What is said when there are none but notes.
    no_cause: str = NOTHING
    #: What outweighs the findings, though no rule judges it.
    unjudged: str = ""
    caveats: list[str] = field(default_factory=list)
    verdicts: list[Row] = field(default_factory=list)
    sections: dict[str, list[Card]] = field(default_factory=dict)

    @property
    def is_clear(self) -> bool:
        """Whether no finding means that all is well."""
        return self.no_cause == NOTHING and not self.caveats

    def _document(self) -> Iterator[str]:
        """The pieces of a document that needs no other file."""
        cards = [card for section in self.sections.values() for card in section]
        figures = {card.name: card.figure for card in cards if card.figure}
        scripts = [*([_plotly_script()] if figures else []), _FOLDER / "report.js"]
        return template("report.html").generate(
            page=self,
            figures=figures,
            version=VERSION,
            style=(_FOLDER / "report.css").read_text(encoding="utf-8"),
            scripts=[path.read_text(encoding="utf-8") for path in scripts],
        )

    def fragment(self) -> str:
        """The top of the page without scripts, for a notebook."""
        return template("notebook.html").render(page=self)

    def write(self, path: Path) -> Path:
        """Replace `path` in one move, so that an interruption leaves no half page."""
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.exists() and not path.is_file():
                raise TracelakeError(f"{path} is not a file. Give a name such as report.html.")
            with (
                atomically(path.resolve()) as scratch,
                scratch.open("w", encoding="utf-8", errors="backslashreplace") as file,
            ):
                file.writelines(self._document())
        return path


@functools.cache
def template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {
        "duration": duration,
        "percent": percent,
        "text": lambda text: clipped(printable(text), 1000),
        "ranks": lambda ranks: clipped(numbered("rank", ranks), 80),
    }
    return environment.get_template(name)


def _plotly_script() -> Path:
    # Found without importing plotly, which takes longer than the rest of a small report.
    package = find_spec("plotly")
    if not package or not package.origin:
        raise TracelakeError("The report needs plotly. Run: pip install plotly")
    return Path(package.origin).parent / "package_data" / "plotly.min.js"
