"""From raw features to codes on the port, and from codes to the bits that the logic reads."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np

from lut2hw.bits import RangeTests, float_codes, saturate
from lut2hw.errors import InputError, suggest
from lut2hw.limits import MAX_FEATURES, MAX_NODES, check_limit
from lut2hw.model.arrays import freeze, require, starts_of, within
from lut2hw.model.port import BIT, PortFormat
from lut2hw.model.table import Table, as_table


class Op(IntEnum):
    """What an encoded bit asks of its feature's code."""

    AT_LEAST = 0
    EQUAL = 1
    BIT = 2


@dataclass(frozen=True)
class Feature:
    """One input. The code of a category is its index; one never seen gets `len(categories)`."""

    name: str
    format: PortFormat
    categories: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        if self.categories is not None:
            count = len(self.categories)
            roomy = (
                self.format == PortFormat("u", self.format.bits) and count <= self.format.highest
            )
            require(
                roomy, f"{self.format} cannot hold the categories of {self.name!r} and one more"
            )
            require(len(set(self.categories)) == count, f"{self.name!r} repeats a category")


@dataclass(frozen=True, eq=False)
class Encoder:
    """Encoded bit `i` is `op[i]` applied to the code of `features[feature[i]]` and `constant[i]`.

    `named` is false where the features' names were made up; columns then match by position.
    """

    features: tuple[Feature, ...]
    feature: np.ndarray
    op: np.ndarray
    constant: np.ndarray
    named: bool = False
    image_shape: tuple[int, ...] | None = None

    def __post_init__(self) -> None:
        check_limit(len(self.features), MAX_FEATURES, "features")
        check_limit(len(self.feature), MAX_NODES, "encoded bits")
        freeze(self, feature=np.int32, op=np.uint8, constant=np.int64)
        object.__setattr__(self, "features", tuple(self.features))
        require(len(self.feature) == len(self.op) == len(self.constant), "encoder arrays differ")
        require(within(self.feature, len(self.features)), "an encoded bit reads no feature")
        require(within(self.op, len(Op)), "an encoded bit has an unknown operation")
        require(len(set(self.names)) == len(self.names), "two features have the same name")
        floating = np.array([f.format.kind == "f" for f in self.features], bool)[self.feature]
        require(np.all(self.op[floating] == Op.AT_LEAST), "an f32 feature takes only thresholds")
        picks = self.op == Op.BIT
        widths = np.diff(self.offsets)[self.feature[picks]]
        require(within(self.constant[picks], widths), "an encoded bit lies outside its feature")
        if self.image_shape is not None:
            object.__setattr__(self, "image_shape", tuple(map(int, self.image_shape)))
            pixels = np.prod(self.image_shape, dtype=object)
            require(pixels == len(self.features), "the image shape does not match the features")

    @classmethod
    def of_bits(
        cls, names: int | Sequence[str], image_shape: tuple[int, ...] | None = None
    ) -> "Encoder":
        """The encoder that passes one-bit features through. Give their names or their number."""
        count = names if isinstance(names, int) else len(names)
        check_limit(count, MAX_FEATURES, "features")
        named = not isinstance(names, int)
        given = default_names(names) if isinstance(names, int) else names
        features = tuple(Feature(name, BIT) for name in given)
        ops, ones = np.full(count, Op.AT_LEAST), np.ones(count, np.int64)
        return cls(features, np.arange(count), ops, ones, named, image_shape)

    @property
    def n_bits(self) -> int:
        """The number of encoded bits."""
        return len(self.feature)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The features' names."""
        return tuple(feature.name for feature in self.features)

    @cached_property
    def offsets(self) -> np.ndarray:
        """Where each feature starts in `in_data`, and where the last ends."""
        return starts_of([feature.format.bits for feature in self.features])

    @property
    def input_bits(self) -> int:
        """The width of `in_data`."""
        return max(1, int(self.offsets[-1]))

    @cached_property
    def code_type(self) -> np.dtype:
        """The narrowest integer type that holds the codes of every feature."""
        formats = {feature.format for feature in self.features} or {BIT}
        lowest, highest = min(f.lowest for f in formats), max(f.highest for f in formats)
        return np.min_scalar_type(min(lowest, ~highest) if lowest < 0 else highest)

    def match(self, rows: Any) -> Table:
        """The columns of `rows` that are this encoder's features, in its order."""
        table = as_table(rows)
        if self.named and table.names is not None:
            position = {name: index for index, name in enumerate(table.names)}
            for name in self.names:
                if name not in position:
                    raise InputError(f"no column is named {name!r}. {suggest(name, table.names)}")
            return table.columns([position[name] for name in self.names])
        if table.width != len(self.features):
            raise InputError(
                f"the rows have {table.width} features, but the model takes {len(self.features)}"
            )
        shapes = [tuple(n for n in s if n > 1) for s in (table.image_shape, self.image_shape) if s]
        if len(set(shapes)) > 1:
            raise InputError(
                f"the images have shape {table.image_shape}, but the model takes "
                f"{self.image_shape}; reorder the axes"
            )
        return table

    def quantise(self, rows: Any) -> np.ndarray:
        """The codes (rows x features) of raw rows."""
        table = self.match(rows)
        if isinstance(table.values, np.ndarray) and self._common_format:
            codes = _quantise_quickly(table.values, self._common_format, self.code_type)
            if codes is None:
                _refuse_nan(table, table.values, 0)
                codes = self._common_format.quantise(table.values)
            return np.ascontiguousarray(codes, self.code_type)
        codes = np.empty((len(self.features), len(table)), self.code_type)
        for index, feature in enumerate(self.features):
            if feature.categories is None:
                codes[index] = feature.format.quantise(_numbers(table, index))
            else:
                codes[index] = _category_codes(table.column(index), feature.categories)
        return np.ascontiguousarray(codes.T)

    def encode(self, codes: np.ndarray) -> np.ndarray:
        """The encoded bits of rows of codes, as planes (see `lut2hw.bits`)."""
        return self._tests.apply(np.ascontiguousarray(codes, self.code_type))

    def encode_rows(self, table: Table) -> np.ndarray:
        """`encode` of `quantise`, without a pass over the rows that could change no bit."""
        values = table.values
        if isinstance(values, np.ndarray) and values.dtype == self.code_type and self._takes_raw:
            return self.encode(values)
        return self.encode(self.quantise(table))

    def port_bits(self, codes: np.ndarray) -> np.ndarray:
        """`in_data` for each row of codes, as a matrix of 0 and 1 with bit 0 first."""
        bits = np.zeros((len(codes), self.input_bits), np.uint8)
        for port, columns in self._columns_by_format.items():
            patterns = port.patterns(codes[:, columns])
            for bit in range(port.bits):
                bits[:, self.offsets[columns] + bit] = (patterns >> bit) & 1
        return bits

    def pack(self, rows: Any) -> list[int]:
        """The value of `in_data` for each row of raw features."""
        octets = np.packbits(self.port_bits(self.quantise(rows)), axis=1, bitorder="little")
        return [int.from_bytes(row, "little") for row in octets]

    def codes_of_port(self, bits: np.ndarray) -> np.ndarray:
        """The inverse of `port_bits`."""
        codes = np.empty((len(bits), len(self.features)), self.code_type)
        for port, columns in self._columns_by_format.items():
            patterns = np.zeros((len(bits), len(columns)), np.int64)
            for bit in range(port.bits):
                patterns |= bits[:, self.offsets[columns] + bit].astype(np.int64) << bit
            codes[:, columns] = port.codes(patterns)
        return codes

    @cached_property
    def _columns_by_format(self) -> dict[PortFormat, np.ndarray]:
        columns = defaultdict(list)
        for index, feature in enumerate(self.features):
            columns[feature.format].append(index)
        return {port: np.array(indices) for port, indices in columns.items()}

    @cached_property
    def _common_format(self) -> PortFormat | None:
        numeric = all(feature.categories is None for feature in self.features)
        return self.features[0].format if numeric and len(self._columns_by_format) == 1 else None

    @cached_property
    def _takes_raw(self) -> bool:
        """Whether integers give the same bits whether or not they are saturated first."""
        if not (port := self._common_format) or port.kind == "f" or port.fraction:
            return False
        inside = (self.constant > port.lowest) & (self.constant <= port.highest)
        return bool(np.all(inside & (self.op == Op.AT_LEAST)))

    @cached_property
    def _tests(self) -> RangeTests:
        picks = self.op == Op.BIT
        mask = np.where(picks, 1 << np.where(picks, self.constant, 0), -1)
        low = np.where(picks, mask, self.constant)
        high = np.where(self.op == Op.AT_LEAST, np.iinfo(np.int64).max, low)
        if self.code_type.kind == "i":
            # The top bit of a signed type reads as a negative number.
            top = picks & (self.constant == 8 * self.code_type.itemsize - 1)
            low, high = np.where(top, -low, low), np.where(top, -high, high)
        return RangeTests(self.feature, mask, low, high, len(self.features), self.code_type)


