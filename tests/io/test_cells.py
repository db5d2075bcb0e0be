import numpy as np
import pandas as pd

from yoin.io.cells import digests


def test_a_cells_digest_is_the_same_whether_or_not_the_cells_recur():
    cells = pd.Series(["SO-1", "so-2", "7.0", "1,50", "n/a", "Nº 3", "2024-01-01 00:00:00"])
    alike = pd.Series(["so-1", "SO-2", "7", "1.5", None, "no 3", "2024-01-01"] * 2)
    np.testing.assert_array_equal(digests(alike), np.tile(digests(cells), 2))
    assert len(set(digests(cells))) == len(cells)
