import io

import numpy as np
import pandas as pd


def test_with_no_file_it_does_the_reference_run(yoin):
    out, err = yoin("generate --plot run.png")
    assert "RMSE over 1000 steps: 0.0032" in err
    assert out.startswith("time,output\n3001,")


def test_a_file_is_continued_on_its_own_calendar_and_a_saved_network_does_the_same(yoin):
    table = pd.DataFrame(
        {"day": pd.date_range("2020-01-01", periods=340), "=tide": 500 + 20 * np.sin(np.arange(340) / 5)}
    )
    table[:300].drop([40, 41]).to_csv("tide.csv", index=False, sep=";", decimal=",")
    out, err = yoin("generate tide.csv --steps 40 --save net")
    result = pd.read_csv(io.StringIO(out), parse_dates=["time"])
    assert "The period is 31.4" in err
    assert result["time"].tolist() == table["day"][300:].tolist()
    np.testing.assert_allclose(result["'=tide"], table["=tide"][300:], atol=0.5)
    assert yoin("generate --model net --steps 40").out == out
    assert "does not hold a model for this command" in yoin("forecast tide.csv --model net", 1).err
