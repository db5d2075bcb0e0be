"""Unusual days of a daily job. None may lose a row, count one twice, or forget one that was wrong."""

import csv
import io
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import yoin as package
from yoin.io.atomic import replacing, write_whole

DAYS = pd.date_range("2024-06-01", "2024-07-18").strftime("%Y-%m-%d")
SUMS = "--freq D --aggregate sum"


def history(name=None):
    series = package.load("m").results().series
    return next(each for each in series if name in (None, each.name)).history.tolist()


@pytest.fixture
def send(yoin):
    """Run the job on a file with the first file's header and these rows."""

    def run(rows, options="", status=0, header=None):
        Path("new.csv").write_text("\n".join([header or Path("old.csv").read_text().split("\n")[0], *rows.split(";")]))
        return yoin(f"forecast new.csv --model m --save m {options}", status)

    return run


@pytest.fixture
def start(yoin):
    def run(header, rows, options="", status=0):
        Path("old.csv").write_text("\n".join([header, *rows]))
        return yoin(f"forecast old.csv --save m {options}", status)

    return run


def two_items(template="{item},{day},{value}"):
    pairs = ((item, day) for day in DAYS for item in "ab")
    return [template.format(item=item, day=day, value=20 + n % 7, n=100 + n) for n, (item, day) in enumerate(pairs)]


class TestOrders:
    @pytest.fixture(autouse=True)
    def model(self, start):
        rows = [f"{100 + n},{day},4" for n, day in enumerate(DAYS)]
        start("order,date,qty", [*rows, "1,2024-07-19,1", "2,2024-07-19,2"], f"--target qty {SUMS}")

    def test_orders_that_differ_only_in_an_unused_column_are_different(self, send):
        later = "3,2024-07-19,1;4,2024-07-19,2;5,2024-07-19,3"
        assert "already has other rows, one that differs only in order:" in send(later, status=1).err
        for _ in range(2):
            send(later, "--append")
            assert history()[-1] == 9

    def test_a_file_with_other_columns_is_matched_on_those_that_both_have(self, send):
        send("2024-07-19,1,web;2024-07-19,2,shop;2024-07-19,3,web", header="date,qty,channel")
        send('web,2024-07-19,1,1.0;web,2024-07-19,2,"2,0";web,2024-07-19,3,7', header="Channel,date,qty,ORDER")
        assert history()[-1] == 6

    def test_with_append_only_a_whole_file_that_came_before_is_left_out(self, send, yoin):
        assert "just like stored ones" in send("2024-07-19,2", "--append", header="date,qty").err
        yoin("forecast old.csv --model m --save m --append")
        assert history()[-2:] == [4, 5]

    def test_a_file_that_was_replaced_can_be_appended_again(self, send):
        send("3,2024-07-19,7", "--append")
        send("4,2024-07-19,1", "--replace")
        send("3,2024-07-19,7", "--append")
        assert history()[-1] == 8


def test_migrated_transactions_are_matched_on_the_columns_that_were_kept():
    model = package.load(Path(__file__).parents[1] / "persistence" / "format_1" / "forecasters" / "aggregation.yoin")
    stored = model.observations_.rows
    last = pd.DataFrame({"value": stored.values[-2:, 0], "order": [1, 2]}, stored.times[-2:].view("M8[us]"))
    last = last.rename(columns={"value": model.columns_.targets[0]}).rename_axis(model.columns_.time[0]).reset_index()
    for how in (None, "append"):
        assert len(model.update(last, how=how).observations_.rows) == len(stored)


