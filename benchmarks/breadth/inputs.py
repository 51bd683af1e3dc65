"""Seeded, made-up data, models and configs. `a_b(path, size)` writes what a case calls `a.b`."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

import lut2hw
from lut2hw.external.yosys import run_abc
from lut2hw.formats.aig import Aig
from lut2hw.model import Bits, Encoder, Model
from tests.formats.checkpoints import state_dict, tensor, torch_save
from tests.random_models import dense_vote_model

CLASSES, PIXELS, MEASUREMENTS, BITS = 10, 64, 15, 256
_BLOCK_ROWS = 100_000
_LAYER_GATES = 500


def _blocks(rows: int, width: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Rows between 0 and 1, each its class's pattern under much noise, and their classes."""
    rng = np.random.default_rng(1)
    patterns = rng.random((CLASSES, width), np.float32)
    for start in range(0, rows, _BLOCK_ROWS):
        labels = rng.integers(CLASSES, size=min(_BLOCK_ROWS, rows - start))
        yield 0.3 * patterns[labels] + 0.7 * rng.random((len(labels), width), np.float32), labels


def _images(rows: int) -> tuple[np.ndarray, np.ndarray]:
    blocks = [((256 * x).astype(np.uint8), y) for x, y in _blocks(rows, PIXELS)]
    pixels, labels = map(np.concatenate, zip(*blocks, strict=True))
    return pixels, labels.astype(np.uint8)


def images_npy(path: Path, rows: int) -> None:
    """64 bytes a row, and the class in the last column."""
    np.save(path, np.column_stack(_images(rows)))


def images_npz(path: Path, rows: int) -> None:
    pixels, labels = _images(rows)
    np.savez(path, x=pixels, y=labels)


def flows_csv(path: Path, rows: int) -> None:
    """Twelve decimals, three counts, a category and a label in words: about 100 bytes a row."""
    options = csv.WriteOptions(quoting_style="none")
    with path.open("wb") as stream:
        for values, labels in _blocks(rows, MEASUREMENTS + 1):
            decimals = (values[:, :12].astype(float) * 100).round(3)
            numbers = [*decimals.T, *(values[:, 12:-1] * 5000).astype(int).T]
            columns = {f"f{index}": column for index, column in enumerate(numbers)}
            columns["kind"] = pa.array(["tcp", "udp", "icmp"]).take(
                (values[:, -1] * 2.9).astype(int)
            )
            columns["label"] = pa.array(list("abcdefghij")).take(labels)
            csv.write_csv(pa.table(columns), stream, options)
            options.include_header = False


def examples_pla(path: Path, rows: int) -> None:
    """A weighted vote of 32 bits under noise, which no small circuit gives exactly."""
    rng = np.random.default_rng(1)
    weights, bits = rng.normal(size=32), rng.integers(2, size=(rows, 32), dtype=np.uint8)
    labels = (bits - 0.5) @ weights > rng.normal(size=rows)
    cubes = (bits + ord("0")).view("S32")[:, 0].astype(str)
    lines = (f"{cube} {int(label)}\n" for cube, label in zip(cubes, labels, strict=True))
    path.write_text(f".i 32\n.o 1\n.p {rows}\n.type fr\n{''.join(lines)}.e\n")


def bits_npy(path: Path, rows: int) -> None:
    np.save(path, np.random.default_rng(1).integers(2, size=(rows, BITS), dtype=np.uint8))


def images_lut2hw(path: Path, _: int) -> None:
    """A WiSARD of 320 tables for the images."""
    lut2hw.train("wisard", np.column_stack(_images(20_000)), label=-1, arity=6, tuples=32).save(
        path
    )


def flows_lut2hw(path: Path, _: int) -> None:
    """The same for the CSV."""
    flows_csv(data := path.with_suffix(".training.csv"), 20_000)
    lut2hw.train("wisard", data, arity=6, tuples=32).save(path)


def tables_lut2hw(path: Path, tables: int) -> None:
    """One layer of random 6-input tables that vote."""
    dense_vote_model(1, BITS, CLASSES, tables // CLASSES).save(path)


def tables_blif(path: Path, tables: int) -> None:
    lut2hw.export_model(dense_vote_model(1, BITS, CLASSES, tables // CLASSES), path)


def tables_project(path: Path, tables: int) -> None:
    model = dense_vote_model(1, BITS, CLASSES, tables // CLASSES)
    lut2hw.compile_project(model, path, target="xilinx")


def fixed_project(path: Path, _: int) -> None:
    """A project that stays the same as the rows grow."""
    tables_project(path, 200)


def tables_pt(path: Path, tables: int) -> None:
    """A DWN checkpoint."""
    rng = np.random.default_rng(1)
    layer = {
        "0.mapping": rng.integers(BITS, size=(tables, 6), dtype=np.int32),
        "0.luts": rng.standard_normal((tables, 64), np.float32),
    }
    thresholds = np.sort(rng.random((PIXELS, BITS // PIXELS), np.float32))
    checkpoint = {
        "config": {"num_classes": CLASSES},
        "state_dict": state_dict(layer),
        "thermometer": {"thresholds": tensor(thresholds)},
    }
    torch_save(checkpoint, path)


def gates_aig(path: Path, gates: int) -> None:
    """Layers of 500 random ANDs, in which each gate is read by two of the next layer."""
    rng, layer = np.random.default_rng(1), np.arange(_LAYER_GATES) % BITS + 1
    sources = []
    for first in range(BITS + 1, BITS + 1 + gates, _LAYER_GATES):
        sources.append(np.column_stack([order := rng.permutation(layer), np.roll(order, 1)]))
        layer = first + np.arange(_LAYER_GATES)
    literals = 2 * np.concatenate(sources) + rng.integers(2, size=(gates, 2))
    logic = Aig(BITS, literals, 2 * layer).to_logic()
    lut2hw.export_model(Model(Encoder.of_bits(BITS), logic, Bits()), path)


def gates_blif(path: Path, gates: int) -> None:
    """The same circuit, as ABC writes it in the format that the suffix names."""
    gates_aig(source := path.with_suffix(".source.aig"), gates)
    run_abc([f"read {source.name}", f"write {path.name}"], path.parent)


gates_bench = gates_blif


def run_yaml(path: Path, tables: int) -> None:
    """Train, evaluate, compile, verify, prove, count and report."""
    _config(
        path, f"{{kind: wisard, arity: 6, tuples: {tables // CLASSES}}}", "verify: {sim: icarus}"
    )


def sweep_yaml(path: Path, trials: int) -> None:
    seeds = list(range(trials))
    _config(path, f"{{kind: wisard, arity: 6, tuples: 2, seed: {seeds}}}", "synth: false")


def _config(path: Path, train: str, rest: str) -> None:
    images_npz(data := path.with_suffix(".npz"), 2_000)
    path.write_text(f"data: {data.name}\ntrain: {train}\n{rest}\n")


if __name__ == "__main__":
    name, target, size = sys.argv[1:]
    globals()[name.replace(".", "_")](Path(target), int(size))
