"""The proof's own meanings of cells are checked against Yosys's."""

import numpy as np
import pytest

from lut2hw.external.yosys import run_yosys
from lut2hw.flow.proof import truth
from lut2hw.flow.proof.graph import FALSE, TRUE, Graph
from lut2hw.flow.proof.lookups import PRIMITIVES
from lut2hw.flow.proof.netlist import flatten
from lut2hw.flow.proof.reading import read_design, reads_as
from lut2hw.flow.proof.solver import solving
from lut2hw.flow.proof.sources import views
from lut2hw.flow.proof.unroll import Unroller
from lut2hw.flow.proof.words import Sum, differ
from lut2hw.templates import render


@pytest.fixture
def solver():
    with solving(60) as solver:
        yield solver


def read(text, graph, inputs, solver, target="generic"):
    """The design, and the output y of its module top as a function of its input x."""
    (path := solver.folder / "top.v").write_text(text)
    design = read_design(next(views([path])), "top", target, solver)
    netlist = flatten(design, "top")
    unroller = Unroller(netlist, graph, lambda name, bit, cycle: (inputs[bit], FALSE))
    bus = unroller.bus(netlist.outputs["y"], 0)
    assert solver.satisfy(graph, bus.undefined) is None
    return design, bus.values


def are_equal(graph, one, other, solver):
    return solver.satisfy(graph, graph.any_of(differ(graph, one, other))) is None


def test_operators_mean_what_yosys_makes_of_them(solver):
    rng, lines = np.random.default_rng(0), []
    operators = [
        "+",
        "-",
        "*",
        "<",
        "<=",
        ">",
        ">=",
        "<<",
        ">>",
        "<<<",
        ">>>",
        "==",
        "&",
        "~^",
        "||",
    ]
    for index, operator in enumerate(operators * 6):
        a, b = (
            rng.choice(["{}", "$signed({})"], p=[0.3, 0.7]).format(
                f"x[{low} +: {rng.integers(1, 5)}]"
            )
            for low in (0, 4)
        )
        lines.append(
            f"wire [{rng.integers(7)}:0] w{index} = {rng.choice(['', '-'])}{a} {operator} {b};"
        )
    words = ", ".join(f"w{index}" for index in range(len(lines)))
    lines.append("reg [5:0] r; always @* begin r = x[5:0]; r[$signed(x[7:5]) +: 2] = x[1:0]; end")
    text = f"module top(input [7:0] x, output [699:0] y);\n{' '.join(lines)}\n"
    text += f"assign y = {{r, {words}}}; endmodule"
    (solver.folder / "words.v").write_text(text)
    run_yosys(["read_verilog words.v", "proc", "techmap", "write_verilog gates.v"], solver.folder)
    graph = Graph()
    inputs = graph.inputs(8)
    _, own = read(text, graph, inputs, solver)
    _, lowered = read((solver.folder / "gates.v").read_text(), graph, inputs, solver)
    assert len(set(own)) > 100
    assert are_equal(graph, own, lowered, solver)


@pytest.mark.parametrize("target", PRIMITIVES)
def test_lookups_equal_the_cell_models(target, solver, monkeypatch):
    rng, lines, outputs = np.random.default_rng(1), [], 0
    for name, lookup in list(PRIMITIVES[target].items()) * 4:
        table = "".join(map(str, rng.integers(2, size=1 << lookup.arity)))
        pins = [f".{pin}(x[{bit}])" for bit, pin in enumerate(lookup.inputs)]
        pins += [f".{pin}(y[{outputs + bit}])" for bit, pin in enumerate(lookup.outputs)]
        parameter = f".{lookup.parameter}({len(table)}'b{table})"
        lines.append(f"{name} #({parameter}) u{outputs}({', '.join(pins)});")
        outputs += len(lookup.outputs)
    text = f"module top(input [5:0] x, output [{outputs - 1}:0] y); {' '.join(lines)} endmodule"
    graph = Graph()
    inputs = graph.inputs(6)
    design, quick = read(text, graph, inputs, solver, target)
    assert list(design.modules) == ["top"]
    monkeypatch.delitem(PRIMITIVES, target)
    design, modelled = read(text, graph, inputs, solver, target)
    assert len(design.modules) > 1
    assert are_equal(graph, quick, modelled, solver)


@pytest.mark.parametrize(
    ("instance", "table"),
    [
        ("LUT2 #(.INIT(2'sb10)) u(.O(y), .I0(x[0]), .I1(x[1]));", 0b1110),
        ("LUT2 #(4'b0100) u(y, x[0], x[1]);", 0b0100),
        ("LUT2 u(.O(y), .I0(x[0]), .I1(x[1])); defparam u.INIT = 4'b0010;", 0b0010),
    ],
)
def test_a_primitive_may_be_written_in_any_way(instance, table, solver):
    graph = Graph()
    inputs = graph.inputs(2)
    text = f"module top(input [1:0] x, output y); {instance} endmodule"
    _, outputs = read(text, graph, inputs, solver, "xilinx")
    assert are_equal(graph, outputs, [graph.table(table, inputs)], solver)


