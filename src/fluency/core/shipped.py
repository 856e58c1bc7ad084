"""The models that ship in the package, as ``data/NAME-VERSION.fluency``.

A released version's file never changes, and is never removed. So what a user stores can
refer to one by its version and hash, and find the same model in any later release.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from fluency.core import modelfile
from fluency.core.errors import FluencyError

DATA = Path(__file__).parent.parent / "data"
FIRST = 1  # what a file means if it records no version
_KINDS = {"policy": "policy", "paraphraser": "policy", "ranker": "pretrained ranker"}


@dataclass(frozen=True, eq=False)
class Shipped:
    """One version of one model. Its file is read when first needed."""

    name: str
    version: int
    path: Path

    @cached_property
    def model(self) -> dict[str, Any]:
        if self.name in _KINDS:
            return modelfile.read(self.path, _KINDS[self.name])
        return modelfile.read(self.path, "scorer")["model"]

    @cached_property
    def record(self) -> dict[str, Any]:
        """What a stored file keeps, for ``recorded`` to find this model by."""
        return {"version": self.version, "hash": modelfile.digest(self.model)}

    def __reduce__(self) -> tuple[Any, ...]:
        return recorded, (self.name, {self.name: self.record})


def versions(name: str) -> list[int]:
    return sorted(int(path.stem.rpartition("-")[2]) for path in DATA.glob(f"{name}-*.fluency"))


def get(name: str, version: int | str | None = None) -> Shipped:
    """A version of a model; by default, the newest."""
    known = versions(name)
    wanted = str(known[-1] if version is None else version)
    if wanted not in map(str, known):
        raise FluencyError(
            f"this release has no version {wanted} of {name}; "
            f"choose from {', '.join(map(str, known))}, or upgrade fluency-rankstats"
        )
    return _one(name, int(wanted), DATA / f"{name}-{wanted}.fluency")


def recorded(name: str, records: Mapping[str, Any] | None) -> Shipped:
    """The model that a stored file rests on, checked against the file's record of it."""
    if not records or name not in records:
        return get(name, FIRST)
    found = get(name, records[name]["version"])
    if found.record["hash"] != records[name]["hash"]:
        raise FluencyError(
            f"version {found.version} of {name} is not the one that this model was made with; "
            "install fluency-rankstats again"
        )
    return found


_one = cache(Shipped)
