"""Values that mean something else than they seem to, by a dash, a sign or another column."""

import numpy as np
import pandas as pd
import pytest
from reading import CASES, lines, read, table_of

import yoin
from yoin import InputError
from yoin.timeseries.intake import first_rows
from yoin.timeseries.notation import parse_options

DAYS = pd.date_range("2024-01-01", periods=60)


def values(source, X=None, *, missing=None, aggregates=False, dash=None, where=None, **names):
    options = parse_options(missing, None, None, aggregates=aggregates, dash=dash, where=where)
    names = dict.fromkeys(["time", "target", "id", "inputs"]) | names
    return first_rows(table_of(source), X, names, options).parsed.observations.rows.cells


class TestDashes:
    @pytest.mark.parametrize("dash", ["-", "\N{EN DASH}", "\N{EM DASH}", "  --  "])
    def test_many_dashes_and_no_zero_stop_the_run(self, dash):
        text = (CASES / "dash.csv").read_text().replace(",-", f",{dash}")
        with pytest.raises(InputError, match=r"23 rows, and is never 0: give dash='zero'.*dash='missing'"):
            values(text)
        assert values(text, dash="zero").mean() == 304.6875
        assert np.isnan(values(text, dash="missing")).sum() == np.isnan(values(text, missing="-")).sum() == 23

    @pytest.mark.parametrize("zero", [" $ -   ", "-   €", "£-"])
    def test_the_accounting_format_writes_zero(self, zero):
        text = (CASES / "dash_accounting.csv").read_text().replace(" $ -   ", zero).replace("$", "")
        assert values(text if "$" not in zero else CASES / "dash_accounting.csv").mean() == 304.6875

    @pytest.mark.parametrize(
        "cells",
        [[0, *["-", 5] * 29, 5], [*["-"] * 20, *[5] * 20, *["-"] * 20], [*[5] * 30, "-", "-", *[5] * 28]],
        ids=["beside a zero", "at the ends", "few"],
    )
    def test_other_dashes_are_missing(self, cells):
        assert np.isnan(values(lines("date,x", "{t:%F},{v}", DAYS, cells))).sum() == cells.count("-")

    def test_dashes_that_arrive_one_by_one_stop_a_job_and_the_answer_holds_for_all(self, tmp_path):
        table = pd.DataFrame({"date": DAYS[:26], "x": [*range(5, 25), *["-", 7] * 3]})
        model = yoin.Forecaster().fit(table[:22]).update(table[22:24])
        with pytest.raises(InputError, match="dash='zero'"):
            model.update(table[24:])
        yoin.save(model.set_params(dash="zero").update(table[24:25]), tmp_path / "m")
        history = yoin.load(tmp_path / "m").update(table[25:]).results().series[0].history
        assert history[-6:].tolist() == [0, 7] * 3


class TestMixedMeasures:
    TABLE = pd.read_csv(CASES / "currencies.csv")

    @pytest.mark.parametrize("name", ["currency", "Währung", "code"])
    def test_amounts_in_several_currencies_are_not_added_up(self, name):
        with pytest.raises(InputError, match=rf"differ in {name} \(usd, jpy\).*id='{name}'.*where=\{{'{name}': 'usd'"):
            values(self.TABLE.rename(columns={"currency": name}), aggregates=True)

    @pytest.mark.parametrize("target", ["Unit price", "base_price", "order count value"])
    def test_nor_is_money_whose_name_has_the_word_of_a_count(self, target):
        with pytest.raises(InputError, match="differ in currency"):
            values(self.TABLE.rename(columns={"amount": target}), aggregates=True)

    def test_nor_are_numbered_currencies_though_a_rate_may_differ(self):
        table = self.TABLE.assign(currency=self.TABLE["currency"].map({"usd": 840, "jpy": 392}))
        with pytest.raises(InputError, match=r"differ in CurrencyID \(840, 392\)"):
            values(table.rename(columns={"currency": "CurrencyID"}), aggregates=True, target="amount")
        assert len(values(table.rename(columns={"currency": "currency_rate"}), aggregates=True, target="amount")) == 400

    def test_nor_are_several_units(self):
        table = self.TABLE.rename(columns={"amount": "qty", "currency": "UoM"}).replace({"usd": "kg", "jpy": "lb"})
        with pytest.raises(InputError, match=r"differ in UoM \(kg, lb\)"):
            values(table, aggregates=True)

    def test_nor_is_a_later_file_in_another_currency(self):
        dollars, yen = (self.TABLE[self.TABLE["currency"] == name] for name in ("usd", "jpy"))
        model = yoin.Forecaster(freq="D", aggregate="sum").fit(dollars[:-1]).update(dollars[-1:].assign(currency="USD"))
        with pytest.raises(InputError, match=r"differ in currency \(jpy\) from the stored ones"):
            model.update(yen[-1:])

    def test_each_remedy_works(self):
        in_dollars = self.TABLE["amount"][self.TABLE["currency"] == "usd"].sum()
        assert values(CASES / "currencies.csv", aggregates=True, where={"Currency": "USD"}).sum() == in_dollars
        assert len(values(self.TABLE, aggregates=True, id="currency")) == 400
        assert len(values(self.TABLE, aggregates=True, where={"currency": ["usd", "jpy"]})) == 400

    @pytest.mark.parametrize("target", ["quantity", "amount_usd", "AmountEUR"])
    def test_a_count_or_a_converted_amount_has_no_currency(self, target):
        assert len(values(self.TABLE.rename(columns={"amount": target}), aggregates=True)) == 400

    def test_signs_in_the_cells_must_agree_too(self):
        cells = ["$5", "USD 6", "7"] * 20
        assert read(lines("date,x", "{t:%F},{v}", DAYS, cells)).panel.values.sum() == 360
        with pytest.raises(InputError, match="Row 61 has '€7' in x, whose unit is not that of the others"):
            read(lines("date,x", "{t:%F},{v}", DAYS, [*cells[:-1], "€7"]))


