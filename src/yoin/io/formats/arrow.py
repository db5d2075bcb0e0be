"""Arrow tables and Parquet files as pandas frames, with their types."""

from collections.abc import Callable, Collection, Iterator
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import compute, types

from yoin.errors import InputError
from yoin.io import limits
from yoin.io.cells import TEXT

Chooser = Callable[[pd.DataFrame], Collection[str]]  # from a table's first rows, the columns that are needed
_FIRST_ROWS = 1000  # loaded in every column, to choose the ones that are needed


def to_frame(table: pa.Table) -> pd.DataFrame:
    """An index that pandas stored comes first among the columns, unless it only counts the rows or repeats a column."""
    # Polars numbers its categories without a sign, which Arrow before release 23 cannot give to pandas.
    for place, field in enumerate(table.schema):
        if types.is_dictionary(field.type) and types.is_unsigned_integer(field.type.index_type):
            signed = pa.dictionary(pa.int32(), field.type.value_type, field.type.ordered)
            table = table.set_column(place, field.with_type(signed), table.column(place).cast(signed))
    frame = table.to_pandas(types_mapper=_pandas_type, date_as_object=False, ignore_metadata=True)
    stored = table.schema.pandas_metadata or {}
    names = {column["field_name"]: column["name"] for column in stored.get("columns", [])}
    for level in reversed(stored.get("index_columns", [])):
        if isinstance(level, dict):  # a range, of which only the start and the step are stored
            name, cells = level["name"], pd.Series(level["start"] + level["step"] * frame.index)
        elif level in frame:
            name, cells = names.get(level), frame.pop(level)
        else:
            continue
        if (name or "index") not in frame and (name or cells.dtype.kind not in "iu"):
            frame.insert(0, name or "index", cells)
    return frame


def _pandas_type(kind: pa.DataType) -> Any:
    """Whole numbers stay exact beside a null, and text stays in Arrow's memory."""
    if _is_text(kind):
        return TEXT
    return pd.ArrowDtype(kind) if types.is_integer(kind) or types.is_null(kind) else None


def _is_text(kind: pa.DataType) -> bool:
    return bool(types.is_string(kind) or types.is_large_string(kind))


def read_parquet(content: bytes, choose: Chooser | None) -> pd.DataFrame:
    """A column that holds bytes or lists, or that `choose` does not ask for, is left empty rather than loaded."""
    import pyarrow.parquet

    pd.io.parquet.get_engine("pyarrow")  # which teaches Arrow pandas' periods
    try:
        plain = pyarrow.parquet.ParquetFile(pa.BufferReader(content))
        schema, count = plain.schema_arrow, plain.metadata.num_rows
        chunks = [
            plain.metadata.row_group(group).column(place)
            for group in range(plain.num_row_groups)
            for place in range(plain.metadata.num_columns)
        ]
        # Text is read as its dictionary, so that its size is known before it is spelled out. Deltas have none.
        deltas = {chunk.path_in_schema for chunk in chunks if any("DELTA" in name for name in chunk.encodings)}
        texts = [field.name for field in schema if _is_text(field.type) and field.name not in deltas]
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(content), read_dictionary=texts)

        def loaded(names: list[str], rows: int) -> pd.DataFrame:
            limits.check_shape(rows, len(names))
            columns, size = {name: pa.nulls(rows) for name in schema.names}, 0
            for name in names:
                limits.check_bytes(
                    sum(chunk.total_uncompressed_size for chunk in chunks if chunk.path_in_schema == name)
                )
                pieces = []
                for piece in _pieces(file, name, rows, 100 if name in deltas else rows):
                    size += _text_size(piece)
                    limits.check_bytes(size)
                    pieces.append(piece)
                columns[name] = pa.chunked_array(pieces, file.schema_arrow.field(name).type)[:rows]
            return to_frame(pa.table(columns, metadata=schema.metadata)).rename(columns=str)

        limits.check_shape(count, 1)
        names = [field.name for field in schema if _is_scalar(field.type)]
        if choose and count > _FIRST_ROWS:
            needed = choose(loaded(names, _FIRST_ROWS))
            names = [name for name in names if name in needed or name.startswith("__index")]
        return loaded(names, count)
    except pa.ArrowNotImplementedError as error:
        raise InputError(
            f"The Parquet file has something that yoin cannot read ({error}): write it with plainer types."
        ) from error
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"The input is a damaged Parquet file ({error}): copy or write it again.") from error


def _is_scalar(kind: pa.DataType) -> bool:
    return not types.is_nested(kind) and "binary" not in str(kind)


def _pieces(file: Any, name: str, rows: int, piece_rows: int) -> Iterator[pa.Array]:
    for batch in file.iter_batches(max(piece_rows, 1), columns=[name], use_threads=False):
        yield batch.column(0)
        rows -= len(batch)
        if rows <= 0:
            return


def _text_size(piece: pa.Array) -> int:
    if types.is_dictionary(piece.type) and _is_text(piece.type.value_type):
        return compute.sum(compute.binary_length(piece.dictionary).take(piece.indices)).as_py() or 0
    return piece.nbytes if _is_text(piece.type) else 0
