"""yoin's annealer as a sampler for dimod, the interface of D-Wave's Ocean tools. It needs the extra `dimod`."""

from typing import Any

import numpy as np

from yoin._base.checks import positive_number, whole_number
from yoin.errors import InputError, setting
from yoin.hopfield.annealing import MAX_RESULTS, MAX_SWEEPS, anneal

try:
    import dimod
except ImportError as error:
    raise ImportError("yoin.dimod needs dimod: install yoin with its extra, as in pip install '.[dimod]'.") from error


class Sampler(dimod.Sampler):
    """Simulated annealing, for any program or composite that takes a dimod sampler.

    It also has dimod's ``sample_ising`` and ``sample_qubo``, with dimod's signs.

    Examples
    --------
    >>> from yoin.dimod import Sampler
    >>> float(Sampler().sample_ising({"a": -0.5}, {("a", "b"): 1}, seed=0).first.energy)
    -1.5
    """

    @property
    def parameters(self) -> dict[str, list[str]]:
        """The keywords of ``sample``. None depends on a property."""
        return {"num_reads": [], "num_sweeps": [], "beta_range": [], "seed": []}

    @property
    def properties(self) -> dict[str, Any]:
        """Empty, since any model will do."""
        return {}

    def sample(
        self,
        bqm: dimod.BinaryQuadraticModel,
        *,
        num_reads: int = 16,
        num_sweeps: int = 1000,
        beta_range: tuple[float, float] | None = None,
        seed: int | np.random.Generator | None = None,
        **others: Any,
    ) -> dimod.SampleSet:
        """Anneal a model, and descend to a local minimum of its energy.

        Parameters
        ----------
        bqm : dimod.BinaryQuadraticModel
            Of spins or of bits, with any labels.
        num_reads : int, default=16
            Independent runs. They go sixteen at a time, so 16 cost no more than 1.
        num_sweeps : int, default=1000
            Visits to every variable in each read.
        beta_range : (float, float), optional
            The first and the last inverse temperature. By default they follow the model.
        seed : int or Generator, optional
            By default every call gives other reads, as with dimod's own samplers.
        **others
            Ignored, with dimod's warning.

        Returns
        -------
        dimod.SampleSet
            A row for each read, with the model's labels, values and energies.
        """
        self.remove_unknown_kwargs(**others)
        reads = whole_number("num_reads", num_reads, most=MAX_RESULTS // max(1, bqm.num_variables))
        sweeps = whole_number("num_sweeps", num_sweeps, least=0, most=MAX_SWEEPS)
        if not bqm.num_variables:
            return dimod.SampleSet.from_samples((np.empty((reads, 0), np.int8), []), bqm.vartype, [bqm.offset] * reads)
        result = anneal(bqm, reads=reads, sweeps=sweeps, temperatures=_temperatures(beta_range), random_state=seed)
        return dimod.SampleSet.from_samples((result.states, result.labels), bqm.vartype, result.energies)


def _temperatures(beta_range: tuple[float, float] | None) -> tuple[float, float] | None:
    if beta_range is None:
        return None
    if np.shape(beta_range) != (2,):
        raise InputError(f"{setting('beta_range', beta_range)} is not allowed: give the first and the last.")
    first, last = (1 / positive_number("beta_range", beta) for beta in beta_range)
    return first, last
