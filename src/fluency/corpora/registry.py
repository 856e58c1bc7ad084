"""The public corpora: where each comes from, and fetching it."""

import hashlib
import json
import os
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cache
from pathlib import Path
from urllib.parse import quote

from fluency.core.errors import FluencyError, first_line

_PACKAGED = Path(__file__).parent.parent / "data" / "corpora"
HOME = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[3] / "corpora"
UPSTREAM = "https://raw.githubusercontent.com"
RETRIES = 5  # with waits of 0, 1, 2, 4 and 8 seconds, unless the server asks for another
BACKOFF = 0.5
_LONGEST_WAIT = 60  # seconds; a rate limit usually counts by the minute
_TIMEOUT = 30  # seconds of silence
_BUSY = (429, *range(500, 600))


def data_folder() -> Path:
    """Where corpora are kept, as ``<name>/<path in its repository>``."""
    if folder := os.environ.get("FLUENCY_DATA"):
        return Path(folder).expanduser()
    import pooch

    return Path(pooch.os_cache("fluency-rankstats"))


@dataclass(frozen=True)
class Corpus:
    name: str
    about: str
    licence: str
    labelled_by: str
    citation: str
    github: str
    commit: str
    files: dict[str, str]  # path -> SHA-256

    @property
    def present(self) -> bool:
        folder = data_folder() / self.name
        return all((folder / file).is_file() for file in self.files)

    def fetch(self, pattern: str = "*", *, repair: bool = False) -> list[Path]:
        """The matching files, checked. Missing ones are downloaded; with ``repair``, changed ones too."""
        paths = []
        for file, checksum in self.files.items():
            if not fnmatch(file, pattern):
                continue
            path = data_folder() / self.name / file
            if not path.is_file() or hashlib.sha256(path.read_bytes()).hexdigest() != checksum:
                if path.is_file() and not repair:
                    raise FluencyError(
                        f"{path} does not match its checksum; run: fluency corpora fetch {self.name}"
                    )
                self._download(file, path)
            paths.append(path)
        return paths

    def _download(self, file: str, path: Path) -> None:
        import pooch

        base = os.environ.get("FLUENCY_MIRROR", UPSTREAM).rstrip("/")
        url = f"{base}/{self.github}/{self.commit}/{quote(file)}"
        pooch.get_logger().setLevel("WARNING")
        try:
            pooch.retrieve(
                url, f"sha256:{self.files[file]}", path.name, path.parent, downloader=_get
            )
        except OSError as error:  # first, since a malformed address is a ValueError too
            raise FluencyError(
                f"cannot download {self.name} ({first_line(error)}); check the connection, "
                "or set FLUENCY_DATA to a folder that holds the corpus"
            ) from None
        except ValueError:
            raise FluencyError(
                f"{url} does not match its checksum, and was not kept; try again, or set FLUENCY_MIRROR"
            ) from None


def _get(url: str, path: str, _: object) -> None:
    """A downloader for pooch, whose own would repeat a 404 and ignore Retry-After."""
    import requests
    from urllib3.util import Retry

    retry = Retry(
        RETRIES,
        connect=1,  # so that a machine with no connection hears so at once
        status_forcelist=_BUSY,
        backoff_factor=BACKOFF,
        retry_after_max=_LONGEST_WAIT,
        raise_on_status=False,
    )
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
        with session.get(url, stream=True, timeout=_TIMEOUT) as reply, open(path, "wb") as out:
            reply.raise_for_status()
            out.writelines(reply.iter_content(1 << 16))


@cache
def registry() -> dict[str, Corpus]:
    entries = json.loads((HOME / "registry.json").read_text(encoding="utf-8"))
    return {name: Corpus(name, **entry) for name, entry in entries.items()}
