"""Leabra sees pairs of lines, with no teacher, and finds the single lines. Its weights are drawn to lines.png."""

import numpy as np

import yoin
from yoin.generec.tasks import lines

pairs, single = lines(2), lines(1)
model = yoin.LeabraNetwork(20, learning_rate=0.08).fit(pairs)

fields = model.weights_["input", "hidden 1"].T  # each hidden unit's weights from the grid
likeness = np.corrcoef(single, fields)[: len(single), len(single) :]
print(f"Each line has a hidden unit whose weights correlate with it by {likeness.max(axis=1).min():.2f} or more.")
yoin.plot.patterns(fields, (5, 5)).savefig("lines.png", dpi=80)
