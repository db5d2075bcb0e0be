"""Files in and out. `tables.read_table` is the way in, and takes these steps:

1. `formats` turns the file's bytes, within the `limits`, into a table or into a grid of cells.
2. `grids` finds the table in a grid.
3. `totals` drops the rows that only add up others.

The cells are still text then. `numbers`, `dates` and `labels` read them, and `columns` says what a column holds.
`features`, `patterns` and `graphs` read the input of one command each. `csv_out` and `atomic` write.
"""
