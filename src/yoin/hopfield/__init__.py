"""Hopfield memories, and annealing on the same energy."""
