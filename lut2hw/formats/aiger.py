"""AIGER, ASCII and binary (Biere, "The AIGER And-Inverter Graph Format", with the 1.9 header)."""

import re
from codecs import BOM_UTF8
from collections.abc import Sequence
from functools import partial

import numpy as np

from lut2hw.errors import InputError
from lut2hw.files import read_bytes
from lut2hw.formats.aig import Aig
from lut2hw.formats.circuit import Circuit, Names, model_reader
from lut2hw.formats.order import topological_order
from lut2hw.formats.text import error_at, printable, quoted, sequential
from lut2hw.limits import MAX_FEATURES, MAX_NODES, MAX_OUTPUTS, check_limit
from lut2hw.model import Logic, Model
from lut2hw.model.arrays import require

_HEADER = re.compile(rb"(a[ai]g)((?:[ \t]+\d{1,18}){5,9})[ \t\r]*(?:\n|\Z)")
_SYMBOL = re.compile(rb"([iob])(\d{1,9})[ \t](.*)")
# Seven bits a byte: enough for any literal within the limits.
_MAX_DELTA_BYTES = 5


def parse_aiger(content: bytes) -> Circuit:
    """The logic and port names of a combinational circuit. Bad-state properties are outputs."""
    if content.removeprefix(BOM_UTF8).startswith(b"aag"):
        content = re.sub(rb"\r\n?", b"\n", content.removeprefix(BOM_UTF8))
    header = _HEADER.match(content)
    if not header:
        raise error_at(1, "not an AIGER header, which is `aag M I L O A` or `aig M I L O A`")
    top, inputs, latches, outputs, gates, bad, *properties = [*map(int, header[2].split()), 0]
    if latches:
        raise error_at(1, sequential("a latch" if latches == 1 else f"{latches} latches"))
    if any(properties):
        raise error_at(1, "constraints, justice and fairness properties are for model checkers")
    if b"\r" in header[0]:
        raise InputError("its line endings were converted, which ruins it; copy it again as binary")
    check_limit(gates, MAX_NODES, "AND gates")
    check_limit(inputs, MAX_FEATURES, "inputs")
    check_limit(outputs + bad, MAX_OUTPUTS, "outputs")
    body = _Body(content, header.end())
    read = _read_ascii if header[1] == b"aag" else _read_binary
    aig = read(body, top, inputs, outputs + bad, gates)
    return Circuit(aig.to_logic(), *_read_symbols(body, inputs, outputs, bad))


def to_aiger(
    logic: Logic,
    input_names: Sequence[str] | None = None,
    output_names: Sequence[str] | None = None,
    *,
    binary: bool = True,
) -> bytes:
    """The file of any Logic. Every input is kept, used or not; unused gates are dropped."""
    aig = Aig.of_logic(logic)
    inputs, gates = aig.n_inputs, len(aig.gates)
    header = (
        f"{'aig' if binary else 'aag'} {inputs + gates} {inputs} 0 {len(aig.outputs)} {gates}\n"
    )
    literals = 2 * np.arange(1, inputs + gates + 1)
    rows = np.column_stack([literals[inputs:], aig.gates])
    if binary:
        body = [_as_lines(aig.outputs[:, None]), _as_deltas(-np.diff(rows).ravel())]
    else:
        body = [_as_lines(part) for part in (literals[:inputs, None], aig.outputs[:, None], rows)]
    symbols = [
        f"{kind}{index} {printable(name)}\n".encode()
        for kind, names in (("i", input_names), ("o", output_names))
        for index, name in enumerate(names or ())
    ]
    return b"".join([header.encode(), *body, *symbols])


load = model_reader(lambda path: parse_aiger(read_bytes(path)))


def export(model: Model, name: str, *, binary: bool = True) -> bytes:
    """The `.aig` file of a whole classifier."""
    circuit = Circuit.of_model(model).renamed(printable)
    return to_aiger(circuit.logic, circuit.input_names, circuit.output_names, binary=binary)


