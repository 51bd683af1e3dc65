"""Finds the modules that only look a bit up in a parameter.

Yosys elaborates a module anew for each value of its parameters, which for tables would take most
of a proof's time. Instances of these modules are read from their parameters instead.
"""

import re
import uuid
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from lut2hw.flow.proof.cells import Lookup
from lut2hw.flow.proof.design import Design
from lut2hw.flow.proof.graph import FALSE, Graph
from lut2hw.flow.proof.netlist import Netlist
from lut2hw.flow.proof.solver import Solver
from lut2hw.flow.proof.unroll import Signal, Unroller

_NUMBERED = [f"I{pin}" for pin in range(6)]
_MAX_ARITY = 8
# Only wires, assignments and instances: nothing that needs TABLE to be a constant. A localparam
# that has a range means what a wire of that range does.
_CONSTANT = r"localparam\s*\["
_PLAIN = rf'(?:\s*(?:wire\b|assign\b|{_CONSTANT}|\w+\s+\w+\s*\(\.)[^;`"\\#$]*;)*\s*'
_TABLE_MODULE = re.compile(
    r"^module\s+(?P<name>\w+)\s*#\(\s*parameter\s*\[(?P<last_entry>\d+):0\]\s*TABLE\s*=\s*0\s*\)\s*"
    r"\((?P<rest>\s*input\s+wire\s*\[(?P<last_pin>\d):0\]\s*address\s*,\s*output\s+wire\s+value\s*"
    rf"\)\s*;{_PLAIN}(?:`ifdef\s+\w+\s{_PLAIN}`else\s{_PLAIN}`endif\s+)?endmodule\b)",
    re.MULTILINE | re.ASCII,
)
_OPTIONAL_MODULE = re.compile(
    rf"^`ifdef\s+\w+\s+module\s+\w+\s*\([\w\s,]*\)\s*;{_PLAIN}endmodule\s+`endif\b",
    re.MULTILINE | re.ASCII,
)


def _lut(pins: Sequence[str], output: str, parameter: str = "INIT") -> Lookup:
    return Lookup(parameter, tuple(pins), {output: None}, len(pins))


# The tests prove each of these equal to Yosys's model of the cell.
PRIMITIVES = {
    "xilinx": {
        **{f"LUT{arity}": _lut(_NUMBERED[:arity], "O") for arity in range(1, 7)},
        "LUT6_2": _lut(_NUMBERED, "O6")._replace(outputs={"O6": None, "O5": 5}),
    },
    "ice40": {"SB_LUT4": _lut(_NUMBERED[:4], "O", "LUT_INIT")},
    "ecp5": {"LUT4": _lut("ABCD", "Z")},
    "gowin": {f"LUT{arity}": _lut(_NUMBERED[:arity], "F") for arity in range(1, 5)},
}


class TableModule(NamedTuple):
    """A module of the design with the ports of a table. Its `twin` takes TABLE as an input."""

    lookup: Lookup
    twin: str


def with_twins(texts: Mapping[str, str]) -> tuple[dict[str, str], dict[str, TableModule]]:
    """The texts with a twin beside each module that looks like a table, and those modules.

    What the twin does for every input, the module does for every TABLE. They share their first
    line, so that what hides one from Yosys hides both.
    """
    found: dict[str, TableModule] = {}

    def add_twin(module: re.Match[str]) -> str:
        arity, last_entry = int(module["last_pin"]) + 1, int(module["last_entry"])
        if arity > _MAX_ARITY or last_entry + 1 != 1 << arity:
            return module[0]
        twin = f"twin_{uuid.uuid4().hex}"
        lookup = Lookup("TABLE", ("address",), {"value": None}, arity)
        found[module["name"]] = TableModule(lookup, twin)
        rest = re.sub(rf"\b{_CONSTANT}", "wire [", " ".join(module["rest"].split()))
        return f"module {twin}(input wire [{last_entry}:0] TABLE, {rest} {module[0]}"

    return {file: _TABLE_MODULE.sub(add_twin, text) for file, text in texts.items()}, found


def switches_only_tables(texts: Mapping[str, str], design: Design) -> bool:
    """Whether a switch can only reword the tables of `design`, which had none on, and add modules.

    An added module replaces none, for Yosys refuses two of one name.
    """
    for text in texts.values():
        rest = _TABLE_MODULE.sub(lambda m: "" if m["name"] in design.lookups else m[0], text)
        if "`" in _OPTIONAL_MODULE.sub("", rest):
            return False
    return True


def looks_up(twin: Netlist, solver: Solver) -> bool:
    """Whether `value` is, at each address, that very bit of TABLE, and never X."""
    graph = Graph()
    entries = graph.inputs(len(twin.inputs["TABLE"]))

    def wrong_at(address: int) -> int:
        def port(name: str, bit: int, cycle: int) -> Signal:
            return entries[bit] if name == "TABLE" else address >> bit & 1, FALSE

        value, undefined = Unroller(twin, graph, port).signal(twin.outputs["value"][0], 0)
        return graph.any_of([graph.xor(value, entries[address]), undefined])

    return all(solver.satisfy(graph, wrong_at(address)) is None for address in range(len(entries)))
