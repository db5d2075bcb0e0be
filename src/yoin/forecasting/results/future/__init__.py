"""The forecast as it is asked for: by step, summed over time, as sample paths, and with adjustments."""
