"""List the files under a folder that may hold a corpus."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tokfair.corpora import paths
from tokfair.corpora.reader import File, tracked
from tokfair.sources import archive

_IGNORED_SILENTLY = (".git", ".DS_Store", "__MACOSX", "__pycache__")
_SKIPPED = (".", "~$", "node_modules", *_IGNORED_SILENTLY)
_INSTALLED = {"bower_components", "Carthage", "Pods", "site-packages", "vendor", "venv"}
_BUILT = {"_build", "_site", "build", "DerivedData", "dist", "obj", "out", "target"}


def innermost(path: Path) -> Path:
    """Descend through folders that hold only one thing, unless their name is a language."""
    while path.is_dir():
        inside = [entry for entry in path.iterdir() if not entry.name.startswith(_SKIPPED)]
        if len(inside) != 1 or (inside[0].is_dir() and paths.is_language(inside[0].name)):
            break
        path = inside[0]
    return path


def files(root: Path, *, with_built: bool) -> tuple[list[File], list[str]]:
    """Return the files, and the names of what was skipped."""
    if not root.is_dir():
        return [File(_without_gz(root.name), root, is_alone=True)], []
    found, skipped = [], []
    for parent, folders, names in os.walk(root):
        here = Path(parent)
        unwanted = {name for name in (*folders, *names) if name.startswith(_SKIPPED)}
        unwanted |= {name for name in folders if (here / name).is_symlink()}
        unwanted |= (_INSTALLED if with_built else _INSTALLED | _BUILT).intersection(folders)
        skipped += [here / name for name in unwanted if name not in _IGNORED_SILENTLY]
        folders[:] = [name for name in folders if name not in unwanted]
        found += [here / name for name in names if name not in unwanted]
    relative = {path.relative_to(root).as_posix(): path for path in sorted(found)}
    listed = [  # next to its unpacked copy, a file keeps its .gz, so that no reader claims it
        File(name if _without_gz(name) in relative else _without_gz(name), path)
        for name, path in relative.items()
    ]
    return listed, [path.relative_to(root).as_posix() for path in sorted(skipped)]


def with_archives_unpacked(packed: Sequence[File], origin: str) -> list[File]:
    """Replace each archive by its files. Archives inside those stay packed.

    The files of de.zip are named de/..., but the one file of en-de.tmx.zip is named en-de.tmx.
    """
    archives = [file for file in packed if archive.without_suffix(file.name) != file.name]
    result = {file.name: file for file in packed if file not in archives}
    sizes: list[int] = []
    for file in tracked(archives):
        stem = archive.without_suffix(file.name)
        members, _ = files(archive.unpack(file.stored), with_built=True)
        sizes += (member.stored.stat().st_size for member in members)
        archive.require_small(origin, sizes)
        for member in members:
            is_whole = len(members) == 1 and stem.lower().endswith(member.suffix or "/")
            name = stem if is_whole else f"{stem}/{member.name}"
            result.setdefault(name, replace(member, name=name))
    return [replace(result[name], is_alone=len(result) == 1) for name in sorted(result)]


def _without_gz(name: str) -> str:
    is_one_file = name.lower().endswith(".gz") and not name.lower().endswith(".tar.gz")
    return name[: -len(".gz")] if is_one_file else name
