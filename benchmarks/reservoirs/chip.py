"""Silverbox simulated by the header from `to_c`: its error on this machine, and its size on a Cortex-M4."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from reservoirs.plants import SEEDS, plants, rmse

import yoin

CORTEX_M4 = ["-mcpu=cortex-m4", "-mthumb", "-mfpu=fpv4-sp-d16", "-mfloat-abi=hard", "-Os"]
STRICT = ["-std=c99", "-Wall", "-Werror"]
RESERVOIRS = {
    "30 two-tanh units": {"units": 30, "cell": yoin.ExcitatoryInhibitory()},
    "30 tanh units": {"units": 30},
    "300 tanh units": {"units": 300},
}
FIRMWARE = """
#include "plant.h"

static plant_state state;

void reset(void) { plant_reset(&state); }
void step(const float *input, float *output) { plant_step(&state, input, output); }
"""
SIMULATOR = """
#include <stdio.h>
#include "firmware.c"

int main(void)
{
    float input[PLANT_INPUTS], output[PLANT_OUTPUTS];

    reset();
    while (fread(input, sizeof input, 1, stdin) == 1) {
        step(input, output);
        fwrite(output, sizeof output, 1, stdout);
    }
    return 0;
}
"""


def simulated(folder, inputs):
    subprocess.run(["gcc", *STRICT, "-O2", "simulator.c", "-o", "simulator", "-lm"], cwd=folder, check=True)
    return np.frombuffer(subprocess.check_output(folder / "simulator", input=np.float32(inputs).tobytes()), np.float32)


def sections(path):
    """The bytes of code and constants, of initialised data, and of zeroed data."""
    return map(int, subprocess.check_output(["arm-none-eabi-size", path], text=True).splitlines()[1].split()[:3])


def footprint(folder):
    """Flash without the maths library and with it, and RAM: the state, and every function's stack at once."""
    compiler = ["arm-none-eabi-gcc", *CORTEX_M4, *STRICT]
    subprocess.run([*compiler, "-fstack-usage", "-c", "firmware.c"], cwd=folder, check=True)
    subprocess.run(
        [*compiler, "-nostartfiles", "-Wl,-e,step", "firmware.o", "-lm", "-o", "linked"], cwd=folder, check=True
    )
    (text, data, zeroed), (linked_text, linked_data, _) = sections(folder / "firmware.o"), sections(folder / "linked")
    stack = sum(int(line.split("\t")[1]) for line in (folder / "firmware.su").read_text().splitlines())
    return text + data, linked_text + linked_data, data + zeroed + stack


def main(data):
    if not (shutil.which("gcc") and shutil.which("arm-none-eabi-gcc")):
        print("Skipped: it needs Debian's gcc, gcc-arm-none-eabi and libnewlib-arm-none-eabi.")
        return
    u, y, u_test, y_test = plants(data)["Silverbox, mV"]
    print("| reservoir | bits | RMSE in Python, mV | in C | flash, bytes | with the maths library | RAM, bytes |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "firmware.c").write_text(FIRMWARE)
        (folder / "simulator.c").write_text(SIMULATOR)
        for label, settings in RESERVOIRS.items():
            reservoirs = (yoin.Reservoir(**settings, random_state=seed) for seed in SEEDS)
            models = [yoin.ESNRegressor(reservoir, tune=True).fit(u, y) for reservoir in reservoirs]
            for bits in (32, 16):
                rows = []
                for model in models:
                    (folder / "plant.h").write_text(yoin.to_c(model, bits=bits))
                    runs = model.predict(u_test), simulated(folder, u_test)
                    rows.append([*(rmse(y_test, run) for run in runs), *footprint(folder)])
                in_python, in_c, *sizes = np.median(rows, axis=0)
                cells = [label, str(bits), f"{in_python:.2f}", f"{in_c:.2f}", *(f"{size:,.0f}" for size in sizes)]
                print(f"| {' | '.join(cells)} |", flush=True)
