"""GeneRec and its relatives: networks that learn from the difference between two phases of activity.

Each kind has a folder: `layered` (GeneRec itself), `boltzmann`, `leabra`, `kinase` and `predictive`. The files beside
them are what several kinds share.
"""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]  # of float32 or float64, as the model works
Auto = Literal["auto"]
RandomState = int | np.random.Generator | np.random.RandomState | None
