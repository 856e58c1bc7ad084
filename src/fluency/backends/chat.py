"""A client of a chat-completions endpoint: a few requests at a time, retried politely."""

import math
import random
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

import requests

from fluency.core.errors import FluencyError, TextError

_PATH = "/chat/completions"
_PASSING = {408, 409, 429, 500, 502, 503, 504, 529}  # 529 is some providers' "overloaded"
_ABOUT_THE_TEXT = {400, 413, 422}  # too long for the model, say, or refused by a filter
_FIRST_WAIT = 0.5  # seconds; it doubles with each failure
_LONGEST_BACKOFF = 30
LONGEST_WAIT = 600  # a server that asks for more has run out of quota, and is better left
_QUOTED = 200  # characters of a server's message


class _Stopped(Exception):
    """The batch has ended, so this request is no longer wanted."""


def address(url: str) -> str:
    """The URL to post to, from a server's root, an API's base such as /v1, or the URL itself."""
    parts = urlsplit(url)
    path = parts.path.rstrip("/") or "/v1"
    return parts._replace(path=path.removesuffix(_PATH) + _PATH).geturl()


def retry_after(header: str | None) -> float | None:
    """The seconds that a Retry-After header asks for, as a number or as a date."""
    if not header:
        return None
    try:
        seconds = float(header)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(header).timestamp() - time.time()
        except ValueError:
            return None
    return None if math.isnan(seconds) else max(seconds, 0)


def _content(response: requests.Response) -> str | None:
    """The assistant's words, or None if the body is not a chat completion that has some."""
    try:
        content = response.json()["choices"][0]["message"]["content"]
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part["type"] == "text")
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    return content if isinstance(content, str) else None


@dataclass(frozen=True)
class Endpoint:
    """``key_name`` is the variable that ``key`` came from, for messages."""

    url: str
    key: str = field(repr=False)
    key_name: str
    concurrency: int
    retries: int
    timeout: float

    def replies(self, bodies: Sequence[Mapping[str, Any]]) -> Iterator[tuple[int, str | None]]:
        """Each body's position and reply, as they come. An error stops the requests to come."""
        batch = _Batch(self)
        pool = ThreadPoolExecutor(self.concurrency)
        try:
            places = {pool.submit(batch.ask, i, body): i for i, body in enumerate(bodies)}
            errors = []
            for future in as_completed(places):
                # Replies that were on their way are paid for, so they come before the error.
                if (error := future.exception()) is None:
                    yield places[future], future.result()
                elif not isinstance(error, _Stopped):
                    errors.append(error)
            if errors:
                raise errors[0]
        finally:
            batch.stopped.set()
            pool.shutdown(wait=False, cancel_futures=True)
            batch.session.close()

    def masked(self, text: str) -> str:
        """A server's words, cut short, and without the key, which some servers repeat."""
        text = text.replace(self.key, "[key]") if self.key else text
        return " ".join(text.split())[:_QUOTED]


class _Batch:
    """What the requests of one batch share: connections, a pause, and a signal to stop."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.stopped = threading.Event()
        self.session = requests.Session()
        self.session.mount(
            endpoint.url.partition("//")[0].lower(),
            requests.adapters.HTTPAdapter(pool_maxsize=endpoint.concurrency),
        )
        self._lock = threading.Lock()
        self._resume_at = 0.0

    def ask(self, index: int, body: Mapping[str, Any]) -> str | None:
        try:
            return self._with_retries(index, body)
        except BaseException:
            self.stopped.set()
            raise

    def _with_retries(self, index: int, body: Mapping[str, Any]) -> str | None:
        endpoint = self.endpoint
        for attempt in range(endpoint.retries + 1):
            self._wait()
            asked = None
            try:
                response = self._post(body)
            except requests.Timeout:
                trouble = f"no reply within {endpoint.timeout:g} s"
            except requests.exceptions.SSLError:
                raise FluencyError(
                    f"no secure connection to {endpoint.url}; check its certificate, "
                    "or whether the server wants http://"
                ) from None
            except requests.RequestException:
                trouble = "the connection failed"
            else:
                if response.status_code == HTTPStatus.OK:
                    return _content(response)
                trouble = f"HTTP {response.status_code}: {endpoint.masked(response.text)}"
                if response.status_code not in _PASSING:
                    raise self._refusal(index, response, trouble)
                asked = retry_after(response.headers.get("Retry-After"))
            if asked is not None and asked > LONGEST_WAIT:
                raise FluencyError(
                    f"{endpoint.url} asks for a wait of {asked:,.0f} s ({trouble}); try again then"
                )
            backoff = min(_FIRST_WAIT * 2**attempt, _LONGEST_BACKOFF) * random.uniform(0.75, 1)
            self._pause(backoff if asked is None else asked)
        raise FluencyError(
            f"{endpoint.url} failed on attempt {endpoint.retries + 1} ({trouble}); check that the "
            "server is running, or lower concurrency, or raise retries or timeout"
        )

    def _post(self, body: Mapping[str, Any]) -> requests.Response:
        return self.session.post(
            self.endpoint.url,
            json=body,
            auth=self._sign,
            timeout=self.endpoint.timeout,
            allow_redirects=False,  # texts and keys go only where the user said
        )

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self.endpoint.key:
            request.headers["Authorization"] = f"Bearer {self.endpoint.key}"
        return request

    def _pause(self, seconds: float) -> None:
        """Hold back every request, since a server that turns one away is too busy for all."""
        with self._lock:
            self._resume_at = max(self._resume_at, time.monotonic() + seconds)

    def _wait(self) -> None:
        while not self.stopped.wait(max(self._resume_at - time.monotonic(), 0)):
            if time.monotonic() >= self._resume_at:
                return
        raise _Stopped

    def _refusal(self, index: int, response: requests.Response, trouble: str) -> FluencyError:
        endpoint = self.endpoint
        if response.status_code in _ABOUT_THE_TEXT:
            return TextError(index, f"was refused by {endpoint.url} ({trouble})")
        if response.is_redirect:
            trouble = f"it redirects to {endpoint.masked(response.headers['Location'])}"
        remedy = "check url and model"
        if response.status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            remedy = f"{'check' if endpoint.key else 'put'} the key in {endpoint.key_name}"
        return FluencyError(f"{endpoint.url} refused the request ({trouble}); {remedy}")
