"""Has Arrow split a block of rows into columns of numbers or of words."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from lut2hw.data.blocks import Block
from lut2hw.data.layout import Layout, ragged, split_rows
from lut2hw.errors import InputError

_TEXT = pa.dictionary(pa.int32(), pa.string())
_BYTES_WORTH_A_THREAD = 1 << 20


class Words(NamedTuple):
    """A column whose row `r` holds `texts[codes[r]]`."""

    texts: list[str]
    codes: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence["Words"]) -> "Words":
        """The rows of each part in turn."""
        if len(parts) == 1:
            return parts[0]
        index: dict[str, int] = {}
        renumbered = [
            np.array([index.setdefault(text, len(index)) for text in texts], np.int32)[codes]
            for texts, codes in parts
        ]
        return cls(list(index), np.concatenate(renumbered))


Cells = np.ndarray | Words


def parse_block(
    block: Block, layout: Layout, wanted: Iterable[int], numeric: Collection[int], mark: str
) -> dict[int, Cells]:
    """The `wanted` columns, less blank rows, or none if all rows are blank.

    A `numeric` column is given as numbers if Arrow can read every cell with the decimal `mark`.
    """
    if not block.text or block.text.isspace():
        return {}
    table = _split(block, layout, numeric, mark)
    if not table.num_rows:
        return {}
    _refuse_swallowed_rows(block, layout, table)
    kept = _filled_rows(table)
    if isinstance(kept, np.ndarray) and not kept.any():
        return {}
    columns = ((index, table.column(index)) for index in wanted)
    return {
        index: (_numbers if column.type in (pa.int64(), pa.float64()) else _words)(column, kept)
        for index, column in columns
    }


def narrowed(column: np.ndarray) -> np.ndarray:
    """Pixels and flags in an eighth of the memory."""
    fits = column.dtype.kind == "i" and column.min(initial=0) >= 0 and column.max(initial=0) < 256
    return column.astype(np.uint8) if fits else column


def _split(block: Block, layout: Layout, numeric: Collection[int], mark: str) -> pa.Table:
    def skip_if_blank(row: arrow_csv.InvalidRow) -> str:
        return "skip" if _is_blank(row.text, layout.delimiter) else "error"

    names = [str(index) for index in range(layout.width)]
    body = _tidied(block.text, layout.delimiter).encode()
    # A row may cross one of Arrow's boundaries but not two, so there is only one.
    half = max(_BYTES_WORTH_A_THREAD, len(body) // 2 + 1)
    try:
        return arrow_csv.read_csv(
            pa.BufferReader(body),
            arrow_csv.ReadOptions(column_names=names, block_size=half),
            arrow_csv.ParseOptions(
                delimiter=layout.delimiter,
                newlines_in_values=b'"' in body,
                invalid_row_handler=skip_if_blank,
            ),
            arrow_csv.ConvertOptions(
                column_types={name: _TEXT for name in names if int(name) not in numeric},
                null_values=[""],
                true_values=[],
                false_values=[],
                decimal_point=mark,
            ),
        )
    except pa.ArrowInvalid as error:
        # Arrow's threads do not know which line they are on.
        for row in split_rows(block.text, layout.delimiter, block.lines_above):
            if len(row.cells) != layout.width and not row.is_comment:
                raise ragged(row, layout.width) from None
        raise InputError(f"cannot be read as a table: {error}") from None


def _is_blank(line: str, delimiter: str) -> bool:
    return not line.replace(delimiter, "").strip() or line.lstrip().startswith("#")


def _tidied(body: str, delimiter: str) -> str:
    """Less the padding that Arrow would take for cells, or for text before a quotation mark."""
    if delimiter == " ":
        return re.sub(r"(?m)^ +| +(?=[ \r\n]|\Z)", "", body)
    cell_start = rf"(?<![^\r\n{re.escape(delimiter)}])"
    if '"' not in body or ' "' not in body or not re.search(rf'{cell_start} +"', body):
        return body
    return re.sub(rf'{cell_start} *("(?:[^"]|"")*")', r"\1", body)


def _refuse_swallowed_rows(block: Block, layout: Layout, table: pa.Table) -> None:
    """A quotation mark that is never closed takes the rest of the file into one cell."""
    last = table.column(table.num_columns - 1)
    if '"' in block.text and not pa.types.is_primitive(last.type):
        texts, _ = _words(last, slice(None))
        if any("\n" in cell or "\r" in cell for cell in texts):
            for _ in split_rows(block.text, layout.delimiter, block.lines_above, strict=True):
                pass


def _filled_rows(table: pa.Table) -> slice | np.ndarray:
    """The rows that hold more than delimiters."""
    if any(pa.types.is_primitive(c.type) and not c.null_count for c in table.columns):
        return slice(None)
    blank = np.ones(table.num_rows, bool)
    for column in table.columns:
        if pa.types.is_primitive(column.type):
            blank &= column.is_null().to_numpy()
        else:
            texts, codes = _words(column, slice(None))
            blank &= np.array([not text for text in texts], bool)[codes]
        if not blank.any():
            break
    return ~blank


def _numbers(column: pa.ChunkedArray, kept: slice | np.ndarray) -> np.ndarray:
    if not column.null_count:
        # `to_numpy` would import pandas, which takes longer than reading most files.
        return narrowed(np.concatenate([np.from_dlpack(c) for c in column.chunks])[kept])
    if column.is_null().to_numpy()[kept].any():
        return column.to_numpy()[kept]
    return narrowed(column.fill_null(0).to_numpy()[kept])


def _words(column: pa.ChunkedArray, kept: slice | np.ndarray) -> Words:
    if column.type != _TEXT:
        column = column.cast(pa.string()).fill_null("").dictionary_encode()
    merged = column.unify_dictionaries().combine_chunks()
    codes: np.ndarray = np.from_dlpack(merged.indices)[kept]
    used = np.bincount(codes, minlength=len(merged.dictionary)) > 0
    texts = [
        cell.strip() for cell, use in zip(merged.dictionary.to_pylist(), used, strict=True) if use
    ]
    return Words(texts, (np.cumsum(used, dtype=np.int32) - 1)[codes])
