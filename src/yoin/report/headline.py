"""The top of the page: what to expect, for a reader who does not forecast."""

import numpy as np

from yoin.forecasting.results.outlook import Outlook
from yoin.forecasting.results.overview import SeriesOverview
from yoin.forecasting.results.wording import amount, percent, periods, when


def headline_of(series: SeriesOverview, outlook: Outlook, level: float, basis: str) -> tuple[str, list[str]]:
    """The headline, and the sentences under it. `basis` is what the change is from."""
    horizon, has_range = len(series.values), outlook.high > outlook.low
    precision = (outlook.high - outlook.low) / 2 if has_range else np.inf
    about, span = f"about {amount(outlook.expected, precision)}", periods(series.timeline, horizon)
    if horizon == 1:
        headline = f"Expect {about} in the next {span}"
    else:
        headline = f"Expect {about if outlook.is_sum else f'an average of {about}'} over the next {span}"
    first, last = (when(series.timeline, series.end + step) for step in (0, horizon - 1))
    lines = [f"That is for {first}." if horizon == 1 else f"That is from {first} to {last}."]
    if not np.isnan(outlook.change):
        difference = f"{percent(outlook.change)} {'above' if outlook.change > 0 else 'below'}"
        lines.append(f"It is {'level with' if abs(outlook.change) < 0.0005 else difference} {basis}.")
    if has_range:
        low, high = amount(outlook.low, precision), amount(outlook.high, precision)
        lines.append(f"There is a {level:g}% chance that it lies between {low} and {high}.")
    if not np.isnan(outlook.unadjusted):
        lines.append(f"Before your adjustments it was {amount(outlook.unadjusted, precision)}.")
    return headline, lines
