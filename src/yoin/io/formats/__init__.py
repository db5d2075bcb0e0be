"""A reader for each kind of file.

`containers` gives a file's bytes, out of any gzip or zip. `arrow` (Parquet) and `records` (JSON) make a table of them
at once, while `delimited` and `workbooks` make a grid of cells, in which the table has yet to be found.
"""
