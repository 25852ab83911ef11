"""What the benchmarks share."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from tests.support.tools import ROOT

HERE = Path(__file__).parent
_CORES = sorted(os.sched_getaffinity(0))
SERVER_CORE, CLIENT_CORE = _CORES[0], _CORES[-1]


class Row(NamedTuple):
    work: str
    figures: str
    value: float
    unit: str


def installed():
    """The command as the image has it. `make bench` installs it from `make wheel`."""
    return str(ROOT / ".tools/compiled/bin/gangcheck")


def pinned(core, *command):
    return ["taskset", "-c", str(core), *map(str, command)]


def _timed(command, codes):
    started = time.perf_counter()
    done = subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    assert done.returncode in codes, (command, done.stderr)
    return time.perf_counter() - started, done.stderr


def run_process(command, codes=(0, 1)):
    """Seconds from start to exit, and the peak memory in MB."""
    # A child's peak starts at its parent's size, so a small parent goes in between.
    parent = (
        "import resource, subprocess, sys; code = subprocess.call(sys.argv[1:]); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr); sys.exit(code)"
    )
    seconds, printed = _timed([sys.executable, "-S", "-c", parent, *command], codes)
    return seconds, int(printed.split()[-1]) / 1024


def alternate(commands, rounds):
    """Each command's median seconds, run in turn so that a slow spell hits all alike."""
    times = [[_timed(command, (0,))[0] for command in commands] for _ in range(rounds + 1)]
    return [statistics.median(column) for column in zip(*times[1:], strict=True)]


def memory_mb(*pids):
    """Proportional set size, so that pages shared after the fork count once."""
    lines = [line for pid in pids for line in Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()]
    return sum(int(line.split()[1]) for line in lines if line.startswith("Pss:")) / 1024


def cpu_seconds(pid):
    """Of all its threads, to the nanosecond."""
    return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9
