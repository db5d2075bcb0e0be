"""Read a table's times. `timestamps` reads one column, and `split_dates` a time that is spread over several."""
