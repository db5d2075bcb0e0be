"""What a forecast and its tests say, in numbers and in words. The terminal, the pictures and the page only format it.

`forecast.Results` holds it all. `past/` has the one table of past forecasts, which the backtest and `evaluate` both
fill, and every score and verdict; `future/` has the forecast's own numbers; `explanation/` says what drives them.
"""
