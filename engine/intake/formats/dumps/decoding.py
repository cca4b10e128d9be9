"""From a dump's bytes to its entries and its other keys."""

import pickle
from collections.abc import Iterator
from typing import Any

import ijson

from ... import native
from ...content import Content
from ...json.streaming import batches, text_of
from ...limits import Unusable
from ...pickles import plain_data, reason_of, unpickled
from .columns import OWN_KEYS, Entries


class Dump:
    """`metadata` holds the top-level keys but the entries, once `batches` is exhausted."""

    def __init__(self, content: Content) -> None:
        self._content = content
        self.is_pickle = content.peek(1) == pickle.PROTO
        self.metadata: dict[str, Any] = {}

    def batches(self) -> Iterator[Entries]:
        has_entries = False
        try:
            for entries in self._unpickled() if self.is_pickle else self._batched():
                has_entries |= bool(entries.calls)
                yield entries
        except Unusable:
            raise
        except Exception as error:  # A damaged pickle can raise almost anything.
            raise unreadable(reason_of(error)) from error
        if not (has_entries or {"pg_config", "pg_status", "version"} & self.metadata.keys()):
            raise unreadable("it has neither entries nor groups")

    def _unpickled(self) -> Iterator[Entries]:
        dump, entries = unpickled(self._content, _decoded)
        self.metadata = {key: value for key, value in dump.items() if isinstance(key, str)}
        yield entries if isinstance(entries, Entries) else _checked(entries)

    def _batched(self) -> Iterator[Entries]:
        return map(_checked, batches(self._streamed()))

    def _streamed(self) -> Iterator[Any]:
        events = ijson.parse(text_of(self._content), use_float=True)
        for prefix, event, key in events:
            if event == "start_array" and prefix in ("", "entries"):
                inside = iter(events.__next__, (prefix, "end_array", None))
                yield from ijson.items(inside, f"{prefix}.item".lstrip("."))
            elif prefix == "entries":
                raise unreadable("it has no list of entries")
            elif event == "map_key" and key != "entries":
                self.metadata[key] = next(ijson.items(events, key))


def _decoded(data: bytes) -> tuple[dict[Any, Any], object]:
    """The dump's other keys, and its entries: `Entries` already if the scanner has read them."""
    if native.split_dump and (parts := native.split_dump(data, OWN_KEYS)):
        rest, own, calls = parts
        return rest, Entries.scanned(own, calls)
    dump = plain_data(data)
    return (dump, dump.pop("entries", [])) if isinstance(dump, dict) else ({}, dump)


def _checked(entries: object) -> Entries:
    if not isinstance(entries, list) or not all(isinstance(e, dict) for e in entries):
        raise unreadable("it has no list of entries")
    return Entries.of(entries)


def unreadable(reason: str) -> Unusable:
    return Unusable(
        "unreadable_dump",
        f"Not loaded: the dump is cut short or corrupt ({reason}), so its rank counts as "
        "missing. Copy it again if the original is whole.",
        "warning",
    )
