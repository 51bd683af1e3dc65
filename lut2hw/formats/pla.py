"""Espresso's PLA format, read as a two-level circuit or as rows of examples."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lut2hw.errors import InputError, suggest
from lut2hw.files import PathLike, naming, read_text
from lut2hw.formats.circuit import Circuit, Names, distinct, model_reader
from lut2hw.formats.covers import cover_gates, cover_table
from lut2hw.formats.nets import FALSE, TRUE, Nets
from lut2hw.formats.text import error_at, quoted, tidied
from lut2hw.limits import MAX_FEATURES, MAX_OUTPUTS, check_limit
from lut2hw.model import Table
from lut2hw.model.arrays import require

_TYPES = ("f", "fd", "fr", "fdr", "r", "dr")
_KEYWORDS = (".i", ".o", ".p", ".ilb", ".ob", ".type", ".phase", ".pair", ".model", ".e", ".end")
_MULTIPLE_VALUED = (".mv", ".label", ".symbolic", ".symbolic-output", ".kiss")
_SYNONYMS = bytes.maketrans(b"234", b"-01")
_BLANKS = b" \t|"
_ZERO, _ONE, _DASH, _TILDE = b"01-~"


class Examples(NamedTuple):
    """The rows of a PLA: `outputs` is a matrix of 0 and 1, rows x outputs."""

    features: Table
    outputs: np.ndarray
    output_names: Names | None


@dataclass(frozen=True)
class _Pla:
    """`inputs` and `outputs` hold a row of letters for each cube, and `lines` its line."""

    inputs: np.ndarray
    outputs: np.ndarray
    lines: np.ndarray
    type: str
    input_names: Names | None
    output_names: Names | None


def parse_pla(text: str) -> Circuit:
    """The circuit that is 1 on the ON-set alone, so that a don't-care gives 0."""
    pla, nets = _parse(text), Nets()
    nets.add_inputs([nets.new() for _ in range(pla.inputs.shape[1])], 1)
    lists_on_set = "f" in pla.type
    marks = {"r": [_ZERO], "dr": [_ZERO, _DASH]}.get(pla.type, [_ONE])
    listed = np.isin(pla.outputs, marks)
    nets.outputs = [nets.gate((), FALSE if lists_on_set else TRUE, 1)] * listed.shape[1]
    for output in np.flatnonzero(listed.any(axis=0)):
        letters = pla.inputs[listed[:, output]]
        reads = np.flatnonzero((letters != _DASH).any(axis=0)).tolist()
        cubes = [row.tobytes().decode() for row in letters.take(reads, axis=1)]
        table = cover_table(cubes, len(reads), lists_on_set)
        gate = (reads, table) if table else cover_gates(nets, reads, cubes, lists_on_set, 1)
        nets.outputs[output] = nets.gate(*gate, 1)
    return Circuit(nets.logic(), pla.input_names, pla.output_names)


def read_examples(path: PathLike) -> Examples:
    """A PLA in which each cube is one example: its inputs, and the outputs they should give."""
    with naming(path):
        pla = _parse(read_text(path))
        features, outputs = pla.inputs - _ZERO, pla.outputs - _ZERO
        for part, kind in ((features, "input"), (outputs, "output")):
            if part.max(initial=0) > 1:
                row, column = np.argwhere(part > 1)[0]
                message = f"{kind} {column + 1} is left open, but examples may hold only 0 and 1"
                raise error_at(pla.lines[row], message)
    names = pla.input_names and distinct(pla.input_names)
    return Examples(Table(features, names), outputs, pla.output_names)


load = model_reader(lambda path: parse_pla(read_text(path)))


