"""Chooses an Encoder from training rows: a port for each feature, and the bits read from it."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from lut2hw.errors import InputError
from lut2hw.learn import thresholds
from lut2hw.learn.ports import integer_port, real_port
from lut2hw.limits import MAX_FEATURES, MAX_NODES, check_limit
from lut2hw.model import Encoder, Feature, Op, PortFormat, Table
from lut2hw.model.encoder import category_text, default_names
from lut2hw.model.port import F32

Encoding = Literal["auto", "threshold", "uniform", "quantile", "gaussian", "binary"]

MAX_CATEGORIES = 64
# Without `bits_per_feature`, the features share this many encoded bits.
_SHARED_BITS = 1024
_MOST_DEFAULT_BITS = 16
_SAMPLE_ROWS = 1 << 16
_FEWEST_PIXELS = 32


@dataclass(frozen=True)
class _Reading:
    """How one feature is written on the port, and the tests that are made of it."""

    port: PortFormat
    op: Op
    constants: list[int]
    categories: tuple[str, ...] | None = None


@dataclass(frozen=True)
class _Rule:
    """The user's choices, with the defaults filled in."""

    encoding: Encoding
    count: int
    threshold: float | None
    port: PortFormat | None

    def read(self, values: np.ndarray, whole: bool) -> _Reading:
        """For a feature with these values, which are sorted and include the extremes."""
        cuts = self._cuts(self._saturated(values.astype(np.float64)))
        port = self.port or self._choose_port(values, cuts, whole)
        if self.encoding == "binary":
            if port == F32:
                raise InputError("the binary encoding needs a fixed-point port; set inputs")
            return _Reading(port, Op.BIT, list(range(port.bits))[-self.count :])
        if port == F32:
            codes = port.quantise(cuts).tolist()
        else:
            half_step = 0 if whole or self.threshold is not None else 2.0 ** (-port.fraction - 1)
            codes = [port.threshold(cut - half_step) for cut in cuts]
        lowest, highest = port.quantise(values[[0, -1]]).tolist()
        return _Reading(port, Op.AT_LEAST, sorted({c for c in codes if lowest < c <= highest}))

    def _saturated(self, values: np.ndarray) -> np.ndarray:
        """The values as a given port holds them, so that no cut is spent beyond its range."""
        if self.port is None or self.port == F32:
            return values
        return values.clip(*np.ldexp([self.port.lowest, self.port.highest], -self.port.fraction))

    def _cuts(self, values: np.ndarray) -> np.ndarray:
        if self.threshold is not None:
            return np.array([self.threshold])
        rules = {"quantile": thresholds.quantile, "gaussian": thresholds.gaussian}
        return rules.get(self.encoding, thresholds.uniform)(values, self.count)

    def _choose_port(self, values: np.ndarray, cuts: np.ndarray, whole: bool) -> PortFormat:
        if whole and (port := integer_port(values)):
            return port
        # No fixed-point grid holds a threshold such as 0.3.
        return F32 if self.threshold is not None else real_port(values, cuts)