class TestOverwriting:
    @pytest.fixture(autouse=True)
    def model(self, start):
        start("item,date,sales", two_items(), "--id item")

    @pytest.mark.parametrize(
        "change",
        [lambda t: t[-6:], lambda t: t[t["item"] == "a"], lambda t: t.rename(columns={"sales": "cost"})],
        ids=["times", "series", "column"],
    )
    def test_a_save_that_would_lose_rows_stops(self, yoin, change):
        before = Path("m").read_bytes()
        change(pd.read_csv("old.csv")).to_csv("today.csv", index=False)
        printed = yoin("forecast today.csv --id item --save m", 1)
        assert "give --model m to add to that model, or --overwrite" in printed.err
        assert (printed.out, Path("m").read_bytes()) == ("", before)
        yoin("forecast today.csv --id item --save m --overwrite")
        assert Path("m").read_bytes() != before

    def test_a_day_that_makes_no_model_by_itself_gets_the_same_advice(self, yoin):
        pd.read_csv("old.csv")[-2:].to_csv("today.csv", index=False)
        assert "give --model m" in yoin("forecast today.csv --save m", 1).err

    def test_a_save_from_another_model_stops_too(self, yoin):
        pd.read_csv("old.csv")[-6:].to_csv("today.csv", index=False)
        yoin("forecast today.csv --id item --save other")
        assert "--overwrite" in yoin("forecast today.csv --model other --save m", 1).err

    def test_a_refit_on_all_the_rows_and_more_goes_ahead(self, start):
        start("item,date,sales", [*two_items("{item},{day},{n}"), "a,2024-07-19,5"], "--id item")
        assert history("a")[-1] == 5


class TestBadRows:
    @pytest.mark.parametrize("bad", ["2024-07-l9", "", "2024-17-19"])
    def test_a_bad_date_is_named_until_its_row_is_corrected(self, start, send, bad):
        start("item,date,sales", two_items(), "--id item")
        send(f"a,{bad},50;b,2024-07-19,20", status=3)
        for day in (20, 21):  # an ordinary row may have the same value
            assert f"had {bad!r} for its time" in send(f"a,2024-07-{day},50;b,2024-07-{day},20", status=3).err
        send("a,2024-07-19,50")
        assert history("a")[-3:] == [50, 50, 50]

    def test_a_bad_date_after_all_others_is_corrected_by_its_file(self, start, send):
        start("item,date,sales", two_items(), "--id item")
        for _ in range(2):
            send("a,2024-07-19,40;a,2024-07-2O,50", status=3)
        send("a,2024-07-19,40;a,2024-07-20,50")
        assert history("a")[-2:] == [40, 50]

    @pytest.mark.parametrize(("row", "cell"), [("a,2024-07-l9,50", "2024-07-l9"), ("a,2024-07-19,ERR", "ERR")])
    def test_naming_its_cell_as_missing_gives_it_up(self, start, send, row, cell):
        start("item,date,sales", two_items(), "--id item")
        send(f"{row};b,2024-07-19,20", status=3)
        send("a,2024-07-20,30;b,2024-07-20,20", f"--missing {cell}")
        np.testing.assert_array_equal(history("a")[-2:], [np.nan, 30])

    def test_an_empty_cell_does_not_correct_a_bad_one(self, start, send):
        start("item,date,sales", two_items(), "--id item")
        send("a,2024-07-19,5?0", status=3)
        assert "'5?0'" in send("a,2024-07-19,", status=3).err

    def test_another_order_does_not_correct_a_bad_quantity(self, start, send):
        start("item,date,qty", two_items(), f"--id item {SUMS}")
        send("a,2024-07-19,5?0;b,2024-07-19,20", status=3)
        assert "'5?0'" in send("a,2024-07-19,7", status=1).err
        assert "'5?0'" in send("a,2024-07-19,7", "--append", status=3).err
        send("a,2024-07-19,500;b,2024-07-19,20", "--append")
        assert (history("a")[-1], history("b")[-1]) == (507, 20)

    @pytest.mark.parametrize("options", ["", "--append"])
    @pytest.mark.parametrize("bad", ["7,a,2024-07-19,5?0", "7,a,2024-07-l9,500"])
    def test_an_order_number_shows_which_row_is_corrected(self, start, send, options, bad):
        start("order,item,date,qty", two_items("{n},{item},{day},{value}"), f"--id item --target qty {SUMS}")
        send(f"{bad};8,b,2024-07-19,20", status=3)
        send("9,a,2024-07-20,500", status=3)
        send("7,a,2024-07-19,500", options)
        assert history("a")[-2:] == [500, 500]


