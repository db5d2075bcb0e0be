"""An echo state network for real-valued targets."""

from copy import copy, deepcopy
from functools import partial
from typing import Any, Literal, Self, overload

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from yoin._base import Floats
from yoin._base.checks import is_auto, positive_number, shaped, whole_number
from yoin._base.fitting import all_or_nothing, starts_afresh
from yoin._base.sequences import as_sequences, input_sequences, is_several, split_like
from yoin.errors import InputError
from yoin.linear.ridge import Readout
from yoin.reservoir.estimator import EchoStateNetwork
from yoin.reservoir.kernels.short_calls import cached_stepper, plain_rows, quick_outputs
from yoin.reservoir.layers.layer import PerSequence, Sequences
from yoin.reservoir.layers.reservoir import Seed
from yoin.reservoir.layers.stacking import Layers, as_layers, stack_of
from yoin.reservoir.network import FittedNetwork
from yoin.reservoir.online import Learned, Stream, Training
from yoin.reservoir.regression.columns import ColumnRoles, TrainingRows, first_rows
from yoin.reservoir.regression.design import design, washouts
from yoin.reservoir.regression.excerpts import Excerpts
from yoin.reservoir.regression.generation import Generation
from yoin.reservoir.regression.lyapunov import exponents
from yoin.reservoir.regression.options import checked_options
from yoin.reservoir.regression.predictor import Predictor
from yoin.reservoir.regression.scoring import r_squared, scored_targets
from yoin.reservoir.regression.start_up import LazyStartUp, ages_of, with_ages
from yoin.reservoir.regression.training import ReadoutTrainer, Sums, with_range_of

MAX_STEPS = 100_000_000  # 800 MB for each output


