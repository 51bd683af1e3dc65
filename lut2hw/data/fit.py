"""Fits rows to a model, and warns of values that it takes but is unlikely to be meant for."""

import warnings

from lut2hw.errors import InputError, suggest
from lut2hw.model import Model, Table
from lut2hw.model.encoder import category_text
from lut2hw.model.port import BIT

# Data of the wrong kind shows in its first rows.
_SAMPLE_ROWS = 1000
_MOST_WARNINGS = 5


def fitted(table: Table, model: Model, warned: set[int]) -> Table:
    """The columns that the model reads, in its order.

    `warned` collects the columns that were warned of, so that later pieces of a file are silent.
    """
    try:
        table = model.encoder.match(table)
    except InputError as error:
        if "note" in model.origin:
            raise InputError(f"{error}. Note: {model.origin['note']!s:.300}") from None
        raise
    features = model.encoder.features
    doubts = {
        index: _unknown_categories(table, index, feature.categories)
        for index, feature in enumerate(features)
        if feature.categories is not None and index not in warned
    }
    takes_bits = all(f.format == BIT and f.categories is None for f in features)
    if takes_bits and not table.first_row:
        doubts[0] = _more_than_bits(table.rows(slice(_SAMPLE_ROWS)))
    for index, doubt in doubts.items():
        if doubt and len(warned) < _MOST_WARNINGS:
            warned.add(index)
            warnings.warn(doubt, stacklevel=4)
    return table


def _unknown_categories(table: Table, index: int, known: tuple[str, ...]) -> str | None:
    cells = table.column(index).tolist()
    unknown = set(map(category_text, set(cells))) - set(known)
    if not unknown:
        return None
    row, text = next((r, t) for r, t in enumerate(map(category_text, cells)) if t in unknown)
    return (
        f"{table.describe_row(row)}, {table.describe_column(index)}: the model has no category "
        f"{text!r:.60}, so the cell matches none. {suggest(text, known)}"
    )


def _more_than_bits(table: Table) -> str | None:
    blocks = table.values if isinstance(table.values, tuple) else [table.values]
    for values in blocks:
        if values.dtype.kind in "iuf" and (odd := values[(values > 0) & (values != 1)]).size:
            return (
                f"the model takes bits, but the rows hold values such as {odd[0]:g}; from 1 up "
                "they count as 1, and below as 0. If it was made for another threshold, import "
                "it with --thresholds NUMBER, or a circuit with --group FORMAT"
            )
    return None
