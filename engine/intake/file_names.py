"""The one rule for a rank in a file's name. Each format says how much evidence is enough."""

import re
from dataclasses import dataclass
from enum import IntEnum
from pathlib import PurePath

_EXTENSIONS = re.compile(r"(?i)(\.(json|pkl|pickle|gz|zst|dump|bin|txt|log|fr|trace))+$")
# A host's name may follow the word, and start with digits: an address, or a container's id.
_STATED = re.compile(
    r"(?i)(?<![a-z])(?<!local[-_])rank[-_]?(?![0-9a-f]{12})([0-9]{1,9})"
    r"(?![0-9]|(?:[.-][0-9]{1,3}){3}(?![0-9]))"
)
_LAST_NUMBER = re.compile(r"(?<![0-9])([0-9]{1,9})(?=\D*$)")
_ENDS_IN_VERSION = re.compile(r"\d+\.\d+\.\d+$")


class Evidence(IntEnum):
    #: Any other last number of the name, or else a folder such as `rank_3/`.
    WEAK = 1
    #: A number that ends the name, as in `et_3.json`.
    TRAILING = 2
    #: `rank3`, `rank-3` or `rank_3`.
    STATED = 3


@dataclass(frozen=True)
class NamedRank:
    rank: int
    evidence: Evidence
    #: What stands before and after the number in the name.
    around: tuple[str, ...] = ()


def own_name(path: str) -> str:
    """The file's name, also inside an archive."""
    return re.sub(r"(?i)^.*\.(zip|tgz|tar|gz|zst)!", "", PurePath(path).name)


def stem(path: str) -> str:
    return _EXTENSIONS.sub("", own_name(path))


def named_rank(path: str) -> NamedRank | None:
    name = stem(path)
    if stated := list(_STATED.finditer(name)):
        return _found(stated[-1], Evidence.STATED)
    if last := _LAST_NUMBER.search(name):
        is_trailing = last.end() == len(name) and not _ENDS_IN_VERSION.search(name)
        return _found(last, Evidence.TRAILING if is_trailing else Evidence.WEAK)
    in_folder = _STATED.findall(PurePath(path).parent.name)
    return NamedRank(int(in_folder[-1]), Evidence.WEAK) if in_folder else None


def rank_in(path: str, least: Evidence = Evidence.WEAK) -> int | None:
    named = named_rank(path)
    return named.rank if named and named.evidence >= least else None


def _found(match: re.Match[str], evidence: Evidence) -> NamedRank:
    around = match.string[: match.start(1)], match.string[match.end(1) :]
    return NamedRank(int(match[1]), evidence, around)
