"""Finds the table in a text file: its delimiter, its header and where its rows begin."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from lut2hw.data.cells import is_missing, is_number
from lut2hw.data.dataset import Request
from lut2hw.data.roles import LABEL_NAMES
from lut2hw.errors import InputError
from lut2hw.limits import MAX_FEATURES, check_limit

# In order of preference, since a file of semicolons may have as many decimal commas in each row.
_DELIMITERS = ("\t", ";", ",", "|", " ")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_SAMPLE_LINES = range(20, 1000)
_SAMPLE_CHARACTERS = 1 << 15


@dataclass(frozen=True)
class Row:
    """The cells of a row, less their padding, and its first and last lines, counted from 1."""

    cells: list[str]
    line: int
    last_line: int

    @property
    def filled(self) -> int:
        """The number of cells that are not empty."""
        return len(self.cells) - self.cells.count("")

    @property
    def is_comment(self) -> bool:
        """Whether the row starts with a hash sign."""
        return self.cells[0].startswith("#")


@dataclass(frozen=True)
class Layout:
    """`names` is None without a header. `sample` holds the first rows of data."""

    delimiter: str
    width: int
    names: tuple[str, ...] | None
    sample: list[Row]

    @property
    def first_line(self) -> int:
        """The line on which the data begins."""
        return self.sample[0].line


def find_layout(head: str, request: Request) -> Layout:
    """Judge a file by its `first_lines`."""
    expected = _expected_names(request)
    readings = {mark: list(split_rows(head, mark)) for mark in _DELIMITERS if mark in head}
    readings.setdefault(",", list(split_rows(head, ",")))
    delimiter = max(readings, key=lambda mark: _merit(readings[mark], mark, expected))
    rows = [row for row in readings[delimiter] if row.line >= (request.header or 0)]
    if not rows:
        raise InputError("there are no rows")
    width = _usual_width(rows)
    check_limit(width, MAX_FEATURES + 1, "columns")
    header = _find_header(rows, width, request)
    if header is None:
        return Layout(delimiter, width, None, _less_title(rows, width))
    body = [row for row in rows if row.line > header.line and not _is_remark(row, width)]
    if not body:
        raise InputError(f"there are no rows below the header on line {header.line}")
    names = _names(header, body, delimiter)
    return Layout(delimiter, len(names), names, body)


def split_rows(
    text: str, delimiter: str, lines_above: int = 0, *, strict: bool = False
) -> Iterator[Row]:
    """The rows that are not blank."""
    stream = io.StringIO(text, newline="")
    lines: Iterable[str] = (line.strip() + "\n" for line in stream) if delimiter == " " else stream
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    done = lines_above
    try:
        for cells in reader:
            row = Row([cell.strip() for cell in cells], done + 1, lines_above + reader.line_num)
            done = row.last_line
            if row.filled:
                yield row
    except csv.Error as error:
        # A wrong delimiter makes huge cells; such a reading just loses to the others.
        if strict:
            raise InputError(f"line {done + 1}: a quotation mark is amiss ({error})") from None


def after_line(text: str, count: int) -> str:
    """The text that follows the first `count` lines."""
    end = 0
    for _, line in zip(range(count), _LINE.finditer(text), strict=False):
        end = line.end()
    return text[end:]


def ragged(row: Row, width: int) -> InputError:
    """The error for a row of the wrong length."""
    return InputError(
        f"line {row.line} has {len(row.cells)} cells, but the table has {width} columns; "
        "mend or delete that line"
    )


def first_lines(text: str, skipped: int) -> str:
    """Enough lines to judge a file by, besides the `skipped` ones above its header."""
    count = end = 0
    for line in _LINE.finditer(text):
        count, end = count + (not line[0].isspace()), line.end()
        enough = count - skipped >= _SAMPLE_LINES.start and end >= _SAMPLE_CHARACTERS
        if enough or count - skipped >= _SAMPLE_LINES.stop:
            break
    return text[:end]


def _expected_names(request: Request) -> set[str]:
    encoder = request.model.encoder if request.model else None
    return set(encoder.names) if encoder and encoder.named else set()


def _usual_width(rows: list[Row]) -> int:
    # Among equals the later rows decide, as titles come first.
    lengths = [len(row.cells) for row in reversed(rows) if not row.is_comment]
    return Counter(lengths or [len(rows[-1].cells)]).most_common(1)[0][0]


def _merit(rows: list[Row], delimiter: str, expected: set[str]) -> tuple[bool, bool, int, bool]:
    if not rows:
        return False, False, 0, False
    width = _usual_width(rows)
    has_names = bool(expected) and any(expected <= set(row.cells) for row in rows)
    fitting = [row for row in rows if len(row.cells) == width]
    # Spaces abound in text, so they count only where nothing else splits the rows.
    splits = width > 1 and delimiter != " "
    return has_names, splits, len(fitting) if width > 1 else 0, delimiter == "," and width == 1


def _is_remark(row: Row, width: int) -> bool:
    return row.is_comment and len(row.cells) != width


def _find_header(rows: list[Row], width: int, request: Request) -> Row | None:
    if request.header is not None:
        if request.header and rows[0].line != request.header:
            raise InputError(f"line {request.header} is blank, so it cannot be the header")
        return rows[0] if request.header else None
    if expected := _expected_names(request):
        named = next((row for row in rows if expected <= set(row.cells)), None)
        if named is not None:
            return named
    numeric = _numeric_columns(rows, width)
    candidates: list[Row] = []
    for row in rows:
        if _is_title(row, width):
            continue
        if not _reads_as_names(row, rows, numeric, request, first=not candidates):
            break
        candidates.append(row)
    fitting = [row for row in candidates if len(row.cells) == width]
    fitting = [row for row in fitting if not row.is_comment] or fitting[-1:]
    if len(fitting) > 1:
        raise InputError(
            f"lines {fitting[0].line} and {fitting[1].line} both look like a header; delete one, "
            "or give the line just above the data with --header"
        )
    return (fitting or candidates)[-1] if candidates else None


def _is_title(row: Row, width: int) -> bool:
    """Whether a row above the header is too empty to belong to the table."""
    if len(row.cells) != width:
        return row.filled <= max(1, width // 2) or (row.is_comment and len(row.cells) != width + 1)
    if any(map(is_number, row.cells)) and is_number(row.cells[0] or "0"):
        return False
    return bool(row.cells[0]) and 2 * row.filled <= width


def _numeric_columns(rows: list[Row], width: int) -> set[int]:
    full = [row.cells for row in rows if len(row.cells) == width]
    body = full[len(full) // 2 :][-15:]
    return {i for i in range(width) if 2 * sum(is_number(cells[i]) for cells in body) > len(body)}


def _reads_as_names(
    row: Row, rows: list[Row], numeric: set[int], request: Request, *, first: bool
) -> bool:
    over_numbers = [cell for index, cell in enumerate(row.cells) if index in numeric]
    words = sum(not is_number(cell) and not is_missing(cell) for cell in over_numbers)
    if words and not any(map(is_number, over_numbers)):
        return True
    if not first:
        return False
    below = [other.cells for other in rows if other.line > row.line]
    below = [cells for cells in below if len(cells) == len(row.cells)]
    unique = [all(cells[i] != cell for cells in below) for i, cell in enumerate(row.cells)]
    label_names = {*LABEL_NAMES, str(request.label).casefold()}
    for cell, once in zip(row.cells, unique, strict=True):
        if once and cell.casefold() in label_names and not is_number(cell):
            return True
    if not numeric:
        return _decide(row, header=all(unique), data=2 * sum(unique) < len(unique))
    counts_up = over_numbers[:3] in (["0", "1", "2"], ["", "0", "1"]) and _counts_up(over_numbers)
    if counts_up and (len(over_numbers) > 3 or any(unique)):
        return True
    # Wavelengths or years may be names too; then only the cell above a text column tells.
    lone_word = len(below) >= 50 and any(
        unique[index] and 10 * len({cells[index] for cells in below}) <= len(below)
        for index in range(len(row.cells))
        if index not in numeric and not is_missing(row.cells[index])
    )
    return _decide(row, header=2 * words > len(over_numbers), data=not (words or lone_word))


def _counts_up(cells: list[str]) -> bool:
    """Whether these are the numbers by which pandas calls columns that have no names."""
    numbers = [cell for cell in cells if is_number(cell)]
    return numbers == [str(index) for index in range(len(numbers))]


def _decide(row: Row, *, header: bool, data: bool) -> bool:
    if not (header or data):
        raise InputError(
            f"line {row.line} may be a header or a row of data; "
            f"pass --header {row.line} if it is the header, or --header 0 if there is none"
        )
    return header


def _less_title(rows: list[Row], width: int) -> list[Row]:
    for index, row in enumerate(rows):
        if is_number(row.cells[0]) or not _is_title(row, width):
            return rows[index:]
    raise InputError("there are no rows")


def _names(header: Row, body: list[Row], delimiter: str) -> tuple[str, ...]:
    # numpy.savetxt puts a hash sign before the header.
    names = [header.cells[0].removeprefix("# "), *header.cells[1:]]
    width = _usual_width(body)
    if delimiter == " " and names[0] == "#":
        del names[0]
    if len(names) == width + 1 and not names[-1]:
        del names[-1]
    if len(names) == width - 1 and not any(row.cells[-1] for row in body):
        names.append("")
    if len(names) != width:
        if any(len(row.cells) == len(names) for row in body):
            raise ragged(next(row for row in body if len(row.cells) != len(names)), len(names))
        raise InputError(
            f"the header on line {header.line} has {len(names)} names, but line {body[0].line} has "
            f"{len(body[0].cells)} cells; give each column one name, and put quotation marks "
            f"around any cell that holds {delimiter!r}"
        )
    return tuple(names)
