"""CSV, TSV and their kin, whole or in pieces, once the first lines have shown the layout."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from lut2hw.data.blocks import Block, open_table
from lut2hw.data.cells import decimal_mark, is_missing, is_number, typed_column
from lut2hw.data.dataset import Dataset, Request, Roles
from lut2hw.data.labels import labels_of_texts
from lut2hw.data.layout import Layout
from lut2hw.data.parse import Cells, Words, narrowed, parse_block
from lut2hw.data.roles import assign_roles, find_column
from lut2hw.errors import InputError
from lut2hw.files import PathLike
from lut2hw.model import Table

_SAMPLE_CELLS = 20_000


def read_delimited(path: PathLike, request: Request) -> Dataset:
    """Read a table of text. Each column gets its type from all of its cells."""
    layout, rest = open_table(path, request)
    # A pipe cannot be read twice.
    blocks = rest if Path(path).is_file() else list(rest)
    reader = _Reader(layout, request)
    parts = reader.gather(blocks, reader.wanted)
    if mixed := {index for index, cells in parts.items() if len(set(map(type, cells))) > 1}:
        # Among words, 007 and 1.000 are not the numbers that they seemed to be.
        reader.hopeful -= mixed
        again = blocks if isinstance(blocks, list) else open_table(path, request)[1]
        parts |= reader.gather(again, mixed)
    if not parts:
        raise InputError("there are no rows")
    return reader.dataset({index: _joined(parts.pop(index)) for index in list(parts)})


def read_delimited_pieces(path: PathLike, request: Request) -> Iterator[Dataset]:
    """As `read_delimited`, a block at a time, for a model that knows the columns' types."""
    layout, blocks = open_table(path, request)
    reader, first_row = _Reader(layout, request), 0
    for block in blocks:
        if columns := reader.parse(block, reader.wanted):
            yield (piece := reader.dataset(columns, first_row))
            first_row += len(piece)


class _Reader:
    """What the first lines tell of each column, and how its cells become values."""

    def __init__(self, layout: Layout, request: Request) -> None:
        self._layout = layout
        self._roles = roles = _roles(layout, request)
        self._categorical = _categorical(layout, roles, request)
        numeric = [index for index in roles.features if index not in self._categorical]
        cells = [row.cells[i] for row in layout.sample for i in numeric if i < len(row.cells)]
        self._mark = request.decimal or decimal_mark(cells[:_SAMPLE_CELLS], _usual_mark(layout))
        self._own_marks: dict[int, str] = {}
        known = (request.model.positive or request.model.classes) if request.model else None
        self._labels_are_numbers = {type(label) for label in known or ()} == {int}
        first = layout.sample[0].cells
        self.wanted = roles.features + ([] if roles.label is None else [roles.label])
        # Arrow must not make dates of words. A column of numbers turns into text if need be.
        self.hopeful = {i for i in numeric if i < len(first) and is_number(first[i])}

    def parse(self, block: Block, wanted: Iterable[int]) -> dict[int, Cells]:
        columns = parse_block(block, self._layout, wanted, self.hopeful, self._mark or ".")
        unsure = self._mark is None and _usual_mark(self._layout) is None
        if unsure and (floats := {index for index, cells in columns.items() if _is_float(cells)}):
            # Arrow took 1.000 for one, but among semicolons it may be a thousand.
            columns |= parse_block(block, self._layout, floats, self.hopeful - floats, ".")
        return columns

    def gather(self, blocks: Iterable[Block], wanted: Iterable[int]) -> dict[int, list[Cells]]:
        parts = defaultdict(list)
        for block in blocks:
            for index, cells in self.parse(block, wanted).items():
                parts[index].append(cells)
        return parts

    def dataset(self, columns: dict[int, Cells], first_row: int = 0) -> Dataset:
        """Takes each column out of `columns` once it is done, to free its memory."""
        roles, names = self._roles, self._layout.names
        features = [self._feature(i, columns.pop(i), first_row) for i in roles.features]
        names = names and tuple(names[i] or f"column{i + 1}" for i in roles.features)
        labels = None
        if roles.label is not None:
            texts, codes = columns.pop(roles.label)
            if self._labels_are_numbers:
                # A piece of a sorted file has too few labels to show that NA is a gap.
                texts = ["" if is_missing(text) else text for text in texts]
            labels = labels_of_texts(texts)[codes]
        return Dataset(Table(_stacked(features), names, first_row=first_row), labels, roles=roles)

    def _feature(self, index: int, cells: Cells, first_row: int) -> np.ndarray:
        if isinstance(cells, np.ndarray):
            if self._mark is None and _is_float(cells):
                self._settle_mark(index, ".")
            return cells
        if index in self._categorical:
            return np.array(cells.texts, object)[cells.codes]
        mark = self._mark or self._own_mark(index, cells.texts)
        return narrowed(typed_column(*cells, mark, self._describe(index), first_row))

    def _own_mark(self, index: int, texts: list[str]) -> str:
        """The decimal mark of a column in a file whose first lines showed none."""
        usual = self._own_marks.get(index) or _usual_mark(self._layout)
        mark = decimal_mark(texts, usual) or usual or "."
        if any(mark in text for text in texts) or mark != (usual or "."):
            self._settle_mark(index, mark)
        return mark

    def _settle_mark(self, index: int, mark: str) -> None:
        """The pieces of a file must not read one column in two ways."""
        if self._own_marks.setdefault(index, mark) != mark:
            raise InputError(
                f"{self._describe(index)} holds both '.' and ','; "
                "say which the decimal mark is with --decimal ',' or --decimal '.'"
            )

    def _describe(self, index: int) -> str:
        names = self._layout.names
        return f"column {names[index]!r}" if names else f"column {index + 1}"


