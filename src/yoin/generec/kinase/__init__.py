"""The spiking kinase network: the estimator is in `network`, which runs `trials` in the compiled `kernel`."""
