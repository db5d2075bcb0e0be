"""Workbooks, Parquet, JSON, archives and other libraries' data frames, and the limits on them."""

import datetime
import gzip
import io
import json
import tracemalloc
import zipfile
import zlib

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from PIL import Image
from reading import VALUES, assert_series, lines, read, table_of

from yoin import Forecaster, InputError
from yoin.io import limits
from yoin.io.patterns import read_patterns
from yoin.timeseries.layout.columns import may_be_needed

DAYS = pd.date_range("2024", periods=40)
FRAME = pd.DataFrame({"date": DAYS, "value": VALUES[:40]})
RECORDS = [{"date": f"{day:%Y-%m-%d}", "value": value} for day, value in FRAME.itertuples(index=False)]
CSV = lines("date,value", "{t:%Y-%m-%d},{v}", DAYS)


def workbook(rows, change=lambda book: None):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    change(book)
    book.save(content)
    return content.getvalue()


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def with_sheet(content, change):
    archive = zipfile.ZipFile(io.BytesIO(content))
    return zipped({name: (change if "sheet1" in name else bytes)(archive.read(name)) for name in archive.namelist()})


def parquet(table, **options):
    content = io.BytesIO()
    pyarrow.parquet.write_table(pa.table(table), content, **options)
    return content.getvalue()


SHEET = [["date", "value"], *FRAME.to_numpy().tolist()]


