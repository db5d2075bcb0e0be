"""The terminal, the JSON and the page say the same."""

import json

import numpy as np
import pandas as pd
import pytest
from pages import parsed

from yoin.forecasting.results.wording import number, percent


@pytest.fixture(autouse=True)
def no_chart_library(monkeypatch):
    monkeypatch.setattr("plotly.offline.get_plotlyjs", str)


def random_walk(seed):
    values = 100 + np.random.default_rng(seed).standard_normal(80).cumsum()
    pd.Series(values, pd.date_range("2015-01-01", periods=80, freq="MS", name="month"), name="y").to_csv("walk.csv")


def assert_alike(verdict, terminal, page):
    assert f"Verdict: {verdict['text']}." in terminal
    assert f'class="verdict {verdict["kind"]}">{verdict["text"]}<' in page
    for text in (terminal, parsed(page)[0]):
        assert all(finding in text for finding in verdict["findings"])
        assert f"off by {percent(verdict['figures']['series']['wape'])} in a typical month" in text


def test_forty_random_walks(yoin, tmp_path):
    kinds = set()
    for seed in range(40):
        random_walk(seed)
        out, err = yoin("forecast walk.csv --horizon 6 --json --report r.html --backtest b.csv")
        content, page = json.loads(out), (tmp_path / "r.html").read_text(encoding="utf-8")
        assert_alike(content["verdict"], err, page)

        rows, figures = pd.read_csv("b.csv"), content["verdict"]["figures"]["series"]
        errors = rows[["q0.5", "naive", "seasonal_naive"]].sub(rows["actual"], axis=0).abs().mean()
        reported, [row] = list(content["series"][0]["backtest"]["error"].values()), parsed(page)[1]["rows"]
        assert reported == pytest.approx(errors.tolist(), rel=1e-3)
        assert ["all", *map(number, reported)] in [line.split() for line in err.splitlines()]
        assert (row["error"], row["coverage"]) == pytest.approx((reported[0], figures["coverage"]["90"]))
        own, best = reported[0], min(reported[1:])
        assert row["gain"] == pytest.approx((best - own) / max(own, best), abs=1e-6)
        expected = (
            "It beat" if own < 0.95 * best else "A simple rule did " + ("better" if best < 0.95 * own else "about")
        )
        assert content["verdict"]["text"].startswith(expected)
        kinds.add(expected)
    assert len(kinds) == 3


@pytest.mark.parametrize("options", ["", "--point median"])
def test_an_evaluation(yoin, tmp_path, options):
    random_walk(0)
    out, err = yoin(f"evaluate walk.csv --horizon 6 --json --report r.html {options}")
    content, page = json.loads(out), (tmp_path / "r.html").read_text(encoding="utf-8")
    assert_alike(content["verdict"], err, page)
    own = content["scores"]["all"][0]
    assert content["verdict"]["figures"]["series"]["wape"] == own["wape"]
    assert f"{own['coverage']:.0%}{own['peak_coverage']:.0%}" in "".join(err.split())
    assert f"{own['coverage']:.0%}{own['peak_coverage']:.0%}" in parsed(page)[0]
