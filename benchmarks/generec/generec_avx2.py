"""GeneRec's speed with yoin and OpenBLAS both held to AVX2, as on most laptops."""

from reservoirs.avx2 import held_to_avx2


def main():
    held_to_avx2("generec.generec_speed")
