"""Hopfield memories, and annealing on the same energy.

The estimator is in `network`. It turns patterns into rows of +-1 (`coding`) and keeps them in a `memory`, by one of the
`rules`, which `rule_selection` may pick. Recall runs in `dynamics`, or for real values in `softmax`.
`annealing` is separate. It takes `problems` in several forms, and its kernel is in `metropolis`.
"""
