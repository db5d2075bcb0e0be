"""What is settled once for a series, at the first origin of its backtest, and then kept for every forecast."""

from typing import NamedTuple

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin._base.ragged import taken
from yoin.forecasting.models import specialists
from yoin.forecasting.models.direct.learner import suitability
from yoin.forecasting.models.nonlinear import SETTINGS
from yoin.forecasting.preprocessing.batch import Batch
from yoin.forecasting.preprocessing.origins import Origins


class Plan(NamedTuple):
    specialists: Bools  # (series, KINDS): which of them run
    loop_settings: Floats  # (series, LOOPS, SETTINGS): what the search found for those that do
    reaches: Ints  # (series,): the furthest step that the direct learner learns, or 0 if it does not run
    suitabilities: Floats  # (series,): the most weight that it may have


def empty_plan(count: int) -> Plan:
    return Plan(
        specialists=np.zeros((count, len(specialists.KINDS)), dtype=np.bool_),
        loop_settings=np.zeros((count, len(specialists.LOOPS), SETTINGS)),
        reaches=np.zeros(count, dtype=np.int64),
        suitabilities=np.zeros(count),
    )


def plan_of(origins: Origins) -> Plan:
    """For every series of the batch. `origins` are in order, by series and then by time."""
    batch, firsts = origins.batch, origins.select(np.unique(origins.series, return_index=True)[1])
    plan = empty_plan(len(batch.layout))
    plan.specialists[firsts.series] = np.column_stack([kind.suits(firsts) for kind in specialists.KINDS])
    plan.suitabilities[firsts.series] = suitability(firsts)
    plan.reaches[plan.suitabilities > 0] = batch.horizon
    plan = with_helpers(batch, taken(plan, slice(batch.targets)))
    for place, kind in enumerate(specialists.LOOPS):
        if len(chosen := np.flatnonzero(plan.specialists[firsts.series, specialists.KINDS.index(kind)])):
            plan.loop_settings[firsts.series[chosen], place] = kind.searched(firsts.select(chosen))
    return plan


def with_helpers(batch: Batch, plan: Plan) -> Plan:
    """The targets' plan, and then the observed inputs', which only join in the kinds that forecast a group."""
    leaders = np.searchsorted(batch.groups[: batch.targets], batch.groups[batch.targets :])
    is_joint = [kind in specialists.JOINT for kind in specialists.KINDS]
    return Plan(
        specialists=np.vstack([plan.specialists, plan.specialists[leaders] & is_joint]),
        loop_settings=np.vstack([plan.loop_settings, plan.loop_settings[leaders]]),
        reaches=np.append(plan.reaches, np.zeros_like(leaders)),
        suitabilities=np.append(plan.suitabilities, np.zeros(len(leaders))),
    )
