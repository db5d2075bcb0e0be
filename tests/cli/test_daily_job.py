"""Saved models and output files, as a scheduled job meets them."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from reading import VALUES, across, lines

import yoin as package

DAYS = pd.date_range("2021-01-01", periods=62)
SALES = pd.DataFrame({"date": DAYS, "sales": 900 + 7 * (np.arange(62) ** 2 % 131)})


@pytest.fixture(autouse=True)
def model(yoin):
    SALES[:60].to_csv("old.csv", index=False)
    yoin("forecast old.csv --save model")


def history():
    return package.load("model").results().series[0].history.tolist()


def test_a_second_job_waits_for_the_first_and_no_rows_are_lost():
    SALES[61:].to_csv("second.csv", index=False)
    command = [sys.executable, "-m", "yoin", "forecast", "second.csv", "--model", "model", "--save", "model"]
    with package.locked("model"):
        first = package.load("model")
        second = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        assert "Waiting for another job" in second.stderr.readline()
        package.save(first.update(SALES[60:61]), "model")
    second.communicate(timeout=300)
    assert history() == SALES["sales"].tolist()
    assert sorted(os.listdir()) == ["model", "old.csv", "second.csv"]


@pytest.mark.parametrize("separator", [";", "\t"])
def test_the_model_remembers_its_decimal_mark(yoin, separator):
    lines = [
        f"date{separator}sales",
        *(f"{day:%d.%m.%Y}{separator}{value:,}".replace(",", ".") for day, value in SALES.values),
    ]
    Path("old.csv").write_text("\n".join(lines[:61]))
    Path("new.csv").write_text(f"{lines[0]}\n02.03.2021{separator}1.772\n")
    yoin("forecast old.csv --save model" + (" --decimal ," if separator == "\t" else ""))
    yoin("forecast new.csv --model model --save model")
    assert history()[-2:] == [SALES["sales"][59], 1772]


def test_an_update_reports_what_a_fresh_fit_does(yoin):
    SALES.to_csv("all.csv", index=False)
    SALES[60:].to_csv("new.csv", index=False)
    updated, fresh = yoin("forecast new.csv --model model --horizon 5"), yoin("forecast all.csv --horizon 5")
    assert updated.out == fresh.out
    assert updated.err.endswith(fresh.err)  # after what it says of the new rows


def test_doubtful_transactions_name_the_options_and_each_works(yoin):
    yoin("forecast old.csv --freq D --aggregate sum --save model")
    Path("more.csv").write_text("date,sales\n2021-03-01,5\n")
    assert "choose --append to add the new rows, or --replace" in yoin("forecast more.csv --model model", 1).err
    yoin("forecast more.csv --model model --save model --append")
    assert history()[-1] == SALES["sales"][59] + 5
    yoin("forecast more.csv --model model --save model --replace")
    assert history()[-1] == 5
    assert "give one of them, with --model" in yoin("forecast more.csv --append", 1).err


@pytest.mark.parametrize(
    ("options", "settings", "names"),
    [
        ("--horizon 0", {"horizon": 0}, ("--horizon 0 is", "horizon=0 is")),
        ("--jobs 0", {"n_jobs": 0}, ("--jobs 0 is", "n_jobs=0 is")),
        ("--aggregate sum", {"aggregate": "sum"}, ("give --freq too", "give freq= too")),
        ("--freq W", {"freq": "W"}, ("add --aggregate sum", "add aggregate='sum'")),
    ],
)
def test_a_message_names_the_option_or_the_parameter(yoin, options, settings, names):
    assert names[0] in yoin(f"forecast old.csv {options}", 1).err
    with pytest.raises(package.InputError, match=names[1]):
        package.Forecaster(**settings).fit(SALES)


def test_if_one_output_cannot_be_replaced_the_message_says_what_was_written(yoin, monkeypatch):
    before, replace = Path("model").read_bytes(), Path.replace

    def locked_model(draft, target):
        if target.name == "model":
            raise PermissionError(13, "Permission denied")
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", locked_model)
    err = yoin("forecast old.csv --horizon 2 --out next.csv --save model", 1).err
    assert f"model: Permission denied. Only these were written: {Path('next.csv').resolve()}." in err
    assert Path("model").read_bytes() == before


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid(), reason="only root can give a file away")
def test_a_replaced_file_keeps_its_owner_and_group(yoin):
    os.chown("model", 1234, 4321)
    yoin("forecast old.csv --model model --save model")
    assert (os.stat("model").st_uid, os.stat("model").st_gid) == (1234, 4321)


def test_a_name_that_xml_forbids_makes_a_well_formed_picture(yoin):
    SALES.rename(columns={"sales": "a\uffffb\ufffe"}).to_csv("odd.csv", index=False)
    yoin("forecast odd.csv --plot odd.svg")
    assert ElementTree.parse("odd.svg").getroot().tag.endswith("svg")


def wide(corner, labels, times):
    rows = (f"{label},{across(VALUES[place + times.start : place + times.stop])}" for place, label in enumerate(labels))
    return "\n".join([f"{corner},{across(range(2000 + times.start, 2000 + times.stop))}", *rows]) + "\n"


def part(header, row, times, rows):
    return lines(header, row, times[rows], VALUES[rows])


def us_week(sunday):
    middle = sunday + pd.Timedelta(days=3)
    return f"{middle.year},{(middle.day_of_year + 6) // 7}"


MONTHS, HOURS = (
    pd.date_range("2020", periods=25, freq="MS"),
    pd.date_range("2024-03-09", periods=50, freq="h", tz="America/Chicago"),
)
# For each: the options, the number of rows, and the text of a file with some of them.
JOBS = {
    "a new column": ("", 12, partial(wide, "shop,item", ["north,nuts", "north,bolts", "south,nuts"])),
    "an empty corner": ("", 12, partial(wide, "", "ab")),
    "a week code": ("", 54, partial(part, "yw,x", "{t:%G%V},{v}", pd.date_range("2021-01-04", periods=54, freq="7D"))),
    "a week 53": (
        "",
        53,
        partial(
            part, "year,week,x", lambda t, v: f"{us_week(t)},{v}", pd.date_range("2013-12-29", periods=53, freq="7D")
        ),
    ),
    "a fiscal year": (
        "",
        25,
        partial(part, "FY,Month,x", lambda t, v: f"{t.year - 1 + (t.month >= 7)},{t:%b},{v}", MONTHS.shift(9)),
    ),
    "a span of years": ("", 12, partial(part, "year,x", lambda t, v: f"{t}-{(t + 1) % 100:02},{v}", range(2000, 2012))),
    "a numbered period": (
        "",
        50,
        partial(part, "date,period,x", lambda n, v: f"2024-01-{13 + n // 24},{n % 24 + 1},{v}", range(50)),
    ),
    "a zone": ("--timezone America/Chicago", 50, partial(part, "t,x", "{t:%Y-%m-%d %H:%M},{v}", HOURS)),
    "steps": ("--time none", 25, partial(part, "month,x", "{t:%b},{v}", MONTHS)),
    "a separator": ("--separator ~", 25, partial(part, "month~x", "{t:%Y-%m}~{v}", MONTHS)),
    "a unit": ("", 25, partial(part, "month,x", "{t:%Y-%m},{v} K", MONTHS)),
}


@pytest.mark.parametrize("name", JOBS)
def test_a_later_file_of_one_time_is_read_as_the_first_was(yoin, name):
    options, count, text = JOBS[name]
    for file, rows in {"all": slice(0, count), "first": slice(0, count - 1), "last": slice(count - 1, count)}.items():
        Path(file).write_text(text(rows))
    yoin(f"forecast first --save model --overwrite {options}")
    assert yoin("forecast last --model model").out == yoin(f"forecast all {options}").out


def test_the_model_remembers_its_encoding(yoin):
    header, row = "Дата,Магазин,x", "{t:%Y-%m},Южный,{v}"
    Path("first").write_text(part(header, row, MONTHS, slice(24)), "koi8-r")
    yoin("forecast first --id Магазин --encoding koi8-r --save model --overwrite")
    for encoding in ("koi8-r", "utf-8"):
        Path("last").write_text(part(header, row, MONTHS, slice(24, 25)), encoding)
        assert "\nЮжный,2022-02-01," in yoin("forecast last --model model").out


def test_long_rows_continue_a_wide_table_and_the_other_way_round(yoin):
    Path("wide").write_text(wide("shop", "ab", slice(0, 9)))
    Path("long").write_text(
        "shop,year,sales\n" + "".join(f"{shop},{year},5\n" for shop in "ab" for year in (2009, 2010, 2011))
    )
    yoin("forecast wide --save from_wide")
    yoin("forecast long --id shop --save from_long")
    assert yoin("forecast long --model from_wide").out == yoin("forecast wide --model from_long").out


def test_both_ids_are_used_and_may_be_repeated_with_the_model(yoin):
    pd.concat(SALES.assign(a=a, b=b) for a in "xy" for b in "12").to_csv("shops.csv", index=False)
    out = yoin("forecast shops.csv --id a --id b --horizon 1 --save model --overwrite").out
    assert [line[:3] for line in out.splitlines()[1:]] == ["x/1", "x/2", "y/1", "y/2"]
    assert yoin("forecast shops.csv --id a --id b --model model").out == out
