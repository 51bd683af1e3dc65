"""Load times beside ABC's and pandas's, the exported C, and how soon a huge claim is refused."""

import ctypes
import re
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.breadth.processes import cost_of
from benchmarks.common import corpus, mnist, print_table, timed
from lut2hw.data import load_dataset
from lut2hw.external.yosys import run_abc
from lut2hw.files import read_bytes
from lut2hw.formats import export_model, load_model
from lut2hw.model import Model
from tests.formats.oversized import read_under_a_cap

REPEATS = 5
ROWS = 64 * 200
DRIVER = """
#include "net.c"
static net_scratch scratch;
static net_sliced_scratch sliced_scratch;
static net_word in[NET_INPUT_BITS], out[NET_OUTPUT_BITS];

void singly(const net_code *rows, int count, uint32_t *classes) {
    for (int r = 0; r < count; r++)
        classes[r] = net_predict(rows + (size_t)r * NET_FEATURES, &scratch);
}

void sliced(const net_code *rows, int count, uint32_t *classes) {
    for (int top = 0; top < count; top += NET_LANES) {
        net_slice(rows + (size_t)top * NET_FEATURES, NET_LANES, in);
        net_predict_sliced(in, out, &sliced_scratch);
        for (int r = 0; r < NET_LANES; r++)
            for (int bit = 0; bit < NET_OUTPUT_BITS; bit++)
                classes[top + r] |= (uint32_t)(out[bit] >> r & 1) << bit;
    }
}
"""


def circuit_files(folder: Path) -> Iterator[Path]:
    """The largest AIG, and the same circuit as ABC writes it in the text formats."""
    source = folder / "medium.aig"
    source.write_bytes((corpus() / "models/iwls2021_ntu/medium.aig").read_bytes())
    writes = ["write_blif gates.blif", "write_bench gates.bench", "if -K 6", "write_blif luts.blif"]
    run_abc(["read medium.aig", *writes], folder)
    pla = folder / "examples.pla"
    pla.write_bytes(read_bytes(corpus() / "iwls2020/ex88.train.pla.xz"))
    yield from (source, folder / "gates.blif", folder / "luts.blif", folder / "gates.bench", pla)


def abc_seconds(path: Path) -> float:
    """The CPU seconds of one read, less ABC's start-up."""
    idle = cost_of(lambda: run_abc(["quit"], path.parent)).cpu_seconds
    script = [f"read {path.name}"] * REPEATS + ["print_stats"]

    def read() -> None:
        if not re.search(r"i/o = *\d+", output := run_abc(script, path.parent)):
            raise RuntimeError(f"ABC did not read {path.name}:\n{output}")

    return (cost_of(read).cpu_seconds - idle) / REPEATS


def load_row(path: Path) -> list[object]:
    ours, theirs = timed(lambda: load_model(path), REPEATS), abc_seconds(path)
    seconds = ours.cpu_seconds
    return [path.name, ours.result.logic.n_nodes, seconds, theirs, theirs / seconds]


def data_rows(folder: Path) -> Iterator[list[object]]:
    """CPU seconds, since Arrow reads on every core and pandas on one."""
    rng, count = np.random.default_rng(0), 500_000
    frame = pd.DataFrame(rng.normal(size=(count, 16)).round(4)).add_prefix("f")
    frame = frame.assign(kind=rng.choice(["tcp", "udp"], count), label=rng.integers(2, size=count))
    pixels = pd.DataFrame(mnist().rows.reshape(-1, 784)).add_prefix("p")
    for name, rows, dialect in [
        ("1,000 rows of 18 columns", frame[:1000], {}),
        ("500,000 such rows", frame, {}),
        ("The same with decimal commas", frame, {"sep": ";", "decimal": ","}),
        ("60,000 rows of 785 columns", pixels.assign(label=mnist().labels), {}),
    ]:
        rows.to_csv(path := folder / "data.csv", index=False, **dialect)
        ours = timed(partial(load_dataset, path), 3).cpu_seconds
        theirs = timed(partial(pd.read_csv, path, **dialect), 3).cpu_seconds
        yield [name, ours, theirs, theirs / ours]


def c_row(name: str, model: Model, folder: Path) -> list[object]:
    """Speeds count the slicing of rows, and are given only if every answer is right."""
    export = timed(lambda: export_model(model, folder / "net.c"))
    (folder / "driver.c").write_text(DRIVER)
    library = folder / f"{name}.so"
    command = ["cc", "-std=c99", "-O2", "-shared", "-fPIC", "driver.c", "-o", library]
    build = timed(lambda: subprocess.run(command, cwd=folder, check=True))
    features = model.encoder.features
    highest = min(feature.format.highest for feature in features)
    codes = np.random.default_rng(0).integers(highest + 1, size=(ROWS, len(features)))
    codes = codes.astype(model.encoder.code_type)
    expected, rates = model.answers_for_codes(codes), []
    for entry in ("singly", "sliced"):
        function, classes = getattr(ctypes.CDLL(str(library)), entry), np.zeros(ROWS, np.uint32)
        arguments = codes.ctypes, ROWS, classes.ctypes
        seconds = timed(lambda call=function, given=arguments: call(*given), 2).seconds
        if not np.array_equal(classes, expected):
            raise RuntimeError(f"{name}: the C's {entry} answers differ from the model's")
        rates.append(round(ROWS / seconds))
    predict = round(ROWS / timed(lambda: model.answers_for_codes(codes), REPEATS).seconds)
    kilobytes = library.stat().st_size // 1024
    return [name, model.logic.n_nodes, export.seconds, build.seconds, kilobytes, *rates, predict]


def main() -> None:
    models = corpus() / "models"
    classifiers = {
        "torchlogix": load_model(models / "torchlogix/fmnist_2x2000.circuit.json"),
        "dwn": load_model(models / "dwn/b_784x1_2000.pt"),
        "cifar": load_model(models / "iwls2021_ntu/medium.aig", outputs="one-hot", group="u8"),
    }
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        header = ["File", "Tables", "lut2hw CPU s", "ABC CPU s", "Speed against ABC"]
        print_table(header, map(load_row, circuit_files(folder)))
        print_table(
            ["CSV", "lut2hw CPU s", "pandas CPU s", "Speed against pandas"], data_rows(folder)
        )
        header = ["Model", "Tables", "Export s", "cc -O2 s", "Library KB", "C single rows/s"]
        header += ["C sliced rows/s", "Model.predict rows/s"]
        print_table(header, (c_row(name, model, folder) for name, model in classifiers.items()))
        seconds = {name: taken for name, (_, taken) in read_under_a_cap(folder).items()}
        slowest = sorted(seconds.items(), key=lambda item: -item[1])[:3]
        print_table([f"Slowest of {len(seconds)} refusals in 2 GB", "Seconds"], slowest)


if __name__ == "__main__":
    main()