class _Keywords:
    """The lines that start with a dot."""

    def __init__(self) -> None:
        self._given: dict[str, tuple[int, list[str]]] = {}

    def __contains__(self, keyword: str) -> bool:
        return keyword in self._given

    def add(self, line: int, keyword: str, *words: str) -> None:
        """Take note of one."""
        if keyword in _MULTIPLE_VALUED:
            raise error_at(line, f"{keyword} is for multiple-valued functions; encode them in bits")
        if keyword not in _KEYWORDS:
            raise error_at(
                line, f"unknown keyword {quoted(keyword)}. {suggest(keyword, _KEYWORDS)}"
            )
        if keyword in self._given:
            raise error_at(line, f"{keyword} was already given on line {self._given[keyword][0]}")
        if keyword == ".type" and " ".join(words) not in _TYPES:
            raise error_at(line, f".type must be one of {', '.join(_TYPES)}")
        if keyword == ".phase" and "0" in "".join(words):
            raise error_at(
                line,
                ".phase leaves it open whether the cubes give each output or its complement; "
                "delete the line to take them as they stand",
            )
        self._given[keyword] = line, list(words)

    def count(self, keyword: str, what: str) -> int:
        """The number after a keyword."""
        require(keyword in self, f"the line `{keyword} N`, the number of {what}, is missing")
        line, words = self._given[keyword]
        if not re.fullmatch(r"[0-9]{1,18}", " ".join(words)):
            raise error_at(
                line, f"{keyword} takes the number of {what}, not {quoted(' '.join(words))}"
            )
        return int(words[0])

    def names(self, keyword: str, count: int) -> Names | None:
        """The `count` words after a keyword, if it is there."""
        if keyword not in self:
            return None
        line, words = self._given[keyword]
        if len(words) != count:
            raise error_at(line, f"{keyword} should give {count} names, not {len(words)}")
        return tuple(words)


def _parse(text: str) -> _Pla:
    keywords, rows, lines = _Keywords(), [], []
    begun = ended = False
    for line, content in enumerate(tidied(text).split("\n"), 1):
        if content.startswith("."):
            keywords.add(line, *content.split())
            begun, ended = ".i" in keywords, ".e" in keywords or ".end" in keywords
        elif not content or content.isspace():
            continue
        elif ended:
            raise error_at(line, f"{quoted(content)} comes after the end, `.e`")
        # Espresso takes the text above `.i` for a title.
        elif begun or re.fullmatch(r"[-01|\s]+", content):
            rows.append(content.encode().translate(_SYNONYMS, _BLANKS))
            lines.append(line)
    n_inputs, n_outputs = keywords.count(".i", "inputs"), keywords.count(".o", "outputs")
    check_limit(n_inputs, MAX_FEATURES, "inputs")
    check_limit(n_outputs, MAX_OUTPUTS, "outputs")
    require(n_outputs > 0, "the circuit has no outputs")
    cubes, first_lines = _cubes(rows, np.array(lines, int), n_inputs, n_outputs)
    # Espresso ignores `.p`, and hand edits leave it stale, so it only tells of a lost ending.
    promised = keywords.count(".p", "cubes") if ".p" in keywords else 0
    if len(cubes) < promised and not ended:
        raise InputError(
            f"the file is cut short: it has {len(cubes)} of the {promised} cubes in .p"
        )
    (kind,) = keywords.names(".type", 1) or ("fd",)
    names = keywords.names(".ilb", n_inputs), keywords.names(".ob", n_outputs)
    return _Pla(cubes[:, :n_inputs], cubes[:, n_inputs:], first_lines, kind, *names)


def _cubes(
    rows: list[bytes], lines: np.ndarray, n_inputs: int, n_outputs: int
) -> tuple[np.ndarray, np.ndarray]:
    """The letters of each cube, and its first line. A cube may span lines, but ends with one."""
    letters, width = np.frombuffer(b"".join(rows), np.uint8), n_inputs + n_outputs
    ends = np.cumsum(list(map(len, rows)), dtype=np.int64)
    starts = np.arange(0, len(letters), width)
    first_rows = np.searchsorted(ends, starts, "right")
    broken = ends.take(np.searchsorted(ends, starts + width), mode="clip") != starts + width
    if not broken.any():
        cubes = letters.reshape(-1, width)
        wrong = (cubes - _ZERO > 1) & (cubes != _DASH)
        wrong[:, n_inputs:] &= cubes[:, n_inputs:] != _TILDE
        broken = wrong.any(axis=1)
    if broken.any():
        raise error_at(
            lines[first_rows[broken.argmax()]],
            f"expected a cube of {n_inputs} inputs (0, 1 or -) "
            f"and {n_outputs} outputs (0, 1, - or ~), as .i and .o say",
        )
    return cubes, lines[first_rows]
