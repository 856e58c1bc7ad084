"""Folders of shards: on a disk, or under a prefix in an object store."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import parse_qsl, urlencode

from fluency.core.errors import FluencyError, first_line
from fluency.core.files import replacing

SCHEMES = ("s3", "gs", "gcs", "abfs", "abfss", "hdfs")  # those that Arrow reads by itself
_URL = re.compile(r"([A-Za-z][A-Za-z0-9+]+)://")


def is_url(location: str | None) -> bool:
    return bool(location and _URL.match(location))


@dataclass(frozen=True)
class Disk:
    """Files go by their path below ``root``, with "/" between its parts."""

    root: Path
    name: str  # as the user wrote it

    def shown(self, file: str) -> str:
        return os.path.join(self.name, file)

    def files(self) -> list[str]:
        found = (path for path in self.root.rglob("*") if path.is_file())
        return [path.relative_to(self.root).as_posix() for path in sorted(found)]

    def stamp(self, file: str) -> str | None:
        """It changes when the file does. None if there is no such file."""
        path = self.root / file
        return f"{path.stat().st_size} {path.stat().st_mtime_ns}" if path.is_file() else None

    @contextmanager
    def fetched(self, file: str) -> Iterator[Path]:
        yield self.root / file

    @contextmanager
    def storing(self, file: str) -> Iterator[Path]:
        (self.root / file).parent.mkdir(parents=True, exist_ok=True)
        yield self.root / file

    def remove(self, file: str) -> None:
        (self.root / file).unlink(missing_ok=True)

    def remove_folder(self, folder: str) -> None:
        shutil.rmtree(self.root / folder)


@dataclass(frozen=True)
class Bucket:
    """As ``Disk``, through one of Arrow's file systems. A file passes through a temporary copy."""

    system: Any
    root: str
    name: str  # the URL, without a password or options

    @classmethod
    def at(cls, url: str) -> "Bucket":
        from pyarrow import fs

        scheme, _, rest = url.partition("://")
        name = f"{scheme}://{re.sub(r'^[^/]*:[^/]*@', '', rest.partition('?')[0])}".rstrip("/")
        if scheme.lower() not in SCHEMES:
            known = ", ".join(f"{scheme}://" for scheme in SCHEMES)
            raise FluencyError(f"{scheme}:// is not read; download the file, or use: {known}")
        with _explained(name):
            system, root = fs.FileSystem.from_uri(_for_arrow(scheme.lower(), rest))
        bucket = root.partition("/")[0] or "/"
        with suppress(OSError):  # one may be allowed a prefix, but not a look at its bucket
            if system.get_file_info(bucket).type == fs.FileType.NotFound:
                raise FluencyError(f"there is no bucket {bucket!r}; check the URL {name}")
        return cls(system, root.rstrip("/"), name)

    def split(self) -> tuple["Bucket", str]:
        """The folder above, and this one's name in it."""
        root, _, file = self.root.rpartition("/")
        return Bucket(self.system, root, self.name.rpartition("/")[0]), file

    def shown(self, file: str) -> str:
        return f"{self.name}/{file}"

    def is_file(self) -> bool:
        with _explained(self.name):
            return self.system.get_file_info(self.root).is_file

    def files(self) -> list[str]:
        from pyarrow import fs

        with _explained(self.name):
            found = self.system.get_file_info(fs.FileSelector(self.root, True, recursive=True))
        return sorted(info.path[len(self.root) + 1 :] for info in found if info.is_file)

    def stamp(self, file: str) -> str | None:
        with _explained(self.shown(file)):
            info = self.system.get_file_info(f"{self.root}/{file}")
        return f"{info.size} {info.mtime_ns}" if info.is_file else None

    @contextmanager
    def fetched(self, file: str) -> Iterator[Path]:
        from pyarrow import fs

        with _scratch(file) as path:
            with _explained(self.shown(file)):
                fs.copy_files(f"{self.root}/{file}", str(path), self.system, fs.LocalFileSystem())
            yield path

    @contextmanager
    def storing(self, file: str) -> Iterator[Path]:
        from pyarrow import fs

        self.stamp(file)  # if the store cannot be reached, say so before the work is done
        with _scratch(file) as path:
            yield path
            with _explained(self.shown(file)):
                fs.copy_files(str(path), f"{self.root}/{file}", fs.LocalFileSystem(), self.system)

    def remove(self, file: str) -> None:
        if self.stamp(file):
            with _explained(self.shown(file)):
                self.system.delete_file(f"{self.root}/{file}")

    def remove_folder(self, folder: str) -> None:
        with _explained(self.shown(folder)):
            self.system.delete_dir(f"{self.root}/{folder}")


Store = Disk | Bucket


def _for_arrow(scheme: str, rest: str) -> str:
    """A server of the user's own is named in full, so that AWS is not asked for its region."""
    path, _, query = rest.partition("?")
    options = dict(parse_qsl(query))
    endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
    if scheme == "s3" and endpoint:
        region = os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION")
        options = {"endpoint_override": endpoint, "region": region or "us-east-1", **options}
    return f"{scheme}://{path.replace(' ', '%20')}{'?' * bool(options)}{urlencode(options)}"


def read_text(store: Store, file: str) -> str | None:
    if store.stamp(file) is None:
        return None
    with store.fetched(file) as path:
        return path.read_text(encoding="utf-8")


def write_text(store: Store, file: str, text: str) -> None:
    with store.storing(file) as path, replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


@contextmanager
def _scratch(file: str) -> Iterator[Path]:
    """A temporary path with the same ending, which names the format."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder, PurePosixPath(file).name)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, NotImplementedError) as error:
        raise FluencyError(
            f"cannot use {name} ({first_line(error)}); check the URL and your credentials"
        ) from None
