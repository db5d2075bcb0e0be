"""Forecast a made-up shop's daily sales, with its promotions known ahead. Drawn to promotions.png."""

import numpy as np
import pandas as pd

import yoin

AHEAD = 21

rng, days = np.random.default_rng(0), pd.date_range("2025-01-06", periods=400)
promotion = rng.random(len(days)) < 0.1
sales = 200 + 0.1 * np.arange(len(days)) + 60 * (days.day_of_week >= 5) + 90 * promotion + rng.normal(0, 12, len(days))
table = pd.DataFrame({"day": days, "sales": sales, "promotion": promotion})
table.loc[table.index[-AHEAD:], "sales"] = np.nan  # the rows to forecast have inputs only

for inputs in (None, "promotion"):
    model = yoin.Forecaster(horizon=AHEAD, level=[80, 95]).fit(table, target="sales", inputs=inputs)
    error = np.abs(model.forecast()["forecast"] - sales[-AHEAD:]).mean()
    print(f"Mean absolute error with {inputs=}: {error:.1f}")
yoin.plot.forecast(model.results()).savefig("promotions.png")