def fit_encoder(
    table: Table,
    *,
    encoding: Encoding = "auto",
    bits_per_feature: int | None = None,
    threshold: float | None = None,
    inputs: str | None = None,
) -> Encoder:
    """The encoder for these training rows; the options are those of `Learner`."""
    check_limit(table.width, MAX_FEATURES, "features")
    count = _bit_count(encoding, bits_per_feature, threshold, _SHARED_BITS // table.width)
    check_limit(count * table.width, MAX_NODES, "encoded bits")
    port = None if inputs is None else PortFormat.parse(inputs)
    table = _with_numbers(table)
    refuse_non_finite(table)
    shared = _shared_range(table)
    if encoding == "auto":
        encoding = "quantile" if shared is None else "uniform"
    rule = _Rule(encoding, count, threshold, port)
    if shared is None:
        readings = [_read_column(column, rule) for column in _columns(table)]
    else:
        readings = _read_pixels(table, shared, rule)
    if not any(reading.constants for reading in readings) and (inputs or threshold is not None):
        chosen = f"inputs {inputs}" if threshold is None else f"threshold {threshold:g}"
        raise InputError(
            f"with {chosen}, every row gives the same bits; choose one within the data's range"
        )
    return _assemble(table, readings)


def refuse_non_finite(table: Table) -> None:
    """Refuse NaN and infinity, by row and column."""
    if isinstance(table.values, np.ndarray) and _is_finite(table.values):
        return
    for index, column in enumerate(_columns(table)):
        if not _is_finite(column):
            row = np.isfinite(column).argmin()
            fault = "missing (NaN)" if np.isnan(column[row]) else "infinite"
            raise InputError(
                f"{table.describe_row(row)}, {table.describe_column(index)}: the value is "
                f"{fault}; fill it in or drop the row"
            )


def _bit_count(encoding: Encoding, asked: int | None, threshold: float | None, share: int) -> int:
    if threshold is not None and encoding not in ("auto", "threshold"):
        raise InputError(f"threshold does not go with the {encoding} encoding; leave one out")
    if threshold is None and encoding != "threshold":
        return asked or min(max(share, 1), _MOST_DEFAULT_BITS)
    if asked not in (None, 1):
        raise InputError("a threshold gives one bit a feature; for more, use encoding uniform")
    return 1


def _columns(table: Table) -> list[np.ndarray]:
    return [table.column(index) for index in range(table.width)]


def _is_finite(values: np.ndarray) -> bool:
    return values.dtype.kind != "f" or bool(np.isfinite([values.min(), values.max()]).all())


def _is_whole(values: np.ndarray) -> bool:
    if values.dtype.kind != "f":
        return True
    blocks = np.array_split(values, 1 + values.size // _SAMPLE_ROWS)
    return all(np.array_equal(block, np.rint(block)) for block in blocks)


def _with_numbers(table: Table) -> Table:
    """The table in which each column of text that holds only numbers and gaps is numeric."""

    def converted(column: np.ndarray) -> np.ndarray:
        if column.dtype.kind in "iuf":
            return column
        try:
            numbers = np.array([float(category_text(cell) or "nan") for cell in column.tolist()])
        except ValueError:
            return column
        return numbers if np.isfinite(numbers).any() else column

    if isinstance(table.values, np.ndarray):
        return table
    return replace(table, values=tuple(map(converted, table.values)))


def _shared_range(table: Table) -> np.ndarray | None:
    """The lowest and highest value, if the columns are on one scale, as pixels are."""
    if isinstance(table.values, np.ndarray):
        lows, highs = table.values.min(axis=0), table.values.max(axis=0)
    elif all(column.dtype.kind in "iuf" for column in table.values):
        lows, highs = np.array([(column.min(), column.max()) for column in table.values]).T
    else:
        return None
    ends = np.array([lows.min(), highs.max()])
    spans = highs.astype(np.float64) / 2 - lows / 2
    spanning = np.mean(spans >= 0.9 * (ends[1] / 2 - ends[0] / 2))
    alike = table.width >= _FEWEST_PIXELS and spanning >= 0.4
    bits = ends.tolist() == [0, 1] and all(map(_is_whole, _parts(table)))
    return ends if table.image_shape or alike or bits else None


def _parts(table: Table) -> tuple[np.ndarray, ...]:
    return (table.values,) if isinstance(table.values, np.ndarray) else table.values


def _sorted_sample(column: np.ndarray) -> np.ndarray:
    if len(column) > _SAMPLE_ROWS:
        chosen = np.random.default_rng(0).integers(len(column), size=_SAMPLE_ROWS)
        column = column[np.append(chosen, [column.argmin(), column.argmax()])]
    return np.sort(column)


def _read_pixels(table: Table, ends: np.ndarray, rule: _Rule) -> list[_Reading]:
    """One port for all columns and, unless the rule looks at each distribution, one thermometer."""
    whole = all(map(_is_whole, _parts(table)))
    if rule.encoding not in ("quantile", "gaussian"):
        return [rule.read(ends, whole)] * table.width
    port = rule.port or (integer_port(ends) if whole else None)
    rule = _Rule(rule.encoding, rule.count, rule.threshold, port)
    return [rule.read(_sorted_sample(column), whole) for column in _columns(table)]


def _read_column(column: np.ndarray, rule: _Rule) -> _Reading:
    if column.dtype.kind in "iuf":
        return rule.read(_sorted_sample(column), _is_whole(column))
    seen = Counter(map(category_text, column.tolist()))
    if len(seen) > MAX_CATEGORIES:
        ranked = sorted(seen, key=lambda name: (-seen[name], name))[:MAX_CATEGORIES]
        seen = Counter(name for name in ranked if seen[name] > 1)
    port = PortFormat.holding(0, len(seen))
    return _Reading(port, Op.EQUAL, list(range(len(seen))), tuple(sorted(seen)))


def _assemble(table: Table, readings: list[_Reading]) -> Encoder:
    names = table.names or default_names(table.width)
    features = [
        Feature(name, r.port, r.categories) for name, r in zip(names, readings, strict=True)
    ]
    tests = [(i, r.op, constant) for i, r in enumerate(readings) for constant in r.constants]
    # Learners need a bit to read, even if no feature varies.
    feature, op, constant = np.array(tests or [(0, Op.AT_LEAST, 1)], np.int64).T
    named = table.names is not None
    return Encoder(tuple(features), feature, op, constant, named, table.image_shape)