TABLE_MODULE = "`define TREE\n" + (
    render("cells/table.v", prefix="p", arity=2) + render("cells/fence.v", prefix="p")
).replace("YOSYS", "TREE")
TABLE_USE = (
    "module top(input [1:0] x, output y); p_table2 #(.TABLE(4'b0100)) t(.address(x), .value(y));"
)


@pytest.mark.parametrize(
    ("old", "new", "table"),
    [
        ("", "", 0b0100),
        ("part1[1:1] : part1[0:0]", "part1[0:0] : part1[1:1]", 0b1000),
        ("assign o = i", "assign o = ~i", 0b1011),
        (".i(part0)", ".i(part0 ^ (TABLE == 4))", 0b1011),
        (".i(part0)", ".i(part0 | &address)", 0b1100),
        ("wire [1:0] part1", "localparam SAME = TABLE; wire [1:0] part1", 0b0100),
        ("[3:0] TABLE", "signed [3:0] TABLE", 0b0100),
    ],
)
def test_a_table_module_is_read_from_its_parameter_only_if_it_is_a_table(old, new, table, solver):
    graph = Graph()
    inputs = graph.inputs(2)
    assert old in TABLE_MODULE
    text = f"{TABLE_MODULE.replace(old, new)}\n{TABLE_USE} endmodule"
    design, outputs = read(text, graph, inputs, solver)
    assert bool(design.modules["top"].instances) == bool(old)
    assert are_equal(graph, outputs, [graph.table(table, inputs)], solver)


@pytest.mark.parametrize("arity", [7, 8])
def test_wide_tables_are_read_from_their_parameter_once_for_both_views(arity, solver):
    cells = render("cells/table.v", prefix="p", arity=arity) + render("cells/fence.v", prefix="p")
    use = f"p_table{arity} #(.TABLE({1 << arity}'d6)) t(.address(x), .value(y));"
    path = solver.folder / "top.v"
    path.write_text(f"{cells}module top(input [{arity - 1}:0] x, output y); {use} endmodule")
    plain, for_yosys = views([path])
    design = read_design(plain, "top", "generic", solver)
    assert not design.modules["top"].instances
    assert reads_as(design, for_yosys, "generic", solver)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("assign o = i", "assign o = ~i"),
        ("part1[1:1] : part1[0:0]", "part1[0:0] : part1[1:1]"),
        ("assign value = TABLE[address]", "assign value = ~TABLE[address]"),
        (".value(y));", ".value(\n`ifdef YOSYS\nz\n`else\ny\n`endif\n));"),
        ("module top", "`ifdef YOSYS\nmodule CARRY4(output wire O); endmodule\n`endif\nmodule top"),
    ],
    ids=["fence", "tree", "index", "outside", "primitive"],
)
def test_a_view_that_differs_in_more_than_wording_needs_its_own_proof(old, new, solver):
    text = TABLE_MODULE.removeprefix("`define TREE").replace("TREE", "YOSYS") + f"\n{TABLE_USE}"
    assert old in text
    (path := solver.folder / "top.v").write_text(f"{text.replace(old, new)} endmodule")
    plain, for_yosys = views([path])
    assert not reads_as(read_design(plain, "top", "xilinx", solver), for_yosys, "xilinx", solver)


def test_a_table_module_that_is_switched_off_does_not_count(solver):
    graph = Graph()
    other = "module p_table2 #(TABLE = 0) (input [1:0] address, output value); assign value = 1;"
    text = f"`ifdef OFF\n{TABLE_MODULE}\n`else\n{other} endmodule\n`endif\n{TABLE_USE} endmodule"
    assert read(text, graph, graph.inputs(2), solver)[1] == [TRUE]


def test_a_table_keeps_its_function_whatever_its_pins():
    rng = np.random.default_rng(2)
    for _ in range(300):
        arity = int(rng.integers(7))
        table = int.from_bytes(rng.bytes(8)) & truth.ones(arity)
        pins = rng.integers(10, size=arity).tolist()
        nodes, simple = truth.normalise(table, pins)
        for row in range(0, 32, 2):
            address = sum((row >> (pin >> 1) & 1 ^ pin & 1) << i for i, pin in enumerate(pins))
            shorter = sum((row >> node & 1) << i for i, node in enumerate(nodes))
            assert table >> address & 1 == simple >> shorter & 1


def test_a_sum_knows_its_sign_and_its_zeros(solver):
    rng, graph = np.random.default_rng(3), Graph()
    inputs = graph.inputs(4)
    for _ in range(30):
        total = Sum(
            zip(inputs, rng.integers(-8, 9, 4).tolist(), strict=True), int(rng.integers(-8, 9))
        )
        values = [total.value({x: row >> i & 1 for i, x in enumerate(inputs)}) for row in range(16)]
        tables = [
            sum(test(v) << row for row, v in enumerate(values)) for test in (bool, (0).__gt__)
        ]
        built = [total.is_not_zero(graph), total.is_negative(graph)]
        assert are_equal(graph, built, [graph.table(table, inputs) for table in tables], solver)
