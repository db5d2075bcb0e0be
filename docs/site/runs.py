"""Runs the code on a page of the manual, and writes what it drew and printed back into the manual.

    python docs/site/runs.py [PAGE or EXAMPLE]...

A page's `python` blocks and the `yoin` lines of its `sh` blocks run in order, in an empty folder. If the page shows
`images/NAME.png`, that is the NAME.png which the run wrote, or a screenshot of its NAME.html. Two comments are read:

    <!-- files: tutorial.md -->
        Make the files that the first block of that page makes.
    <!-- quote: SOURCE, 3 lines from "some words" -->
        The `text` block below holds that much of a file, or of the last command's `summary`. Both limits are optional.
"""

import io
import re
import runpy
import shlex
import shutil
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import yoin.cli

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"

STEP = re.compile(
    r"```(?P<language>python|sh)\n(?P<code>.*?)```"
    r"|<!-- files: (?P<page>\S+) -->"
    r'|(?P<quote><!-- quote: (?P<source>[\w.]+),?(?: (?P<lines>\d+) lines?)?(?: from "(?P<start>[^"]+)")? -->)'
    r"\s*```text\n.*?```",
    re.DOTALL,
)
HAS_CODE = re.compile(r"```python\n|```sh\n(?:[^`]*\n)?yoin ")
# Only the first run on a machine prints it.
COMPILING = re.compile(r"^Compiling for this processor.*\n", re.MULTILINE)


def pages_with_code():
    pages = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
    return [page for page in pages if HAS_CODE.search(page.read_text(encoding="utf-8"))]


def run_page(page):
    """Run it in the current folder, and return its text with each quote as this run has it."""
    # In the manual, this name stands for the reader's own file.
    shutil.copy(ROOT / "src/yoin/data/mauna_loa_co2.csv", "data.csv")
    names, summary = {}, ""

    def take(step):
        nonlocal summary
        if step["language"] == "python":
            exec(step["code"], names)
        elif step["language"] == "sh":
            summary = run_commands(step["code"])
        elif step["page"]:
            exec(re.search(r"```python\n(.*?)```", (DOCS / step["page"]).read_text(encoding="utf-8"), re.DOTALL)[1], {})
        else:
            text = summary if step["source"] == "summary" else Path(step["source"]).read_text(encoding="utf-8")
            return f"{step['quote']}\n```text\n{excerpt(text, step['start'], step['lines'])}\n```"
        return step[0]

    return STEP.sub(take, page.read_text(encoding="utf-8"))


def run_commands(block):
    """The summary that the block's last command printed."""
    summary = io.StringIO()
    for line in block.replace("\\\n", " ").splitlines():
        program, *arguments = shlex.split(line, comments=True)
        if program != "yoin":
            continue
        summary = io.StringIO()
        try:
            with redirect_stderr(summary), redirect_stdout(io.TextIOWrapper(io.BytesIO(), encoding="utf-8")):
                yoin.cli.main(arguments)
        except SystemExit as ending:
            if ending.code != 0:
                raise RuntimeError(f"`{line}` ended with {ending.code}:\n{summary.getvalue()}") from None
    return COMPILING.sub("", summary.getvalue())


def excerpt(text, start, count):
    lines = text.strip("\n").splitlines()
    places = [place for place, line in enumerate(lines) if (start or "") in line]
    if not places:
        raise LookupError(f"The page quotes {start!r}, which is not in:\n{text}")
    return "\n".join(lines[places[0] :][: int(count) if count else None])


def screenshot(page, picture):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 1280, "height": 1000})
        tab.goto(page.resolve().as_uri())
        tab.wait_for_selector(".main-svg")
        tab.screenshot(path=picture)


def refresh(source):
    """Run a page or an example, and keep its quotes and its pictures."""
    with TemporaryDirectory() as folder, chdir(folder):
        if source.suffix == ".py":
            runpy.run_path(str(source), run_name="__main__")
            pictures = pictures_of_example(source)
        else:
            text = run_page(source)
            source.write_text(text, encoding="utf-8")
            pictures = re.findall(r"images/(\w+\.png)", text)
        for picture in map(Path, pictures):
            if not picture.exists() and picture.with_suffix(".html").exists():
                screenshot(picture.with_suffix(".html"), picture)
            if picture.exists():
                shutil.copy(picture, DOCS / "images")


def pictures_of_example(script):
    drawn = re.findall(r"\w+\.png", script.read_text(encoding="utf-8"))
    return [name for name in drawn if (DOCS / "images" / name).exists()]


def sources():
    """All that the manual takes a picture or a quote from."""
    examples = [script for script in sorted((ROOT / "examples").glob("*.py")) if pictures_of_example(script)]
    shown = re.compile(r"images/|<!-- quote")
    return [*(page for page in pages_with_code() if shown.search(page.read_text(encoding="utf-8"))), *examples]


if __name__ == "__main__":
    for source in [Path(name).resolve() for name in sys.argv[1:]] or sources():
        print(source.relative_to(ROOT), flush=True)
        refresh(source)
