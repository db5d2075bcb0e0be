"""Files written in format 2 must open, and answer alike, in every later version. Never write them again.

Each model is that of its job in `jobs/`. If a job's question must change, keep the old one here.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from models import answer
from pandas.testing import assert_frame_equal
from saved_forecasters import jitter, wave

import yoin

FOLDER = Path(__file__).parent / "format_2"
NAMES = sorted(path.stem for path in FOLDER.glob("*.yoin") if path.stem != "Forecaster")
ROWS = np.column_stack([wave(300, 17), wave(300, 40) + 0.1 * jitter(300)])
REGRESSORS = {
    "searched": lambda: yoin.ESNRegressor(yoin.Reservoir(units=20), tune=True).fit(ROWS),
    "stacked": lambda: yoin.ESNRegressor([yoin.Reservoir(units=10, topology="ring"), yoin.Reservoir(units=8)]).fit(
        ROWS
    ),
    "nvar_loop": lambda: yoin.ESNRegressor(yoin.NVAR(delays=2, degree=2)).fit(ROWS),
}


def sales():
    keys = [["north", "south"], ["nuts", "figs"], pd.date_range("2024-04-01", periods=110)]
    table = pd.MultiIndex.from_product(keys, names=["shop", "item", "date"]).to_frame(index=False)
    weather = np.where(jitter(440, 2) > 0.5, "rain", "sun")
    sold = np.rint(50 + 9 * wave(440, 7) + 5 * jitter(440) - 12 * (weather == "rain"))
    return table.assign(
        sold=np.where(table["date"] < "2024-07-13", sold, np.nan), weather=weather, visits=sold + jitter(440, 3)
    )


def forecaster(table):
    model = yoin.Forecaster(horizon=7, holidays="US", ignore=[("2024-04-10", "2024-04-12")], totals=True)
    return model.fit(table, id=["shop", "item"], target="sold", inputs="weather", observed="visits")


@pytest.fixture(scope="module")
def answers():
    with np.load(FOLDER / "answers.npz") as arrays:
        return dict(arrays)


@pytest.mark.parametrize("name", NAMES)
def test_a_saved_model_of_every_kind_answers_as_it_did(name, answers):
    model = yoin.load(FOLDER / f"{name}.yoin")
    found = model.generate(5) if name in REGRESSORS else answer(name, model)
    np.testing.assert_allclose(np.asarray(found, float), answers[name], rtol=1e-5, atol=1e-6)
    assert model.get_params(deep=False).keys() == type(model)().get_params(deep=False).keys()


def test_a_regressor_that_guessed_its_known_columns_still_takes_them():
    """It was fitted by `fit(table[:249], table["level"][1:250])`."""
    model = yoin.load(FOLDER / "variants" / "guessed_inputs.yoin")
    table = pd.DataFrame(ROWS, columns=["level", "valve"])
    for found, expected in (
        (model.predict(table[:3]), [0.026197, 0.84424, 0.660177]),
        (model.generate(3, inputs=table[249:][["valve"]]), [-0.888583, -0.793874, -0.61457]),
        (model.generate(3, table[:100], ROWS[100:102, 1]), [-0.709016, -0.522484, -0.221746]),
    ):
        np.testing.assert_allclose(found, expected, atol=1e-5)


def test_a_forecaster_keeps_its_rows_and_settings_and_goes_on_updating():
    table = sales()
    model, is_new = yoin.load(FOLDER / "Forecaster.yoin"), table["date"] >= "2024-07-01"
    future = table.loc[is_new, ["shop", "item", "date", "weather"]]
    assert_frame_equal(model.forecast(X=future), forecaster(table[~is_new]).forecast(X=future), rtol=1e-3)
    model.update(table[is_new])
    assert_frame_equal(model.forecast(), forecaster(table).forecast(), check_exact=True)


def test_a_forecaster_that_was_opened_answers_every_call_as_before(tmp_path):
    model = forecaster(sales())
    yoin.save(model, tmp_path / "model")
    opened = yoin.load(tmp_path / "model")
    for call in (
        lambda own: own.forecast(cumulative=True),
        lambda own: own.forecast(3),
        lambda own: own.components(),
        lambda own: own.backtest_,
    ):
        assert_frame_equal(call(opened), call(model), check_exact=True)
    np.testing.assert_array_equal(opened.sample(5), model.sample(5))
    assert yoin.report.html(opened.results()) == yoin.report.html(model.results())
