"""The manual's code runs, its links lead somewhere, and it leaves out no option or public name."""

import doctest
import importlib
import re
import runpy
from pathlib import Path

import numpy as np
import pytest

import yoin
from yoin.forecasting.models import naive

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
RUNS = runpy.run_path(str(ROOT / "docs" / "site" / "runs.py"))
MODULES_WITH_EXAMPLES = [
    ".".join(path.relative_to(ROOT / "src").with_suffix("").parts)
    for path in sorted((ROOT / "src").rglob("*.py"))
    if ">>> " in path.read_text()
]


@pytest.mark.parametrize("page", RUNS["pages_with_code"](), ids=lambda page: page.name)
def test_the_code_on_a_page_runs_and_draws_its_pictures(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = RUNS["run_page"](page)
    written = {path.stem for path in tmp_path.iterdir() if path.suffix in (".png", ".html")}
    examples = "".join(script.read_text() for script in (ROOT / "examples").glob("*.py"))
    assert set(re.findall(r"images/(\w+)\.png", text)) <= written | set(re.findall(r"(\w+)\.png", examples))


def test_a_quote_is_taken_from_the_run_and_a_failed_command_stops_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = tmp_path / "page.md"
    page.write_text('<!-- quote: data.csv, 1 line from "1958-04" -->\n```text\nstale\n```\n')
    assert "```text\n1958-04" in RUNS["run_page"](page)
    page.write_text("```sh\nyoin forecast absent.csv\n```\n")
    with pytest.raises(RuntimeError, match="absent"):
        RUNS["run_page"](page)


def test_the_sample_candidate_forecasts_the_mean_of_four_rows(monkeypatch):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "extending.md").read_text(), re.DOTALL)
    candidate, seen, forecast = {}, [], naive.forecast
    exec(next(block for block in blocks if "NAMES" in block), candidate)
    monkeypatch.setattr(naive, "forecast", lambda origins: seen.append(origins) or forecast(origins))
    values = np.random.default_rng(0).uniform(10, 20, 40)
    yoin.Forecaster(horizon=3).fit(values).forecast()
    origins = seen[-1]
    (result,) = candidate["forecast"](origins)
    expected = [[values[end - 4 : end].mean()] * 3 for end in origins.ends]
    np.testing.assert_allclose(result.paths * origins.units[:, None], expected)


@pytest.mark.parametrize("module", MODULES_WITH_EXAMPLES)
def test_the_examples_in_docstrings(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = doctest.testmod(importlib.import_module(module), verbose=False)
    assert results.attempted > 0
    assert results.failed == 0


def test_the_api_reference_has_every_public_name():
    reference = "".join(page.read_text() for page in (ROOT / "docs" / "api").glob("*.md"))
    assert [name for name in yoin.__all__ if f"::: yoin.{name}\n" not in reference] == []
    index = (ROOT / "docs" / "api" / "index.md").read_text()
    assert [name for name in yoin.__all__ if f"#yoin.{name})" not in index] == []


def test_the_command_reference_has_every_option():
    from typer.main import get_command

    from yoin.cli.commands import app

    reference = (ROOT / "docs" / "commands.md").read_text()
    options = {option.opts[0] for command in get_command(app).commands.values() for option in command.params}
    assert [option for option in options if option.startswith("--") and f"`{option}" not in reference] == []


def test_every_link_leads_somewhere_and_every_page_is_linked():
    reached = set()
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
            target = (page.parent / path).resolve() if path else page
            assert target.exists(), (page.name, path)
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            assert not anchor or anchor in anchors or f"::: {anchor}\n" in target.read_text(), (page.name, anchor)
            reached.add(target)
    assert {*PAGES[1:], *(ROOT / "docs" / "images").iterdir()} <= reached


def test_the_front_door_offers_forecasting_before_the_networks():
    from typer.main import get_command

    from yoin.cli.commands import app

    for text in (get_command(app).help, (ROOT / "README.md").read_text(), (ROOT / "docs" / "index.md").read_text()):
        assert text.lower().index("forecast") < text.index("Excel") < text.index("network")
