import json
import re
import shutil
from dataclasses import asdict

import numpy as np
import pytest

from lut2hw.errors import InputError, ToolError
from lut2hw.external.yosys import run_yosys
from lut2hw.flow.families import FAMILIES
from lut2hw.flow.pricing import MappedNetlist
from lut2hw.flow.synth import synthesize
from lut2hw.model import Bits, Encoder, LogicBuilder, Model
from lut2hw.workflow.compile import compile_project
from tests.random_models import dense_vote_model

TABLES = 18
MODEL = dense_vote_model(0, 24, 3, TABLES // 3)


@pytest.fixture(scope="module")
def generic(tmp_path_factory):
    return compile_project(MODEL, tmp_path_factory.mktemp("synth"), stages=2).folder


@pytest.fixture(scope="module")
def counted(generic):
    return synthesize(generic)


def test_the_count_is_that_of_a_plain_yosys_run(generic, counted, tmp_path):
    reading = [f'read_verilog -sv "{path}"' for path in sorted(generic.glob("rtl/*.v"))]
    flatten = ["setattr -mod -unset keep_hierarchy", "flatten -noscopeinfo", "opt_clean"]
    synth = "synth_xilinx -family xc7 -flatten -noiopad -nobram -nolutram -nodsp -top classifier"
    run_yosys([*reading, synth, *flatten, "tee -o stat.json stat -json"], tmp_path)
    cells = json.loads((tmp_path / "stat.json").read_text())["design"]["num_cells_by_type"]
    cells.pop("$scopeinfo", None)
    assert counted.cells == cells
    luts = sum(count for kind, count in cells.items() if re.match("LUT|INV|SRL", kind))
    assert counted.luts == luts + counted.route_through


def test_the_parts_add_up_and_are_saved(generic, counted):
    assert (counted.family, counted.latency) == ("xilinx", 2)
    assert counted.parts["tables"].luts == TABLES and counted.parts["tables"].depth == 1
    for field in ("luts", "gates", "flip_flops", "carry"):
        assert getattr(counted, field) == sum(getattr(a, field) for a in counted.parts.values())
    assert re.fullmatch(r"Yosys \d+\.\d+\S*", counted.tool)
    assert json.loads((generic / "reports/synth-xilinx.json").read_text()) == asdict(counted)


@pytest.mark.parametrize("target", FAMILIES)
def test_every_family_counts_a_stream_by_parts(tmp_path, target):
    project = compile_project(MODEL, tmp_path, target=target, stages=1, interface="stream")
    result = synthesize(project)
    assert (result.family, result.latency) == (target, 2)
    tables, head, wrapper = (result.parts[part] for part in ("tables", "head", "other"))
    assert tables.luts >= TABLES and head.luts > 0 and wrapper.flip_flops > 0
    # A random table of 6 inputs takes about 30 ANDs, whatever it was mapped to.
    assert 20 * TABLES < tables.gates < 50 * TABLES


@pytest.mark.parametrize("target", ["generic", "xilinx"])
def test_an_and_of_eight_inputs_is_seven_gates(tmp_path, target):
    builder = LogicBuilder(8)
    builder.add_layer([np.arange(8)], np.arange(256)[None] == 0b10110111, "and")
    model = Model(Encoder.of_bits(8), builder.build([8]), Bits())
    result = synthesize(compile_project(model, tmp_path, target=target, stages=0), family="generic")
    assert (result.luts, result.gates, result.flip_flops) == (None, 7, 0)
    assert 3 <= result.depth <= 7


def test_the_verilog_on_disk_is_what_is_counted(generic, tmp_path):
    folder = shutil.copytree(generic, tmp_path / "edited")
    top = folder / "rtl/classifier.v"
    top.write_text("module classifier(input [2:0] a, output y); assign y = ^a; endmodule")
    result = synthesize(folder, family="generic")
    assert result.gates == result.parts["other"].gates == 6
    top.write_text("module classifier(")
    with pytest.raises(ToolError, match=r"classifier\.v.*syntax error"):
        synthesize(folder, family="generic")


def test_a_long_wait_is_announced(generic, monkeypatch):
    monkeypatch.setattr("lut2hw.flow.synth._LUTS_WORTH_A_HINT", TABLES)
    with pytest.warns(UserWarning, match="compiled with `--target ice40` is counted far sooner"):
        assert synthesize(generic, family="ice40").luts > TABLES


def test_primitives_are_not_counted_for_another_family(tmp_path):
    compile_project(MODEL, tmp_path, target="ice40")
    with pytest.raises(InputError, match="ice40 primitives, which ecp5 lacks"):
        synthesize(tmp_path, family="ecp5")
    with pytest.raises(InputError, match="Did you mean 'xilinx'"):
        synthesize(tmp_path, family="xilnx")


def cell(kind, output, **inputs):
    directions = dict.fromkeys(inputs, "input") | {"O": "output"}
    return {"type": kind, "connections": inputs | {"O": output}, "port_directions": directions}


def test_a_lut_feeds_one_carry_pin_and_the_others_cost_a_lut_each():
    cells = {
        "tables.a": cell("LUT2", [4], I0=[2], I1=[3]),
        "head.b": cell("CARRY4", [5, 6, 7, 8], S=[4, 4, 2, "0"]),
    }
    counts = MappedNetlist(cells, FAMILIES["xilinx"], "").counts()
    assert (counts["tables"]["luts"], counts["head"]["luts"]) == (1, 2)
    assert counts["head"]["route_through"] == 2


def test_a_cell_without_a_price_is_refused():
    with pytest.raises(InputError, match="holds a DSP48E1 cell"):
        MappedNetlist({"a": cell("DSP48E1", [2])}, FAMILIES["xilinx"], "")


def test_a_lut_that_is_always_0_has_no_gates(tmp_path):
    builder = LogicBuilder(8)
    # The lowest quarter of the table, which gets a LUT6 of its own, is empty.
    table = int.from_bytes(np.random.default_rng(0).bytes(24)) << 64
    model = Model(Encoder.of_bits(8), builder.build([builder.add_table(range(8), table)]), Bits())
    project = compile_project(model, tmp_path / "build", target="xilinx", stages=0)
    assert any("64'h0000000000000000" in path.read_text() for path in project.sources)
    assert 0 < synthesize(project).gates < 192
