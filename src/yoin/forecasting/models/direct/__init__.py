"""The direct learner, which learns all the steps of a long series' forecast from examples in its own past.

`pools` lays out the series that learn together. `filters` run once over them, `features` reads those at any origin and
step, with the `analogues` and the `inputs`, and `readout` regresses the outcomes on that. `learner` ties them together.
"""
