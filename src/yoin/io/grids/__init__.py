"""From a `grid` of cells to a table: `layout` finds it, with the help of `headers` and `rows`."""