class ESNRegressor(MultiOutputMixin, RegressorMixin, EchoStateNetwork):
    r"""An echo state network: a reservoir with a linear readout, $y_t = W_{out} r_t + c$, fitted by ridge regression.

    $$\min \sum_t \|W_{out} r_t + c - y_t\|^2 + \lambda \|W_{out}\|^2$$

    Rows are consecutive times. X is (time, features), and y is (time, outputs); either may be 1-D.
    A list of arrays is several sequences, each run from a zero state.

    Parameters
    ----------
    reservoir : Reservoir, NVAR or list of those, optional
        It is copied. A list is a stack: each layer drives the next, and the readout sees them all. By default
        it is a reservoir of 300 units whose settings are searched, or a linear model on lags if that does as well.
    tune : bool or "auto", default="auto"
        Whether to search the spectral radius, input scale, leak and bias scale, with the feedback, the noise, the
        ridge and a two-tanh cell's inhibition. If the targets are X's next rows, they are scored in closed loop.
        "auto" searches when no reservoir is given, and for an NVAR in closed loop or with `feedback=True`.
    feedback : bool or "auto", default="auto"
        Whether `fit(u, y)` feeds the last output back as a further input. Training feeds back the measured one, and
        `predict` the model's own, which is held within half the targets' range outside that range. "auto" is the
        search's choice, or else none.
    ridge : float or "auto", default="auto"
        $\lambda$. "auto" is the search's choice, or else a power of ten for each output, by generalised
        cross-validation.
    noise : float or "auto", default="auto"
        Gaussian noise on the input in training, as a share of each column's standard deviation. It steadies a closed
        loop, and makes any model less fragile. "auto" is the search's choice, or else none.
    washout : int or "auto", default="auto"
        The first steps of each sequence, left out of the fit and the score. "auto" is the time the reservoir takes to
        forget its start, up to 500 steps and a quarter of the sequence.
    scale : bool, default=True
        Whether to standardise the input's columns.
    passthrough : bool, default=False
        Whether the readout sees the input too, after the states.
    readout : {"ridge", "rls"}, default="ridge"
        "rls" learns row by row, by recursive least squares. A ridge of "auto" then means 1e-6.
    forgetting : float, default=1.0
        For "rls", the factor by which each row's weight shrinks at every later row.
    random_state : int, Generator or None, default=0
        Seeds the training noise, and the reservoir if none is given.

    Attributes
    ----------
    reservoir_ : Reservoir, NVAR or list of those
        The fitted copy, with the settings that were chosen.
    settings_ : dict
        What the search chose. `input_scale` is that before division by the root of the number of columns, and `leak`
        is the range over the units. A linear model has `lags` instead. It is empty if there was no search, which needs
        40 rows.
    held_out_errors_ : dict
        The search's error on held-out rows, in standard deviations of the targets, for the best "reservoir" and the
        best "linear" model. It is that of a simulation from the inputs, or for next rows that of one step.
    coef_ : ndarray of shape (outputs, units) or (units,)
        The readout's weights, $W_{out}$.
    intercept_ : ndarray of shape (outputs,) or float
        The readout's constant, $c$.
    ridge_ : ndarray of shape (outputs,) or float
        The penalty $\lambda$ that was used.
    washout_ : int
        How many rows at the start of each sequence the readout did not learn from.
    state_ : ndarray of shape (units,)
        The state at the end of training. After `fit(x)`, it has taken all rows but the last. With feedback, the
        last outputs follow the units.

    References
    ----------
    Jaeger and Haas (2004). Harnessing nonlinearity: predicting chaotic systems and saving energy in wireless
    communication. Science 304, 78-80.

    Examples
    --------
    >>> import yoin
    >>> x = yoin.datasets.lorenz(1200)
    >>> path = yoin.ESNRegressor().fit(x[:1000]).generate(200)
    >>> yoin.metrics.nrmse(x[1000:], path) < 0.01
    True
    """

    columns_: ColumnRoles
    sums_: Sums
    state_: Floats
    rest_: Floats | None
    lowest_: Floats
    highest_: Floats
    last_target_: Floats
    start_up_: LazyStartUp
    noise_seed_: int

    def __init__(
        self,
        reservoir: Layers | None = None,
        *,
        tune: bool | Literal["auto"] = "auto",
        feedback: bool | Literal["auto"] = "auto",
        ridge: float | Literal["auto"] = "auto",
        noise: float | Literal["auto"] = "auto",
        washout: int | Literal["auto"] = "auto",
        scale: bool = True,
        passthrough: bool = False,
        readout: Literal["ridge", "rls"] = "ridge",
        forgetting: float = 1.0,
        random_state: Seed = 0,
    ) -> None:
        self.reservoir = reservoir
        self.tune = tune
        self.feedback = feedback
        self.ridge = ridge
        self.noise = noise
        self.washout = washout
        self.scale = scale
        self.passthrough = passthrough
        self.readout = readout
        self.forgetting = forgetting
        self.random_state = random_state

    @starts_afresh
    def fit(self, X: Sequences, y: Sequences | None = None, *, inputs: Sequences | None = None) -> Self:
        """Learn the readout, after searching the settings if that is asked for.

        Parameters
        ----------
        X : array-like of shape (time, features), or a list of those
            The inputs, at evenly spaced times. A list holds separate sequences.
        y : array-like of shape (time, outputs), or a list of those, optional
            Rows with a NaN are skipped. By default each row's target is the next row of X.
        inputs : float or array-like of shape (time, columns), or a list of those, optional
            Columns whose future will be known, at the same times as X: a control signal, or a parameter. They are
            never fed back. A number is a constant. Without y, the model takes those of the row that it is to predict.

        Returns
        -------
        self
            The fitted model.
        """
        return self.partial_fit(X, y, inputs=inputs)

    @all_or_nothing
    def partial_fit(
        self, X: Sequences, y: Sequences | None = None, *, inputs: Sequences | None = None, new_sequence: bool = False
    ) -> Self:
        """Learn from further rows. The first call fixes the scaling, the washout and whatever is searched.

        Parameters
        ----------
        X, y, inputs
            As for `fit`. They continue the last sequence, unless they are lists.
        new_sequence : bool, default=False
            Whether to start from a zero state instead.

        Returns
        -------
        self
            The model, which has learned from these too.
        """
        first, several = not self.__sklearn_is_fitted__(), is_several(X)
        continues = not (first or new_sequence or several)
        series = input_sequences(self, X, reset=first)
        if first:
            self.columns_, rows = first_rows(series, X, y, inputs, several)
            network = self._begin(rows)
        else:
            rows = self.columns_.later_rows(series, y, inputs, several, self.last_target_ if continues else None)
            network = self.network()
        network = with_range_of(network, rows.targets)
        starts = self.state_[None] if continues else network.first_states(None, len(series))
        skipped = np.array([0]) if continues else washouts(rows.inputs, self.washout_, is_auto(self.washout))
        trainer = ReadoutTrainer(network, self.sums_, self.noise_scales_, self.noise_seed_, first)
        lesson = trainer.learn(rows, starts, skipped)

        self.noise_seed_ += int(self.noise_scales_.any())
        self.start_up_ = self.start_up_.extended(lesson.scaled_inputs, rows.targets, continues)
        self._keep(network, lesson.sums, lesson.readout, lesson.state, rows.targets[-1][-1].copy())
        return self

    @overload
    def predict(
        self,
        X: Sequences,
        state: ArrayLike | None = ...,
        return_state: Literal[False] = ...,
        *,
        inputs: Sequences | None = ...,
    ) -> PerSequence: ...

    @overload
    def predict(
        self,
        X: Sequences,
        state: ArrayLike | None = ...,
        *,
        return_state: Literal[True],
        inputs: Sequences | None = ...,
    ) -> tuple[PerSequence, Floats]: ...

    def predict(
        self,
        X: Sequences,
        state: ArrayLike | None = None,
        return_state: bool = False,
        *,
        inputs: Sequences | None = None,
    ) -> Any:
        """The output after each row of X.

        Parameters
        ----------
        X : array-like of shape (time, features), or a list of those
            The inputs, with the columns that `fit` had.
        state : array-like of shape (units,) or (sequences, units), optional
            The state before the first row, such as `state_`. By default it is zero, and until it has settled the
            outputs come from start-up readouts, which the first such call fits. A model with feedback starts at rest.
        return_state : bool, default=False
            Whether to return the last state too.
        inputs : float or array-like, optional
            As for `fit`. If that had no y, one more row gives those of the last output's time; without it, the last
            row is held.

        Returns
        -------
        outputs : ndarray of shape (time, outputs) or (time,), or a list of those
            One row for each row of X.
        state : ndarray
            With `return_state`, what to pass as `state` to continue.
        """
        result = self._predict_few(X, state) if inputs is None else None
        if result is None:
            predictor, several = self._predictor(), is_several(X)
            rows = self.columns_.input_rows(input_sequences(self, X, reset=False), inputs, several)
            last, ages = predictor.network.first_states(state, len(rows)), ages_of(state, len(rows), predictor.reach)
            outputs = self.columns_.shaped(predictor.outputs(rows, last, ages))
            ages += [len(sequence) for sequence in rows]
            young = ages if return_state and predictor.is_young(ages) else None
            result = split_like(outputs, rows) if several else outputs, with_ages(last if several else last[0], young)
        return result if return_state else result[0]

    def score(
        self,
        X: Sequences,
        y: Sequences | None = None,
        sample_weight: Sequences | None = None,
        *,
        inputs: Sequences | None = None,
    ) -> float:
        """$R^2$ of the predictions after each sequence's washout.

        Parameters
        ----------
        X, y, inputs
            As for `fit`.
        sample_weight : array-like of shape (time,), or a list of those, optional
            How much each row counts.

        Returns
        -------
        float
            1 is exact, and 0 is no better than the mean.
        """
        predictor, several, series = self._predictor(), is_several(X), input_sequences(self, X, reset=False)
        rows = self.columns_.input_rows(series, inputs, several)
        targets = scored_targets(self.columns_, series, y, several)
        weights = None if sample_weight is None else as_sequences("sample_weight", sample_weight, several)
        return r_squared(predictor, rows, targets, washouts(rows, self.washout_, is_auto(self.washout)), weights)

    def generate(
        self,
        steps: int,
        history: ArrayLike | None = None,
        inputs: ArrayLike | None = None,
        *,
        state: ArrayLike | None = None,
        history_inputs: ArrayLike | None = None,
    ) -> Floats:
        """Run in closed loop after `fit(x)`, and return the next rows.

        Parameters
        ----------
        steps : int
            How many rows to make.
        history : array-like of shape (time, features), optional
            Rows like X's, which the new ones follow. By default they follow the end of training.
        inputs : float or array-like of shape (steps, columns), optional
            The future of the `inputs` of `fit`, from the first time at which the model has not seen them.
        state : array-like of shape (units,), optional
            The state to start from, before any history.
        history_inputs : float or array-like of shape (time, columns), optional
            If `fit` had `inputs`, their values during the history. Constant `inputs` need none.

        Returns
        -------
        ndarray of shape (steps, outputs) or (steps,)
            The new rows, in the units of X.

        Raises
        ------
        DivergenceError
            If the output runs far outside the range of the training targets.
        """
        steps = whole_number("steps", steps, least=0, most=MAX_STEPS)
        generation = self._generation(steps, inputs)
        if history is None and state is None:
            loop = generation.after_training(self.state_, self.last_target_)
        elif is_several(history):
            raise InputError("history holds several sequences: give one, as (time, features).")
        else:
            series = None if history is None else input_sequences(self, history, reset=False)
            loop = generation.after_history(state, series, history_inputs)
        return self.columns_.shaped(generation.outputs(loop))

    def lyapunov_spectrum(
        self, k: int | None = None, dt: float = 1.0, *, steps: int = 20_000, inputs: ArrayLike | None = None
    ) -> Floats:
        r"""The largest Lyapunov exponents of the closed loop, as it runs on from the end of training.

        An orthonormal frame is pushed through each step's Jacobian, $J_t Q_{t-1} = Q_t R_t$, and

        $$\lambda_i = \frac{1}{T \, dt} \sum_t \log |R_{t,ii}|.$$

        Parameters
        ----------
        k : int, optional
            How many. By default, one for each column that is fed back.
        dt : float, default=1.0
            The time between rows.
        steps : int, default=20000
            $T$.
        inputs : float or array-like, optional
            As for `generate`.

        Returns
        -------
        ndarray of shape (k,)
            Largest first. Very negative ones may be the reservoir's own, rather than the data's.

        References
        ----------
        Pathak, Lu, Hunt, Girvan and Ott (2017). Using machine learning to replicate chaotic attractors and calculate
        Lyapunov exponents from data. Chaos 27, 121102.
        """
        steps, dt = whole_number("steps", steps, most=MAX_STEPS), positive_number("dt", dt)
        generation = self._generation(steps, inputs)
        loop = generation.after_training(self.state_, self.last_target_)
        network = loop.predictor.network
        fed_back = max(1, np.sum(loop.sources >= 0), network.fed_back)
        count = whole_number("k", fed_back if k is None else k, most=network.stack.size)
        return exponents(loop, generation.outputs(loop), count) / dt

    def stream(
        self, state: ArrayLike | None = None, *, batch: int | None = None, forgetting: float | None = None
    ) -> Stream:
        """Predict row by row as the input arrives, and go on learning if you wish.

        Parameters
        ----------
        state : array-like of shape (units,) or (batch, units), optional
            As for `predict`: zero by default, and `state_` to go on from the end of training.
        batch : int, optional
            The number of independent streams to run together, with one readout. Each step takes a row for each.
        forgetting : float, optional
            For `learn`, the factor by which each row's weight shrinks at every later row. By default, the model's.

        Returns
        -------
        Stream
            Its `step(row)` returns the output, and `learn(target)` corrects it. The model itself does not change.

        Examples
        --------
        >>> import yoin
        >>> u, y = yoin.datasets.narma(1100)
        >>> esn = yoin.ESNRegressor(yoin.Reservoir(units=100)).fit(u[:1000], y[:1000])
        >>> live = esn.stream(esn.state_)
        >>> for row, target in zip(u[1000:], y[1000:]):
        ...     guess = live.step(row)
        ...     live.learn(target)
        """
        predictor, forgetting = self._predictor(), self.forgetting if forgetting is None else forgetting
        model_with = partial(copy(self)._having_learned, forgetting)
        training = Training(self.sums_, np.atleast_1d(self.ridge_), self.washout_, forgetting, model_with)
        return Stream(predictor, self.columns_, vars(self).get("feature_names_in_"), training, state, batch)

    def network(self) -> FittedNetwork:
        """The fitted model as plain arrays, with any edits to `reservoir_`, `coef_` and `intercept_`."""
        check_is_fitted(self)
        stack, outputs = stack_of(self.reservoir_, self.passed_), self.columns_.outputs
        # The kernels trust these sizes, which a user or a file may have changed.
        fed_back = 0 if self.rest_ is None else outputs
        stack.check(len(self.columns_.sources) + fed_back)
        centre, scale = shaped("centre_", [self.centre_, self.scale_], (2, stack.layers[0].features))
        weights = shaped("coef_", np.atleast_2d(self.coef_), (outputs, stack.size))
        intercept = np.full(outputs, self.intercept_, dtype=np.float64)
        rest = None if self.rest_ is None else shaped("rest_", self.rest_, (stack.size + outputs,))
        return FittedNetwork(stack, centre, scale, weights, intercept, self.lowest_, self.highest_, rest)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags

    def _begin(self, rows: TrainingRows) -> FittedNetwork:
        """Fix all that the first call fixes."""
        options = checked_options(vars(self), self._given_layers())
        fixed = design(options, self.columns_, rows)
        network = fixed.network
        self._keep_layers(fixed.layers)
        if network.fed_back:  # then a y that resembles X's next rows closes no second loop
            self.columns_ = self.columns_._replace(sources=np.full_like(self.columns_.sources, -1))
        self.held_out_errors_ = fixed.errors
        self.centre_, self.scale_, self.rest_ = network.centre, network.scale, network.rest
        self.passed_, self.settings_, self.washout_ = network.stack.passed, fixed.chosen, fixed.washout
        self.sums_, self.noise_scales_, self.noise_seed_ = fixed.sums, fixed.noise_scales, options.noise_seed
        self.start_up_ = LazyStartUp(Excerpts.empty(len(network.centre), self.columns_.outputs), fixed.reach)
        return network

    def _keep(self, network: FittedNetwork, sums: Sums, readout: Readout, state: Floats, last_target: Floats) -> None:
        self.sums_, self.state_, self.last_target_ = sums, state, last_target
        self.lowest_, self.highest_ = network.lowest, network.highest
        self.ridge_, self.intercept_ = self.columns_.shaped(readout.ridge), self.columns_.shaped(readout.intercept)
        self.coef_ = np.ascontiguousarray(self.columns_.shaped(readout.weights).T)

    def _having_learned(self, forgetting: float, learned: Learned | None) -> Self:
        model = deepcopy(self)
        if learned is not None:
            model.set_params(readout="rls", forgetting=forgetting)
            model._keep(learned.network, learned.sums, learned.sums.solve(), learned.state, learned.last_target)
        return model

    def _predictor(self) -> Predictor:
        return Predictor(self.network(), self.start_up_)

    def _generation(self, steps: int, inputs: Any) -> Generation:
        predictor, names = self._predictor(), vars(self).get("feature_names_in_")
        return Generation(predictor, self.columns_, names, float(np.min(self.ridge_)), steps, inputs)

    def _predict_few(self, X: Any, state: Any) -> tuple[Any, Floats] | None:
        rows = plain_rows(self, X, state)
        if rows is None or self.columns_.known:
            return None
        layers = [layer.snapshot() for layer in as_layers(self.reservoir_)]
        arrays = self.centre_.tobytes(), self.scale_.tobytes(), self.lowest_.tobytes(), self.highest_.tobytes()
        stepper = cached_stepper(self, (layers, self.passed_, arrays), lambda: self.network().stepper())
        result = quick_outputs(stepper, self.coef_, self.intercept_, rows, state)
        return result and (result[0][:, 0] if self.columns_.flat_target else result[0], result[1])