export_ascii = partial(export, binary=False)


class _Body:
    """The part of a file after its header, read from front to back."""

    def __init__(self, content: bytes, position: int) -> None:
        self.content, self.position = content, position

    def error(self, message: str) -> InputError:
        """The error for the line that is next to be read."""
        return error_at(1 + self.content.count(b"\n", 0, self.position), message)

    def unexpected(self, expected: str) -> InputError:
        """As `error`, for a line that is not what the header promised."""
        ahead = self.content[self.position : self.position + 100].decode(errors="replace")
        if ahead.startswith("\n"):
            return self.error(f"expected {expected}; AIGER allows no blank line here")
        found = quoted(ahead.partition("\n")[0]) if ahead else "the end of the file"
        return self.error(f"expected {expected}, not {found}; check the counts in the header")

    def lines(self, count: int, width: int, what: str) -> np.ndarray:
        """The next `count` lines, each of `width` literals."""
        numbers = rb"[ \t]+".join([rb"\d{1,18}+"] * width)
        pattern = re.compile(rb"(?:[ \t]*+%b[ \t]*+(?:\n|\Z)){0,%d}+" % (numbers, count))
        match = pattern.match(self.content, self.position)
        text = match[0] if match else b""
        self.position += len(text)
        rows = np.fromstring(text, np.int64, sep=" ").reshape(-1, width)
        if len(rows) < count:
            raise self.unexpected(f"{what} ({len(rows) + 1} of {count})")
        return rows

    def deltas(self, count: int) -> np.ndarray:
        """The next `count` numbers, in seven bits a byte."""
        octets = np.frombuffer(self.content, np.uint8)[self.position :][: _MAX_DELTA_BYTES * count]
        starts = np.append(0, np.flatnonzero(octets < 0x80)[:count] + 1)
        if len(starts) <= count:
            gate = (len(starts) + 1) // 2
            raise InputError(f"the file is cut short or damaged at AND gate {gate} of {count // 2}")
        sizes, numbers = np.diff(starts), np.zeros(count, np.int64)
        require(
            np.all(sizes <= _MAX_DELTA_BYTES), "the AND gates are damaged: a number is too long"
        )
        for byte in range(sizes.max(initial=0)):
            longer = np.flatnonzero(sizes > byte)
            numbers[longer] |= (octets[starts[longer] + byte] & 0x7F).astype(np.int64) << 7 * byte
        self.position += int(starts[-1])
        return numbers


def _read_binary(body: _Body, top: int, n_inputs: int, n_outputs: int, n_gates: int) -> Aig:
    require(top == n_inputs + n_gates, f"line 1: M is {top}, but I + L + A is {n_inputs + n_gates}")
    outputs = body.lines(n_outputs, 1, "an output literal")
    _refuse(outputs > 2 * top + 1, outputs, 2, f"is out of range, for M is {top}")
    deltas = body.deltas(2 * n_gates).reshape(-1, 2)
    gates = 2 * np.arange(n_inputs + 1, top + 1)[:, None] - deltas.cumsum(axis=1)
    if len(wrong := np.flatnonzero((deltas[:, 0] == 0) | (gates[:, 1] < 0))):
        raise InputError(f"AND gate {wrong[0] + 1} reads a literal that is out of range")
    return Aig(n_inputs, gates, outputs.ravel())


