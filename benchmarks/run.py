"""Run the benchmarks in turn, with one thread count for yoin and its peers, and print Markdown tables."""

import argparse
import importlib
import io
import os
import platform
import re
import sys
import time
import traceback
from contextlib import nullcontext, redirect_stdout
from importlib.metadata import version
from pathlib import Path

from processes import THREAD_SETTINGS

FOLDER = Path(__file__).parent
# A benchmark is a module with a `main`, which takes the data folder if it needs one. It is known by its file's name.
PATHS = {path.stem: path for path in sorted(FOLDER.rglob("*.py")) if "\ndef main(" in path.read_text()}
NAMES = [name for name in PATHS if name != "run"]
NEED_DATA = {name for name in NAMES if "\ndef main(data)" in PATHS[name].read_text()}
PAGES = FOLDER.parent / "docs" / "benchmarks"


def processor():
    listing = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", listing.read_text()) if listing.exists() else None
    return found[1] if found else platform.processor()


def module_of(name):
    return importlib.import_module(".".join(PATHS[name].relative_to(FOLDER).with_suffix("").parts))


def publish(name, tables):
    """Replace what stands between a page's marks for this benchmark."""
    block = re.compile(rf"(<!-- benchmark {name} -->\n).*?(<!-- end -->)", re.DOTALL)
    pages = [page for page in PAGES.glob("*.md") if block.search(page.read_text())]
    if len(pages) != 1:
        print(f"Not published: {len(pages)} pages have the mark <!-- benchmark {name} -->.")
        return
    pages[0].write_text(block.sub(lambda marks: f"{marks[1]}\n{tables.strip()}\n\n{marks[2]}", pages[0].read_text()))


def run(name, data, publishes):
    arguments, captured = [data] if name in NEED_DATA else [], io.StringIO()
    try:
        with redirect_stdout(captured) if publishes else nullcontext():
            module_of(name).main(*arguments)
    finally:  # the rows before a failure are worth seeing too
        print(captured.getvalue(), end="", flush=True)
    if publishes and not captured.getvalue().startswith("Skipped"):
        publish(name, captured.getvalue())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=NAMES, help=f"any of: {', '.join(NAMES)}")
    parser.add_argument("--data", type=Path, help="the folder of public data sets; see docs/benchmarks/")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--publish", action="store_true", help="also put the tables in docs/benchmarks/")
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
    peers = [
        *re.findall(r"^[\w-]+", (FOLDER / "requirements.txt").read_text(), re.MULTILINE),
        "scikit-learn",
    ]
    print(", ".join(f"{peer} {version(peer)}" for peer in peers))
    failed = []
    for name in options.names:
        print(f"\n## {name}\n", flush=True)
        if name in NEED_DATA and not options.data:
            print("Skipped: it needs --data.")
            continue
        started = time.perf_counter()
        try:
            run(name, options.data, options.publish)
        except Exception:
            traceback.print_exc()
            failed.append(name)
        print(f"\n{name} took {time.perf_counter() - started:.0f} s.", flush=True)
    if failed:
        sys.exit(f"These failed, and were not published: {' '.join(failed)}")


if __name__ == "__main__":
    main()
