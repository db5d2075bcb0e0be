"""Run the benchmarks in turn, with one thread count for yoin and its peers, and print Markdown tables."""

import argparse
import importlib
import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

from processes import THREAD_SETTINGS

NAMES = ["forecasts", "nonlinear", "command", "speed", "avx2", "limits", "scaling", "chaos", "two_tanh", "vowels"]
NAMES += ["force", "examples", "hopfield", "gset", "generec", "fashion", "cores", "stress"]
NEED_DATA = {"gset", "vowels", "forecasts", "nonlinear"}


def processor():
    listing = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", listing.read_text()) if listing.exists() else None
    return found[1] if found else platform.processor()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=NAMES, help=f"any of: {', '.join(NAMES)}")
    parser.add_argument("--data", type=Path, help="the folder of public data sets; see docs/benchmarks.md")
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    if unknown := set(options.names) - set(NAMES):
        parser.error(f"there is no benchmark {min(unknown)}")
    os.environ.update(dict.fromkeys(THREAD_SETTINGS, str(options.threads)))

    # Imported only now, since the libraries read their thread settings as they load.
    import llvmlite.binding
    import numpy  # noqa: F401
    import threadpoolctl

    blas = ", ".join(str(library.get("architecture")) for library in threadpoolctl.threadpool_info())
    print(f"{processor()} ({llvmlite.binding.get_host_cpu_name()}), BLAS for {blas}, threads: {options.threads}")
    peers = [*Path(__file__).with_name("requirements.txt").read_text().split(), "scikit-learn"]
    print(", ".join(f"{peer} {version(peer)}" for peer in peers))
    for name in options.names:
        print(f"\n## {name}\n", flush=True)
        if name not in NEED_DATA:
            importlib.import_module(name).main()
        elif options.data:
            importlib.import_module(name).main(options.data)
        else:
            print("Skipped: it needs --data.")


if __name__ == "__main__":
    main()
