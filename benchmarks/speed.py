"""Time tokfair against a plain counting loop, and print the table of docs/performance.md."""

import argparse
import csv
import json
import lzma
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from timing import median, timed

from tokfair.backends import locate
from tokfair.core.config import TokenizerSpec
from tokfair.core.files import cache_root

WORKLOADS = ("A", "B", "B-0.23", "report", "gate", "tenfold", "start", "dask")
ON_THE_HUB = ["gpt2", "smollm2", "xlm-r", "flan-t5", "mbert"]
OPENAI = ["cl100k_base", "o200k_base"]
OWN = ["gemma3", "deepseek-v3", "qwen3"]


@dataclass
class Benchmark:
    data: Path
    work: Path
    repeats: int
    python023: str | None
    cold_a = None

    def __post_init__(self):
        self.files = {name: locate(TokenizerSpec(source=name)).files[0] for name in ON_THE_HUB}
        for name in OPENAI:
            locate(TokenizerSpec(source=name))
        self.eight = [*ON_THE_HUB, *OPENAI, self.data / "tokenizers/llama2.model"]
        self.three = [self.work / f"{name}.json" for name in OWN]
        for name, file in zip(OWN, self.three, strict=True):
            packed = (self.data / f"tokenizers/{name}.json.xz").read_bytes()
            file.write_bytes(lzma.decompress(packed) + b"\n")  # a hash that the catalogue lacks
        if (downloads := cache_root() / "downloads").exists():
            shutil.copytree(downloads, self.work / "cache/downloads")
        self.hub_cache = cache_root() / "hub-tokenizers"
        os.environ["TOKFAIR_CACHE"] = str(self.work / "cache")
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        shutil.unpack_archive(self.data / "flores200_dataset.tar.gz", self.work)
        self.flores = self.work / "flores200_dataset"

    def tokfair(self, *arguments, python=sys.executable, cold=True):
        if cold:
            shutil.rmtree(self.work / "cache/counts", ignore_errors=True)
        return timed(python, "-m", "tokfair", *arguments)

    def run(self, tokenizers, *flags, corpus=None, **options):
        flags += ("--corpus", corpus or self.flores, "--no-report", "-o", self.work / "result")
        return self.tokfair("run", *(p for t in tokenizers for p in ("-t", t)), *flags, **options)

    def race(self, tokenizers, python=sys.executable):
        """The plain loop and a cold run, by turns, so that both meet the same noise."""
        script = Path(__file__).with_name("plain_loop.py")
        files = [self.files.get(name, name) for name in tokenizers]
        self.run(["bytes"], corpus="sample", python=python)  # compiles the modules
        plains, colds = [], []
        for _ in range(self.repeats):
            plains.append(timed(python, script, self.flores, *files))
            colds.append(self.run(tokenizers, python=python))
        with (self.work / "result/premiums.csv").open(encoding="utf-8") as table:
            ours = sum(int(row["tokens"]) for row in csv.DictReader(table))
        if ours != sum(map(int, plains[0].output.split())):
            sys.exit("tokfair and the plain loop counted differently.")
        return median(plains), median(colds)

    def repeated(self, attempt):
        return median([attempt() for _ in range(self.repeats)])

    def a(self):
        plain, self.cold_a = self.race(self.eight)
        compare("A, cold", self.cold_a, plain, "plain loop", 0.6)
        cached = self.repeated(lambda: self.run(self.eight, cold=False))
        compare("A again, from the cache", cached, plain, "plain loop", 0.05)
        row("A, peak memory of all processes", f"{self.cold_a.gigabytes:.2f} GB", "", "", "2 GB")

    def b(self):
        plain, cold = self.race(self.three)
        compare("B on tokenizers 1.x, cold", cold, plain, "plain loop", 1.25)

    def b_023(self):
        plain, cold = self.race(self.three, self.python023)
        compare("B on tokenizers 0.23, cold", cold, plain, "plain loop", 0.5)

    def report(self):
        """The default run from the cache. Its newest tokenizers come from the data folder."""
        for name in OWN:
            packed = (self.data / f"tokenizers/{name}.json.xz").read_bytes()
            (file := self.work / "pinned.json").write_bytes(lzma.decompress(packed))
            self.tokfair("fetch", "-t", file)
        shutil.copytree(self.hub_cache, self.work / "cache/hub-tokenizers", dirs_exist_ok=True)
        command = ("run", "--offline", "-o", self.work / "default")
        if "Skipped" in self.tokfair(*command).output:
            sys.exit("A default tokenizer is missing.")
        pairs = [
            (self.tokfair(*command, cold=False), self.tokfair(*command, "--no-report", cold=False))
            for _ in range(self.repeats)
        ]
        timings = map(median, zip(*pairs, strict=True))
        compare("the default run, cached, with its report", *timings, "`--no-report`", 4)

    def gate(self):
        spec = json.loads(self.files["gpt2"].read_bytes())
        del spec["model"]["merges"][-20:]
        (changed := self.work / "changed.json").write_text(json.dumps(spec), "utf-8")
        self.tokfair("baseline", baseline := self.work / "baseline.json", "gpt2")
        self.against_pandas("`check` of a changed GPT-2, cold", ("check", baseline, changed), 4)

    def start(self):
        self.against_pandas("`tokfair --help`", ("--help",), 0.4)

    def against_pandas(self, figure, arguments, target):
        pairs = [
            (self.tokfair(*arguments), timed(sys.executable, "-c", "import pandas"))
            for _ in range(2 * self.repeats + 1)
        ]
        compare(figure, *map(median, zip(*pairs, strict=True)), "`import pandas`", target)

    def tenfold(self):
        """Ten copies, each numbered, so that no segment repeats another. Timed once."""
        (folder := self.work / "tenfold").mkdir()
        for dev in (self.flores / "dev").iterdir():
            files = (dev, self.flores / f"devtest/{dev.stem}.devtest")
            lines = [line for file in files for line in file.read_bytes().split(b"\n")[:-1]]
            text = b"".join(b"%d %s\n" % (copy, line) for copy in range(10) for line in lines)
            (folder / f"{dev.stem}.txt").write_bytes(text)
        once, large = self.cold_a or self.run(self.eight), self.run(self.eight, corpus=folder)
        compare("A on ten times the text", large, once, "A", 11)
        memory = f"{large.gigabytes:.2f} GB", f"A, {once.gigabytes:.2f} GB"
        row("its peak memory", *memory, f"{large.gigabytes / once.gigabytes:.2f}", 2)

    def dask(self):
        from distributed import LocalCluster

        local = self.cold_a or self.repeated(lambda: self.run(self.eight))
        here = "127.0.0.1:0"
        with LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=here,
            worker_dashboard_address=here,
            scheduler_kwargs={"dashboard": False},
        ) as cluster:
            there = self.run(self.eight, "--scheduler", cluster.scheduler_address)
        compare("A on a Dask cluster of two local workers", there, local, "A", "")


