"""Where and how cells are counted."""

from collections.abc import Iterator
from concurrent import futures
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from tokfair.core.errors import InputError

_in_processes = ContextVar("in_processes", default=False)


@contextmanager
def in_processes() -> Iterator[None]:
    """Count in processes, which needs a `__main__` guard. The default is threads."""
    token = _in_processes.set(True)
    try:
        yield
    finally:
        _in_processes.reset(token)


@dataclass(frozen=True)
class Execution:
    """These settings affect speed and downloads, and never a count."""

    jobs: int | None = None
    executor: futures.Executor | None = None
    processes: bool = field(default_factory=_in_processes.get)
    cache: bool = True
    offline: bool = False
    scheduler: str | None = None  # the address of a Dask scheduler

    def __post_init__(self) -> None:
        if self.scheduler and (self.jobs or self.executor):
            raise InputError("A scheduler has its own workers: give no `jobs` or `executor` too.")
