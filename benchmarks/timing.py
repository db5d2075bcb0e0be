"""Timing for comparisons."""

import math
import time


def best_times(jobs, repeats=5):
    """Each job's quickest run, in seconds. They take turns, so that a busy spell slows them alike."""
    best = dict.fromkeys(jobs, math.inf)
    for _ in range(repeats):
        for name, job in jobs.items():
            started = time.perf_counter()
            job()
            best[name] = min(best[name], time.perf_counter() - started)
    return best
