"""Past forecasts beside their outcomes, in one table; and from it every baseline, score and verdict."""
