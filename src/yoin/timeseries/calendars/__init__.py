"""Regular `grids` of times, the `frequency` that a set of times keeps, and what a date alone tells of a day."""
