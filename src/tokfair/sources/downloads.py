"""Download files by URL. A file is stored under its hash, which is checked on every read."""

import hashlib
import logging
from pathlib import Path

from tokfair.core import progress
from tokfair.core.errors import InputError, UnavailableError
from tokfair.core.files import (
    cache_root,
    refuse_lfs_pointer,
    sha256,
    write_atomically,
    writing_to_cache,
)
from tokfair.sources.hub import OFFLINE_ADVICE, TIMEOUTS


def stored(digest: str) -> Path | None:
    """The stored file with this SHA-256, if it exists and is intact."""
    path = _stored_path(digest)
    return path if path.is_file() and sha256(path) == digest else None


@writing_to_cache()
def keep(path: Path, digest: str) -> Path:
    """Copy a file into the store, after checking that it has this SHA-256."""
    refuse_lfs_pointer(path)
    if sha256(path) != digest:
        raise InputError(f"{path} is not the pinned file (SHA-256 {digest}): cut short or changed.")
    write_atomically(_stored_path(digest), path.read_bytes())
    return _stored_path(digest)


@writing_to_cache()
def download(url: str, digest: str | None, *, offline: bool) -> Path:
    """The file at `url`, fetched once and verified. Without a digest, the caller verifies it."""
    place = _stored_path(digest or f"url-{hashlib.sha256(url.encode()).hexdigest()}")
    if stored(digest) if digest else place.is_file():
        return place
    if offline:
        raise UnavailableError(f"{url} is not in the cache. {OFFLINE_ADVICE}")

    import pooch
    import requests

    def fetch(url: str, draft: str, _: object) -> None:
        with requests.get(url, stream=True, timeout=TIMEOUTS) as reply:
            reply.raise_for_status()
            size = int(reply.headers.get("Content-Length", 0))
            with Path(draft).open("wb") as file, progress.track("Bytes fetched", size) as advance:
                for chunk in reply.iter_content(1 << 16):
                    advance(file.write(chunk))

    progress.say(f"Fetching {url}")
    pooch.get_logger().setLevel(logging.WARNING)
    known_hash = digest and f"sha256:{digest}"
    try:
        pooch.retrieve(url, known_hash, place.name, place.parent, downloader=fetch)
    except (ValueError, requests.exceptions.ChunkedEncodingError):
        raise UnavailableError(
            f"The download of {url} was cut short or is not the pinned file. "
            "Nothing was kept; try again."
        ) from None
    except requests.RequestException as error:
        cause = "no connection" if error.response is None else f"HTTP {error.response.status_code}"
        raise UnavailableError(f"Could not fetch {url} ({cause}). {OFFLINE_ADVICE}") from None
    return place


def _stored_path(digest: str) -> Path:
    return cache_root() / "downloads" / digest
