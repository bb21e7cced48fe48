"""Have the datasets library turn a data set into plain tables."""

import json
import shutil
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from tokfair.core.config import CorpusSpec
from tokfair.core.errors import InputError, TokfairError, UnavailableError, listed, unknown_name
from tokfair.core.folders import scratch_folder
from tokfair.corpora.corpus import wanted_splits

INDEX = "index.json"
RECORDS = ("state.json", "dataset_dict.json")


def is_saved(folder: Path) -> bool:
    """Whether `save_to_disk` wrote it."""
    return any((folder / name).is_file() for name in RECORDS) and any(folder.rglob("*.arrow"))


def export(source: str, commit: str | None, spec: CorpusSpec, folder: Path) -> None:
    """Write each wanted split as a table in `folder`, with an index of them."""
    try:
        import datasets
    except ImportError:
        raise InputError(f"{source} needs tokfair's `datasets` extra.") from None

    had_bars = not datasets.are_progress_bars_disabled()
    datasets.disable_progress_bars()
    parts: list[tuple[str, str, str]] = []
    try:
        with scratch_folder() as scratch:
            for subset, split, content in _parts(datasets, source, commit, spec, str(scratch)):
                is_file = isinstance(content, str)
                file = folder / f"{len(parts)}.{'csv' if is_file else 'parquet'}"
                if is_file:
                    shutil.copyfile(content, file)
                else:
                    _write_parquet(content, file)
                parts.append((file.name, subset, split))
    except TokfairError:
        raise
    except Exception as error:  # noqa: BLE001  (datasets passes on the errors of every library below it)
        kind = UnavailableError if commit and isinstance(error, OSError) else InputError
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise kind(f"The datasets library could not read {source}: {cause}") from None
    finally:
        if had_bars:
            datasets.enable_progress_bars()
    (folder / INDEX).write_text(json.dumps({"commit": commit, "parts": parts}))


def _parts(
    datasets: Any, source: str, commit: str | None, spec: CorpusSpec, scratch: str
) -> Iterator[tuple[str, str, Any]]:
    """Subset, split, and a Dataset or the path of a CSV file."""
    if not commit and is_saved(Path(source)):
        saved = datasets.load_from_disk(source)
        splits = saved if isinstance(saved, dict) else {str(saved.split or "train"): saved}
        yield from (("default", split, content) for split, content in splits.items())
        return
    present = datasets.get_dataset_config_names(source, revision=commit)
    for subset in _subsets(present, spec, is_remote=bool(commit)):
        builder = datasets.load_dataset_builder(source, subset, revision=commit, cache_dir=scratch)
        files = {str(split): paths for split, paths in builder.config.data_files.items()}
        # A `split` column may hold other names than the files do; those are chosen later.
        chosen = wanted_splits(spec.splits if len(files) > 1 else (), list(files))
        if builder.name == "csv" and not builder.config.column_names:
            # The library's CSV reader takes the language `nan` and the text `NA` for nothing.
            manager = datasets.DownloadManager(
                download_config=datasets.DownloadConfig(cache_dir=scratch)
            )
            for split in chosen:
                paths = manager.download_and_extract(list(files[split]))
                yield from ((subset, split, str(path)) for path in paths)
            continue
        builder.config.data_files = {split: files[split] for split in chosen}
        builder.download_and_prepare(verification_mode="no_checks")
        yield from ((subset, split, builder.as_dataset(split)) for split in chosen)


def _subsets(present: list[str], spec: CorpusSpec, *, is_remote: bool) -> list[str]:
    for pattern in spec.subsets:
        if not any(fnmatchcase(name, pattern) for name in present):
            raise unknown_name("subset", pattern, present, f"There are: {listed(present, 12)}.")
    if spec.subsets:
        return [name for name in present if any(fnmatchcase(name, p) for p in spec.subsets)]
    if "default" in present:
        return ["default"]
    if is_remote and len(present) > 1:
        raise InputError(
            f"{spec.source} has the subsets {listed(present, 12)}. Choose with `subsets = "
            f'["{present[0]}"]` under [corpus] in a config; "*" takes all.'
        )
    return present


def _write_parquet(content: Any, file: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    table = content.with_format("arrow")[:]
    for name, feature in content.features.items():
        if names := getattr(feature, "names", None):  # a ClassLabel stores numbers
            numbers = table[name].to_pylist()
            named = pa.array(
                [None if n is None or n < 0 else names[n] for n in numbers], pa.string()
            )
            table = table.set_column(table.column_names.index(name), name, named)
    pq.write_table(table, file)
