"""The speed benchmark with yoin and OpenBLAS both held to AVX2, as on most laptops."""

import platform

from processes import measure

HELD = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma", "OPENBLAS_CORETYPE": "Haswell"}


def held_to_avx2(module):
    if platform.machine() != "x86_64":
        print("Skipped: it needs an x86-64 processor.")
        return
    print(measure(f"from {module} import main; main()", env=HELD).printed, end="")


def main():
    held_to_avx2("reservoirs.speed")