def _is_float(cells: Cells) -> bool:
    return isinstance(cells, np.ndarray) and cells.dtype.kind == "f"


def _usual_mark(layout: Layout) -> str | None:
    return None if layout.delimiter == ";" else "."


def _roles(layout: Layout, request: Request) -> Roles:
    """The roles, with the empty columns that spreadsheets leave at the sides left out."""
    names, count = layout.names, layout.width
    for name, uses in Counter(names or ()).items():
        if name and uses > 1:
            raise InputError(f"{uses} columns are named {name!r}; rename all but one")

    def is_padding(index: int) -> bool:
        empty = not any(row.cells[index] for row in layout.sample if index < len(row.cells))
        return empty and not (names and names[index])

    while count > 1 and is_padding(count - 1):
        count -= 1
    padding = tuple(index + 1 for index in range(count) if is_padding(index))
    request = replace(request, drop=(*request.drop, *padding))
    return assign_roles(names and names[:count], count, request)


def _categorical(layout: Layout, roles: Roles, request: Request) -> set[int]:
    """The columns that stay text even if they look like numbers, as 007 does."""
    chosen = {find_column(column, layout.names, roles.count) for column in request.text}
    if request.model is None:
        return chosen
    encoder = request.model.encoder
    if layout.names and encoder.named:
        names = {feature.name for feature in encoder.features if feature.categories is not None}
        return chosen | {index for index, name in enumerate(layout.names) if name in names}
    pairs = zip(roles.features, encoder.features, strict=False)
    return chosen | {index for index, feature in pairs if feature.categories is not None}


def _joined(parts: list[Cells]) -> Cells:
    words = [part for part in parts if isinstance(part, Words)]
    numbers = [part for part in parts if isinstance(part, np.ndarray)]
    return Words.joined(words) if words else np.concatenate(numbers)


def _stacked(columns: list[np.ndarray]) -> np.ndarray | tuple[np.ndarray, ...]:
    """One matrix, which is quicker to encode, if all columns hold integers or all hold floats."""
    kinds = {column.dtype.kind for column in columns}
    return np.stack(columns).T if kinds <= {"u", "i"} or kinds == {"f"} else tuple(columns)