def compare(figure, ours, theirs, name, target):
    ratio = ours.seconds / theirs.seconds
    missed = ", **not met**" if target and ratio > target else ""
    times = f"{ours.seconds:.3g} s", f"{name}, {theirs.seconds:.3g} s"
    row(figure, *times, f"{ratio:.2g}", f"{target}{missed}")
    print(f"{figure}: {ours.cpu:.3g} CPU seconds against {theirs.cpu:.3g}", file=sys.stderr)


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that TOKFAIR_TEST_DATA names")
    parser.add_argument("--only", nargs="+", choices=WORKLOADS, default=WORKLOADS)
    parser.add_argument("--repeats", type=int, default=3, help="each figure is their median")
    parser.add_argument("--python023", help="a Python with tokfair and tokenizers 0.23")
    arguments = parser.parse_args()
    if "B-0.23" in arguments.only:
        probe = [arguments.python023, "-c", "import tokenizers; print(tokenizers.__version__)"]
        if not probe[0] or not subprocess.check_output(probe, text=True).startswith("0.2"):
            parser.error(
                "B-0.23 needs --python023, with tokenizers 0.23. Or leave it out by --only."
            )
    with tempfile.TemporaryDirectory() as work:
        data = arguments.data.resolve()
        benchmark = Benchmark(data, Path(work), arguments.repeats, arguments.python023)
        print("| workload | measured | against | ratio | target |\n|---|---:|---|---:|---:|")
        for name in arguments.only:
            getattr(benchmark, name.lower().replace("-0.", "_0"))()


if __name__ == "__main__":
    main()
