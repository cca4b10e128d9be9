"""What there is to ask, which takes no warehouse to say."""

import os

from ..catalog.catalog import Catalog
from ..runtime import duck
from ..runtime.errors import TracelakeError

_COLUMN_TYPES = dict.fromkeys(("name", "type", "meaning"), "VARCHAR")


class Reference:
    """The tables and analyses, built-in and in `sql_dir`."""

    def __init__(self, sql_dir: str | os.PathLike[str] | None = None) -> None:
        self._last_catalog = Catalog(sql_dir)
        self._complaint = ""

    @property
    def _catalog(self) -> Catalog:
        try:
            self._last_catalog, self._complaint = self._last_catalog.current(), ""
        except TracelakeError as error:
            from ..outputs.terminal.screen import tell

            if str(error) != self._complaint:
                tell(f"warning: {error} Until then, the folder counts as it was last read.")
            self._complaint = str(error)
        return self._last_catalog

    def list(self) -> duck.Relation:
        """Each name with its summary."""
        from ..outputs.reference import listing

        return listing(self._catalog)

    def describe(self, name: str, /) -> str:
        """One of them in words: its columns, parameters and caveats."""
        from ..outputs.reference import describe

        return describe(self._catalog, self._catalog.get(name))

    def columns(self, name: str, /) -> duck.Relation:
        """The name, type and meaning of each of its columns."""
        columns = map(vars, self._catalog.get(name).columns)
        return duck.scratch().sql(duck.rows_query(columns, _COLUMN_TYPES))
