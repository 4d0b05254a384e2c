"""Clocks and the report."""

import subprocess
import sys
import time
from collections.abc import Callable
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


def best_time(job: Callable[[], object], *, repeats: int = 5, budget: float = 6) -> float:
    """The fastest of a few runs after one to warm up. Slow jobs get fewer."""
    job()
    times: list[float] = []
    while len(times) < repeats and sum(times) < budget:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def command_usage(*arguments: str | Path, repeats: int = 3) -> Usage:
    """The time and peak memory of a whole `chmm` process: the fastest of a few."""
    command = [sys.executable, "-c", _LAUNCHER, sys.executable, "-m", "annotate", *map(str, arguments)]
    runs = [[float(value) for value in subprocess.check_output(command).split()] for _ in range(repeats)]
    seconds, peak = min(runs)
    return Usage(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10))


def report(job: str, seconds: float, peers: dict[str, float], note: str = "") -> None:
    against = "; ".join(f"{name} {time:.3g} s, {time / seconds:.0f}x" for name, time in peers.items())
    print(f"| {job} | {seconds:.3g} s{note} | {against} |", flush=True)