@pytest.mark.parametrize("options", ["", "--replace"])
@pytest.mark.parametrize("layout", ["", SUMS, "--time none --target sales"])
def test_an_outcome_with_an_empty_input_keeps_the_plan(start, send, layout, options):
    if options and "none" in layout:
        options = "--append"
    rows = [f"{day},{int(n % 5 == 0)},{100 + 80 * (n % 5 == 0) + n % 3}" for n, day in enumerate(DAYS)]
    plan = ["2024-07-19,1,", "2024-07-20,0,", "2024-07-21,1,"]
    whole = start("date,promo,sales", [*rows, "2024-07-19,1,181", *plan[1:]], f"--inputs promo {layout}")
    start("date,promo,sales", rows + plan, f"--inputs promo {layout} --overwrite")
    for _ in range(1 if "none" in layout else 2):
        assert send("2024-07-19,,181", options).out == whole.out


class TestOptionsThatAddUp:
    @pytest.fixture(autouse=True)
    def model(self, start):
        rows = [f"{day},{50 + n % 7}" for n, day in enumerate(DAYS)]
        start("date,sales", [*rows[:-2], "2024-07-17,-999", rows[-1]], "--missing -999 --ignore 2024-06-03")

    def test_codes_add_up_and_none_clears_them(self, send):
        send("2024-07-19,-999;2024-07-20,-1;2024-07-21,52", "--missing -1")
        np.testing.assert_array_equal(history()[-5:], [np.nan, 55, np.nan, np.nan, 52])
        send("2024-07-22,53", "--missing none --missing -1")
        np.testing.assert_array_equal(history()[-6:], [-999, 55, -999, np.nan, 52, 53])

    def test_a_row_that_is_sent_again_with_its_code_named_is_cleared(self, send):
        send("2024-07-19,-200;2024-07-20,52")
        send("2024-07-19,-200", "--missing -200")
        np.testing.assert_array_equal(history()[-3:], [55, np.nan, 52])

    def test_stretches_add_up_and_none_clears_them(self, send):
        for _ in range(2):
            send("2024-07-19,50", "--ignore 2024-06-10:2024-06-12")
        assert package.load("m").ignore == [("2024-06-03", "2024-06-03"), ("2024-06-10", "2024-06-12")]
        send("2024-07-19,50", "--ignore none")
        assert package.load("m").ignore is None


def test_a_known_series_is_never_taken_for_a_total(start, send):
    names = ["Day pass", "Week pass", "Annual pass"]
    start(
        "ticket,date,sold", [f"{name},{day},{5 + n % 3}" for n, day in enumerate(DAYS) for name in names], "--id ticket"
    )
    today = pd.DataFrame({"ticket": names, "date": "2024-07-19", "sold": [2, 1, 3]})
    assert package.load("m").update(today).results().series[2].history[-1] == 3
    send("Day pass,2024-07-19,2;Week pass,2024-07-19,1;Annual pass,2024-07-19,3")
    assert history("Annual pass")[-1] == 3


@pytest.mark.parametrize("aggregation", [{}, {"freq": "h", "aggregate": "mean"}])
@pytest.mark.parametrize("step", ["h", "30min"])
def test_the_hour_that_comes_twice_may_arrive_row_by_row(step, aggregation):
    times = pd.date_range(end="2024-10-27 03:30", periods=60, freq=step, tz="Europe/Berlin").floor(
        step, ambiguous="infer"
    )
    table = pd.DataFrame({"time": times.tz_localize(None), "load": 50.0 + np.arange(60)})
    model = package.Forecaster(timezone="Europe/Berlin", **aggregation).fit(table[:53])
    for row in range(53, 60):
        model.update(table[row : row + 1]).update(table[row : row + 1])  # a job may be run again
    model.update(table[50:])
    assert model.observations_.rows.values[:, 0].tolist() == table["load"].tolist()
    assert model.observations_.rows.instants.tolist() == times.as_unit("us").asi8.tolist()


def test_two_equal_readings_in_that_hour_are_two_rows(start, send):
    hours = pd.date_range(end="2024-10-27 01:00", periods=60, freq="h")
    start("time,load", [f"{hour},{50 + n % 24}" for n, hour in enumerate(hours)], "--timezone Europe/Berlin")
    for row in ("02:00,7", "02:00,7", "03:00,9"):
        send(f"2024-10-27 {row}")
    assert history()[-4:] == [61, 7, 7, 9]


