"""Writing a file so that a failure leaves the old one whole."""

import glob
import os
import shutil
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fluency.core.errors import FluencyError

_NAME = 40  # characters of a file's name: at 4 bytes each, room is left within the usual 255


def beside(path: str | os.PathLike[str], ending: str) -> Path:
    """A hidden name in the same folder, for work on its way to ``path``."""
    target = Path(path).resolve()
    tag = f"-{zlib.crc32(os.fsencode(target.name)):08x}" if len(target.name) > _NAME else ""
    return target.parent / f".{target.name[:_NAME]}{tag}.{ending}"


def remove_partials(path: Path) -> None:
    """Those that ``replacing`` left behind when it was killed."""
    start = beside(path, "")
    for partial in start.parent.glob(f"{glob.escape(start.name)}{'[0-9a-f]' * 12}.partial"):
        partial.unlink(missing_ok=True)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path that takes the place of ``path`` if the block succeeds."""
    target = Path(path)
    if target.is_dir():
        raise FluencyError(f"{path} is a folder; name a file to write")
    if target.exists() and not target.is_file():  # a device or a pipe cannot be replaced
        yield target
        return
    target = target.resolve()
    if not target.parent.is_dir():
        raise FluencyError(f"cannot write {path}: its folder does not exist; create it first")
    temporary = beside(target, f"{uuid.uuid4().hex[:12]}.partial")
    try:
        yield temporary
        if target.exists():
            shutil.copymode(target, temporary)
        os.replace(temporary, target)
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: str | os.PathLike[str], text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8", errors="backslashreplace")


@contextmanager
def new_folder(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary folder whose contents go to ``path``, new or empty, if the block succeeds."""
    target = Path(path).resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise FluencyError(f"{path} exists already; name a new folder")
    if not target.parent.is_dir():
        raise FluencyError(f"cannot write {path}: its folder does not exist; create it first")
    temporary = beside(target, f"{uuid.uuid4().hex[:12]}.partial")
    temporary.mkdir()
    try:
        yield temporary
        target.mkdir(exist_ok=True)
        for made in list(temporary.iterdir()):
            made.rename(target / made.name)
    finally:
        shutil.rmtree(temporary, ignore_errors=True)
