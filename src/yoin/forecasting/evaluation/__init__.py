"""Test the forecaster on a table's own past, with a fresh fit for each cutoff.

`evaluate` takes these steps: `whole_table` reads the table once, `windows` chooses the cutoffs, `refitting` sends the
rows up to each through the pipeline, and `rows` puts those forecasts beside the outcomes and any `comparison`. That is
the table of past forecasts, from which `results` makes every score.

A row is named by three numbers: `series` is a place in the panel, `seen` is how many of that series' rows the fit saw,
and `row` is the one that was forecast.
"""
