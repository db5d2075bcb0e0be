"""`yoin generate`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import yoin
from yoin.cli import options
from yoin.cli.options import option
from yoin.cli.outputs import check_outputs, deliver, load_fitted, picture_bytes
from yoin.cli.terminal import announcing_compilation, say
from yoin.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from yoin._base import Floats
    from yoin.force.base import ForceModel
    from yoin.io.tables import Table
    from yoin.persistence.schemas.commands import Signal
    from yoin.timeseries.notation import ParseOptions

_MAX_DRAWN = 20_000


def generate(
    file: Annotated[Path | None, typer.Argument(help="A table, as for forecast.", metavar="[FILE]")] = None,
    steps: Annotated[int | None, option("Samples to generate: four periods by default, or 1000.", "N")] = None,
    target: Annotated[list[str] | None, option("The column to learn; may be repeated.", "COL")] = None,
    time: options.Time = None,
    neuron: Annotated[str, option("rate (the default), lif, izhikevich or theta.", "KIND")] = "rate",
    units: Annotated[int | None, option("The size of the network.", "N")] = None,
    missing: options.Missing = None,
    date_order: options.DateOrder = None,
    timezone: options.Timezone = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    separator: options.Separator = None,
    sheet: options.Sheet = None,
    seed: options.Seed = 0,
    out: options.Out = None,
    plot: options.Plot = None,
    save: options.Save = None,
    model: Annotated[Path | None, option("Generate from a saved network, in place of FILE.", "FILE")] = None,
) -> None:
    """Teach a FORCE network a signal, and continue it. With no file, do the reference run."""
    check_outputs({"--out": out, "--plot": plot, "--save": save}, {"the input": file, "--model": model})
    if file and model:
        raise InputError("Give a file to learn or a --model to run, not both.")
    import numpy as np

    from yoin._base.checks import one_of, whole_number
    from yoin.force.base import MAX_STEPS, MAX_UNITS
    from yoin.force.reference import TRAINING_STEPS, reference_network, reference_target
    from yoin.force.spiking_loop import NEURONS
    from yoin.io.csv_out import csv_bytes
    from yoin.io.tables import read_table
    from yoin.persistence.files import model_bytes
    from yoin.timeseries.notation import parse_options

    whole_number("--steps", 1 if steps is None else steps, most=MAX_STEPS)
    settings: dict[str, Any] = {"random_state": seed} | ({} if units is None else {"units": units})
    neuron = one_of("--neuron", neuron.lower(), ("rate", *NEURONS))
    is_rate = neuron == "rate"
    net = yoin.ForceNetwork(**settings) if is_rate else yoin.SpikingForceNetwork(**settings).set_params(neuron=neuron)
    source = None
    with announcing_compilation():
        if model:
            net, source = load_fitted(model, "generate", "training_")
        elif file:
            table = read_table(file, encoding=encoding, separator=separator, sheet=sheet, missing=missing or [])
            reading = parse_options(missing, decimal, date_order, timezone=timezone)
            source = _learn_table(net, table, time, target, reading)
        else:
            size = whole_number("--units", 500 if units is None else units, most=MAX_UNITS)
            net = (reference_network(size, seed) if is_rate else net).fit(reference_target(TRAINING_STEPS))
        steps = steps or (round(4 * net.period_) if file and net.period_ else 1000)
        output = net.generate(steps).reshape(steps, -1)
        files = {plot: picture_bytes(yoin.plot.phases(net.phases(min(steps, _MAX_DRAWN))), plot)} if plot else {}

    say(*_report(net))
    if not file and not model:
        errors = output[:, 0] - reference_target(TRAINING_STEPS + steps)[TRAINING_STEPS:]
        say(f"Target sin(t/4) + sin(t/2)/2; free-run RMSE over {steps} steps: {np.sqrt(np.mean(errors**2)):.4f}")
    if save:
        files[save] = model_bytes(net, source)
    deliver(csv_bytes(_continuation(output, net.samples_, source)), out, files)


def _continuation(output: "Floats", learned: int, source: "Signal | None") -> "pd.DataFrame":
    """The output, with the names and the times that follow on from the `learned` samples of its table, if any."""
    import numpy as np
    import pandas as pd

    rows = learned + np.arange(len(output))
    if source:
        names, times = source.names, source.timeline.times(source.start + rows)
    else:
        names = ["output"] if output.shape[1] == 1 else [f"output {n + 1}" for n in range(output.shape[1])]
        times = rows + 1
    table = pd.DataFrame(output, columns=names)
    table.insert(0, "step" if "time" in names else "time", times)
    return table


def _learn_table(
    net: "ForceModel", table: "Table", time: list[str] | None, target: list[str] | None, reading: "ParseOptions"
) -> "Signal":
    import numpy as np

    from yoin.persistence.schemas.commands import Signal
    from yoin.timeseries.layout.frames import as_table
    from yoin.timeseries.panel.panel import build_panel
    from yoin.timeseries.parsing import parse_table

    table, columns = as_table(table, None, {"time": time, "target": target, "id": None, "inputs": None})
    given, _, notes = parse_table(table, columns, reading)
    if len(given.ids) > 1:
        raise InputError("The file holds several series: keep one, or if each is a row, name them with --target.")
    panel, failures = build_panel(replace(given, absent_are_gaps=True), columns, (), None, None)
    if failures or len(panel.timelines) > 1:
        raise InputError(next(iter(failures.values()), "The columns keep different calendars: learn one at a time."))
    start, end = int(panel.starts.max()), int((panel.starts + panel.lengths).min())
    if start >= end:
        raise InputError("The columns have no times in common: learn one at a time.")
    values = np.column_stack(
        [panel.values_of(own)[start - first : end - first] for own, first in enumerate(panel.starts)]
    )
    present = ~np.isnan(values.sum(axis=1))
    say(*notes, *dict.fromkeys(note for own in panel.notes for note in own))
    if gaps := int(np.sum(~present)):
        say(f"Learned nothing from {gaps:,} absent or empty row(s).")
    net.fit(values, mask=present)
    return Signal(columns.targets, panel.timelines[0], start)


def _report(net: "ForceModel") -> list[str]:
    lines = [f"{len(net.weights_):,} units learned {net.samples_:,} samples."]
    if net.score_ is None:
        return lines
    attempts = f"Network {net.attempt_ + 1} of those drawn was kept"
    if net.period_:
        lines.append(f"The period is {net.period_:.6g} samples. {attempts}; held-out free-run NRMSE {net.score_:.3f}.")
        if net.residual_ is not None:
            lines.append(f"The data depart from that cycle by {net.residual_:.2f} standard deviations.")
        return lines
    return [
        *lines,
        f"No period was found. {attempts}; free runs follow the held-out part for {net.follows_:.0f} samples.",
    ]
