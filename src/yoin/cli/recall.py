"""`yoin recall`."""

import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import yoin
from yoin.cli import options
from yoin.cli.options import option
from yoin.cli.outputs import check_outputs, deliver, picture_bytes
from yoin.cli.terminal import announcing_compilation, say
from yoin.errors import InputError

if TYPE_CHECKING:
    from yoin._base import Floats
    from yoin.hopfield.results import Recall
    from yoin.io.patterns import Pattern

_ENDINGS = {
    "cycle": "The network ended in a 2-cycle, not at a fixed point.",
    "cap": "The network had not settled when it reached the cap on iterations.",
    "stalled": "The energy changed by less than the threshold before the network had settled.",
}


def _option(name: str, help: str, metavar: str) -> Any:
    """One that may be written with hyphens or with underscores."""
    return option(help, metavar, f"--{name}", f"--{name.replace('-', '_')}")


def recall(
    files: Annotated[
        list[Path] | None, typer.Argument(help="Images, folders or rows of text to store.", metavar="[FILE]...")
    ] = None,
    cue: Annotated[list[Path] | None, option("Damaged patterns to restore; may be repeated.", "FILE")] = None,
    rule: Annotated[str | None, option("The storage rule: auto with files, else hebb.", "RULE")] = None,
    anneal: Annotated[bool, typer.Option("--anneal", help="Anneal before settling.")] = False,
    num_neurons: Annotated[int, _option("num-neurons", "Length of a random pattern; 20.", "N")] = 20,
    num_patterns: Annotated[int, _option("num-patterns", "Random patterns to store; 3.", "N")] = 3,
    max_iterations: Annotated[int, _option("max-iterations", "Cap on iterations; 100.", "N")] = 100,
    recall_threshold: Annotated[
        float, _option("recall-threshold", "Stop when the energy changes less; 1e-6.", "X")
    ] = 1e-6,
    noise_strength: Annotated[
        float, _option("noise-strength", "Chance that a bit flips, without --cue; 0.2.", "P")
    ] = 0.2,
    update_rule: Annotated[str | None, _option("update-rule", "async with files, else sync.", "sync|async")] = None,
    async_iterations: Annotated[int | None, _option("async-iterations", "Cap on asynchronous sweeps.", "N")] = None,
    neuron_threshold: Annotated[float, _option("neuron-threshold", "Every unit's threshold; 0.", "X")] = 0.0,
    seed: options.Seed = 0,
    out: Annotated[
        Path | None, option("Write what is recalled: a file, or a folder for several images.", "PATH")
    ] = None,
    plot: options.Plot = None,
) -> None:
    """Restore damaged patterns with a Hopfield memory. With no files, the patterns are random."""
    import numpy as np

    from yoin._base.checks import whole_number
    from yoin._base.seeds import random_streams
    from yoin.hopfield.network import MAX_VALUES
    from yoin.io.patterns import SIGNS, Pattern, as_png, as_text, check_sizes, read_patterns

    if not 0 <= noise_strength <= 1:
        raise InputError(f"--noise-strength {noise_strength} is not allowed: give a probability from 0 to 1.")
    if cue and not files:
        raise InputError("--cue needs patterns to store: name their files first.")
    pattern_rng, noise_rng = random_streams(seed, 2)
    if files:
        stored = read_patterns(files)
    else:
        whole_number("--num-neurons", num_neurons, most=MAX_VALUES)
        whole_number("--num-patterns", num_patterns, most=min(100_000, MAX_VALUES // num_neurons))
        stored = [Pattern("", row, SIGNS) for row in pattern_rng.choice([-1.0, 1.0], (num_patterns, num_neurons))]
    if unknown := [pattern.source for pattern in stored if np.isnan(pattern.values).any()]:
        raise InputError(f"{unknown[0]} has a ?, which only a cue may have.")
    patterns, cues = np.array([pattern.values for pattern in stored]), read_patterns(cue) if cue else stored
    check_sizes(cues, stored[0])
    starts = np.array([pattern.values for pattern in cues])
    if not cue:
        starts[noise_rng.random(starts.shape) < noise_strength] *= -1

    images = _image_paths(out, cues) if out and patterns.ndim == 3 else []
    sources = {str(file): file for path in (files or []) + (cue or []) for file in (path, *path.glob("*"))}
    check_outputs({"--out": images or out, "--plot": plot}, sources)
    update = (update_rule or ("async" if files else "sync")).lower()
    memory = yoin.HopfieldNetwork().set_params(
        rule=(rule or ("auto" if files else "hebb")).lower().replace("-", "_"),
        update=update,
        threshold=neuron_threshold,
        max_iter=async_iterations if update == "async" and async_iterations is not None else max_iterations,
        tol=recall_threshold,
        random_state=seed,
    )
    with announcing_compilation(), warnings.catch_warnings(record=True) as caught:
        result = memory.fit(patterns).recall(starts, anneal=anneal)
    say(*(str(warning.message) for warning in caught))

    written = {plot: picture_bytes(yoin.plot.recall(result, None if cue else patterns), plot)} if plot else {}
    if images:
        images[0].parent.mkdir(exist_ok=True)
        written |= dict(zip(images, map(as_png, result.states), strict=True))
    rows = "".join(
        as_text(state, one.symbols) + "\n" for state, one in zip(result.states, cues, strict=True) if one.symbols
    )
    if files or rule:
        say(f"Stored {len(patterns):,} pattern(s) of {patterns[0].size:,} units by the {memory.rule_} rule.")
    if files:
        say(*_outcomes(result, stored, cues))
        deliver(rows.encode(), None if images else out, written)
    else:
        report = "".join(f"{line}\n" for line in experiment_report(patterns, result))
        deliver(report.encode(), None, written | ({out: rows.encode()} if out else {}))


def experiment_report(patterns: "Floats", result: "Recall") -> Iterator[str]:
    from yoin.io.patterns import as_text

    for number, (pattern, cue, state) in enumerate(zip(patterns, result.cues, result.states, strict=True)):
        distances = (patterns != state).sum(axis=1)
        yield f"Pattern {number}: Recall {'failed.' if distances[number] else 'successful!'}"
        yield f"  Correct pattern: {as_text(pattern)}"
        yield f"  Initial pattern: {as_text(cue)}"
        yield f"  Recalled state:  {as_text(state)}"
        yield f"  Closest pattern: {distances.argmin()}"
        yield f"  Minimum distance: {distances.min()}"
        if result.inverted[number]:
            yield f"  The inverse of pattern {result.closest[number]} is closer, at distance {result.distance[number]}."
        if not result.converged[number]:
            yield f"  {_ENDINGS[result.outcome[number]]}"


def _outcomes(result: "Recall", stored: list["Pattern"], cues: list["Pattern"]) -> Iterator[str]:
    for number, cue in enumerate(cues):
        match = stored[result.closest[number]].source
        if result.inverted[number]:
            match = f"the inverse of {match}"
        ending = _ENDINGS.get(result.outcome[number], "")
        yield f"{cue.source}: closest to {match}, at distance {result.distance[number]}. {ending}".strip()


def _image_paths(out: Path, cues: list["Pattern"]) -> list[Path]:
    if out.suffix.lower() == ".png" and len(cues) == 1:
        return [out]
    if out.suffix and not out.is_dir():
        raise InputError(f"--out {out} cannot take {len(cues)} image(s): give a folder, or a .png for one.")
    stems = [Path(cue.source).stem for cue in cues]
    counts = Counter(stems)
    return [out / (f"{stem}.png" if counts[stem] == 1 else f"{stem}-{n}.png") for n, stem in enumerate(stems, start=1)]
