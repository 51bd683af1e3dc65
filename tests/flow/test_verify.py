import json
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import asdict

import numpy as np
import pytest

from benchmarks.faults import plant
from lut2hw.errors import InputError, ToolError
from lut2hw.flow import simulate, verilator
from lut2hw.flow.project import Project
from lut2hw.flow.verify import verify
from lut2hw.limits import MAX_PORT_BITS
from lut2hw.model import Bits, Encoder, Feature, LogicBuilder, Model, Op, PortFormat, Vote
from lut2hw.progress import listening
from lut2hw.testing import assert_rtl_matches
from lut2hw.workflow.compile import compile_project
from tests.projects import rewrite
from tests.random_models import dense_vote_model, random_codes
from tests.simulators import needs_verilator

# A head of fewer votes is built of plain tables, and has no wire of scores. Verilator
# treats a row of over 64 bits as an array.
MODEL = dense_vote_model(0, 72, 3, 29)
ROWS = random_codes(MODEL.encoder, 20)
QUICK = {"sim": "icarus", "random_rows": 20}

WRAPPER = """
module classifier(input clk, input rst, input in_valid, input [71:0] in_data,
                  output out_valid, output [1:0] out_data);
  wire valid, floating; wire [1:0] data;
  reg late_valid, seen; reg [1:0] late_data, marked;
  always @(posedge clk) begin
    {{late_valid, late_data}} <= {{valid & !rst, data}};
    marked <= {{marked[0], in_data == 72'd{marked}}};
    seen <= seen === 1'b1 || in_valid;
  end
  honest honest(.clk(clk), .rst({rst}), .in_valid({in_valid}), .in_data(in_data),
                .out_valid(valid), .out_data(data));
  assign out_valid = {out_valid};
  assign out_data = {out_data};
endmodule
"""
HONEST = {"rst": "rst", "in_valid": "in_valid", "out_valid": "valid", "out_data": "data"}


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    return compile_project(MODEL, tmp_path_factory.mktemp("verify") / "build", stages=2).folder


@pytest.fixture
def folder(compiled, tmp_path):
    return shutil.copytree(compiled, tmp_path / "it's my $build")


def tamper(folder, **ports):
    """Put the design in a wrapper that meddles with its ports; `marked[1]` goes with data row 7."""
    top = folder / "rtl" / "classifier.v"
    honest = re.sub(r"module classifier\b", "module honest", top.read_text())
    marked = sum(int(bit) << index for index, bit in enumerate(ROWS[6]))
    top.write_text(honest + WRAPPER.format(**HONEST | ports, marked=marked))


def test_a_right_design_passes_and_is_reported(folder):
    done = []

    @contextmanager
    def listener(description, total):
        done.append((description, total))
        yield lambda steps: None

    with listening(listener):
        result = verify(folder, ROWS)
    assert result.passed and result.scores_checked and result.latency == 2
    assert list(result.kinds)[:4] == ["data", "random", "edges", "ties"]
    assert result.rows == sum(result.kinds.values()) and result.ties > 0
    assert (f"Simulating in {result.simulator}", result.rows) in done
    saved = json.loads((folder / "reports" / "verify.json").read_text())
    assert saved == json.loads(json.dumps(asdict(result)))


def test_one_flipped_table_bit_fails(folder):
    top = folder / "rtl" / "classifier.v"
    text = top.read_text()
    table = re.search(r"(?s)module classifier_tables\b.*?64'h([0-9a-f]{16})", text)
    flipped = f"{int(table[1], 16) ^ 1 << 21:016x}"
    top.write_text(text[: table.start(1)] + flipped + text[table.end(1) :])
    result = verify(folder, sim="icarus")
    assert not result and result.wrong_rows > 0
    assert "scores" in {mismatch.signal for mismatch in result.mismatches}


