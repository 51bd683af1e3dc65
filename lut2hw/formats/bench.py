"""The ISCAS BENCH format, with the LUT, MUX and constant gates that ABC adds."""

import re

from lut2hw.errors import suggest
from lut2hw.files import read_text
from lut2hw.formats.circuit import Circuit, model_reader
from lut2hw.formats.covers import Gate, matching, parity
from lut2hw.formats.nets import BUFFER, FALSE, TRUE, Function, Nets
from lut2hw.formats.text import error_at, quoted, sequential, tidied

_NAME = r"[^\s(),=]++"
_PORT = re.compile(rf"(INPUT|OUTPUT)\s*+\(\s*+({_NAME})\s*+\)\s*+", re.IGNORECASE)
_GATE = re.compile(
    rf"({_NAME})\s*+=\s*+(\w++)\s*+(?:0[xX]([0-9a-fA-F]++)\s*+)?"
    rf"(?:\(\s*+((?:{_NAME}\s*+(?:,\s*+{_NAME}\s*+)*+)?)\)\s*+)?"
)
# The letter that all inputs must show, and the output then.
_MATCHING = {"AND": ("1", True), "NAND": ("1", False), "OR": ("0", False), "NOR": ("0", True)}
_PARITY = {"XOR": True, "XNOR": False, "NXOR": False}
_FIXED = {
    "NOT": (1, Function.of_table(0b01, 1)),
    "BUF": (1, BUFFER),
    "BUFF": (1, BUFFER),
    "GND": (0, FALSE),
    "VDD": (0, TRUE),
    # ABC's order: the select, the input for 0, the input for 1.
    "MUX": (3, Function.of_table(0b1110_0100, 3)),
}
_MAX_LUT_INPUTS = 16


def parse_bench(text: str) -> Circuit:
    """The logic and port names of a combinational circuit."""
    # Most files repeat a few kinds of gate.
    nets, known = Nets(), dict[tuple[str, str, int], Function]()
    for line, content in enumerate(tidied(text).split("\n"), 1):
        if gate := _GATE.fullmatch(content):
            name, kind, table, pins = gate.groups("")
            net, reads = nets.by_name[name], nets.named(pins.replace(",", " ").split())
            if function := known.get((kind, table, len(reads))):
                nets.drive(net, reads, function, line)
                continue
            last_reads, function = _gate(nets, kind.upper(), table, reads, line)
            nets.drive(net, last_reads, function, line)
            if last_reads is reads:
                known[kind, table, len(reads)] = function
        elif (port := _PORT.fullmatch(content)) and port[1].upper() == "OUTPUT":
            nets.outputs += nets.named([port[2]])
        elif port:
            nets.add_inputs(nets.named([port[2]]), line)
        elif content.strip():
            message = f"expected INPUT(a), OUTPUT(y) or y = GATE(a, b), not {quoted(content)}"
            raise error_at(line, message)
    nets.imply({"gnd": FALSE, "vdd": TRUE})
    return Circuit(nets.logic(), *nets.port_names())


load = model_reader(lambda path: parse_bench(read_text(path)))


def _gate(nets: Nets, kind: str, table: str, reads: list[int], line: int) -> Gate:
    if kind.startswith("DFF"):
        raise error_at(line, sequential("a DFF"))
    if (kind == "LUT") != bool(table):
        raise error_at(line, "a table goes with LUT alone, as in y = LUT 0x8 (a, b)")
    if table:
        if len(reads) > _MAX_LUT_INPUTS:
            raise error_at(line, f"{len(reads)} LUT inputs are past the limit of {_MAX_LUT_INPUTS}")
        if int(table, 16) >> (1 << len(reads)):
            raise error_at(line, f"the table is too long for a LUT of {len(reads)} inputs")
        return reads, Function.of_table(int(table, 16), len(reads))
    if kind in _MATCHING and reads:
        letter, value = _MATCHING[kind]
        return matching(nets, reads, letter * len(reads), value, line)
    if kind in _PARITY and reads:
        return parity(nets, reads, _PARITY[kind], line)
    if kind in _FIXED and len(reads) == _FIXED[kind][0]:
        return reads, _FIXED[kind][1]
    known = [*_MATCHING, *_PARITY, *_FIXED, "LUT"]
    if kind in known:
        raise error_at(line, f"{kind} cannot take {len(reads)} inputs")
    raise error_at(line, f"the gate {quoted(kind)} needs a cell library. {suggest(kind, known)}")