def _read_ascii(body: _Body, top: int, n_inputs: int, n_outputs: int, n_gates: int) -> Aig:
    inputs = body.lines(n_inputs, 1, "an input literal")
    outputs = body.lines(n_outputs, 1, "an output literal")
    gates = body.lines(n_gates, 3, "the three literals of an AND gate")
    output_line, gate_line = 2 + n_inputs, 2 + n_inputs + n_outputs
    for rows, line in ((inputs, 2), (outputs, output_line), (gates, gate_line)):
        _refuse(rows > 2 * top + 1, rows, line, f"is out of range, for M is {top}")
    defined = np.concatenate([[0], inputs[:, 0], gates[:, 0]])
    known, variable = np.unique(defined, return_index=True)
    again = np.ones((len(defined), 1), bool)
    again[variable] = False
    for rows, line, first in ((inputs, 2, 1), (gates[:, :1], gate_line, 1 + n_inputs)):
        _refuse(
            (rows < 2) | (rows & 1 == 1), rows, line, "cannot be defined: it is odd or constant"
        )
        _refuse(again[first : first + len(rows)], rows, line, "is defined twice")

    def renumbered(rows: np.ndarray, line: int) -> np.ndarray:
        found = np.searchsorted(known, rows, "right") - 1
        _refuse(known[found] != rows & ~1, rows, line, "is not defined")
        return 2 * variable[found] + (rows & 1)

    aig = Aig(
        n_inputs, renumbered(gates[:, 1:], gate_line), renumbered(outputs, output_line).ravel()
    )
    return _in_order(aig, gate_line)


def _in_order(aig: Aig, gate_line: int) -> Aig:
    first_gate, reads = aig.n_inputs + 1, aig.gates >> 1
    gates = range(first_gate, first_gate + len(reads))
    if np.all(reads < np.arange(gates.start, gates.stop)[:, None]):
        return aig
    order = topological_order(
        [()] * first_gate + reads.tolist(),
        range(gates.stop),
        lambda gate: error_at(gate_line + gate - first_gate, "this AND gate depends on itself"),
    )
    variable = np.argsort(order)
    parts = (aig.gates[np.array(order[first_gate:]) - first_gate], aig.outputs)
    return Aig(aig.n_inputs, *(2 * variable[part >> 1] + (part & 1) for part in parts))


def _refuse(wrong: np.ndarray, rows: np.ndarray, first_line: int, fault: str) -> None:
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        raise error_at(first_line + row, f"literal {rows[row, column]} {fault}")


def _read_symbols(body: _Body, inputs: int, outputs: int, bad: int) -> tuple[Names | None, ...]:
    counts = {b"i": inputs, b"o": outputs, b"b": bad}
    names: dict[bytes, dict[int, str]] = {kind: {} for kind in counts}
    for line in re.compile(rb".+").finditer(body.content, body.position):
        body.position, symbol = line.start(), _SYMBOL.match(line[0])
        # ABC writes its own records straight after the `c` that opens the comments.
        if line[0].startswith(b"c"):
            break
        if symbol and int(symbol[2]) < counts[symbol[1]] and int(symbol[2]) not in names[symbol[1]]:
            names[symbol[1]][int(symbol[2])] = symbol[3].decode(errors="replace").strip()
        elif symbol:
            raise body.error("this symbol is for a port that is not there, or that has one already")
        elif not line[0].isspace():
            raise body.unexpected("a symbol, or the `c` that opens the comments")

    def listed(*kinds: bytes) -> Names | None:
        if not any(names[kind] for kind in kinds):
            return None
        return tuple(names[k].get(i) or f"{k.decode()}{i}" for k in kinds for i in range(counts[k]))

    return listed(b"i"), listed(b"o", b"b")


def _as_lines(rows: np.ndarray) -> bytes:
    line = b" ".join([b"%d"] * rows.shape[1]) + b"\n"
    return line * len(rows) % tuple(rows.ravel().tolist())


def _as_deltas(numbers: np.ndarray) -> bytes:
    """Seven bits a byte, lowest first; a byte's top bit says that another follows."""
    octets = np.empty((len(numbers), _MAX_DELTA_BYTES), np.uint8)
    written, rest = np.ones(octets.shape, bool), numbers.astype(np.uint32)
    for byte in range(_MAX_DELTA_BYTES):
        more = rest > 0x7F
        octets[:, byte] = rest.astype(np.uint8) | more.view(np.uint8) << 7
        written[:, byte + 1 : byte + 2] = more[:, None]
        rest >>= 7
    return octets[written].tobytes()