@pytest.mark.parametrize(
    ("ports", "signal", "actual"),
    [
        ({"out_data": "marked[1] ? 2'bx0 : data"}, "out_data", "X0"),
        ({"out_data": "{floating, floating}"}, "out_data", "ZZ"),
        ({"out_valid": "valid & !marked[1]"}, "out_valid", "0"),
        ({"out_valid": "valid | late_valid"}, "out_valid", "1"),
        ({"out_valid": "late_valid", "out_data": "late_data"}, "out_valid", "0"),
        ({"in_valid": "in_valid | seen"}, "out_valid", "1"),
        ({"rst": "rst & seen !== 1'b1"}, "out_valid", "1"),
    ],
    ids=["x", "z", "missing", "extra", "late", "deaf to gaps", "deaf to reset in flight"],
)
def test_each_kind_of_fault_fails(folder, ports, signal, actual):
    tamper(folder, **ports)
    result = verify(folder, ROWS, **QUICK)
    assert not result.passed
    assert (result.mismatches[0].signal, result.mismatches[0].actual) == (signal, actual)


def test_an_unknown_input_that_a_vendors_lut_ignores_is_no_fault(folder):
    rewrite(folder / "manifest.json", '"target": "generic"', '"target": "xilinx"')
    table = "data; wire same; LUT2 #(.INIT(4'hc)) t(.O(same), .I0(1'bx), .I1(valid))"
    tamper(folder, out_valid="same", out_data=table)
    top = folder / "rtl" / "classifier.v"
    text = top.read_text().replace("wire same; ", "")
    top.write_text(text.replace("wire valid, floating", "wire same, valid, floating"))
    assert verify(folder, **QUICK).passed


def test_a_stream_has_its_scores_watched_and_its_reset_tried(tmp_path):
    options = {"stages": 2, "interface": "stream", "bus_width": 24}
    result = verify(project := compile_project(MODEL, tmp_path / "right", **options), **QUICK)
    assert result.passed and result.scores_checked
    for seed in range(4):
        rng = np.random.default_rng(seed)
        assert not verify(plant("reset", project, options, tmp_path / "wrong", rng), **QUICK)


def test_a_design_without_the_score_wire_says_so(folder):
    tamper(folder)
    result = verify(folder, **QUICK)
    assert result.passed and not result.scores_checked and "scores" not in result.summary()


def test_a_mismatch_names_the_row_and_a_waveform_that_shows_it(folder, tmp_path):
    tamper(folder, out_data="marked[1] ? 2'd3 : data")
    result = verify(folder, ROWS, **QUICK)
    line = f"row 7 (data): out_data is 3, expected {MODEL.predict(ROWS)[6]}"
    assert result.wrong_rows == 1 and line in result.summary()
    assert "--row 7 --waves row7.vcd" in result.summary()
    again = verify(folder, ROWS, **QUICK, row=7, waves=tmp_path / "row7.vcd")
    assert again.rows == 1 and line in again.summary()
    waves = (tmp_path / "row7.vcd").read_text()
    assert "out_data" in waves and f"b{int(result.mismatches[0].in_data, 16):b} " in waves


def test_rows_that_are_shared_among_simulators_keep_their_numbers(folder, monkeypatch):
    monkeypatch.setattr(simulate, "_count_shares", lambda *_: 3)
    assert verify(folder, ROWS, **QUICK).passed
    tamper(folder, out_data="marked[1] ? 2'd3 : data")
    result = verify(folder, ROWS[np.r_[6, [0] * 300, 6]], **QUICK)
    assert [mismatch.row for mismatch in result.mismatches] == [1, 302]
    assert result.wrong_rows == 2


def test_neither_optimised_python_nor_the_environment_hides_a_fault(folder):
    tamper(folder, out_data="2'bxx")
    script = "import sys; from lut2hw.flow.verify import verify; print(verify(sys.argv[1]).passed)"
    hiding = ["PYTHONOPTIMIZE=2", "COCOTB_RESOLVE_X=ZEROS", "COCOTB_TEST_FILTER=nothing"]
    command = ["env", *hiding, sys.executable, "-c", script, folder]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "False\n"


def test_the_stored_vectors_take_no_part(folder):
    (folder / "sim" / "vectors.hex").write_text("stale")
    assert verify(folder, **QUICK).passed


def test_a_wrong_port_fails(folder):
    tamper(folder)
    top = folder / "rtl" / "classifier.v"
    top.write_text(top.read_text().replace("output [1:0] out_data);", "output [2:0] out_data);"))
    assert "out_data is 3 bits, expected a port of 2 bits" in verify(folder, **QUICK).summary()


