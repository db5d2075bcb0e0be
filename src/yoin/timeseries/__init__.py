"""From a table to a `Panel` of regular series, in three stages.

1. `layout` decides which column is what.
2. `parsing` reads the cells into `observations`, with `times`, `ids` and `inputs`. It stops where the `unused` columns
   show that a plain reading would be wrong. `notation` and `codes` remember how the cells were written, and `updating`
   adds later rows. `intake` takes a table through these two stages.
3. `panel` makes the series regular, each on one of the `calendars`.

Here a "place" is a position in an array or a list, and a "row" of a calendar counts its periods. A row's "owner"
is the place of its id.
"""
