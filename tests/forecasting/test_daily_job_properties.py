"""A daily job with every kind of day, beside a plain ledger of what was sent."""

from itertools import count

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import yoin

ROLES = {"time": "date", "target": "sales", "id": "item", "inputs": "promo"}
COLUMNS = ["order", "item", "date", "promo", "sales"]
HORIZON, CODE = 2, -999


def date(day):
    return f"{pd.Timestamp('2024-03-01') + pd.Timedelta(days=day):%Y-%m-%d}"


class Job:
    """The ledger has a row for each order, or each item and day. A file sends some of its rows as they stand."""

    def __init__(self, are_orders):
        self.are_orders, self.numbers = are_orders, count(1)
        self.ledger, self.plans, self.slips = {}, {}, {}
        self.items, self.today = ["steady", "a", "b"], -1
        first = [row for _ in range(20) for row in self.next_day()]
        aggregation = {"freq": "D", "aggregate": "sum"} if are_orders else {}
        self.model = yoin.Forecaster(horizon=HORIZON, reservoir=False, **aggregation)
        self.model.fit(self.whole(), **ROLES)
        self.last_file = first[-3:], None

    def sale(self, item, day):
        number = next(self.numbers)
        promo = self.plans.setdefault((item, day), int(number % 4 == 0))
        self.ledger[number] = {
            "order": number,
            "item": item,
            "date": date(day),
            "promo": promo,
            "sales": 20 + number / 8,
        }
        return dict(self.ledger[number])

    def plan(self, item, day, promo):
        self.plans[item, day] = promo
        return {"item": item, "date": date(day), "promo": promo}

    def next_day(self, planning=None):
        self.today += 1
        rows = [self.sale(item, self.today) for item in self.items for _ in range(1 + self.are_orders)]
        ahead = range(self.today + 1, self.today + 1 + HORIZON)
        return rows + [self.plan(item, day, int(day % 5 == 0)) for item in planning or self.items for day in ahead]

    def whole(self):
        """All that was sent and not replaced, in order of time."""
        sold = {(row["item"], row["date"]) for row in self.ledger.values()}
        plans = [{"item": item, "date": date(day), "promo": promo} for (item, day), promo in self.plans.items()]
        rows = [*self.ledger.values(), *(plan for plan in plans if (plan["item"], plan["date"]) not in sold)]
        table = pd.DataFrame(rows, columns=COLUMNS).sort_values("date", kind="stable", ignore_index=True)
        return table if self.are_orders else table.drop(columns="order")

    def send(self, rows, how=None):
        table = pd.DataFrame(rows, columns=COLUMNS)
        self.model.update(table if self.are_orders else table.drop(columns="order"), how=how)
        self.last_file = rows, how

    def ordinary_day(self, pick):
        self.send(self.next_day())

    def day_with_empty_inputs(self, pick):
        planned = {item for item in self.items if (item, self.today + 1) in self.plans}
        rows = self.next_day()
        self.send([row | {"promo": None} if "sales" in row and row["item"] in planned else row for row in rows])

    def day_with_one_plan(self, pick):
        self.send(self.next_day(planning=["steady"]))

    def new_item(self, pick):
        self.items.append(f"new {self.today}")
        self.ordinary_day(pick)

    def item_ends(self, pick):
        self.items = self.items[:1] + self.items[2:]
        self.ordinary_day(pick)

    def day_with_slip(self, pick):
        rows = self.next_day()
        if own := [row for row in rows if "sales" in row and row["item"] != "steady"]:
            row, slip = pick(own), pick([{"sales": "5?0"}, {"date": "2024-03-l9"}, {"date": ""}, {"sales": CODE}])
            if slip != {"sales": CODE}:
                self.slips[row["order"]] = dict(row)
            row.update(slip)
            self.ledger[row["order"]] = dict(row)
        self.send(rows)

    def slip_corrected(self, pick):
        if self.slips:
            row = self.slips.pop(pick(sorted(self.slips)))
            self.ledger[row["order"]] = row
            self.send([row])

    def value_corrected(self, pick):
        sound = [row for row in self.ledger.values() if row["item"] == "steady"]
        row = pick(sound)
        row["sales"] += 1 / 64
        rows = [dict(other) for other in sound if other["date"] == row["date"]]
        self.send(rows, "replace" if self.are_orders else None)

    def late_order(self, pick):
        if self.are_orders:
            self.send([self.sale("steady", pick(range(self.today)))], "append")

    def same_file_again(self, pick):
        self.send(*self.last_file)

    def option_changed(self, pick):
        name, on, off = pick([("totals", True, False), ("missing", CODE, None), ("ignore", [(date(3), date(5))], None)])
        self.model.set_params(**{name: off if getattr(self.model, name) else on})
        self.same_file_again(pick)


KINDS = [
    *("ordinary_day", "day_with_empty_inputs", "day_with_one_plan", "new_item", "item_ends", "day_with_slip"),
    *("slip_corrected", "value_corrected", "late_order", "same_file_again", "option_changed"),
]


def check(job):
    fresh = yoin.Forecaster(**job.model.get_params()).fit(job.whole(), **ROLES)
    found, expected = job.model.results(), fresh.results()
    assert found.failures.keys() == expected.failures.keys()
    assert_frame_equal(
        *(each.table().sort_values(["series", "time"], ignore_index=True) for each in (found, expected)), rtol=1e-9
    )

    spoilt = {row["item"] for row in job.slips.values()}
    assert spoilt <= job.model.failures_.keys()
    sent = pd.DataFrame([row for row in job.ledger.values() if row["item"] not in spoilt]).astype({"sales": float})
    sums = sent[sent["sales"] != job.model.missing].groupby("item")["sales"].sum()
    kept = job.model.observations_
    for item, total in sums.items():
        assert np.nansum(kept.of(kept.ids.index(item)).values) == total


@pytest.mark.parametrize("are_orders", [False, True], ids=["readings", "orders"])
@settings(max_examples=4, phases=[Phase.generate])  # shrinking would take minutes
@given(kinds=st.permutations([*KINDS, "day_with_slip", "option_changed"]), data=st.data())
def test_after_each_step_the_model_equals_a_fresh_fit_and_has_every_row(tmp_path, are_orders, kinds, data):
    job = Job(are_orders)
    for kind in kinds:
        getattr(job, kind)(lambda choices: choices[data.draw(st.integers(0, len(choices) - 1))])
        yoin.save(job.model, tmp_path / "model")
        job.model = yoin.load(tmp_path / "model")
        check(job)
