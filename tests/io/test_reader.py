"""Files as people save them give the series that a clean file gives."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from yoin import Forecaster
from yoin.io import limits
from yoin.io.tables import read_table

DAYS = pd.date_range("2019-12-20", periods=50)
VALUES = np.round(1000 + 900 * np.sin(np.arange(50.0)), 2)


@pytest.fixture
def read(tmp_path):
    def read(content, encoding="utf-8", names=None, **settings):
        path = tmp_path / "data"
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        table = read_table(path, missing=settings.get("missing", ()))
        return Forecaster(horizon=1, season=None, **settings).fit(table, **names or {}).results().series[0]

    return read


def text(header="date,sales", row="{t:%Y-%m-%d},{v}", times=DAYS, values=VALUES):
    return "\n".join([header, *(row.format(t=t, v=v) for t, v in zip(times, values, strict=False))]) + "\n"


def assert_reads(result, times=DAYS, values=VALUES):
    np.testing.assert_array_equal(result.history, values)
    found = result._history.panel.times_of(result.number, np.arange(len(values)))
    assert list(pd.DatetimeIndex(found)) == list(times)


CLEAN = text()
LINES = CLEAN.splitlines()
LAYOUTS = {
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", " | "),
    "spaces": CLEAN.replace(",", "   "),
    "decimal comma": CLEAN.replace(",", ";").replace(".", ","),
    "quoted": text('"date","sales"', '"{t:%Y-%m-%d}","{v:,}"'),
    "currency": text(row='{t:%Y-%m-%d},"${v:,.2f}"'),
    "german": text("Datum;Umsatz", "{t:%d_%m_%Y};{v:,} €").translate(str.maketrans("_.,", ".,.")),
    "french": text("date;ventes", "{t:%d/%m/%Y};{v:,}").translate(str.maketrans(".,", ",\u202f")),
    "windows": "\ufeffsep=,\r\n" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no header": "\n".join(LINES[1:]),
    "date last": text("sales,date", "{v},{t:%Y-%m-%d}"),
    "newest first": "\n".join(LINES[:1] + LINES[:0:-1]),
    "repeated rows and header": CLEAN + "\n".join(LINES[:9]),
    "empty rows and columns": CLEAN.replace("\n", ",,\n,,,\n\n"),
    "titles": "Sales, 2020; by day\nExported,2020-03-01\n\n" + CLEAN,
    "comments": "# sales, net\n# 2020\n" + CLEAN.replace("\n2020-01-01", "\n# a new year\n2020-01-01"),
    "units": CLEAN.replace("sales\n", "sales\n(day),(EUR)\n"),
    "notes below": CLEAN + "Total,50123.5\n\nSource: our shops, all of them, net\n",
    "row numbers": "," + "\n".join(f"{n - 1},{line}" if n else line for n, line in enumerate(LINES)),
    "a column of remarks": text("date,shop,sales", "{t:%Y-%m-%d},north,{v}"),
    "date in parts": text("Year,Month,Day,sales", "{t.year},{t.month},{t.day},{v}"),
}


@pytest.mark.parametrize("content", LAYOUTS.values(), ids=LAYOUTS)
def test_layouts(read, content):
    assert_reads(read(content))


@pytest.mark.parametrize(
    ("freq", "spelling"),
    [
        *(("D", f"{{t:{form}}}") for form in ("%d/%m/%Y", "%m/%d/%Y", "%m/%d/%y", "%d.%m.%y", "%y/%m/%d", "%Y%m%d")),
        *(("D", f'"{{t:{form}}}"') for form in ("%d-%b-%y", "%B %d, %Y", "%a, %d %b %Y", "%Y-%m-%d 00:00:00")),
        ("D", "{t.year}年{t.month}月{t.day}日(月)"),
        *(("MS", f"{{t:{form}}}") for form in ("%Y-%m", "%b-%y", "%B %Y", "%m/%Y", "%Y%m", "%YM%m", "%Y.%m")),
        *(("MS", f"{{t:{form}}}") for form in ("%d/%m/%Y", "%m/%d/%Y", "%Y年%m月")),
        *(("QS", form) for form in ("{t.year}Q{t.quarter}", "Q{t.quarter} {t.year}", "{t.year}-q{t.quarter}")),
        ("YS", "{t.year}"),
        ("W-MON", "{t:%G-W%V}"),
        *(
            ("h", f"{{t:{form}}}")
            for form in ("%m/%d/%Y %I:%M %p", "%d.%m.%Y %H:%M", "%Y%m%d%H", "%Y年%m月%d日 %H時%M分")
        ),
    ],
)
def test_date_spellings(read, freq, spelling):
    times = pd.date_range("1984-12-20", periods=50, freq=freq)
    assert_reads(read(text(row=spelling + ",{v}", times=times)), times)


def test_fiscal_years_are_not_months(read):
    years = [f"{year}-{year - 1999:02}" for year in range(2000, 2012)]
    assert read(text(row="{t},{v}", times=years)).future[0] == np.datetime64("2012-01-01")


def test_japanese_eras(read):
    rows = ["平成31年2月,1", "平成31年3月,2", "平成31年4月,4", "令和元年5月,3", "令和元年6月,5"]
    assert read("\n".join(["年月,売上", *rows])).future[0] == np.datetime64("2019-07-01")


@pytest.mark.parametrize("row", ["{t:%Y/%m/%d},{t.hour}:00", "{t:%d/%m/%Y},{t:%H.%M.%S}", "{t:%Y-%m-%d},{t.hour}"])
def test_date_and_time_apart(read, row):
    times = pd.date_range("2016-04-20", periods=50, freq="h")
    assert_reads(read(text("DATE,TIME,load", row + ",{v}", times)), times)


def test_offsets_across_a_clock_change(read):
    times = pd.date_range("2023-10-28", periods=50, freq="h", tz="Europe/Paris")
    assert_reads(read(text(row="{t:%Y-%m-%dT%H:%M:%S%z},{v}", times=times)), times)


@pytest.mark.parametrize(
    "number", [lambda t: int(t.timestamp()), lambda t: int(t.timestamp()) * 1000, lambda t: t.toordinal() - 693_594]
)
def test_times_as_numbers(read, number):
    assert_reads(read(text(row="{t},{v}", times=map(number, DAYS))))


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Café €", "cp1252"),
        ("実績(万kW)", "cp932"),
        ("Größe", "cp1252"),
        ("Período e produção", "cp1252"),
        ("Sprzedaż", "cp1250"),
        ("Продажи", "cp1251"),
        ("销售额", "gbk"),
        ("판매량", "euc-kr"),
        ("販売の数", "euc-jp"),
        ("Продажи", "utf-16"),
        ("Łódź ✅", "utf-8"),
        ("坚哗坊鼓", "utf-8-sig"),
    ],
)
def test_encodings(read, name, encoding):
    assert read(text(f"date,{name}"), encoding).name == name


@pytest.mark.parametrize("kind", ["xlsx", "parquet"])
def test_workbooks_and_parquet(read, tmp_path, kind):
    frame, path = pd.DataFrame({"sales": VALUES}, DAYS.rename("date")), tmp_path / f"file.{kind}"
    frame.to_excel(path, startrow=2, startcol=1) if kind == "xlsx" else frame.to_parquet(path)
    assert_reads(read(path.read_bytes()))


@pytest.mark.parametrize(
    ("content", "following"),
    [
        ("".join(f" {v:8} \n" for v in VALUES), 51),
        (text("sales", "{v}").replace(".", ","), 51),
        (text("day,sales", "Day {t},{v}", range(1, 51)), 51),
        (text("t,x", "{t:.2f},{v}", np.arange(50) * 0.02), 1.0),
    ],
    ids=["padded", "decimal comma", "counted labels", "numbers"],
)
def test_steps_without_dates(read, content, following):
    result = read(content)
    np.testing.assert_array_equal(result.history, VALUES)
    assert result.future[0] == following


def test_missing_markers_however_spelled(read):
    values = ["1,5", "-200", "2", "-200,0", "***", "n/a", "", "3"]
    result = read(text("date;T", "{t:%Y-%m-%d};{v}", values=values), missing=["-200"])
    np.testing.assert_array_equal(result.history, [1.5, np.nan, 2, *[np.nan] * 4, 3])


def test_columns_are_named_in_any_case(read):
    assert_reads(read(text("Date,J-D,Other", "{t:%Y-%m-%d},{v},1"), names={"target": "j-d", "time": "DATE"}))


@given(
    values=st.lists(st.integers(-(10**9), 10**9), min_size=4, max_size=20),
    marks=st.sampled_from([",.", ".,", " ,", "'."]),
)
def test_any_amounts_in_any_convention(read, values, marks):
    amounts = np.array(values) / 100
    spelled = [f"{amount:,.2f}".translate(str.maketrans(",.", marks)) for amount in amounts]
    np.testing.assert_array_equal(read(text("date;y", "{t:%Y-%m-%d};{v}", values=spelled)).history, amounts)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("date,sales\n", "no rows"),
        (text("date,a,b", "{t:%Y-%m-%d},{v},1"), "a, b. Choose with target="),
        (text("year,month,a", "{t.year},{t.month},{v},1"), "Row 2 has 4 fields, but the header names 3"),
        (text(row="{t:%Y-%m-%d},{v:,}"), "Row 2 has 3 fields"),
        (CLEAN.replace("2020-01-05", "2020-13-05"), "Row 18 has '2020-13-05'"),
        (CLEAN.replace("2020-01-05", ""), "Row 18 .* has no time"),
        (CLEAN.replace("2020-01-05,", "2020-01-05,about "), "Row 18 has 'about"),
        (CLEAN.replace("2019-12-20,", "2019-12-20,about "), "Row 2 has 'about"),
        (CLEAN.replace("2020-02-07,", "2020-02-07,about "), "Row 51 has 'about"),
        (CLEAN + "2o20-02-08,1\n", "Row 52 has '2o20"),
        (CLEAN + "2020-01-05,1\n", "Rows 18 and 52 give different values for 2020-01-05"),
        (text(row="{t:%d/%m/%Y},{v}", times=pd.date_range("2020-01-01", periods=12)), "date_order="),
        (text("date;y", "{t:%Y-%m-%d};1.{t.day:02}5"), "decimal="),
        (CLEAN.replace("2020-01-05,", '2020-01-05,"'), "Row 18"),
        (b"PK\x03\x04 and no more", "damaged .* xlsx"),
        (b"PAR1 and no more", "Parquet"),
    ],
    ids=lambda value: str(value)[-25:],
)
def test_what_is_ambiguous_or_wrong_is_named(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_options_settle_what_is_ambiguous(read):
    times = pd.date_range("2020-01-01", periods=12, freq="MS")
    result = read(text("date;y", "{t:%m/%d/%Y};1.{t.month:02}5", times), date_order="mdy", decimal=",")
    assert_reads(result, times, 1005 + 10 * times.month)


def test_a_file_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 100)
    with pytest.raises(ValueError, match="over the limit"):
        read(CLEAN)
