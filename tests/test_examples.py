"""Each script in examples/ runs, and shows what it says it shows."""

import re
import runpy
from pathlib import Path

import pytest

SCRIPTS = sorted((Path(__file__).parent.parent / "examples").glob("*.py"))
# For each script, what must hold of the decimal numbers that it prints.
CLAIMS = {
    "ab_ac": lambda shares: min(shares[::2]) > 75 and shares[1] < shares[3] < 30,
    "anomalies": lambda ratios: min(ratios[:3]) > 2 and ratios[3] < 1,
    "boltzmann": lambda nats: nats[0] < 21,
    "capacity": lambda numbers: not numbers,
    "conceptors": lambda errors: len(errors) == 4 and max(errors) < 0.01,
    "flip_flop": lambda shares: len(shares) == 5 and min(shares) >= 99.5,
    "four_sines": lambda errors: errors[0] < 0.05,
    "full_force": lambda errors: len(errors) == 15 and max(errors[5:]) < 0.05 < max(errors[:5]),
    "innate_timing": lambda scores: scores[0] > 0.95,
    "kinase": lambda shares: shares == [100],
    "kuramoto_sivashinsky": lambda times: times[0] > 2,
    "leabra": lambda shares: shares == [100],
    "lorenz": lambda times: times[0] > 18,
    "promotions": lambda errors: errors[1] < 0.7 * errors[0],
    "reber": lambda bits: bits[0] < 0.05,
    "self_organising": lambda correlations: correlations[0] > 0.8,
    "spiking_sine": lambda pairs: pairs == pytest.approx([5, 1] * 3, abs=0.15),
    "tipping_point": lambda limits: abs(limits[0] - 1) < 0.005,
}


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_an_example(script, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(script), run_name="__main__")
    printed = capsys.readouterr().out
    assert CLAIMS[script.stem]([float(number) for number in re.findall(r"\d+\.\d+", printed)]), printed
    assert {path.name for path in tmp_path.iterdir()} == set(re.findall(r"\w+\.png", script.read_text()))
