"""Forecasts of time series with no tuning, and recurrent networks that learn without backpropagation."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from yoin._version import __version__ as __version__

if TYPE_CHECKING:
    from yoin import datasets as datasets
    from yoin import metrics as metrics
    from yoin import plot as plot
    from yoin import report as report
    from yoin.errors import InputError as InputError
    from yoin.errors import RunError as RunError
    from yoin.errors import YoinError as YoinError
    from yoin.force.innate import InnateNetwork as InnateNetwork
    from yoin.force.rate import ForceNetwork as ForceNetwork
    from yoin.force.spiking import SpikingForceNetwork as SpikingForceNetwork
    from yoin.forecasting.evaluation.evaluate import evaluate as evaluate
    from yoin.forecasting.forecaster import Forecaster as Forecaster
    from yoin.generec.boltzmann.general import BoltzmannMachine as BoltzmannMachine
    from yoin.generec.boltzmann.restricted import RestrictedBoltzmannMachine as RestrictedBoltzmannMachine
    from yoin.generec.kinase.network import KinaseNetwork as KinaseNetwork
    from yoin.generec.layered.estimators import GeneRecClassifier as GeneRecClassifier
    from yoin.generec.layered.estimators import GeneRecRegressor as GeneRecRegressor
    from yoin.generec.leabra.network import LeabraNetwork as LeabraNetwork
    from yoin.generec.predictive.network import PredictiveNetwork as PredictiveNetwork
    from yoin.hopfield.annealing import anneal as anneal
    from yoin.hopfield.annealing import max_cut as max_cut
    from yoin.hopfield.annealing import qubo as qubo
    from yoin.hopfield.network import HopfieldNetwork as HopfieldNetwork
    from yoin.linear.ridge_estimator import Ridge as Ridge
    from yoin.linear.rls_estimator import RLS as RLS
    from yoin.persistence.files import load as load
    from yoin.persistence.files import save as save
    from yoin.persistence.locks import locked as locked
    from yoin.reservoir.classifier import ESNClassifier as ESNClassifier
    from yoin.reservoir.export.header import to_c as to_c
    from yoin.reservoir.layers.cells import ExcitatoryInhibitory as ExcitatoryInhibitory
    from yoin.reservoir.layers.nvar import NVAR as NVAR
    from yoin.reservoir.layers.reservoir import Reservoir as Reservoir
    from yoin.reservoir.regression.closed_loop import DivergenceError as DivergenceError
    from yoin.reservoir.regressor import ESNRegressor as ESNRegressor

# Names load on first use, so that `yoin --help` does not wait for Numba and scikit-learn.
_HOMES = {
    "InputError": "errors",
    "RunError": "errors",
    "YoinError": "errors",
    "InnateNetwork": "force.innate",
    "ForceNetwork": "force.rate",
    "RLS": "linear.rls_estimator",
    "SpikingForceNetwork": "force.spiking",
    "evaluate": "forecasting.evaluation.evaluate",
    "Forecaster": "forecasting.forecaster",
    "BoltzmannMachine": "generec.boltzmann.general",
    "GeneRecClassifier": "generec.layered.estimators",
    "GeneRecRegressor": "generec.layered.estimators",
    "KinaseNetwork": "generec.kinase.network",
    "LeabraNetwork": "generec.leabra.network",
    "PredictiveNetwork": "generec.predictive.network",
    "RestrictedBoltzmannMachine": "generec.boltzmann.restricted",
    "anneal": "hopfield.annealing",
    "max_cut": "hopfield.annealing",
    "qubo": "hopfield.annealing",
    "HopfieldNetwork": "hopfield.network",
    "load": "persistence.files",
    "save": "persistence.files",
    "locked": "persistence.locks",
    "ExcitatoryInhibitory": "reservoir.layers.cells",
    "ESNClassifier": "reservoir.classifier",
    "DivergenceError": "reservoir.regression.closed_loop",
    "NVAR": "reservoir.layers.nvar",
    "to_c": "reservoir.export.header",
    "ESNRegressor": "reservoir.regressor",
    "Reservoir": "reservoir.layers.reservoir",
    "Ridge": "linear.ridge_estimator",
}
_MODULES = ("datasets", "metrics", "plot", "report")
__all__ = [*_HOMES, *_MODULES]


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"yoin.{_HOMES[name]}"), name)
    if name in _MODULES or name == "dimod":  # which needs an extra, so `import *` leaves it out
        return import_module(f"yoin.{name}")
    raise AttributeError(f"module 'yoin' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
