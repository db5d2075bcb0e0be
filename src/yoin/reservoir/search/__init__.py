"""The choice of a reservoir's hyperparameters, its training noise and its ridge, by trial on held-out rows."""
