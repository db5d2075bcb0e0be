"""Why a series and its forecast are as they are: components, effects, and the rows that nothing explains."""
