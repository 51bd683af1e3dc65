"""What the text in a cell means: a number, a gap or a word."""

import math
import re
import unicodedata
from collections.abc import Iterable

import numpy as np

from lut2hw.errors import InputError

_MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "-"})
_TRUTH = {"false": 0, "true": 1}
_GROUPING = "' \N{RIGHT SINGLE QUOTATION MARK}"
_OTHER_MARK = {".": ",", ",": "."}
# With more distinct numbers than this, a column is a measurement and a word in it is a slip.
_FEW_CODES = 8


def _number_pattern(mark: str) -> re.Pattern[str]:
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{_OTHER_MARK[mark]}{_GROUPING}][0-9]{{3}})+"
    digits = rf"(?:{grouped}|[0-9]+)(?:[{mark}][0-9]*)?|[{mark}][0-9]+"
    return re.compile(rf"[+-]?(?:(?:{digits})(?:e[+-]?[0-9]+)?|inf|infinity)")


_NUMBER = {mark: _number_pattern(mark) for mark in _OTHER_MARK}
_AS_PYTHON = {mark: str.maketrans(mark, ".", _OTHER_MARK[mark] + _GROUPING) for mark in _NUMBER}
# 12%, $12, 12 kg and (12): numbers to a person, which must not pass for categories.
_DECORATED = re.compile(r"\(?[+-]?([$€£¥] ?)?[+-]?[0-9][0-9.,]*(\s?[%$€£¥-]|\s[A-Za-zµ°]{1,3})?\)?")


def is_missing(text: str) -> bool:
    """Whether a cell is empty, or holds one of the usual signs for a gap."""
    return text.lower() in _MISSING


def number(text: str, mark: str) -> float | None:
    """The number in a cell, given the decimal mark; None if there is none."""
    plain = _plain(text)
    if _NUMBER[mark].fullmatch(plain):
        return float(plain.translate(_AS_PYTHON[mark]))
    return _TRUTH.get(plain)


def is_number(text: str) -> bool:
    """Whether a cell holds a number with either decimal mark."""
    return bool(_fitting_marks(text)) or _plain(text) in _TRUTH


def decimal_mark(cells: Iterable[str], usual: str | None) -> str | None:
    """The decimal mark that these cells use, or None if they hold neither mark.

    1,234 and 1.234 can be read in two ways. Other cells may settle that, or the `usual` mark.
    """
    proofs, doubtful = {".": 0, ",": 0}, []
    for cell in cells:
        if "." in cell or "," in cell:
            fitting = _fitting_marks(cell)
            if len(fitting) == 1:
                proofs[fitting[0]] += 1
            elif fitting and (usual is None or usual not in cell):
                doubtful.append(cell)
    if any(proofs.values()):
        return max(proofs, key=proofs.__getitem__)
    if doubtful:
        raise InputError(
            f"{doubtful[0]!r} may hold a decimal mark or a thousands separator; "
            "say which the decimal mark is with --decimal ',' or --decimal '.'"
        )
    return None


def typed_column(
    texts: list[str], codes: np.ndarray, mark: str, where: str, first_row: int
) -> np.ndarray:
    """The column whose row `r` holds `texts[codes[r]]`, as numbers if it is meant to be."""
    numbers = [math.nan if is_missing(text) else number(text, mark) for text in texts]
    is_word = np.array([value is None for value in numbers], bool)
    if not is_word.any():
        values = np.array(numbers, np.float64)
        whole = np.all((np.abs(values) < 2.0**53) & (values == values.round()))
        return (values.astype(np.int64) if whole else values)[codes]
    numeric = np.array([is_number(t) or bool(_DECORATED.fullmatch(t)) for t in texts], bool)
    uses = np.bincount(codes, minlength=len(texts))
    words, figures = uses[is_word & ~numeric].sum(), uses[numeric].sum()
    if figures > words and (words <= 1 or numeric.sum() > _FEW_CODES):
        row = int(np.argmax(is_word[codes]))
        text = texts[codes[row]]
        reason = f"lacks the file's decimal mark {mark!r}" if is_number(text) else "is not a number"
        raise InputError(
            f"row {first_row + row + 1}, {where}: {text!r} {reason}. Mend the cell, or read the "
            "column as categories with --text, or leave it out with --drop"
        )
    return np.array(texts, object)[codes]


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower().replace("\N{MINUS SIGN}", "-")


def _fitting_marks(text: str) -> list[str]:
    plain = _plain(text)
    return [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(plain)]
