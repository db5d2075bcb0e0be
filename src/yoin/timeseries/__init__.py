"""From a table to a `Panel` of regular series, in three stages.

1. `layout` decides which column is what.
2. `parsing` reads the cells into `observations`, and their times with `times`. `notation` remembers how they were
   written, and `merging` adds later rows.
3. `panel` makes the series regular, each on one of the `calendars`.

Here a "place" is a position in an array or a list, and a "row" of a calendar counts its periods.
"""
