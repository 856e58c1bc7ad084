"""Text in and out of files, compressed or not, in pieces of a bounded size."""

import bz2
import codecs
import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from fluency.core.errors import FluencyError, first_line
from fluency.io.source import Source, compression

MAX_LINE = 10_000_000  # characters, in a line or a cell: a hundred times the longest text scored
MAX_EXPANSION = 200  # real tables shrink 3 to 50 times
FREE_EXPANSION = 250_000_000  # bytes; below this, even a file of one repeated row does no harm
CHUNK = 1 << 16  # characters
GZIP_LEVEL = 6  # the gzip program's own; Python's 9 is much slower, for a file 1% smaller


def check_expansion(name: str, packed: int, expanded: int) -> None:
    if expanded > max(FREE_EXPANSION, MAX_EXPANSION * packed):
        raise FluencyError(
            f"{name} expands more than {MAX_EXPANSION} times, to over {FREE_EXPANSION // 10**6} MB, "
            "the limit; if that is right, unpack it and give the plain text"
        )


class Text:
    """A file's characters, a chunk at a time."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._position = 0
        self._size = 0 if source.path == "-" else os.path.getsize(source.path)
        self.characters = 0  # read so far

    def done(self) -> float | None:
        return min(self._position / self._size, 1.0) if self._size else None

    def __iter__(self) -> Iterator[str]:
        source = self._source
        try:
            yield from self._chunks()
        except UnicodeError:
            raise FluencyError(
                f"{source.name} is not {source.encoding} text; save it as UTF-8, "
                "or name its encoding, as in --encoding cp1252 or --encoding utf-16"
            ) from None
        except (EOFError, zlib.error, OSError) as error:
            if getattr(error, "errno", None):  # the system's, and not the decompressor's
                raise
            raise FluencyError(
                f"{source.name} is damaged or is not a {compression(source.path)} file "
                f"({first_line(error)}); copy or compress it again"
            ) from None

    def _chunks(self) -> Iterator[str]:
        source, piped = self._source, self._source.path == "-"
        encoding, packed = _codec(source.encoding), compression(source.path)
        with open(sys.stdin.fileno() if piped else source.path, "rb", closefd=not piped) as raw:
            if packed and self._size:
                self._refuse_a_bomb(raw)
            errors = "surrogateescape" if source.keep_bad else "strict"
            with io.TextIOWrapper(_unpacking(raw, packed), encoding, errors, newline="") as stream:
                while chunk := stream.read(CHUNK):
                    if not self.characters and chunk.startswith(("\udcff\udcfe", "\udcfe\udcff")):
                        raise UnicodeError  # UTF-16: the whole file is at fault, not some rows
                    self.characters += len(chunk)
                    if self._size:
                        self._position = raw.tell()
                        check_expansion(source.name, self._position, self.characters)
                    yield chunk

    def _refuse_a_bomb(self, raw: BinaryIO) -> None:
        """Unpacking the start takes a moment, where scoring its rows could take hours."""
        expanded = 0
        with _unpacking(raw, compression(self._source.path)) as stream:
            while raw.tell() * MAX_EXPANSION < FREE_EXPANSION and (block := stream.read(CHUNK)):
                expanded += len(block)
                check_expansion(self._source.name, raw.tell(), expanded)
        raw.seek(0)


def _codec(name: str) -> str:
    try:
        "".encode(name)  # codecs.lookup also knows some that are not for text, such as hex
    except LookupError:
        raise FluencyError(f"unknown encoding {name!r}; try cp1252 or utf-16") from None
    return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name


def _unpacking(raw: BinaryIO, packed: str) -> Any:
    return gzip.open(raw) if packed == ".gz" else bz2.open(raw) if packed else raw


def split_lines(name: str, chunks: Iterable[str]) -> Iterator[str]:
    """Lines, with their line ends: LF, CRLF or CR."""

    def blocks() -> Iterator[list[str]]:
        begun: list[str] = []
        length = 0
        for chunk in chunks:
            # A CR at the very end may be half of a CRLF.
            end = max(chunk.rfind("\n"), chunk.rfind("\r", 0, -1)) + 1
            if end:
                yield io.StringIO("".join(begun) + chunk[:end], newline="").readlines()
                begun, length = [], 0
            begun.append(chunk[end:])
            length += len(chunk) - end
            if length > MAX_LINE:
                raise FluencyError(f"{name} has a line of over {MAX_LINE:,} characters; split it")
        yield io.StringIO("".join(begun), newline="").readlines()

    return chain.from_iterable(blocks())


def lines(source: Source) -> Iterator[str]:
    """The lines of a text file, with their line ends."""
    return split_lines(source.name, Text(source))


@contextmanager
def writing(path: Path, packed: str = "") -> Iterator[TextIO]:
    """UTF-8 text, compressed as ``packed`` says. The same text gives the same bytes."""
    with ExitStack() as stack:
        raw: Any = stack.enter_context(open(path, "wb"))
        if packed == ".gz":
            raw = stack.enter_context(gzip.GzipFile("", "wb", GZIP_LEVEL, raw, mtime=0))
        elif packed:
            raw = stack.enter_context(bz2.BZ2File(raw, "wb"))
        # A lone surrogate gets this far only in JSON, where its backslashed form is the right one.
        yield stack.enter_context(io.TextIOWrapper(raw, "utf-8", "backslashreplace", newline=""))
