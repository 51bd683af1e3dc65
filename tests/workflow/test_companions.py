"""A compiled project stands alone."""

import runpy
import shutil
import subprocess
import sys
from functools import cache

import pytest
from amaranth import Module
from amaranth.back import rtlil
from amaranth.build import Platform
from amaranth.lib import wiring

from lut2hw.external.yosys import run_yosys
from lut2hw.workflow.compile import compile_project
from tests.projects import make, rewrite, tool_environment
from tests.random_models import dense_vote_model, random_model
from tests.simulators import needs_verilator

MODEL = dense_vote_model(2, n_inputs=20, n_classes=3, per_class=9, arity=4)
KINDS = {
    "combinational": {"stages": 0, "scores": True},
    "pipeline": {"stages": 2},
    "stream": {"stages": 2, "interface": "stream", "bus_width": 8, "scores": True},
}


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    return cache(lambda kind: compile_project(MODEL, tmp_path_factory.mktemp(kind), **KINDS[kind]))


@pytest.fixture
def folder(compiled, kind, tmp_path):
    """A copy, somewhere else."""
    return shutil.copytree(compiled(kind).folder, tmp_path / "moved (it's here)")


@pytest.fixture
def without_lut2hw(tmp_path_factory):
    """Variables under which lut2hw and NumPy cannot be imported."""
    path = tmp_path_factory.mktemp("hidden")
    for name in ("lut2hw", "numpy"):
        (path / f"{name}.py").write_text("raise ImportError")
    return {"PYTHONPATH": str(path)}


def assert_both_benches_pass(folder, **options):
    done = make(folder, **options)
    assert done.returncode == 0, done.stdout
    assert "PASS: " in done.stdout
    assert "PASS=1 FAIL=0" in done.stdout


@pytest.mark.parametrize("kind", KINDS)
def test_make_needs_no_lut2hw_and_cleans_up(folder, without_lut2hw):
    before = set(folder.rglob("*"))
    assert_both_benches_pass(folder, **without_lut2hw)
    make(folder, "clean")
    assert set(folder.rglob("*")) == before


@pytest.mark.parametrize("target", ["xilinx", "ice40", "ecp5", "gowin"])
def test_vendor_targets_carry_their_cell_models(tmp_path, target):
    compile_project(MODEL, tmp_path, target=target, name="top")
    assert_both_benches_pass(tmp_path)


def test_output_bits_through_a_stream(tmp_path):
    compile_project(random_model(4, 0), tmp_path, stages=0, interface="stream")
    assert_both_benches_pass(tmp_path)


@needs_verilator
def test_make_with_verilator(tmp_path):
    compile_project(MODEL, tmp_path, **KINDS["stream"])
    assert_both_benches_pass(tmp_path, sim="verilator")


@pytest.mark.parametrize("kind", ["pipeline"])
def test_a_missing_simulator_is_named(folder, tmp_path):
    (tmp_path / "make").symlink_to(shutil.which("make"))
    done = make(folder, PATH=tmp_path)
    assert done.returncode != 0 and "iverilog is not on PATH" in done.stdout
    assert "choose icarus or verilator" in make(folder, "SIM=vcs").stdout


def tie(folder, kind, port, value):
    """Cut an output off from what drives it, by wrapping the top module."""
    path = folder / "rtl/classifier.v"
    rewrite(path, rf"\b{port}\b", "cut", count=0)
    rewrite(path, r"(module classifier\b[^;]*)\bcut\b", rf"\1{port}")
    rewrite(path, r"(module classifier\b.*?)output( \[\d+:0\])? cut;", rf"\1output\2 {port};")
    rewrite(path, r"(module classifier\b.*?)endmodule", rf"\1assign {port} = {value};\nendmodule")


@pytest.mark.parametrize("bench", ["verilog", "cocotb"])
@pytest.mark.parametrize(
    ("kind", "port", "value"),
    [
        ("combinational", "out_data", "cut | 2'd1"),
        ("combinational", "out_scores", "cut & ~1"),
        ("pipeline", "out_data", "2'bxx"),
        ("pipeline", "out_valid", "1'b0"),
        ("stream", "m_axis_tdata", "cut ^ 256"),
        ("stream", "m_axis_tvalid", "1'b0"),
        ("stream", "s_axis_tready", "1'bz"),
    ],
)
def test_a_wrong_unknown_or_missing_answer_fails(folder, kind, bench, port, value):
    tie(folder, kind, port, value)
    done = make(folder, bench)
    assert done.returncode != 0
    assert ("FAIL: " if bench == "verilog" else "FAIL=1") in done.stdout, done.stdout


