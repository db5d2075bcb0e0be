"""Boltzmann machines.

The `general` machine learns in `cycles` of `gibbs` sampling, and the `restricted` one by `contrastive_divergence`.
Their `base` samples, completes and scores patterns, with the sums over states of `partition`.
"""
