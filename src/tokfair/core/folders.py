"""The one writer of output folders, and the temporary folders that it builds them in."""

import glob
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from tokfair.core.errors import InputError, UnavailableError
from tokfair.core.files import user_path


@dataclass(frozen=True)
class OutputFolder:
    """A kind of folder that a command writes.

    New files are built aside and moved in when all are finished, so a failure leaves the earlier
    output whole. The folder lists the files that tokfair wrote. Only those are ever replaced or
    deleted, and the user's own files stay.
    """

    description: str  # completes "... is not", as in "a tokfair result"
    # Whether a folder holds an earlier output. With None, any folder may be written into.
    is_earlier: Callable[[Path], bool] | None
    # The file by which the folder is recognised. It is replaced first and never absent.
    marker: str
    # For an earlier output whose list is missing: the names that count as tokfair's.
    unlisted: str = ""
    listing: str = ".tokfair-files"

    def check(self, folder: Path, inputs: Iterable[Path] = ()) -> None:
        """Refuse an unsuitable folder before any work is done. `inputs` must not be replaced."""
        target = user_path(folder).resolve()
        is_foreign = self.is_earlier and not self.is_earlier(target)
        if target.exists() and (not target.is_dir() or (is_foreign and self._has_content(target))):
            raise InputError(f"{folder} exists and is not {self.description}. Choose another -o.")
        ours = self._written_earlier(target)
        self._refuse_to_replace(folder, {self.marker} - ours)
        replaced = {target / name for name in ours}
        for file in inputs:
            if {file.resolve(), file.parent.resolve() / file.name} & replaced:
                raise InputError(
                    f"{folder} holds {file.name}, which is an input here. Choose another -o."
                )
        nearest = next(path for path in (target, *target.parents) if path.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise UnavailableError(
                f"Cannot write {folder}: {nearest} is read-only, or not a folder."
            )

    @contextmanager
    def write(self, folder: Path) -> Iterator[Path]:
        """Yield an empty folder. If the block succeeds, its files replace the earlier output."""
        self.check(folder)
        target = user_path(folder).resolve()
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            remove_abandoned(target.parent, _draft_prefix(target))
            # Inside the target if it exists, since it may be a disk of its own.
            parent = target if target.exists() else target.parent
            with scratch_folder(parent, _draft_prefix(target)) as work:
                (draft := work / "draft").mkdir()
                yield draft
                self._move_in(draft, target, work / "earlier")
        except OSError as error:
            raise UnavailableError(
                f"Cannot write {folder}: {error.strerror or error}. The earlier output is intact."
            ) from None

    def _move_in(self, draft: Path, target: Path, backup: Path) -> None:
        """Move the draft's files to `target`. If that fails, `target` is put back as it was."""
        names = _files_under(draft)
        (draft / self.listing).write_text("\n".join(sorted(names)) + "\n", encoding="utf-8")
        if not target.exists():
            draft.rename(target)
            return

        earlier = self._written_earlier(target)
        self._refuse_to_replace(target, names - earlier)
        stale = earlier - names
        # If this process is killed on the way, the list and the marker let the next run recover.
        new = sorted([*names, self.listing], key=lambda n: (n != self.listing, n != self.marker, n))
        backup.mkdir()
        with ExitStack() as undo:
            for number, name in enumerate([*sorted(stale), *new]):
                place, saved = target / name, backup / str(number)
                if place.is_file():
                    set_aside = shutil.copy2 if name in (self.marker, self.listing) else os.rename
                    set_aside(place, saved)
                    undo.callback(saved.replace, place)
                if name not in stale:
                    place.parent.mkdir(parents=True, exist_ok=True)
                    (draft / name).replace(place)
                    if not saved.exists():
                        undo.callback(place.unlink)
            undo.pop_all()
        for emptied in {(target / name).parent for name in stale} - {target}:
            with suppress(OSError):  # it holds something of the user's
                emptied.rmdir()

    def _written_earlier(self, target: Path) -> set[str]:
        """Only files that are really there, so that an edited list cannot point outside."""
        present = {
            path.relative_to(target).as_posix()
            for pattern in ("*", "*/*")
            for path in target.glob(pattern)
            if path.is_file()
        }
        if self.listing in present:
            listed = {*(target / self.listing).read_text(encoding="utf-8").splitlines()}
            if self.marker in listed:  # or the list is damaged
                return present & listed
        return {name for name in present if re.fullmatch(self.unlisted, name)}

    def _has_content(self, target: Path) -> bool:
        leftovers = (_draft_prefix(target), self.listing)  # of a run that was killed
        return any(not path.name.startswith(leftovers) for path in target.iterdir())

    def _refuse_to_replace(self, folder: Path, names: Iterable[str]) -> None:
        for name in sorted(names):
            place = user_path(folder) / name
            if place.is_file() or place.is_symlink():
                raise InputError(
                    f"{folder / name} was not written by tokfair, and would be replaced. "
                    "Move it, or choose another -o."
                )


def _draft_prefix(folder: Path) -> str:
    return f".{folder.name}-"


def _files_under(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


@contextmanager
def scratch_folder(parent: Path | None = None, prefix: str = "tokfair-") -> Iterator[Path]:
    """An empty folder under `parent`, by default the system's. Abandoned ones are removed."""
    parent = parent or Path(tempfile.gettempdir())
    remove_abandoned(parent, prefix)
    with (
        # Another run's sweep may put the lock back while this is removed. That run then finishes.
        tempfile.TemporaryDirectory(prefix=prefix, dir=parent, ignore_cleanup_errors=True) as outer,
        FileLock(Path(outer, "lock")),  # which the system releases if this process dies
    ):
        Path(outer, "new").mkdir()
        yield Path(outer, "new")


def remove_abandoned(parent: Path, prefix: str) -> None:
    for folder in parent.glob(f"{glob.escape(prefix)}{'?' * 8}"):
        with suppress(OSError):  # in use, or another user's
            if {path.name for path in folder.iterdir()} - {"lock"} == {"new"}:
                with FileLock(folder / "lock", timeout=0):
                    pass
                shutil.rmtree(folder, ignore_errors=True)  # its owner may be removing it too


def fill_once(place: Path, is_ready: Callable[[], bool], fill: Callable[[Path], object]) -> None:
    """Make a folder whole or not at all, and never remove one that another run has just made."""
    if is_ready():
        return
    place.parent.mkdir(parents=True, exist_ok=True)
    with scratch_folder(place.parent) as draft:
        fill(draft)
        with FileLock(f"{place.parent}.lock"):
            if not is_ready():
                shutil.rmtree(place, ignore_errors=True)
                draft.rename(place)
