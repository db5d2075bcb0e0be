"""Make the observations regular.

`placing` gives each row its place on a calendar, which its times keep or `resampling` imposes. `regular` fills in the
absent rows, `panel` holds the result, and `totals` adds sums of series.
"""
