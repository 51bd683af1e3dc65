import json
import subprocess
import sys

import numpy as np
import pytest

from lut2hw import InputError, ToolError, build, emulate, learn_on_board, predict_on_board, program
from lut2hw.files import shipped
from lut2hw.flow.board import toolchains
from lut2hw.flow.board.description import load_board
from lut2hw.flow.board.route import Routed
from lut2hw.formats import load_model
from lut2hw.model.teaching import taught
from lut2hw.workflow.fit import Wishes, choose
from tests.random_models import dense_vote_model
from tests.simulators import needs_verilator
from tests.wisards import lessons, wisard

TINY = dense_vote_model(0, 8, 2, 2, arity=3)
LEARNER = wisard(None, rows=4, tuples=2)


@pytest.fixture(scope="module")
def routed(build_for):
    return build_for(LEARNER, "ice40", learn=True, counter_bits=3)


@pytest.fixture
def loader(tmp_path, monkeypatch):
    """Puts an openFPGALoader on PATH that notes its arguments, and exits with $STATUS."""
    script, notes = tmp_path / "openFPGALoader", tmp_path / "arguments"
    script.write_text(f'#!/bin/sh\necho "$@" > "{notes}"\necho no cable\nexit ${{STATUS:-0}}\n')
    script.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    return notes


def test_a_bitstream_is_built_and_programmed(routed, loader, monkeypatch):
    folder, result = routed
    bitstream = folder / "board/bitstream.bin"
    assert result.passed and result.fmax_mhz > 4 and result.utilisation["RAM blocks"].used == 1
    assert b"\x7e\xaa\x99\x7e" in bitstream.read_bytes()[:64] and bitstream.stat().st_size > 100_000
    assert json.loads((folder / "reports/build.json").read_text())["fmax_mhz"] == result.fmax_mhz
    assert program(folder, flash=True) == bitstream
    assert loader.read_text() == "--board ice40_generic --write-flash bitstream.bin\n"
    monkeypatch.setenv("STATUS", "1")
    with pytest.raises(ToolError, match=r"plugged in.*\n.*no cable"):
        program(folder)
    monkeypatch.setenv("PATH", str(folder))
    with pytest.raises(ToolError, match="apt install openfpgaloader"):
        program(folder)
    content = bitstream.read_bytes()
    bitstream.write_bytes(content[:-1])
    with pytest.raises(InputError, match="is not the bitstream that was built"):
        program(folder)
    bitstream.write_bytes(content)


@needs_verilator
def test_the_netlist_learns_and_predicts_on_a_noisy_line(routed):
    (rows, classes), unseen = lessons(60, seed=3), lessons(200, seed=4)[0]
    with emulate(routed[0], netlist=True, sim="verilator", noise=0.01) as board:
        result = learn_on_board(LEARNER, (rows, classes), board.port, timeout=20)
        answers = predict_on_board(result.model, unseen, board.port, timeout=20)
    expected = taught(LEARNER, rows, classes, 3)
    assert result.model.hash == expected.hash and len(board.faults) == 3
    assert np.array_equal(answers, expected.predict(unseen))


def test_missed_timing_fails_and_leaves_no_bitstream(build_for, loader):
    folder, result = build_for(TINY, "ice40", mhz=400, baud=10**8, stages=1)
    assert not result and result.fmax_mhz < 400 and result.bitstream is None
    assert not list(folder.glob("board/bitstream*")) and (folder / "reports/nextpnr.log").is_file()
    with pytest.raises(InputError, match="missed timing"):
        program(folder)


def test_the_arty_gets_a_vivado_project_and_no_claim_of_timing(tmp_path, loader):
    result = build(TINY, tmp_path / "out", board="arty-a7")
    assert (result.fmax_mhz, result.bitstream, result.tool) == (None, None, None)
    assert "NOT RUN" in (tmp_path / "out/board/vivado.tcl").read_text()
    pins = (tmp_path / "out/board/pins.xdc").read_text()
    assert "{PACKAGE_PIN T10 IOSTANDARD LVCMOS33} [get_ports {leds[3]}]" in pins
    assert "create_clock -name clock -period 10.0 [get_ports clock]" in pins
    with pytest.raises(InputError, match="no bitstream yet"):
        program(tmp_path / "out")