class TestInvalidRows:
    TABLE = pd.read_csv(CASES / "meter_status.csv")

    def test_zeros_that_are_marked_invalid_stop_the_run(self):
        with pytest.raises(InputError, match=r"kWh is 0 in 40 row.*row 922.*where=\{'status': 'valid'\}"):
            values(CASES / "meter_status.csv")
        assert values(CASES / "meter_status.csv", where={"status": "valid"}).mean() == pytest.approx(1.2, rel=0.1)

    def test_so_do_other_flags_and_other_stand_ins(self):
        is_valid = self.TABLE["status"] == "valid"
        table = self.TABLE[["time"]].assign(kWh=self.TABLE["kWh"].where(is_valid, -1), is_valid=is_valid)
        with pytest.raises(InputError, match=r"kWh is -1 in 40 row.*'is_valid': 'True'"):
            values(table, target="kWh")
        assert len(values(table, target="kWh", where={"is_valid": True})) == 920

    def test_so_does_a_file_that_has_no_other_rows(self):
        with pytest.raises(InputError, match="kWh is 0 in 1 row"):
            values(self.TABLE[-1:])

    @pytest.mark.parametrize(
        ("name", "good", "bad"),
        [("quality", "Good", "BadNotConnected"), ("status", "no error", "SENSOR_ERROR"), ("reading_valid", 1, 0)],
    )
    def test_so_does_a_mark_among_other_words(self, name, good, bad):
        table = self.TABLE[["time", "kWh"]].assign(**{name: self.TABLE["status"].map({"valid": good, "invalid": bad})})
        with pytest.raises(InputError, match=f"kWh is 0 in 40 row.*whose {name} is {bad}"):
            values(table, target="kWh")

    @pytest.mark.parametrize("word", ["closed", "no errors", "no fault", "error-free"])
    def test_true_zeros_do_not(self, word):
        assert len(values(self.TABLE.replace({"valid": "open", "invalid": word}))) == 960

    def test_nor_does_a_remark_that_explains_them(self):
        table = self.TABLE.replace({"valid": "none", "invalid": "bad weather"}).rename(columns={"status": "remark"})
        assert len(values(table)) == 960


class TestWhere:
    TABLE = pd.DataFrame({"date": DAYS.repeat(4), "shop": [1, 1, 2, 2] * 60, "item": ["a", "b"] * 120, "x": range(240)})

    def test_a_row_needs_any_value_of_each_column(self):
        assert values(self.TABLE, where={"shop": 2.0, "item": "B"}).ravel().tolist() == list(range(3, 240, 4))
        assert len(values(self.TABLE, where={"shop": "1", "item": ["a", "b"]}, id="item")) == 120

    def test_inputs_given_by_position_keep_to_their_rows(self):
        cells = values(self.TABLE, -np.arange(240.0), where={"shop": 2, "item": "a"})
        assert cells[:, 0].tolist() == (-cells[:, 1]).tolist() == list(range(2, 240, 4))

    def test_it_holds_for_an_evaluation_and_for_future_inputs(self):
        table = self.TABLE.assign(promo=np.arange(240) % 7 == 3)
        model = yoin.Forecaster(horizon=2, where={"shop": 2, "item": "b"})
        assert yoin.evaluate(model, table, windows=1, target="x").table["actual"].tolist() == [235, 239]
        model.fit(table[:232], target="x", inputs="promo")
        assert model.forecast(X=table).equals(model.forecast(X=table.loc[[235, 239], ["date", "promo"]]))

    def test_it_picks_the_rows_of_a_wide_table(self):
        assert len(values(CASES / "empty_label.csv", where={"country": "Cland"})) == 60

    @pytest.mark.parametrize(
        ("where", "message"),
        [({"item": "c"}, "No row has 'c' in item, which holds: a, b"), ({"z": 1}, "no column named"), ("x", "a dict")],
    )
    def test_a_condition_that_cannot_hold_is_named(self, where, message):
        with pytest.raises(InputError, match=message):
            values(self.TABLE, where=where)


def test_only_percentages_that_never_passed_100_have_a_ceiling():
    rows = [f"{day:%F},{n}%,{2 * n}%,{n}" for n, day in enumerate(DAYS)]
    found = read("\n".join(["date,share,growth,count", *rows]), target=["share", "growth", "count"])
    assert found.panel.ceilings.tolist() == [100, np.inf, np.inf]
