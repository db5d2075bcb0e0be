"""Units of time. A time is a whole number of microseconds from 1970, as NumPy's `datetime64[us]` counts them."""

import numpy as np

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY
NO_TIME = np.iinfo(np.int64).min  # NaT, seen as an integer
