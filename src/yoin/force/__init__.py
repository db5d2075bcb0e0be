"""FORCE learning: chaotic networks, tamed by recursive least squares while they run."""
