"""What the text formats of circuits share: comments, continued lines, and quoting in messages."""

import re

from lut2hw.errors import InputError

_CONTINUED = re.compile(r"(?:\\[ \t]*+\n.*?(?=\\[ \t]*+\n|$))++", re.MULTILINE)
_SHOWN = 60


def tidied(text: str) -> str:
    """Drop `#` comments and indents, and join continued lines. Lines keep their numbers."""
    text = re.sub(r"#.*", "", text.replace("\r\n", "\n").replace("\r", "\n"))
    if "\\" in text:
        text = _CONTINUED.sub(_joined, text)
    return re.sub(r"\n[ \t\f]+", "\n", text.lstrip(" \t\f"))


def quoted(text: str) -> str:
    """A piece of a file, as a message shows it."""
    return repr(text if len(text) <= _SHOWN else text[:_SHOWN] + "...")


def error_at(line: int, message: str) -> InputError:
    """The error for a line, counted from 1."""
    return InputError(f"line {line}: {message}")


def sequential(storage: str) -> str:
    """Why a circuit that has this `storage` is refused."""
    return f"the circuit is sequential (it has {storage}); only combinational ones can be imported"


def printable(name: str) -> str:
    """A name that stays on one line: `_` stands for each control character, and for no name."""
    if name.isprintable():
        return name or "_"
    return "".join(letter if letter.isprintable() else "_" for letter in name)


def _joined(lines: re.Match[str]) -> str:
    joined, breaks = re.subn(r"\\[ \t]*+\n", "", lines[0])
    return joined + "\n" * breaks
