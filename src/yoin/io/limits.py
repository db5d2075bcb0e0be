"""How large a file and its table may be. Each reader checks before it spends the memory."""

from yoin.errors import InputError

# A table within these fits in a laptop's memory, though its cells are held both as text and as numbers.
MAX_BYTES, MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 500_000_000, 10_000_000, 20_000, 60_000_000


def check_bytes(count: int) -> None:
    if count > MAX_BYTES:
        raise InputError(f"The input is over the limit of {MAX_BYTES // 10**6} MB, unpacked: keep the part you need.")


def check_shape(rows: int, columns: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"The table is over the limit of {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells: "
            "split it."
        )
