"""Model files: a zip of ``model.json`` and NumPy arrays. Nothing in one is ever executed."""

import hashlib
import json
import os
import zipfile
import zlib
from typing import Any

import numpy as np

from fluency.core.errors import FluencyError
from fluency.core.files import replacing

# Format 2 added the records of what a model rests on. Their absence, in format 1, means version 1.
FORMAT_VERSION = 2
MAX_BYTES = 16 << 30


def _flatten(state: Any) -> tuple[str, list[np.ndarray]]:
    """The state as JSON, with each array replaced by its place in the list returned."""
    arrays: list[np.ndarray] = []

    def refer(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray) or value.dtype.hasobject:
            raise FluencyError(f"a model holds JSON values and arrays, not {type(value).__name__}")
        arrays.append(value)
        return {"$array": len(arrays) - 1}

    return json.dumps(state, default=refer), arrays


def digest(state: Any) -> str:
    """A short hash of a model's content."""
    text, arrays = _flatten(state)
    hasher = hashlib.sha256(text.encode())
    for array in arrays:
        hasher.update(np.ascontiguousarray(array).data)
    return hasher.hexdigest()[:12]


def write(path: str | os.PathLike[str], kind: str, state: Any) -> None:
    head = {"format_version": FORMAT_VERSION, "kind": kind, "hash": digest(state)}
    text, arrays = _flatten({**head, "state": state})

    def entry(name: str) -> zipfile.ZipInfo:  # with no date, so equal models are equal files
        info = zipfile.ZipInfo(name)
        info.compress_type = zipfile.ZIP_DEFLATED
        return info

    with replacing(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        archive.writestr(entry("model.json"), text)
        for number, array in enumerate(arrays):
            with archive.open(entry(f"{number}.npy"), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def read(path: str | os.PathLike[str], kind: str) -> Any:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(info.file_size for info in archive.infolist()) > MAX_BYTES:
                raise FluencyError(f"{path} unpacks to over {MAX_BYTES >> 30} GiB, the limit")

            def resolve(value: dict[str, Any]) -> Any:
                if value.keys() != {"$array"}:
                    return value
                with archive.open(f"{value['$array']}.npy") as member:
                    return np.lib.format.read_array(member, allow_pickle=False)

            stored = json.loads(archive.read("model.json"), object_hook=resolve)
        if stored["format_version"] > FORMAT_VERSION:
            raise FluencyError(
                f"{path} has format version {stored['format_version']}, newer than this "
                "release reads; upgrade fluency-rankstats"
            )
        if stored["kind"] != kind:
            raise FluencyError(f"{path} holds a {stored['kind']}; a {kind} is needed here")
        if digest(stored["state"]) != stored["hash"]:
            raise ValueError
        return stored["state"]
    except FluencyError:
        raise
    except FileNotFoundError:
        raise FluencyError(f"there is no model file {path}; check the path") from None
    except (
        zipfile.BadZipFile,
        zlib.error,
        OSError,
        EOFError,
        KeyError,
        TypeError,
        ValueError,
        RuntimeError,
    ):
        raise FluencyError(
            f"{path} is damaged or is not a model file; copy it again, or train a new one"
        ) from None
