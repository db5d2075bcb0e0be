"""Kinds of file that offices, programs and libraries write."""

import datetime
import io
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from reading import CASES, VALUES, assert_series, lines, read

import yoin
from yoin import InputError

DAYS = pd.date_range("2024-01-01", periods=30)


def workbook(rows, merged=(), formats=None):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    for column, number_format in (formats or {}).items():
        for cell in book.active[column]:
            cell.number_format = number_format
    book.save(content)
    return content.getvalue()


def rezipped(content, change):
    archive, changed = zipfile.ZipFile(io.BytesIO(content)), io.BytesIO()
    with zipfile.ZipFile(changed, "w") as copy:
        for name in archive.namelist():
            copy.writestr(name, change(archive.read(name)))
    return changed.getvalue()


class TestWorkbooks:
    def with_formulas(self, stored, is_marked=True):
        def change(markup):
            markup = re.sub(rb"</f><v ?/>|</f><v></v>", b"</f><v>%d</v>" % stored, markup)
            return markup if is_marked else markup.replace(b'fullCalcOnLoad="1"', b"")

        return rezipped(workbook([["date", "sales"], *([day, "=2*3"] for day in DAYS)]), change)

    def test_formulas_that_hold_a_zero_for_want_of_a_result_stop_the_run(self):
        with pytest.raises(InputError, match="Cell B2 has a formula with no stored value"):
            read(self.with_formulas(0))

    def test_results_that_were_calculated_are_read(self):
        assert_series(read(self.with_formulas(6)), DAYS, [6] * 30)
        assert_series(read(self.with_formulas(0, is_marked=False)), DAYS, [0] * 30)

    @pytest.mark.parametrize("shops", [["north", "south"], [7, 8]])
    def test_merged_labels_stand_in_each_of_their_rows(self, shops):
        index = pd.MultiIndex.from_product([shops, ["nuts", "figs"], DAYS], names=["shop", "item", "date"])
        content = io.BytesIO()
        pd.DataFrame({"sales": VALUES[:120]}, index).to_excel(content, engine="openpyxl")
        found = read(content.getvalue(), id=["shop", "item"])
        assert found.panel.names[3] == f"{shops[1]}/figs"
        assert_series(found, DAYS, VALUES[90:], series=3)

    def test_a_merged_value_counts_once(self):
        rows = [["date", "sales", "note"], *([day, 5, "x"] for day in DAYS)]
        assert np.nansum(read(workbook(rows, merged=["B3:B4"])).panel.values) == 5 * 29

    @pytest.mark.parametrize("number_format", ["[h]:mm", "h:mm"])
    def test_the_hour_24_ends_its_day(self, number_format):
        rows = [[DAYS[n // 24], (n % 24 + 1) / 24, VALUES[n]] for n in range(96)]
        found = read(workbook([["date", "time", "load"], *rows], formats={"B": number_format}))
        assert_series(found, pd.date_range("2024-01-01 01:00", periods=96, freq="h"))


@pytest.mark.parametrize("names", ["MMWR Year,MMWR Week", "Current MMWR Year,MMWR WEEK", "mmwryear,mmwrweek"])
def test_mmwr_weeks_are_known_by_their_name(names):
    sundays = pd.date_range("2026-01-04", periods=60, freq="7D")  # their 2026 has 52 weeks, and ISO's has 53
    text = lines(f"{names},cases", lambda t, v: f"{2026 + t // 52},{t % 52 + 1},{v}", range(60))
    assert_series(read(text), sundays)


def test_remarks_after_the_last_column_are_passed_over():
    found = read(CASES / "station.txt", target="rain")
    assert (found.panel.values[-1], found.next_time()) == (69.4, np.datetime64("2023-01-01"))
    assert "'Provisional' in row 59" in found.report


@pytest.mark.parametrize("extra", ["million", "kg", "7"])
def test_other_cells_after_the_last_column_are_not(extra):
    with pytest.raises(InputError, match="Row 59 has 5 fields"):
        read((CASES / "station.txt").read_text().replace("Provisional", extra), target="rain")


def test_a_long_record_may_begin_with_a_lone_year():
    found = read(CASES / "early_year.csv")
    assert (found.times()[0], found.next_time()) == (np.datetime64("1802"), np.datetime64("2022"))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("titled_tables.csv", r"Row 65 starts a second table \(Annual figures\)"),
        ("panel.tsf", "is a tsf, ts or ARFF file"),
        ("prometheus.json", "name the series with id='metric.instance'"),
    ],
)
def test_the_true_cause_is_named(name, cause):
    with pytest.raises(InputError, match=cause):
        read(CASES / name, target="A" if "tables" in name else None)


def test_series_whose_rows_are_pairs_are_read():
    assert read(CASES / "prometheus.json", id="metric.instance").panel.lengths.tolist() == [120, 120]


def test_an_empty_label_gives_a_name_that_needs_no_guard():
    assert read(CASES / "empty_label.csv").panel.names[0] == "(blank)/Aland"


@pytest.mark.parametrize("name", ["licenses_sold.csv", "licence_fees.txt", "licenses/readmes_written.csv"])
def test_a_table_about_licences_is_no_licence(name):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(name, lines("date,x", "{t:%F},{v}", DAYS))
        for other in ("LICENSE", "data/LICENCE-CC.txt", "README_first.txt"):
            archive.writestr(other, "Free to use.")
    assert_series(read(content.getvalue()), DAYS)


def test_a_slip_at_the_end_of_a_date_is_no_ordinal():
    with pytest.raises(InputError, match="'2024-01-3O' in date"):
        read(lines("date,x", "{t:%F},{v}", DAYS).replace("01-30", "01-3O"))


def test_categories_with_unsigned_codes_are_read():
    shops = pa.DictionaryArray.from_arrays(pa.array([0] * 30, pa.uint32()), ["north"])
    found = read(pa.table({"shop": shops, "date": DAYS, "x": VALUES[:30]}), id="shop")
    assert found.panel.names == ["north"]


def test_polars_widest_integers_are_read():
    polars = pytest.importorskip("polars")
    table = polars.DataFrame({"id": [2**62] * 30, "date": DAYS.to_numpy(), "x": range(30), "kind": ["a"] * 30})
    table = table.cast({"id": polars.Int128, "x": polars.Int128, "kind": polars.Categorical})
    found = read(table, id=["id", "kind"])
    assert found.panel.names == [f"{2**62}/a"]
    assert_series(found, DAYS, range(30))
    assert read(table["x"]).panel.values.tolist() == list(range(30))


@pytest.mark.parametrize("freq", ["D", "15min", "B", "W-FRI", "MS", "ME", "QS-APR", "YE"])
def test_the_frequency_may_be_that_of_an_index(freq):
    y = pd.Series(VALUES[:30], pd.date_range("2000", periods=30, freq=freq))
    assert list(read(y, freq=y.index.freq).times()) == list(read(y, freq=freq).times())


@pytest.mark.parametrize("freq", [DAYS.freq, datetime.timedelta(days=1)])
def test_such_a_frequency_is_saved(freq, tmp_path):
    y = pd.Series(VALUES[:30], DAYS)
    yoin.save(yoin.Forecaster(freq=freq).fit(y[:29]), tmp_path / "m")
    assert yoin.load(tmp_path / "m").update(y[29:]).forecast()["time"][0] == pd.Timestamp("2024-01-31")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[]", "no rows"),
        ('{"data": []}', "no rows"),
        ('{"prices": [[1, 5], [2, 6], [3, 7]], "volumes": [[1, 9], [2, 8], [3, 9]]}', "in each of prices, volumes"),
    ],
)
def test_a_reply_with_no_table_or_with_two_is_refused_for_that(text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)
