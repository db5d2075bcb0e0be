"""A job gives the same files each week, also when they have nothing to say."""

from pathlib import Path

import pandas as pd
import pytest


@pytest.fixture
def sales(yoin):
    days = pd.date_range("2024-01-01", periods=40)
    pd.DataFrame({"date": days, "sold": 20 + days.day % 5}).to_csv("sales.csv", index=False)


@pytest.mark.parametrize(
    ("option", "text"),
    [
        ("--events", "name,date\n"),
        ("--events", "name;date;end\r\n;;\r\n"),
        ("--events", "[]"),
        ("--adjust", "series,from,to,factor,value"),
        ("--adjust", "[]"),
    ],
)
def test_a_table_with_no_rows_changes_nothing(yoin, sales, option, text):
    Path("side").write_text(text)
    assert yoin(f"forecast sales.csv {option} side").out == yoin("forecast sales.csv").out


@pytest.mark.parametrize("option", ["--events", "--adjust"])
@pytest.mark.parametrize(("text", "cause"), [("Sale,tomorrow\n", "It needs the columns"), ("", "The input is empty")])
def test_a_file_without_the_header_is_refused(yoin, sales, option, text, cause):
    Path("side").write_text(text)
    assert f"In {option}: {cause}" in yoin(f"forecast sales.csv {option} side", status=1).err
