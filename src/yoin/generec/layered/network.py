"""A layered network's weights and settings."""

from dataclasses import dataclass
from itertools import accumulate, pairwise

from yoin.generec import Array


@dataclass
class LayeredNetwork:
    """In the lists here, index 0 is the first layer above the input. The equations are in `settling.py`."""

    sizes: list[int]  # the input's, and then each layer's
    parameters: Array  # the weights, any separate backward weights and the biases, end to end
    present: Array | None  # whether each separate backward weight exists; None ties them to the forward ones
    centres: list[float]
    output: str  # "softmax", "logistic" or "identity"
    top_down: float
    free_sweeps: int  # on the fixed budget, before the phases part
    inhibition: float | None = None  # the hidden layers' mean activity
    tolerance: float | None = None  # None settles on the fixed budget
    max_sweeps: int = 200

    @property
    def kinds(self) -> list[str]:
        return ["inhibited" if self.inhibition else "logistic"] * (len(self.sizes) - 2) + [self.output]

    @property
    def weights(self) -> list[Array]:
        return self.matrices(self.parameters, self.starts()[0])

    @property
    def backward(self) -> list[Array]:
        """Shaped like `weights[1:]`."""
        return self.matrices(self.parameters, self.starts()[1])[1:]

    @property
    def biases(self) -> list[Array]:
        return [self.parameters[start:end] for start, end in pairwise(self.starts()[2])]

    def matrices(self, flat: Array, starts: list[int]) -> list[Array]:
        """Views, shaped like the weights, of an array that is laid out as the parameters."""
        places = zip(starts, pairwise(self.sizes), strict=False)
        return [flat[start : start + rows * columns].reshape(rows, columns) for start, (rows, columns) in places]

    def starts(self) -> tuple[list[int], list[int], list[int]]:
        """Where each layer's weights, backward weights and biases start among the parameters, and last, end."""
        weights = [0, *accumulate(rows * columns for rows, columns in pairwise(self.sizes))]
        shift = 0 if self.present is None else len(self.present)
        backward = [0, *(start + shift for start in weights[1:])]
        return weights, backward, list(accumulate(self.sizes[1:], initial=backward[-1]))
