"""Counting services, for tokenizers that cannot be downloaded."""

import os
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import numpy as np

from tokfair.backends.base import Encoded, Source, Tokenizer
from tokfair.core import progress
from tokfair.core.errors import InputError, UnavailableError

if TYPE_CHECKING:
    from requests import Response

RETRIES = 6
BACKOFF_SECONDS = 0.5  # doubled at each retry, unless the service names a wait
LONGEST_WAIT_SECONDS = 300
_TIMEOUT_SECONDS = (10, 120)
_PROBE = "Tokens 1234567890: Größe, размер, आकार, حجم, 大きさ, 크기, အရွယ်အစား, መጠን."


@dataclass(frozen=True)
class Api:
    """The request and the reply of one service, as its maker documents them."""

    path: str
    body: Callable[[str, str], dict[str, Any]]  # from the model and the text
    count: Callable[[Any], int]
    key_variable: str
    key_header: str = "Authorization"
    host: str | None = None  # None for a self-hosted server, whose address the user gives
    host_variable: str = ""
    headers: tuple[tuple[str, str], ...] = ()


def _with_model(model: str, **body: object) -> dict[str, Any]:
    """Add the model's name, which is needed only by a server that runs several models."""
    return body | ({"model": model} if model else {})


APIS = {
    "anthropic": Api(
        "/v1/messages/count_tokens",
        lambda model, text: {"model": model, "messages": [{"role": "user", "content": text}]},
        lambda reply: reply["input_tokens"],
        "ANTHROPIC_API_KEY",
        "x-api-key",
        "https://api.anthropic.com",
        "ANTHROPIC_BASE_URL",
        (("anthropic-version", "2023-06-01"),),
    ),
    "gemini": Api(
        "/v1beta/models/{model}:countTokens",
        lambda _, text: {"contents": [{"parts": [{"text": text}]}]},
        lambda reply: reply["totalTokens"],
        "GEMINI_API_KEY",
        "x-goog-api-key",
        "https://generativelanguage.googleapis.com",
        "GOOGLE_GEMINI_BASE_URL",
    ),
    "openai": Api(
        "/v1/responses/input_tokens",
        lambda model, text: {"model": model, "input": text},
        lambda reply: reply["input_tokens"],
        "OPENAI_API_KEY",
        host="https://api.openai.com",
        host_variable="OPENAI_BASE_URL",
    ),
    "vllm": Api(
        "/tokenize",
        lambda model, text: _with_model(model, prompt=text, add_special_tokens=False),
        lambda reply: reply["count"],
        "VLLM_API_KEY",
    ),
    "llamacpp": Api(
        "/tokenize",
        lambda model, text: _with_model(
            model, content=text, add_special=False, parse_special=False
        ),
        lambda reply: len(reply["tokens"]),
        "LLAMA_API_KEY",
    ),
}


class Service(Tokenizer):
    """Makes one request per text."""

    def __init__(self, api: Api, model: str, host: str) -> None:
        import requests
        from urllib3.util import Retry

        self._api, self._model = api, model
        self._url = host + api.path.format(model=model)
        self._key = os.environ.get(api.key_variable, "").strip()
        if api.host and not self._key:
            raise UnavailableError(f"This service needs a key: set {api.key_variable}.")
        self._session = requests.Session()
        self._session.headers.update(api.headers)
        if self._key:
            scheme = "Bearer " if api.key_header == "Authorization" else ""
            self._session.headers[api.key_header] = scheme + self._key
        retry = Retry(
            total=RETRIES,
            connect=1,
            backoff_factor=BACKOFF_SECONDS,
            allowed_methods=["POST"],
            respect_retry_after_header=False,  # replies are retried in _request
        )
        self._session.mount(host, requests.adapters.HTTPAdapter(max_retries=retry))

    def encode(self, texts: Sequence[str]) -> Encoded:
        counts = [self._request(text) - self.framing if text else 0 for text in texts]
        return Encoded(np.array(counts, np.int64))

    @cached_property
    def framing(self) -> int:
        """Tokens that the service adds to any text. A single letter is one token everywhere."""
        return self._request("a") - 1 if self._api.host else 0

    def identity(self) -> int | None:
        """For a self-hosted server, a count that changes with the model behind the address."""
        return None if self._api.host else self._request(_PROBE * 3)

    def _request(self, text: str) -> int:
        reply = self._post(text)
        for attempt in range(RETRIES):
            if reply.status_code != 429 and reply.status_code < 500:
                break
            wait = _requested_wait(reply) or BACKOFF_SECONDS * 2**attempt
            if wait > LONGEST_WAIT_SECONDS:
                raise UnavailableError(
                    f"{self._url} asks for a wait of {wait:,.0f} s. Run again then, to resume."
                )
            if wait >= 5:
                progress.say(f"HTTP {reply.status_code} from {self._url}: waiting {wait:.0f} s.")
            time.sleep(wait)
            reply = self._post(text)
        return self._count(reply)

    def _post(self, text: str) -> "Response":
        import requests

        try:
            # A redirect would carry the key to another host.
            return self._session.post(
                self._url,
                json=self._api.body(self._model, text),
                timeout=_TIMEOUT_SECONDS,
                allow_redirects=False,
            )
        except requests.RequestException as error:
            raise UnavailableError(
                f"No answer from {self._url} ({type(error).__name__})."
            ) from None

    def _count(self, reply: "Response") -> int:
        if reply.status_code in (401, 403):  # the body may quote part of the key
            raise UnavailableError(f"{self._url} refused the key. Check {self._api.key_variable}.")
        try:
            if reply.status_code == 200:
                return int(self._api.count(reply.json()))
        except (ValueError, KeyError, TypeError):
            pass
        said = reply.text.replace(self._key, "[key]") if self._key else reply.text
        needs_model = not self._model and "model" in said
        raise UnavailableError(
            f"{self._url} gave no count (HTTP {reply.status_code}): {said:.200}"
            + " If it serves several models, end its address with #MODEL." * needs_model
        )


def _requested_wait(reply: "Response") -> float | None:
    """The seconds to wait, from Gemini's `retryDelay` or the Retry-After header."""
    from urllib3.exceptions import InvalidHeader
    from urllib3.util import Retry

    if delay := re.search(r'"retryDelay"\s*:\s*"(\d+(?:\.\d+)?)s"', reply.text):
        return float(delay[1]) + 1  # it is rounded down
    try:
        return Retry().parse_retry_after(reply.headers["Retry-After"])
    except (KeyError, InvalidHeader):
        return None


def locate(service: str, target: str, *, offline: bool) -> Source:
    api = APIS[service]
    if offline and api.host:
        raise UnavailableError(f"{service} is a counting service, so it cannot run offline.")
    host = os.environ.get(api.host_variable, api.host) if api.host else target.partition("#")[0]
    host = host.rstrip("/").removesuffix("/v1")
    return Source("services", options={"service": service, "target": target, "host": host})


def check_target(service: str, target: str) -> None:
    """Refuse an invalid address, and one whose secrets would end up in a label."""
    address = urlsplit(target)
    if APIS[service].host:
        if not target:
            raise InputError(f"Name the model: {service}:MODEL.")
    elif address.scheme not in ("http", "https") or address.username or address.query:
        raise InputError(
            f"Give the server as {service}:http://HOST:PORT, with any key in "
            f"{APIS[service].key_variable} and not in the address."
        )


def load(source: Source) -> Service:
    api, target = APIS[source.options["service"]], source.options["target"]
    return Service(api, target if api.host else target.partition("#")[2], source.options["host"])