def test_a_simulation_that_ends_early_does_not_pass(folder):
    tamper(folder, out_data="data; initial #100 $finish")
    with pytest.raises(ToolError, match="stopped before the bench did"):
        verify(folder, **QUICK)


def test_broken_verilog_is_named(folder):
    tamper(folder, out_data="(")
    with pytest.raises(InputError, match=r"(?s)cannot compile.*rtl/classifier\.v:\d+: syntax"):
        verify(folder, **QUICK)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rows": ROWS[:0]}, "no rows"),
        ({"rows": ROWS[:, :5]}, "5 features, but the model takes 72"),
        ({"row": 0}, "there is no row 0"),
        ({"random_rows": 0}, "ask for at least 1"),
        ({"random_rows": 10**9}, "past the limit"),
        ({"seed": -1}, "0 or more"),
        ({"waves": "model.lut2hw"}, "end its name in .vcd"),
        ({"family": "ice40"}, "add --netlist"),
        ({"sim": "icaurs"}, "Did you mean 'icarus'"),
    ],
)
def test_bad_options(compiled, options, message):
    with pytest.raises(InputError, match=message):
        verify(compiled, **options)


@pytest.mark.parametrize("family", ["generic", "ice40"])
def test_the_netlist_is_what_is_simulated(folder, family):
    tamper(folder, out_data="\n`ifdef SYNTHESIS\nmarked[1] ? 2'd3 :\n`endif\ndata")
    result = verify(folder, ROWS, **QUICK, netlist=True, family=family)
    assert result.netlist == family
    assert [mismatch.row for mismatch in result.mismatches] == [7]


def test_the_widest_port(tmp_path):
    features = tuple(Feature(f"f{index}", PortFormat.parse("u8")) for index in range(8191))
    encoder = Encoder(features, np.array([0, 8190]), np.full(2, Op.BIT), np.array([0, 7]))
    model = Model(encoder, LogicBuilder(2).build([0, 1]), Bits())
    project = compile_project(model, tmp_path, stages=1)
    assert project.manifest.input_bits == MAX_PORT_BITS
    assert verify(project, **QUICK).passed


def test_257_classes(tmp_path):
    builder = LogicBuilder(12)
    signs = 2 * ((np.arange(257)[:, None] >> np.arange(9)) & 1) - 1
    head = Vote.of_matrix(range(257), signs, -(signs > 0).sum(axis=1))
    model = Model(Encoder.of_bits(12), builder.build(np.arange(9)), head)
    last = np.eye(12, dtype=int)[8:9]
    assert model.predict(last) == [256]
    assert verify(compile_project(model, tmp_path, stages=1), last, **QUICK).passed


@needs_verilator
def test_verilator_builds_are_cached_by_content(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(verilator, "cache_folder", lambda: tmp_path / "my cache")
    first = verify(folder, sim="verilator")
    assert first.passed and first.scores_checked and "cached" not in first.simulator
    again = verify(shutil.copytree(folder, tmp_path / "moved"))
    assert again.passed and again.simulator == f"{first.simulator} (cached build)"

    # Verilator reads Z as 0, which is right here, so only Icarus can tell.
    tamper(folder, out_data="{data[1] ? 1'b1 : 1'bz, data[0]}")
    edited = verify(folder, sim="verilator")
    assert "cached" not in edited.simulator and not edited.passed


def test_the_pytest_helper(folder, tmp_path):
    np.save(tmp_path / "rows.npy", ROWS)
    result = assert_rtl_matches(folder, tmp_path / "rows.npy", model=MODEL, **QUICK)
    assert result.kinds["data"] == len(ROWS)
    with pytest.raises(AssertionError, match="compiled from another model"):
        assert_rtl_matches(Project.open(folder), model=dense_vote_model(1, 72, 3, 6))
    tamper(folder, out_data="marked[1] ? 2'd3 : data")
    with pytest.raises(AssertionError, match=r"row 7 \(data\): out_data is 3"):
        assert_rtl_matches(folder, ROWS, **QUICK)
