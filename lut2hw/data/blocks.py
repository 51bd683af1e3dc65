"""Reads a table of text in blocks of whole rows, so that no file need fit in memory."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from lut2hw.data.dataset import Request
from lut2hw.data.layout import Layout, after_line, find_layout, first_lines
from lut2hw.errors import InputError
from lut2hw.files import PathLike, read_in_steps

BLOCK_CHARACTERS = 1 << 22
# Each column of each block costs a few calls, so a wide table needs longer blocks.
CHARACTERS_A_COLUMN = 1 << 14
_LONGEST_ROW = 1 << 26


class Block(NamedTuple):
    """Whole rows, and the number of lines above them in the file."""

    text: str
    lines_above: int


def open_table(path: PathLike, request: Request) -> tuple[Layout, Iterator[Block]]:
    """The layout of a file, and the blocks that follow its header."""
    texts, start, head = _decoded(path), "", ""
    for text in texts:
        start += text
        head = first_lines(start, request.header or 0)
        if len(head) < len(start):
            break
        _refuse_endless_row(len(head) - max(map(head.rfind, "\r\n")), _count_lines(head))
    layout = find_layout(head, request)
    return layout, _blocks(chain([after_line(start, layout.first_line - 1)], texts), layout)


def _decoded(path: PathLike) -> Iterator[str]:
    decoder, lines = codecs.getincrementaldecoder("utf-8-sig")(), 0
    for step in chain(read_in_steps(path, BLOCK_CHARACTERS), [b""]):
        try:
            yield decoder.decode(step, final=not step)
        except UnicodeDecodeError as error:
            line = lines + error.object.count(b"\n", 0, error.start) + 1
            raise InputError(f"line {line} is not UTF-8 text; save the file as UTF-8") from None
        lines += step.count(b"\n")


def _blocks(texts: Iterator[str], layout: Layout) -> Iterator[Block]:
    size = max(BLOCK_CHARACTERS, CHARACTERS_A_COLUMN * layout.width)
    waiting, lines = list[str](), layout.first_line - 1
    for text in texts:
        if sum(map(len, waiting)) >= size and text:
            joined = "".join(waiting)
            end = _end_of_rows(joined, layout.delimiter)
            _refuse_endless_row(len(joined) - end, lines)
            block, waiting = Block(joined[:end], lines), [joined[end:]]
            del joined
            yield block
            lines += _count_lines(block.text)
        waiting.append(text)
    yield Block("".join(waiting), lines)


def _end_of_rows(text: str, delimiter: str) -> int:
    """Where the last row ends that is surely whole. A line break in quotation marks ends none."""
    # A carriage return at the very end may be half of a line break.
    last = len(text) - text.endswith("\r")
    if '"' not in text:
        return max(text.rfind(end, 0, last) for end in "\r\n") + 1
    opening = rf'(?<![^\r\n{re.escape(delimiter)}]) *+"'
    quoted, plain = rf'{opening}(?:[^"]++|"")*+"', rf'(?!{opening})[^\r\n][^" \r\n]*+'
    rows = re.compile(rf"(?:(?:{quoted}|{plain})*+[\r\n])*+").match(text, 0, last)
    return rows.end() if rows else 0


def _count_lines(text: str) -> int:
    return text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)


def _refuse_endless_row(length: int, lines_above: int) -> None:
    if length > _LONGEST_ROW:
        raise InputError(
            f"a row after line {lines_above} is past the limit of {_LONGEST_ROW:,} characters; "
            "look for a quotation mark that is never closed"
        )
