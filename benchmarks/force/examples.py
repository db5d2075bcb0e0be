"""What the FORCE scripts in examples/ print."""

from pathlib import Path

from processes import measure

FOLDER = Path(__file__).resolve().parents[2] / "examples"


def main():
    print("| script in `examples/` | it prints |\n|---|---|")
    for name in ("four_sines.py", "flip_flop.py", "full_force.py", "spiking_sine.py"):
        printed = measure(f"import runpy; runpy.run_path({str(FOLDER / name)!r}, run_name='__main__')").printed
        print(f"| `{name}` | {'<br>'.join(printed.splitlines())} |", flush=True)
