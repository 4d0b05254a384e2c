"""Clocks and tables."""

import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

# A fresh parent reports the peak: a child's count starts from the memory of the process that spawned it.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Usage(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{duration(self.seconds)}, {self.megabytes:.0f} MB"


def best_time(job: Callable[[], object], *, repeats: int = 7, budget: float = 1.5, compiles: bool = True) -> float:
    """The fastest of a few runs. Slow jobs get fewer, but at least two if the first `compiles`."""
    times: list[float] = []
    while len(times) <= compiles or (len(times) < repeats and sum(times[compiles:]) + times[-1] < budget):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def once(job: Callable[[], object]) -> float:
    """For a slow job whose code has already run."""
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def python_usage(*arguments: object, repeats: int = 3) -> Usage:
    """The time and peak memory of a whole process: the fastest of a few."""
    command = [sys.executable, "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
    seconds, peak = min([float(value) for value in subprocess.check_output(command).split()] for _ in range(repeats))
    return Usage(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10))


def command_usage(*arguments: str | int | Path, repeats: int = 2) -> Usage:
    return python_usage("-m", "annotate", *arguments, repeats=repeats)


def duration(seconds: float) -> str:
    scale, unit = next((pair for pair in ((1, "s"), (1e-3, "ms")) if seconds >= pair[0]), (1e-6, "µs"))
    return f"{float(f'{seconds / scale:.3g}'):g} {unit}"


def ratio(theirs: float, ours: float) -> str:
    return f"{theirs / ours:.{int(theirs < 10 * ours)}f}x"


def against(ours: float, peers: Mapping[str, float]) -> str:
    return "; ".join(f"{name} {duration(theirs)}, {ratio(theirs, ours)}" for name, theirs in peers.items())


def against_fastest(ours: float, peers: Mapping[str, float]) -> str:
    name = min(peers, key=peers.__getitem__)
    return f"{duration(ours)}, {ratio(peers[name], ours)} {name}"


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*names: str) -> None:
    print()
    row(*names)
    print("|---" * len(names) + "|")
