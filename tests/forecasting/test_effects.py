"""What inputs and events are worth."""

import holidays
import numpy as np
import pandas as pd
import pytest
from pages import read

import yoin
from yoin.cli.forecast_summary import forecast_summary

WEEKS = pd.date_range("2021-01-04", periods=156, freq="7D")
DAYS = pd.date_range("2022-01-03", periods=600)


def weekly_sales(seed, dip=0.0):
    """Promotions add 60%, and the price has an elasticity of -2."""
    random = np.random.default_rng(seed)
    promo, price = random.random(156) < 0.15, random.uniform(8, 12, 156).round(2)
    is_after = np.append(False, promo[:-1] & ~promo[1:])
    rate = 200 * (1 + 0.6 * promo) * (1 - dip * is_after) * (price / 10) ** -2
    return pd.DataFrame({"week": WEEKS, "promo": 1 * promo, "price": price, "units": random.poisson(rate)})


def fitted(table, inputs=("promo", "price"), **settings):
    return yoin.Forecaster(horizon=1, reservoir=False, **settings).fit(table, target="units", inputs=list(inputs))


def test_an_uplift_and_an_elasticity_come_back_and_their_intervals_hold_them():
    found = pd.concat([fitted(weekly_sales(seed)).effects() for seed in range(100)]).set_index("name")
    assert list(found) == ["kind", "effect", "lower", "upper", "unit"]
    for name, truth, tolerance, unit in (("promo", 0.6, 0.08, "uplift"), ("price", -2, 0.25, "elasticity")):
        rows = found.loc[name]
        assert (rows[["kind", "unit"]] == ["input", unit]).all(axis=None)
        assert (abs(rows["effect"] - truth) < tolerance).mean() >= 0.97
        assert 0.8 <= ((rows["lower"] <= truth) & (truth <= rows["upper"])).mean() <= 0.97


def test_a_season_found_by_chance_takes_nothing_from_an_elasticity():
    for seed in (101, 108, 116, 121, 131):
        table = weekly_sales(seed)
        model, design = fitted(table), np.column_stack([np.log(table["price"]), table["promo"], np.ones(len(table))])
        assert model.results(horizon=None, X=table[["promo", "price"]][:1]).series[0].summary()["seasons"]
        by_least_squares = np.linalg.lstsq(design, np.log(table["units"]))[0][0]
        assert model.effects().set_index("name").loc["price", "effect"] == pytest.approx(by_least_squares, abs=0.04)


def test_the_uplift_of_small_counts_is_a_share_too():
    random = np.random.default_rng(0)
    keys = pd.MultiIndex.from_product([range(20), DAYS], names=["unique_id", "day"]).to_frame(index=False)
    table = keys.assign(promo=1 * (random.random(len(keys)) < 0.15))
    found = fitted(table.assign(units=random.poisson(8 * (1 + 0.6 * table["promo"]))), ["promo"]).effects()
    own = found[found["name"] == "promo"]
    assert (own["unit"] == "uplift").all()
    assert own["effect"].mean() == pytest.approx(0.6, abs=0.04)


def test_a_dip_after_a_promotion_is_learned_forecast_and_told():
    model = fitted(weekly_sales(0, dip=0.25))
    assert model.effects().set_index("name")["effect"]["after promo"] == pytest.approx(-0.25, abs=0.05)
    results = model.results(3, X=pd.DataFrame({"promo": [1, 0, 0], "price": 10.0}))
    assert results.table()["forecast"].tolist() == pytest.approx([320, 150, 200], rel=0.07)
    uplift, after, elasticity = results.effects()["effect"]
    summary, lines = "\n".join(forecast_summary(results)), read(results)[1]["charts"][0]["effects"]
    assert [line.split(" (90%")[0] for line in lines] == [
        f"promo: {uplift:+.0%}",
        f"after promo: {after:+.0%}",
        f"price 10% higher (elasticity {round(elasticity, 2):g}): {1.1**elasticity - 1:+.0%}",
    ]
    assert all(line in summary for line in lines)


def test_amounts_words_and_an_input_that_never_changed():
    random = np.random.default_rng(0)
    warmth, sky = random.normal(0, 8, 600), random.choice(["sun", "sun", "rain"], 600)
    units = 3 * warmth - 20 * (sky == "rain") + random.standard_normal(600)
    table = pd.DataFrame({"day": DAYS, "units": units, "warmth": warmth, "sky": sky, "strike": 0})
    found = fitted(table, ["warmth", "sky", "strike"], level=[80, 95]).effects().set_index("name")
    assert found["effect"][["warmth", "sky=rain"]].tolist() == pytest.approx([3, -20], rel=0.02)
    assert (found["unit"] == "amount").all()
    assert (np.diff(found.loc["warmth", ["lower_95", "lower_80", "effect", "upper_80", "upper_95"]]) > 0).all()
    assert found.loc["strike", ["effect", "lower_80"]].isna().all()


def test_events_and_a_table_of_series():
    is_holiday = DAYS.isin(pd.to_datetime(list(holidays.US(years=[2022, 2023]))))
    rates = np.outer(1 - 0.5 * is_holiday, [100, 200, 300, 400])
    model = yoin.Forecaster(holidays="US").fit(pd.DataFrame(np.random.default_rng(0).poisson(rates), DAYS))
    found = model.effects()
    assert not found.duplicated(["series", "name"]).any()
    largest = found.loc[found.groupby("series")["effect"].idxmin()]
    assert largest["effect"].tolist() == pytest.approx([-0.5] * 4, abs=0.1)
    assert (largest[["kind", "unit"]] == ["event", "uplift"]).all(axis=None)
    assert "in a typical series (clear in 4 of 4)" in "\n".join(forecast_summary(model.results()))


def test_a_series_with_neither_has_an_empty_table():
    assert list(yoin.Forecaster().fit(np.arange(20.0)).effects()) == [
        "name",
        "kind",
        "effect",
        "lower",
        "upper",
        "unit",
    ]


@pytest.mark.parametrize("is_chain_wide", [False, True])
def test_a_totals_effect_is_that_of_the_input_in_all_its_parts(is_chain_wide):
    sales = pd.concat(weekly_sales(seed).assign(unique_id=seed) for seed in range(6))
    if is_chain_wide:
        sales["promo"] = np.tile(sales["promo"][:156], 6)
        sales["units"] = np.random.default_rng(0).poisson(
            200 * (1 + 0.6 * sales["promo"]) * (sales["price"] / 10) ** -2
        )
    results = fitted(sales, totals=True)._results_on_the_past()
    found = results.effects().set_index(["series", "name"]).loc["*"]
    assert found["effect"][["promo", "price"]].tolist() == pytest.approx([0.6, -2], rel=0.1)
    assert any(line.startswith("promo: +") for line in read(results)[1]["charts"][0]["effects"])
