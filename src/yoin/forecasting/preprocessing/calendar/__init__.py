"""The calendar's effects: holidays, events with their run-up and aftermath, and the trading days of a month.

Every regressor is made by the day and averaged over the days that a row spans, so days, weeks and months share one
regression. A term of it is an event's dates, spread by a shape. `effects.find_events` is the way in.

    catalogue, shapes -> almanac        what may be found
    scales, month_lengths, common       the series as the search gets it, and the table's prior
    search: screening -> regression (design, sweeping) -> noise, and at last weighing (evidence)
    found                               the terms in words
"""
