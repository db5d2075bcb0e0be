"""The compiled loops, the layers in the form that they take, and the cutting of sequences to fill their lanes."""
