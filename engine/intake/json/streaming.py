"""JSON that Python reads item by item, with ijson."""

import codecs
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, Any, cast

from .. import limits
from ..content import Content


def text_of(content: Content) -> codecs.StreamRecoder:
    """The stream as valid UTF-8, which ijson insists on."""
    return codecs.EncodedFile(cast(IO[bytes], content), "utf-8", errors="replace")


def batches(items: Iterable[Any]) -> Iterator[list[Any]]:
    rest = iter(items)
    return iter(lambda: list(islice(rest, limits.BATCH_ROWS)), [])
