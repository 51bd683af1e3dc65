"""How one feature is written on the input port."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from lut2hw.errors import InputError
from lut2hw.limits import MAX_FEATURE_BITS

_MAX_FRACTION = 900


@dataclass(frozen=True)
class PortFormat:
    """`u8`, `s12`, `s15.10` (15 bits, of which 10 are fraction) or `f32`.

    A feature's *code* is an integer that rises with its value. In fixed point it is
    `floor(value * 2**fraction)`, saturated, and the port carries it in two's complement. For `f32`
    the port carries the IEEE 754 bits, and the code is the magnitude if the sign bit is 0 and
    `-1 - magnitude` if it is 1; so every bit pattern has a code, and -0.0 lies just below 0.0.
    """

    kind: str
    bits: int
    fraction: int = 0

    def __post_init__(self) -> None:
        fixed = self.kind in ("u", "s") and 1 <= self.bits <= MAX_FEATURE_BITS
        single = (self.kind, self.bits, self.fraction) == ("f", 32, 0)
        if not (fixed or single) or abs(self.fraction) > _MAX_FRACTION:
            raise _not_a_format(str(self))

    @classmethod
    def parse(cls, text: "str | PortFormat") -> "PortFormat":
        """Read a format as `str` writes it."""
        match = re.fullmatch(r"([usf])(\d{1,4})(?:\.(-?\d{1,4}))?", str(text).strip().lower())
        if not match:
            raise _not_a_format(str(text))
        return cls(match[1], int(match[2]), int(match[3] or 0))

    @classmethod
    def holding(cls, lowest: int, highest: int, fraction: int = 0) -> "PortFormat":
        """The narrowest fixed-point format that has these two codes."""
        if lowest >= 0:
            return cls("u", max(1, highest.bit_length()), fraction)
        return cls("s", 1 + max(~lowest, highest, 0).bit_length(), fraction)

    def __str__(self) -> str:
        return f"{self.kind}{self.bits}" + (f".{self.fraction}" if self.fraction else "")

    @property
    def lowest(self) -> int:
        """The lowest code."""
        return 0 if self.kind == "u" else -(1 << (self.bits - 1))

    @property
    def highest(self) -> int:
        """The highest code."""
        return self.lowest + (1 << self.bits) - 1

    def quantise(self, values: np.ndarray) -> np.ndarray:
        """The codes of numbers, none of which is NaN, in an integer type that holds them."""
        if self.kind == "f":
            with np.errstate(over="ignore"):
                return _flip_negative(values.astype(np.float32).view(np.int32))
        if values.dtype.kind in "iu" and self.fraction == 0:
            limits = np.iinfo(values.dtype)
            # Looking is many times quicker than clipping, and mostly finds nothing to clip.
            if (limits.min >= self.lowest or values.min(initial=0) >= self.lowest) and (
                limits.max <= self.highest or values.max(initial=0) <= self.highest
            ):
                return values
            return values.clip(max(self.lowest, limits.min), min(self.highest, limits.max))
        with np.errstate(over="ignore"):
            scaled = np.floor(np.ldexp(values.astype(np.float64), self.fraction))
        # Past 53 bits `highest` is no float, so saturate in two steps.
        past = float(self.highest + 1)
        codes = scaled.clip(self.lowest, np.nextafter(past, 0)).astype(np.int64)
        return np.where(scaled >= past, self.highest, codes)

    def values(self, codes: np.ndarray) -> np.ndarray:
        """The number that each code stands for."""
        if self.kind == "f":
            return _flip_negative(codes.astype(np.int32)).view(np.float32)
        return np.ldexp(codes.astype(np.float64), -self.fraction) if self.fraction else codes

    def patterns(self, codes: np.ndarray) -> np.ndarray:
        """The bits that the port carries for each code, in the narrowest unsigned type."""
        signed = _flip_negative(codes.astype(np.int32)) if self.kind == "f" else codes
        mask = (1 << self.bits) - 1
        return signed.astype(np.min_scalar_type(mask)) & mask

    def codes(self, patterns: np.ndarray) -> np.ndarray:
        """The inverse of `patterns`."""
        if self.kind == "f":
            return _flip_negative(patterns.astype(np.uint32).view(np.int32)).astype(np.int64)
        return (patterns.astype(np.int64) ^ -self.lowest) + self.lowest

    def threshold(self, value: float, *, strict: bool = False) -> int:
        """The lowest code whose number is at least `value` or, if `strict`, above it.

        It is `highest + 1` where there is none.
        """
        if math.isnan(value):
            raise InputError("a threshold is NaN")
        if self.kind == "f":
            with np.errstate(over="ignore"):
                nearest = np.array([value], np.float32)
            code, number = int(self.quantise(nearest)[0]), float(nearest[0])
            reaches = number > float(value) if strict else number >= float(value)
            if number == 0:
                return -1 if reaches else 1
            return code if reaches else code + 1
        if math.isinf(value):
            return self.lowest if value < 0 else self.highest + 1
        exact = Fraction(value.item() if isinstance(value, np.generic) else value)
        scaled = exact * Fraction(2) ** self.fraction
        code = math.floor(scaled) + 1 if strict else math.ceil(scaled)
        return min(max(code, self.lowest), self.highest + 1)


def _flip_negative(words: np.ndarray) -> np.ndarray:
    """Between IEEE 754 bits and codes, both as int32, in either direction."""
    return words ^ ((words >> 31) & 0x7FFFFFFF)


def _not_a_format(text: str) -> InputError:
    return InputError(
        f"{text[:40]!r} is not a port format; write u8 (unsigned), s12 (signed), s15.10 (15 bits, "
        f"10 of them fraction) or f32, with at most {MAX_FEATURE_BITS} bits"
    )


BIT = PortFormat("u", 1)
F32 = PortFormat("f", 32)
