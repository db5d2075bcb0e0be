"""Every public call and command that has a peer, small and large, with the slowest against its peer first."""

import importlib
from pathlib import Path

from timing import best_times

_QUICK = 0.02  # seconds: a call that is quicker is timed more often


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{1e3 * seconds:.3g} ms"


def main():
    rows = []
    for path in sorted(Path(__file__).parent.glob("*/calls*.py")):
        module = importlib.import_module(f"{path.parent.name}.{path.stem}")
        for label, peer, ours, theirs in module.comparisons():
            jobs = {"ours": ours, "theirs": theirs}
            first = max(best_times(jobs, 1).values())
            times = best_times(jobs, 40 if first < _QUICK else 5 if first < 1 else 2)
            rows.append((times["theirs"] / times["ours"], label, peer, times["ours"], times["theirs"]))
    print("| call | peer | yoin | the peer | peer / yoin |\n|---|---|---|---|---|")
    for ratio, label, peer, ours, theirs in sorted(rows):
        print(f"| {label} | {peer} | {duration(ours)} | {duration(theirs)} | {ratio:.2f}x |")
