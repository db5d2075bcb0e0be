import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

MONTHS = pd.date_range("2010-01-01", periods=80, freq="MS")
SALES = pd.DataFrame(
    {"month": MONTHS, "sales": 100 + np.arange(80) + 10 * np.sin(MONTHS.month) + np.sin(np.arange(80) ** 2)}
)


@pytest.fixture(autouse=True)
def sales_file(tmp_path):
    SALES.to_csv(tmp_path / "sales.csv", index=False)


def table(text):
    return pd.read_csv(io.StringIO(text), dtype={"series": str}, keep_default_na=False)


def test_the_forecast_goes_to_standard_output_and_the_report_to_standard_error(yoin):
    out, err = yoin("forecast sales.csv")
    assert out.startswith("time,forecast,lower,upper\n2016-09-01,")
    assert len(table(out)) == 12
    assert "80 rows, monthly, season 12" in err
    assert "lower than that of the better simple rule" in err


def test_the_demo_beats_seasonal_naive_and_draws(yoin, tmp_path):
    assert "lower than that of the better simple rule, seasonal naive" in yoin("demo --report demo.html").err
    assert "over the next 24 months" in (tmp_path / "demo.html").read_text(encoding="utf-8")
    assert (tmp_path / "demo.png").read_bytes().startswith(b"\x89PNG")


def test_the_report_admits_a_baseline_or_a_short_series(yoin):
    SALES.assign(sales=MONTHS.month).to_csv("repeats.csv", index=False)
    assert "Verdict: A simple rule did about as well." in yoin("forecast repeats.csv").err
    SALES[:12].to_csv("short.csv", index=False)
    assert "Too short to backtest" in yoin("forecast short.csv --plot short.png --backtest none.csv").err


def test_json_and_the_backtest_file_agree(yoin):
    content = json.loads(yoin("forecast sales.csv --json --backtest b.csv --level 80,95 --horizon 3").out)
    backtest = pd.read_csv("b.csv")
    assert list(content["forecast"][0]) == ["time", "forecast", "lower_80", "upper_80", "lower_95", "upper_95"]
    error = (backtest["q0.5"] - backtest["actual"]).abs().mean()
    assert content["series"][0]["backtest"]["error"]["forecast"] == pytest.approx(error, rel=1e-3)


def test_numbers_have_six_digits(yoin):
    rows = [line.split(",")[1:] for line in yoin("forecast sales.csv").out.splitlines()[1:]]
    assert max(len(cell) for row in rows for cell in row) == len("123.456")


def test_components_as_a_table_or_a_picture(yoin, tmp_path):
    forecast = table(yoin("forecast sales.csv --components parts.csv").out)["forecast"]
    parts = pd.read_csv("parts.csv", index_col="time")
    assert parts.sum(axis=1).tolist() == pytest.approx([*SALES["sales"], *forecast], rel=1e-5)
    yoin("forecast sales.csv --components parts.svg")
    assert "Yearly pattern" in (tmp_path / "parts.svg").read_text()


def test_a_daily_job_continues_a_saved_model(yoin):
    SALES[:70].to_csv("old.csv", index=False)
    SALES[70:71].to_csv("one.csv", index=False)
    SALES[71:].to_csv("rest.csv", index=False)
    yoin("forecast old.csv --target sales --season 12 --save model")
    whole = yoin("forecast sales.csv --model model").out
    yoin("forecast one.csv --model model --save model --target sales --season 12")
    assert yoin("forecast rest.csv --model model").out == whole
    assert table(whole)["time"][0] == "2016-09-01"
    assert "not fitted with this --season" in yoin("forecast rest.csv --model model --season 4", 1).err


def test_names_stay_text_and_a_failure_shows_in_the_status(yoin, tmp_path):
    names = ["=1+1", "[red]", "$x^{$", "007", "NA", "-5", "\x1b[2J"]
    pd.concat([*(SALES.assign(shop=name) for name in names), SALES[:2].assign(shop="new", sales="ten")]).to_csv(
        "shops.csv", index=False
    )
    out, err = yoin("forecast shops.csv --id shop --horizon 1 --plot shops.svg", 3)
    assert table(out)["series"].tolist() == ["'=1+1", *names[1:]]
    assert "[red]" in err
    assert "\x1b" not in err
    assert "Could not forecast new: Row" in err
    assert "$x^{$" in (tmp_path / "shops.svg").read_text()


@pytest.mark.parametrize("options", ["--out sales.csv", "--save ./link.csv", "--out a.csv --backtest a.csv"])
def test_an_output_never_overwrites_the_input_or_another(yoin, tmp_path, options):
    (tmp_path / "link.csv").symlink_to("sales.csv")
    before = (tmp_path / "sales.csv").read_bytes()
    assert "would overwrite" in yoin(f"forecast sales.csv {options}", 1).err
    assert (tmp_path / "sales.csv").read_bytes() == before


@pytest.mark.parametrize("options", ["--target profit", "--horizon 0", "--plot no/such.png", "--backtest /dev/full"])
def test_a_failed_run_is_one_line_and_leaves_the_earlier_output(yoin, tmp_path, options):
    (tmp_path / "out.csv").write_text("earlier")
    assert len(yoin(f"forecast sales.csv --out out.csv {options}", 1).err.splitlines()) == 1
    assert (tmp_path / "out.csv").read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.csv", "sales.csv"]


def test_standard_input(yoin):
    command = [sys.executable, "-m", "yoin", "forecast", "-"]
    piped = subprocess.run(command, input=SALES.to_csv(index=False), capture_output=True, text=True)
    assert piped.stdout == yoin("forecast sales.csv").out


@pytest.mark.parametrize("command", ["", "forecast", "evaluate", "generate", "recall", "anneal", "classify", "demo"])
def test_help_works(yoin, command):
    assert yoin(f"{command} --help").out.startswith(f"Usage: yoin {command}")


def test_help_loads_no_heavy_library():
    script = "import sys, yoin.cli.commands; print(sorted({'numba', 'numpy', 'pandas', 'sklearn'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_the_summary_counts_totals_apart_and_leads_with_the_grand_one(yoin):
    keys = [["north", "south"], ["nuts", "figs"], pd.date_range("2024-01-01", periods=60)]
    table = pd.MultiIndex.from_product(keys, names=["shop", "item", "day"]).to_frame(index=False)
    table.assign(sold=np.random.default_rng(0).poisson(20, len(table))).to_csv("sales.csv", index=False)
    lines = yoin("forecast sales.csv --id shop --id item --totals").err.splitlines()
    assert any(line.startswith("Forecast 4 series and 5 total(s)") for line in lines)
    assert [line.split()[0] for line in lines if line.startswith("    ")][:2] == ["series", "*/*"]
