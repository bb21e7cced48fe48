"""Run cells on a Dask cluster, which schedules them and retries those of a dead worker."""

import pickle
import uuid
from collections.abc import Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import contextmanager
from itertools import groupby, islice
from typing import Any

from tokfair.core import progress
from tokfair.core.errors import TokfairError, UnavailableError, describe
from tokfair.counting import cluster_worker
from tokfair.counting.cell import WORKER_DIED, Failure, Key, Outcome, Task
from tokfair.counting.cluster_worker import PackedTokenizer

_SHARE_BYTES = (2_000_000, 250_000_000)  # of text, for which a worker loads a tokenizer
_MIN_AHEAD = 64  # shares; the scheduler holds the tokenizers of those that are submitted


def run_on_cluster(tasks: Mapping[Key, Task], address: str) -> Iterator[tuple[Key, Outcome]]:
    wanted = _versions_that_matter(tasks)
    with _connected(address, wanted) as client:
        from distributed import KilledWorker, as_completed

        if not (threads := sum(client.nthreads().values())):
            progress.say(f"Waiting for workers to join {address}.")
        waiting = _submitted(client, tasks, wanted, max(threads, 1))
        running = dict(islice(waiting, max(_MIN_AHEAD, 4 * threads)))
        for future in (finished := as_completed(running, loop=client.loop)):
            keys = running.pop(future)
            try:
                outcomes = future.result()
            except KilledWorker:  # as many as the cluster's `allowed-failures`
                outcomes = [Failure(WORKER_DIED)] * len(keys)
            except (CancelledError, OSError) as error:
                raise UnavailableError(
                    f"The Dask cluster at {address} failed in mid-run ({describe(error)}). "
                    "Run again: what was counted is in the cache."
                ) from None
            for following, its_keys in islice(waiting, 1):
                running[following] = its_keys
                finished.add(following)
            yield from zip(keys, outcomes, strict=True)


def _versions_that_matter(tasks: Mapping[Key, Task]) -> dict[str, str]:
    wanted = cluster_worker.versions()
    if not any(task.engines for task in tasks.values()):
        del wanted["engines"]
    if not any(task.source.library.startswith("transformers") for task in tasks.values()):
        del wanted["transformers"]
    return wanted


@contextmanager
def _connected(address: str, wanted: Mapping[str, str]) -> Iterator[Any]:
    try:
        import dask
        from distributed import Client
    except ImportError:
        raise UnavailableError("A scheduler needs Dask: pip install 'tokfair[dask]'.") from None
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UnavailableError(
            f"No Dask scheduler answers at {address} ({error}). Start one, or count without it."
        ) from None
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        try:
            client.run(cluster_worker.require, wanted)  # those that join later check each share
        except (ImportError, AttributeError, TokfairError) as error:
            lacks = f"A Dask worker lacks this version of tokfair ({error}). Install it there."
            raise UnavailableError(
                str(error) if isinstance(error, TokfairError) else lacks
            ) from None
        yield client


def _submitted(
    client: Any, tasks: Mapping[Key, Task], wanted: Mapping[str, str], threads: int
) -> Iterator[tuple[Any, list[Key]]]:
    """Submit one share of the cells at a time, and yield its future and its keys."""

    def submit(name: str, function: Any, *arguments: Any) -> Any:
        return client.submit(function, *arguments, key=f"tokfair_{name}-{uuid.uuid4().hex}")

    def send(name: str, value: object) -> Any:
        # Not scattered: then it would be lost with the worker that held it.
        return submit(name, bytes, pickle.dumps(value))

    texts: dict[object, Any] = {}
    even = sum(task.bytes for task in tasks.values()) // (2 * threads)
    limit = min(max(even, _SHARE_BYTES[0]), _SHARE_BYTES[1])
    for _, group in groupby(tasks, key=lambda key: key[0]):
        keys = list(group)
        tokenizer = send("tokenizer", PackedTokenizer.of(tasks[keys[0]].source))
        for share in _shares(keys, tasks, limit):
            own = [tasks[key] for key in share]
            texts |= {t.texts: send("text", t.texts) for t in own if t.texts not in texts}
            assignment = cluster_worker.Assignment(wanted, [(t.engines, t.example) for t in own])
            inputs = (texts[task.texts] for task in own)
            yield submit("count", cluster_worker.count, assignment, tokenizer, *inputs), share


def _shares(keys: list[Key], tasks: Mapping[Key, Task], limit: int) -> Iterator[list[Key]]:
    share, size = [], 0
    for key in keys:
        share.append(key)
        size += tasks[key].bytes
        if size >= limit or key == keys[-1]:
            yield share
            share, size = [], 0
