"""Ratings kept on disk by a hash of their request, so that none is paid for twice."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from fluency.core.errors import FluencyError

VARIABLE = "FLUENCY_JUDGE_CACHE"
_PATIENCE = 60  # seconds to wait for another process's write


def location() -> Path:
    if folder := os.environ.get(VARIABLE):
        return Path(folder).expanduser() / "judge.sqlite"
    import pooch

    return Path(pooch.os_cache("fluency-rankstats")) / "judge.sqlite"


def fingerprint(url: str, body: Mapping[str, Any]) -> bytes:
    return hashlib.sha256(json.dumps([url, body], sort_keys=True).encode()).digest()


class Cache:
    """It holds hashes and numbers alone: no text, reply or key."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.execute("CREATE TABLE IF NOT EXISTS ratings (request PRIMARY KEY, rating REAL)")

    def get(self, request: bytes) -> float | None:
        query = "SELECT rating FROM ratings WHERE request = ?"
        row = self._database.execute(query, [request]).fetchone()
        return row[0] if row else None

    def put(self, request: bytes, rating: float) -> None:
        """Written at once, so that an interrupted run keeps all that it was given."""
        self._database.execute("INSERT OR REPLACE INTO ratings VALUES (?, ?)", [request, rating])


@contextmanager
def opened(on_disk: bool) -> Iterator[Cache]:
    path = location() if on_disk else Path(":memory:")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, _PATIENCE, isolation_level=None)) as database:
            yield Cache(database)
    except (sqlite3.Error, OSError) as error:
        raise FluencyError(
            f"cannot use the judge's cache, {path} ({error}); delete it, "
            f"name another folder in {VARIABLE}, or set cache=false"
        ) from None
