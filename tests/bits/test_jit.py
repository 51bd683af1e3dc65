"""What a process need not import, since importing is most of a small job."""

import subprocess
import sys

import numpy as np

from lut2hw import load_model

PROBE = """
import sys
from lut2hw.cli import main
main(sys.argv[1:], standalone_mode=False)
print("Imported:", *sorted({"numba", "sklearn"} & set(sys.modules)))
"""


def output_of(*command):
    done = subprocess.run([sys.executable, "-c", PROBE, *command], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_help_imports_neither_numba_nor_scikit_learn():
    assert output_of("train", "wisard", "--help").endswith("Imported:\n")


def test_training_does_without_scikit_learn(tmp_path):
    data = tmp_path / "rows.npz"
    np.savez(data, x=np.eye(8, dtype=np.uint8), y=np.arange(8) % 2)
    output = output_of("train", "wisard", data, "-o", tmp_path / "model.lut2hw")
    assert output.endswith("Imported: numba\n")


def test_live_tables_are_found_without_numba(tmp_path):
    circuit = tmp_path / "half_dead.bench"
    circuit.write_text("INPUT(a)\nINPUT(b)\nOUTPUT(y)\nz = OR(a, b)\ny = AND(a, b)\n")
    output = output_of("info", circuit, "--json")
    assert output.endswith("Imported:\n")
    assert '"live_tables": 1' in output
    assert load_model(circuit).logic.live().sum() == 3