def test_a_small_model_is_unrolled_and_a_large_one_folded():
    board = load_board("icebreaker")
    assert choose(TINY, board, Wishes()).label == "unrolled"
    large = dense_vote_model(0, 200, 10, 24, arity=9)
    assert choose(large, board, Wishes()).label.startswith("--fold")


def test_what_does_not_fit_is_refused_with_numbers_before_anything_is_written(tmp_path):
    model = dense_vote_model(0, 200, 10, 10, arity=11)
    message = r"does not fit icebreaker.* 50 RAM blocks.*30 RAM blocks.*--board .*ulx3s"
    with pytest.raises(InputError, match=message):
        build(model, tmp_path / "out", board="icebreaker")
    assert not (tmp_path / "out").exists()


def test_bthowen_small_fits_the_ulx3s_folded(corpus):
    model = load_model(corpus / "models/bthowen/mnist_small.pickle.lzma")
    chosen = choose(model, load_board("ulx3s"), Wishes())
    assert chosen.label == "--fold 56" and chosen.size["luts"] < 4000


def test_a_missing_wheel_is_named(tmp_path, monkeypatch):
    missing = toolchains.Toolchain(**vars(toolchains.TOOLCHAINS["ecp5"]) | {"wheel": "not-here"})
    monkeypatch.setitem(toolchains.TOOLCHAINS, "ecp5", missing)
    with pytest.raises(ToolError, match=r"pip install 'lut2hw\[ecp5\]'"):
        build(TINY, tmp_path, board="ulx3s")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fold": 4, "stages": 2}, "either --fold or --stages"),
        ({"fold": 0}, "from 2 up"),
        ({"stages": 0}, "1 stage or more"),
        ({"fold": 1, "learn": True}, "only a folded design can learn"),
        ({"learn": True}, "only a WiSARD that has its counters"),
        ({"seed": -1}, "the seed is -1"),
    ],
)
def test_options_that_make_no_sense(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        build(TINY, tmp_path, board="arty-a7", **options)


def test_the_commands_work_together(tmp_path):
    def lut2hw(line, status=0):
        command = [sys.executable, "-m", "lut2hw", *line.split()]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr * bool(status)

    (rows, classes), model = lessons(10), wisard(1, rows=2, tuples=2, arity=2)
    np.savez(tmp_path / "rows.npz", x=rows, y=classes)
    model.save(tmp_path / "old.lut2hw")
    arty = (shipped("boards") / "arty-a7.yaml").read_text()
    (tmp_path / "slow.yaml").write_text(arty.replace("mhz: 100", "mhz: 4"))
    assert "was not run" in lut2hw("build old.lut2hw --board slow.yaml --learn -o out")
    command = [sys.executable, "-m", "lut2hw", "emulate", "out"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as board:
        try:
            port = f"--port {board.stdout.readline().strip()} --timeout 20"
            assert "Passed" in lut2hw(f"learn old.lut2hw rows.npz {port} -o new.lut2hw")
            answers = lut2hw(f"predict new.lut2hw rows.npz {port}")
            assert "holds another model" in lut2hw(f"verify out {port}", 2)
        finally:
            board.terminate()
    assert answers.split() == list(map(str, taught(model, rows, classes, 8).predict(rows)))


def test_a_pipeline_that_misses_the_clock_is_made_deeper_once(build_for, monkeypatch):
    tried = []

    def too_slow(design, board, seed):
        tried.append(design.hash)
        return Routed(board.clock.mhz / 2, {}, None, "")

    monkeypatch.setattr("lut2hw.workflow.build.place_and_route", too_slow)
    model = dense_vote_model(0, 40, 3, 30, arity=4)
    folder, result = build_for(model, "ice40", mhz=12)
    first = choose(model, load_board(folder.parent / "bench.yaml"), Wishes())
    assert len(set(tried)) == len(tried) == 2 and not result and result.latency > first.core.latency


def test_an_estimate_that_was_too_low_is_caught_before_placing(tmp_path, monkeypatch):
    monkeypatch.setattr("lut2hw.workflow.fit._LINK", {"luts": 0, "flip_flops": 0, "ram_blocks": 0})
    text = (shipped("boards") / "icebreaker.yaml").read_text()
    (tmp_path / "small.yaml").write_text(text.replace("luts: 5280", "luts: 100"))
    with pytest.raises(InputError, match=r"unrolled, it needs about \d{3} LUTs.* has 100 LUTs"):
        build(TINY, tmp_path / "out", board=tmp_path / "small.yaml")
    assert not (tmp_path / "out").exists()