@pytest.mark.parametrize("bench", ["verilog", "cocotb"])
@pytest.mark.parametrize("lines", [0, 20, None])
@pytest.mark.parametrize("kind", ["pipeline"])
def test_missing_vectors_fail(folder, bench, lines):
    path = folder / "sim/vectors.hex"
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:lines]))
    if lines is None:
        path.unlink()
    done = make(folder, bench)
    assert done.returncode != 0
    assert ("does not hold" if bench == "verilog" else "FAIL=1") in done.stdout, done.stdout


@pytest.mark.parametrize("target", ["generic", "ecp5"])
def test_fusesoc_runs_the_core_file(tmp_path, target):
    compile_project(MODEL, tmp_path / "project", target=target)
    command = ["fusesoc", "--cores-root", "project", "run", "--target", "sim", "lut2hw::classifier"]
    homes = dict.fromkeys(["XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"], str(tmp_path))
    environment = tool_environment("icarus") | homes
    done = subprocess.run(
        command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "PASS: " in done.stdout


@pytest.mark.parametrize("kind", KINDS)
def test_design_py_needs_only_amaranth_to_be_imported(folder, without_lut2hw):
    command = [sys.executable, "-W", "ignore", "-c", "import design; design.Classifier()"]
    subprocess.run(command, cwd=folder, env=without_lut2hw, check=True)


class Board(Platform):
    resources = connectors = required_tools = ()

    def toolchain_prepare(self, fragment, name):
        raise AssertionError("nothing is built")


class Renamed(wiring.Component):
    """A design.py under the port names of the project's top module, for its benches."""

    def __init__(self, design, manifest):
        self.design, self.manifest = design, manifest
        flows = {"input": wiring.In, "output": wiring.Out}
        ports = [port for port in manifest.ports if port.name not in ("clk", "rst")]
        super().__init__({port.name: flows[port.direction](port.bits) for port in ports})

    def elaborate(self, platform):
        m = Module()
        m.submodules.design = design = self.design
        if not self.manifest.stream:
            wiring.connect(m, wiring.flipped(self), design)
            return m
        rows, answers = design.rows, design.answers
        m.d.comb += [
            rows.valid.eq(self.s_axis_tvalid),
            rows.p.data.eq(self.s_axis_tdata),
            rows.p.last.eq(self.s_axis_tlast),
            answers.ready.eq(self.m_axis_tready),
            self.s_axis_tready.eq(rows.ready),
            self.m_axis_tvalid.eq(answers.valid),
            self.m_axis_tlast.eq(answers.p.last),
            self.short_row.eq(design.short_row),
        ]
        for byte, field in enumerate([answers.p.data, *answers.p.scores]):
            m.d.comb += self.m_axis_tdata.word_select(byte, 8).eq(field)
        return m


@pytest.mark.parametrize("on_board", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_design_py_passes_the_projects_bench(compiled, kind, folder, on_board):
    design = runpy.run_path(folder / "design.py")["Classifier"]()
    board = Board() if on_board else None
    text = rtlil.convert(Renamed(design, compiled(kind).manifest), name="larger", platform=board)
    shutil.rmtree(folder / "rtl")
    (folder / "rtl").mkdir()
    (folder / "larger.il").write_text(text)
    run_yosys(["read_rtlil larger.il", "proc -norom", "write_verilog rtl/larger.v"], folder)
    for name, content in (board.extra_files if board else {}).items():
        (folder / "rtl" / name).write_text(content)
    assert (folder / "rtl/classifier.v").exists() == on_board
    rewrite(folder / "sim/bench.v", "classifier dut", "larger dut")
    done = make(folder, "verilog")
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("kind", ["pipeline"])
def test_design_py_refuses_another_model(folder):
    random_model(1).save(folder / "model.lut2hw")
    with pytest.raises(ValueError, match="is another model"):
        rtlil.convert(runpy.run_path(folder / "design.py")["Classifier"]())
