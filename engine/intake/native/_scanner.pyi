from mmap import mmap

from . import SplitDump

def scan(text: bytes | mmap, /) -> tuple[int, object] | None:
    """The number of events and an Arrow stream of them; None unless all is understood."""

def split_dump(pickle: bytes, own_keys: tuple[str, ...], /) -> SplitDump | None:
    """A dump without its entries, a column for each own key that they have, and the distinct rests
    of the entries with each one's place among them. A column of whole numbers comes as Arrow's two
    buffers. Equal values are one object. None unless all is understood."""
