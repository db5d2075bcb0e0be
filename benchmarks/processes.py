"""Run Python code in a process of its own, and measure it. Linux only."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

THREAD_SETTINGS = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"]
COMMAND = "from yoin.cli import main; main()"

# The process reports its own peak, since one measured from outside would count its parent's too.
_PEAK = """import atexit, sys
atexit.register(lambda: print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0], file=sys.stderr))
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    printed: str


def measure(code, arguments="", *, folder=None, env=None, timeout=None):
    """The code can import the benchmarks' modules. A failure is an error here."""
    path = os.pathsep.join(filter(None, [str(Path(__file__).resolve().parent), os.environ.get("PYTHONPATH")]))
    settings = {name: value for name, value in (os.environ | {"PYTHONPATH": path} | (env or {})).items() if value}
    started = time.perf_counter()
    command = [sys.executable, "-c", _PEAK + code, *arguments.split()]
    run = subprocess.run(command, cwd=folder, env=settings, capture_output=True, text=True, timeout=timeout)
    if run.returncode:
        raise RuntimeError(run.stderr)
    return Cost(time.perf_counter() - started, int(run.stderr.split()[-1]) * 1024 / 1e6, run.stdout)