class TestWorkbooks:
    def test_formats_below_the_table_are_no_rows(self):
        def format_down(book):
            for row in range(2, 1001):
                book.active.cell(row, 2).number_format = "0.00"

        assert_series(read(workbook(SHEET, format_down)), DAYS)

    @pytest.mark.parametrize("decimal", [None, ","])
    def test_a_typed_number_is_never_ambiguous(self, decimal):
        cells = [98.125, 100, 101.375, 102.625, "n/a", 103.875, 104.125, "99,5"]
        found = read(workbook([["date", "x"], *zip(DAYS, cells, strict=False)]), decimal=decimal)
        np.testing.assert_array_equal(found.panel.values, [*cells[:4], np.nan, *cells[5:7], 99.5])

    def test_day_numbers_count_from_the_workbooks_own_epoch(self):
        rows = [[(day.date() - datetime.date(1904, 1, 1)).days, value] for day, value in SHEET[1:]]
        assert_series(read(workbook([SHEET[0], *rows], lambda book: setattr(book, "epoch", CALENDAR_MAC_1904))), DAYS)

    def test_a_formula_with_no_stored_value_is_named(self):
        with pytest.raises(InputError, match="Cell B42 has a formula with no stored value"):
            read(workbook([*SHEET, [DAYS[-1] + pd.Timedelta(days=1), "=B41*2"]]))

    def test_a_total_may_be_such_a_formula(self):
        assert_series(read(workbook([*SHEET, ["Total", "=SUM(B2:B41)"]])), DAYS)

    def test_typed_dates_across_the_columns(self):
        assert_series(read(workbook([["shop", *DAYS], ["north", *VALUES[:40]], ["south", "n/a", *range(39)]])), DAYS)

    def test_a_damaged_sheet_is_named(self):
        with pytest.raises(InputError, match="damaged xlsx"):
            read(with_sheet(workbook(SHEET), lambda sheet: sheet[: len(sheet) // 2]))

    def test_a_row_past_any_sheet_is_refused(self):
        with pytest.raises(InputError, match="names a row past the limit"):
            read(with_sheet(workbook(SHEET), lambda sheet: sheet.replace(b'<row r="41"', b'<row r="2000000000"')))


class TestParquet:
    def test_ids_stay_exact_beside_a_null(self):
        ids = [2**53] * 20 + [2**53 + 1] * 20 + [None]
        table = {"unique_id": ids, "ds": [*DAYS[:20], *DAYS[:21]], "y": [*VALUES[:40], None]}
        for source in (parquet(table), pa.table(table), json.dumps(table, default=str)):
            assert read(source).panel.names == [2**53, 2**53 + 1]

    def test_bytes_and_lists_are_passed_over(self):
        assert_series(read(parquet({**FRAME, "photo": [b"\xff\xfe"] * 40, "tags": [[1, 2]] * 40})), DAYS)

    def test_an_index_may_be_a_column_too(self):
        assert_series(read(FRAME.set_index("date", drop=False).to_parquet()), DAYS)

    def test_periods_keep_their_type(self):
        assert_series(read(FRAME.set_index("date").to_period("D").to_parquet()), DAYS)

    def test_unused_columns_are_not_loaded(self, monkeypatch):
        times = pd.date_range("2020", periods=2000, freq="h")
        content = parquet({"ds": times, "y": VALUES, "remark": ["a long remark " * 20] * 2000})
        monkeypatch.setattr(limits, "MAX_BYTES", 400_000)
        found = read(content, choose=lambda head: may_be_needed(head, {}))
        assert_series(found, times)
        assert "Did not use the column(s) remark" in found.report

    def test_text_that_would_expand_to_gigabytes_is_refused_unexpanded(self):
        text = pa.DictionaryArray.from_arrays(np.zeros(1_000_000, np.int32), ["x" * 10_000])
        content = parquet({"text": text}, compression="zstd", store_schema=False)
        assert len(content) < 5000
        with pytest.raises(InputError, match="over the limit of 500 MB"):
            read(content)
        assert pa.default_memory_pool().max_memory() < 10**9


JSON = {
    **{
        way: FRAME.to_json(orient=way, date_format="iso")
        for way in ("records", "columns", "index", "split", "table", "values")
    },
    "lines": FRAME.to_json(orient="records", lines=True, date_format="iso"),
    "values by time": json.dumps({str(int(day.timestamp() * 1000)): value for day, value in SHEET[1:]}),
    "an envelope": json.dumps({"count": 40, "observations": RECORDS}, indent=1),
    "paging first": json.dumps([{"page": 1}, [record | {"country": {"id": "US"}} for record in RECORDS]]),
    "lists": json.dumps({"units": {"t": "C"}, "daily": {"time": list(map(str, DAYS)), "t": list(VALUES[:40])}}),
    "pairs": json.dumps({"data": {"result": [{"values": [[day.timestamp(), str(v)] for day, v in SHEET[1:]]}]}}),
}


@pytest.mark.parametrize("name", JSON)
def test_json(name):
    assert_series(read(JSON[name]), DAYS)


def test_json_with_a_list_for_each_series():
    assert read(json.dumps([{"shop": name, "days": RECORDS} for name in "abc"]), id="shop").panel.names == list("abc")


def test_an_archive_gives_its_one_table_or_the_named_one():
    assert_series(read(zipped({"data/sales.csv": CSV, "Metadata.csv": "a\n1", "__MACOSX/._sales.csv": "x"})), DAYS)
    assert_series(read(zipped({"sales.xlsx": workbook(SHEET)})), DAYS)
    both = zipped({"a.csv": "x\n1\n2\n3\n", "b.csv": CSV})
    with pytest.raises(InputError, match=r"--sheet: a\.csv, b\.csv"):
        read(both)
    assert_series(read(both, sheet="b.csv"), DAYS)


@pytest.mark.parametrize(
    "content",
    [gzip.compress(CSV.encode())[:-20], zipped({"a.csv": CSV})[:-30], JSON["records"][:-9]],
    ids=["gzip", "zip", "json"],
)
def test_a_cut_file_is_called_damaged(content):
    with pytest.raises(InputError, match="damaged"):
        read(content)


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped({"a.csv": content})], ids=["gzip", "zip"])
def test_the_unpacked_size_is_limited(monkeypatch, pack):
    monkeypatch.setattr(limits, "MAX_BYTES", 10**5)
    with pytest.raises(InputError, match="over the limit"):
        read(pack(b"1\n" * 10**5))


def test_too_many_rows_are_refused_before_they_are_split():
    tracemalloc.start()
    with pytest.raises(InputError, match="over the limit of 10,000,000 rows"):
        table_of(b"x\n" + b"1\n" * 10_000_001)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 150e6


@pytest.mark.parametrize("library", ["pyarrow", "polars", "lazy polars"])
def test_other_libraries_frames_are_read_as_pandas_are(library):
    def converted(frame):
        if library == "pyarrow":
            return pa.table(frame.reset_index(drop=True))
        table = pytest.importorskip("polars").from_arrow(pa.table(frame.reset_index(drop=True)))
        return table.lazy() if "lazy" in library else table

    table = FRAME.assign(date=DAYS.date, price=np.arange(40.0) % 3, other=1.0)
    forecasts = []
    for convert in (converted, lambda frame: frame):
        model = Forecaster(horizon=4, reservoir=False).fit(
            convert(table[:30]), time="date", target="value", inputs="price"
        )
        forecasts.append(model.update(convert(table[30:36])).forecast(X=convert(table[:35:-1][["date", "price"]])))
    pd.testing.assert_frame_equal(*forecasts)
    assert forecasts[0]["time"].tolist() == list(DAYS[36:])


class TestImages:
    PICTURE = np.eye(6, dtype=bool) | (np.arange(6) == 1)

    def assert_read(self, folder):
        [pattern] = read_patterns([folder])
        np.testing.assert_array_equal(pattern.values > 0, self.PICTURE)

    def test_sixteen_bits_with_transparency(self, tmp_path):
        Image.fromarray(np.where(self.PICTURE, 60000, 9000).astype(np.uint16)).save(tmp_path / "a.png")
        content, chunk = (tmp_path / "a.png").read_bytes(), b"tRNS\0\5"
        marked = b"\0\0\0\2" + chunk + zlib.crc32(chunk).to_bytes(4)
        (tmp_path / "a.png").write_bytes(content[:33] + marked + content[33:])  # after the header
        self.assert_read(tmp_path)

    @pytest.mark.parametrize("ink", [0, 255])
    def test_one_colour_on_transparent(self, tmp_path, ink):
        layers = np.full((6, 6, 4), ink, dtype=np.uint8)
        layers[..., 3] = 255 * (bool(ink) == self.PICTURE)
        Image.fromarray(layers).save(tmp_path / "a.png")
        self.assert_read(tmp_path)

    def test_other_files_among_them_are_passed_over(self, tmp_path):
        Image.fromarray(self.PICTURE).save(tmp_path / "a.png")
        (tmp_path / "Thumbs.db").write_bytes(bytes(range(256)))
        self.assert_read(tmp_path)
