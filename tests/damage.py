"""Seeded damage to files. Whatever the damage, a reader gives a clear error or a valid result."""

import faulthandler
import re
import sys

import numpy as np

from lut2hw.errors import InputError
from lut2hw.model import Model

HANG_SECONDS = 120
NUMBERS = [
    0,
    1,
    -1,
    2,
    255,
    65536,
    2**31,
    2**40,
    2**63,
    2**64,
    "9" * 5000,
    "1e999",
    "nan",
    "٣",
    "²",
]


def cut(rng, content):
    return content[: rng.integers(len(content))]


def flip_bit(rng, content):
    at = rng.integers(len(content))
    return content[:at] + bytes([content[at] ^ 1 << rng.integers(8)]) + content[at + 1 :]


def overwrite(rng, content):
    at, size = rng.integers(len(content)), int(rng.integers(1, 9))
    filling = [rng.bytes(size), b"\0" * size, b"\xff" * size][rng.integers(3)]
    return content[:at] + filling + content[at + size :]


def splice(rng, content):
    at, source = rng.integers(len(content), size=2)
    removed, added = rng.integers(16, size=2)
    return content[:at] + content[source : source + added] + content[at + removed :]


def move_line(rng, content):
    """Drop a line, repeat it elsewhere, or both."""
    lines = content.splitlines(keepends=True)
    at, action = rng.integers(len(lines)), rng.integers(3)
    line = lines[at] if action == 0 else lines.pop(at)
    if action != 1:
        lines.insert(rng.integers(len(lines) + 1), line)
    return b"".join(lines)


def _replace_one(rng, content, pattern, replacements):
    if not (matches := list(re.finditer(pattern, content))):
        return flip_bit(rng, content)
    # Squared, to favour the header, which holds the counts.
    match = matches[int(rng.random() ** 2 * len(matches))]
    choices = replacements or [other[0] for other in matches]
    return content[: match.start()] + choices[rng.integers(len(choices))] + content[match.end() :]


def change_number(rng, content):
    return _replace_one(rng, content, rb"\d+", [str(number).encode() for number in NUMBERS])


def swap_word(rng, content):
    return _replace_one(rng, content, rb"[\w.]+", None)


HARMS = [cut, flip_bit, overwrite, splice, move_line, change_number, swap_word]


def damaged(content, count=200, seed=0):
    """Yield `count` pairs of a description and a damaged copy of `content`."""
    yield "emptied", b""
    for case in range(count - 1):
        harm = HARMS[case % len(HARMS)]
        yield f"{harm.__name__} {case}", harm(np.random.default_rng([seed, case]), content)


def check_damage(read, path, content, count=200, seed=0):
    """Call `read(path)` with `content` at `path`, and then with `count` damaged copies.

    The whole file must be read. A copy must raise an InputError that names the file, or be read;
    a Model that is read must predict. Returns how many copies were refused.
    """
    path.write_bytes(content)
    read(path)
    refused = 0
    # Unlike a signal handler, this also ends a loop inside compiled code.
    faulthandler.dump_traceback_later(HANG_SECONDS, exit=True, file=sys.__stderr__)
    try:
        for description, copy in damaged(content, count, seed):  # noqa: B007
            # Overwriting would make ext4 flush each copy to the disk.
            path.unlink()
            path.write_bytes(copy)
            refused += _is_refused(read, path)
    except Exception as error:
        error.add_note(f"damage: {description}, seed {seed}; the copy is at {path}")
        raise
    finally:
        faulthandler.cancel_dump_traceback_later()
    assert refused > 0, "no damage was noticed"
    return refused


def _is_refused(read, path):
    try:
        result = read(path)
    except InputError as error:
        assert path.name in str(error), "the message does not name the file"
        assert len(str(error)) < 1000, "the message is too long to read"
        return True
    if isinstance(result, Model):
        codes = np.zeros((3, len(result.encoder.features)), result.encoder.code_type)
        assert len(result.answers_for_codes(codes)) == 3
    return False