def default_names(count: int) -> list[str]:
    """Names for features that came with none."""
    return [f"x{index}" for index in range(count)]


def category_text(value: Any) -> str:
    """The name of the category that a cell holds. A missing cell is the category ''."""
    if isinstance(value, str):
        return value
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    text = str(value)
    return "" if text in ("None", "nan", "<NA>") else text


def _quantise_quickly(
    values: np.ndarray, port: PortFormat, code_type: np.dtype
) -> np.ndarray | None:
    """The codes in one pass, where a kernel serves this port and type and no value is NaN."""
    as_they_are = values.dtype.kind in "iu" and values.dtype == code_type and port.kind != "f"
    if as_they_are or values.dtype.char in "eg" or (port.bits > 31 and port.kind != "f"):
        return None
    codes, flat = np.empty(values.shape, code_type), values.ravel().view()
    # Read-only or not, one compiled version serves.
    flat.flags.writeable = False
    if port.kind == "f":
        complete = float_codes(flat, codes.ravel())
    else:
        complete = saturate(flat, 2.0**port.fraction, port.lowest, port.highest, codes.ravel())
    return codes if complete else None


def _category_codes(column: np.ndarray, categories: tuple[str, ...]) -> np.ndarray:
    code, cells = {name: index for index, name in enumerate(categories)}, column.tolist()
    # Text is its own name, and looking it up calls no Python function.
    names = cells if set(map(type, cells)) == {str} else map(category_text, cells)
    return np.fromiter(map(code.get, names, repeat(len(code))), np.int64, len(cells))


def _numbers(table: Table, index: int) -> np.ndarray:
    column = table.column(index)
    if column.dtype.kind not in "iuf":
        numbers = np.empty(len(column))
        for row, cell in enumerate(column.tolist()):
            try:
                numbers[row] = float(cell)
            except (TypeError, ValueError):
                place = f"{table.describe_row(row)}, {table.describe_column(index)}"
                raise InputError(f"{place}: {cell!r} is not a number") from None
        column = numbers
    _refuse_nan(table, column[:, None], index)
    return column


def _refuse_nan(table: Table, values: np.ndarray, first_column: int) -> None:
    if values.dtype.kind == "f" and (missing := np.isnan(values)).any():
        row, column = np.argwhere(missing)[0]
        raise InputError(
            f"{table.describe_row(row)}, {table.describe_column(first_column + column)}: "
            "the value is missing (NaN); fill it in or drop the row"
        )
