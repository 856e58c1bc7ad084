"""A back end's own files, carried inside our model so that it works on another machine."""

import shutil
import tempfile
import weakref
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from fluency.core.errors import FluencyError


def pack(path: Path, patterns: tuple[str, ...] = ("*",)) -> dict[str, np.ndarray]:
    """A file, or a folder's files, as bytes. They are mapped, so are read only when saved."""
    files = [path] if path.is_file() else sorted({f for p in patterns for f in path.glob(p)})
    return {
        file.name: np.memmap(file, mode="r") if file.stat().st_size else np.zeros(0, np.uint8)
        for file in files
        if file.is_file()
    }


def folder(files: Mapping[str, np.ndarray], owner: object) -> Path:
    """A folder that holds the files: their own, or a temporary one that goes with ``owner``."""
    sources = [getattr(data, "filename", None) for data in files.values() if len(data)]
    homes = {
        Path(source).parent if source and Path(source).name in files else None for source in sources
    }
    if len(homes) == 1 and (home := homes.pop()) and all((home / name).exists() for name in files):
        return home
    temporary = Path(tempfile.mkdtemp(prefix="fluency-"))
    weakref.finalize(owner, shutil.rmtree, temporary, ignore_errors=True)
    for name, data in files.items():
        if Path(name).name != name:
            raise FluencyError(f"the model is damaged: {name!r} is not a file name")
        data.tofile(temporary / name)
    return temporary