@pytest.mark.parametrize("options", ["", "--horizon 7"])
@pytest.mark.parametrize("planned", [0, 2])
def test_one_short_plan_takes_its_usual_inputs_and_cuts_no_horizon(start, planned, options):
    promos = [int(n in (2, 3, 9, 17, 22, 30, 31, 38, 44)) for n in range(len(DAYS))]
    rows = [f"{item},{DAYS[n]},{promo},{50 + 50 * promo + n % 2}" for n, promo in enumerate(promos) for item in "ab"]
    rows += [f"{item},2024-07-{19 + n},1," for item, count in (("a", 7), ("b", planned)) for n in range(count)]
    printed = start("item,date,promo,sales", rows, f"--id item --inputs promo --totals {options}")
    assert "take their usual values: b." in printed.err
    forecast = pd.read_csv(io.StringIO(printed.out)).groupby("series")["forecast"].apply(list)
    assert forecast["a"] == pytest.approx([100] * 7, rel=0.1)
    assert forecast["b"] == pytest.approx([100] * planned + [50] * (7 - planned), rel=0.1)
    assert len(history("b")) == len(DAYS)


@pytest.mark.parametrize(
    "option", ["--target z", "--target y,z", "--inputs z", "--id y", "--observed y", "--time none"]
)
def test_a_column_cannot_change_its_role(start, send, option):
    start("date,y,z", [f"{day},{n % 7},{n % 5}" for n, day in enumerate(DAYS)], "--target y --observed z")
    assert f"not fitted with this {option}:" in send("2024-07-19,1,2", option, status=1).err
    send("2024-07-19,1,2", "--target Y --observed z --time date")


def test_a_horizon_for_one_run_leaves_the_saved_model_with_its_own(start, send):
    start("date,y", [f"{day},{n % 7 + n % 5}" for n, day in enumerate(DAYS)], "--horizon 30")
    assert len(send("2024-07-19,3", "--horizon 2").out.splitlines()) == 1 + 2
    model = package.load("m")
    assert model.horizon == len(model.forecast()) == 30


@pytest.mark.parametrize("name", ["a\r=1+1", "a\r\n=1+1", 'a"\r\nb"'])
def test_an_id_with_a_line_break_stays_one_cell(yoin, name):
    pd.DataFrame({"item": name, "date": DAYS, "sales": 5}).to_parquet("odd.parquet")
    yoin("forecast odd.parquet --id item --horizon 2 --out next.csv")
    with open("next.csv", newline="") as file:
        assert [row[0] for row in csv.reader(file)] == ["series", name, name]


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="it needs a signal that cannot be caught")
def test_the_next_run_removes_the_draft_that_a_killed_one_left(tmp_path):
    code = (
        "import os, sys; from yoin.io.atomic import write_whole as w; w(sys.argv[1], lambda _: os.kill(os.getpid(), 9))"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path / "m"], check=False)
    write_whole(tmp_path / "other", b"")
    assert len(list(tmp_path.glob(".yoin-*.part"))) == 1
    write_whole(tmp_path / "m", b"")
    assert sorted(os.listdir(tmp_path)) == ["m", "other"]


def test_a_run_that_is_only_slow_still_writes_its_file(tmp_path):
    with replacing({tmp_path / "m": b"slow"}):
        write_whole(tmp_path / "m", b"quick")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"slow"]


def test_a_model_remembers_which_rows_to_keep_and_what_a_dash_means(start, send):
    start("item,date,sales", two_items(), "--where item=b --dash zero")
    send("a,2024-07-19,5;b,2024-07-19,-")
    assert history()[-2:] == [24, 0]
    send("b,2024-07-20,7", "--where Item=B")
    assert "not fitted with this --where item" in send("a,2024-07-21,5", "--where item=a", status=1).err
    send("a,2024-07-21,5", "--where none")
    assert history()[-3:] == [0, 7, 5]
