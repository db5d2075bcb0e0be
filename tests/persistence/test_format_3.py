"""Files written in format 3 must open, and answer alike, in every later version. Never write them again.

A later method fits a forecaster again from its rows. So its forecast need only stay within the saved interval, and
after an update it must equal a fresh fit.
"""

import io

import numpy as np
import pandas as pd
import pytest
from models import NAMES
from pandas.testing import assert_frame_equal
from saved_format_3 import COMMANDS, FOLDER, FORECASTERS, NETWORKS, UNFITTED, run

import yoin


def forecaster(name):
    return yoin.load(FOLDER / "forecasters" / f"{name}.yoin")


def test_the_files_hold_every_kind_of_model_that_there_then_was():
    kinds = {type(yoin.load(path)).__name__ for path in FOLDER.rglob("*.yoin")}
    assert kinds <= set(NAMES)
    assert len(kinds) == 18


@pytest.mark.parametrize("name", NETWORKS)
def test_a_network_answers_as_it_did_also_once_saved_again(name, tmp_path):
    path = FOLDER / "networks" / f"{name}.yoin"
    yoin.save(yoin.load(path), tmp_path / "again")
    with np.load(FOLDER / "networks" / "answers.npz") as answers:
        for model in map(yoin.load, (path, tmp_path / "again")):
            assert model.get_params(deep=False).keys() == type(model)().get_params(deep=False).keys()
            found = np.asarray(NETWORKS[name].ask(model), dtype=float)
            np.testing.assert_allclose(found, answers[name], rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("name", FORECASTERS)
def test_a_forecaster_keeps_its_settings_and_forecasts_the_same_times_alike(name):
    model, job = forecaster(name), FORECASTERS[name]
    found, expected = model.get_params(), yoin.Forecaster(**job.settings).get_params()
    if "events" in job.settings:
        assert_frame_equal(found.pop("events"), expected.pop("events"))
    assert found == expected

    table = pd.read_csv(io.StringIO(model.results().table().to_csv(index=False)))
    saved = pd.read_csv(FOLDER / "forecasters" / f"{name}.csv")
    assert list(table) == list(saved)
    assert_frame_equal(table.filter(["series", "time"]), saved.filter(["series", "time"]))
    lower, upper = saved.filter(like="lower").min(axis=1), saved.filter(like="upper").max(axis=1)
    assert table["forecast"].between(lower, upper).all()


@pytest.mark.parametrize("name", FORECASTERS)
def test_a_forecaster_goes_on_updating_as_one_that_was_never_saved(name):
    job = FORECASTERS[name]
    model, fresh = (each.update(job.later, how=job.how) for each in (forecaster(name), job.fitted()))
    assert not model.failures_
    assert model.notes_ == fresh.notes_
    assert_frame_equal(model.forecast(), fresh.forecast(), check_exact=True)
    assert_frame_equal(model.backtest_, fresh.backtest_, check_exact=True)


def test_rows_that_could_not_be_read_still_fail_their_series():
    failures = forecaster("export").failures_
    assert failures.keys() == {"Bonn", "Celle"}
    assert "9O,5%" in failures["Bonn"]
    assert "21.01.2O24" in failures["Celle"]


@pytest.mark.parametrize(("name", "repeats", "rows"), [("orders", 20, 201), ("resent", 80, 180)])
def test_stored_transactions_are_still_told_from_new_ones(name, repeats, rows):
    """The file has digests of cells and of tables, so the way that those are made belongs to the format."""
    model = forecaster(name).update(FORECASTERS[name].later, how=FORECASTERS[name].how)
    assert f"{repeats} new row(s) repeat stored ones, and count once." in model.notes_
    assert len(model.observations_.rows) == rows


def test_an_unfitted_forecaster_keeps_its_settings():
    assert forecaster("unfitted").get_params() == UNFITTED.get_params()


@pytest.mark.parametrize("command", COMMANDS)
def test_what_a_command_kept_beside_its_model_is_kept(command, tmp_path):
    stem = FOLDER / "commands" / command
    run(command, COMMANDS[command][2], "--model", f"{stem}.yoin", "--out", tmp_path / "out.csv")
    assert_frame_equal(pd.read_csv(tmp_path / "out.csv"), pd.read_csv(f"{stem}.csv"), rtol=1e-4)
