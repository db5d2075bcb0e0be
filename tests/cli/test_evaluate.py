import io
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sales import monthly, panel, shops

import yoin as package


@pytest.fixture(autouse=True)
def files(tmp_path):
    monthly(80).to_csv(tmp_path / "sales.csv")
    shops().to_csv(tmp_path / "shops.csv", index=False)


def test_the_rows_go_to_standard_output_and_the_scores_to_standard_error(yoin):
    out, err = yoin("evaluate sales.csv --horizon 6 --windows 3 --step 2")
    assert out.startswith("cutoff,time,step,forecast,lower,upper,q0.5,actual,naive,seasonal_naive\n2015-10-01,")
    expected = package.evaluate(package.Forecaster(horizon=6), monthly(80), windows=3, step=2)
    assert_allclose(pd.read_csv(io.StringIO(out))["forecast"], expected.table["forecast"], rtol=1e-5)
    assert "each of 3 cutoffs, 2015-10-01 to 2016-02-01; horizon 6" in err
    assert f"{expected.scores['wape']['yoin']:.1%}" in err
    assert "lower than that of the better simple rule, seasonal naive" in err


def test_the_forecasts_options_hold_in_each_window(yoin, tmp_path):
    options = "--id shop --id item --target units --inputs promotion --totals --holidays US --horizon 7 --level 80,95"
    outputs = "--json --scores s.csv --plot e.svg --report e.html"
    content = json.loads(yoin(f"evaluate shops.csv {options} --cutoff 2023-05,2023-06-30 {outputs}").out)
    model = package.Forecaster(horizon=7, totals=True, holidays="US", level=[80, 95])
    names = {"id": ["shop", "item"], "target": "units", "inputs": "promotion"}
    expected = package.evaluate(model, shops(), ["2023-05-31", "2023-06-30"], **names)
    assert [row["upper_95"] for row in content["table"]] == expected.table["upper_95"].tolist()
    assert content["scores"]["all"][1]["pinball"] is None
    scores = pd.read_csv("s.csv")
    assert scores.groupby("by").size().to_dict() == {"all": 3, "cutoff": 6, "step": 21, "series": 27}
    assert_allclose(scores["mase"][:3], expected.scores["mase"], rtol=1e-5)
    assert "There is no forecast beyond the table" in (tmp_path / "e.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("level", "unit"), [(0, 1), (0, 1e-9), (1e9, 1), (0, 1e12)])
def test_its_own_file_comes_back_with_the_same_scores(yoin, level, unit):
    table = panel(["=1+1", "007", "a, b"])
    table.assign(sales=level + unit * table["sales"]).to_csv("odd.csv", index=False)
    yoin("evaluate odd.csv --id shop --horizon 4 --windows 2 --out earlier.csv")
    ours, *_, again = json.loads(yoin("evaluate odd.csv --id shop --compare earlier.csv --json").out)["scores"]["all"]
    assert again["rows"] == 24
    for name in ("mae", "rmse", "mase", "pinball", "coverage"):
        assert again[name] == pytest.approx(ours[name], rel=1e-3, abs=0)


def test_a_compared_file_is_spelled_in_its_own_way(yoin, tmp_path):
    monthly(80).to_csv("local.csv", sep=";", decimal=",", date_format="%d.%m.%Y")
    (tmp_path / "other.csv").write_text(
        ",unique_id,ds,cutoff,y,ETS\n"
        + "".join(
            f"{row},1,{time:%Y-%m-%d},2016-05-01,{y},{y + 0.125:.3f}\n"
            for row, (time, y) in enumerate(monthly(80)[-3:].items())
        )
    )
    content = json.loads(yoin("evaluate local.csv --decimal , --date-order dmy --compare other.csv --json").out)
    assert [(row["method"], row["mae"]) for row in content["scores"]["all"][3:]] == [("ETS", pytest.approx(0.125))]


def test_the_date_order_also_settles_the_compared_file(yoin):
    (monthly(80)[-3:] + 2).to_csv("plan.csv", date_format="%d/%m/%Y")
    content = json.loads(yoin("evaluate sales.csv --compare plan.csv --date-order dmy --json").out)
    assert content["scores"]["all"][3]["bias"] == pytest.approx(2)


def test_the_commands_of_the_sales_guide_run(yoin, tmp_path):
    guide = (Path(__file__).parents[2] / "docs" / "sales.md").read_text(encoding="utf-8")
    names = {}
    for language, block in re.findall(r"```(python|sh)\n(.*?)```", guide.split("## From Python")[0], re.DOTALL):
        if language == "python":
            exec(block, names)
            continue
        for line in block.replace("\\\n", "").splitlines():
            yoin(line.removeprefix("yoin "))
    scores = pd.read_csv("scores.csv").query("by == 'all'").set_index("method")
    assert scores["wape"].idxmin() == "yoin"
    assert "2024-11-19" in pd.read_csv("anomalies.csv").query("series == 'south/tea'")["time"].tolist()
    assert pd.read_csv("effects.csv").query("name == 'promotion'")["effect"].median() == pytest.approx(0.6, abs=0.05)
    assert pd.read_csv("months.csv")["time"].unique().tolist() == ["2024-11-01"]
    assert "Total of 6 series" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_failed_series_shows_in_the_status(yoin):
    pd.concat([panel(["a", "\x1b[2J"]), panel(["new"], 2).assign(sales="ten")]).to_csv("some.csv", index=False)
    out, err = yoin("evaluate some.csv --id shop --windows 1", 3)
    assert np.isfinite(pd.read_csv(io.StringIO(out))["forecast"]).sum() == 24
    assert "Could not evaluate new: Row" in err
    assert "\x1b" not in err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--cutoff 2015 --windows 2", "leave out --windows"),
        ("--cutoff 2030", "--cutoff 2030 leaves nothing"),
        ("--windows 0", "--windows 0 is not allowed"),
        ("--compare shops.csv --out shops.csv", "would overwrite --compare"),
        ("--compare shops.csv", "In --compare: "),
        ("--report page.csv", "end its name with .html"),
    ],
)
def test_a_refusal_is_one_line(yoin, options, message):
    [line] = yoin(f"evaluate sales.csv {options}", 1).err.splitlines()
    assert message in line
