"""Real circuits: each imports and ABC finds its exports equivalent, or it is rightly refused."""

import csv
import re
import shutil

import numpy as np
import pytest

from lut2hw.bits import pack
from lut2hw.errors import InputError
from lut2hw.formats import export_model, load_model
from lut2hw.formats.pla import read_examples
from tests.formats.shapes import abc_agrees

SUFFIXES = (".aig", ".aag", ".blif", ".eblif", ".pla", ".bench")
SLOW_TO_PROVE = "sin_size_2024.blif"
REASONS = {
    "sequential": rb"\Aa[ai]g \d+ \d+ [1-9]|\n\.latch |= *DFF\(",
    "needs a cell library": rb"\n\.gate |\n\.blackbox",
    "no outputs": rb"\Aa[ai]g 0 0 0 0 0\n",
}


def as_abc_reads_it(source, folder):
    """A copy under a plain name, less the don't-cares, which ABC would not compare."""
    content = re.sub(rb"(?s)\n\.exdc.*", b"\n.end\n", source.read_bytes())
    if source.suffix == ".pla":
        # ABC wants one blank in a cube, between the inputs and the outputs.
        inputs = int(re.search(rb"\.i (\d+)", content)[1])
        cubes = (re.sub(rb"[ |]", b"", row) for row in re.findall(rb"(?m)^[-01].*", content))
        keywords = re.findall(rb"(?m)^\.(?:i|o|ilb|ob) .*", content)
        content = b"\n".join([*keywords, *(c[:inputs] + b" " + c[inputs:] for c in cubes), b".e\n"])
    (folder / f"source{source.suffix}").write_bytes(content)
    return f"source{source.suffix}"


def ascii_aiger_outputs(text, bits):
    """ABC reads no ASCII AIGER, so those few small files are simulated here."""
    header, *rows = (line.split() for line in text.splitlines())
    inputs, _, outputs, gates, *bad = map(int, header[2:])
    outputs += sum(bad)
    numbers = [list(map(int, row)) for row in rows[: inputs + outputs + gates]]
    known = {0: 0} | {row[0]: bit for row, bit in zip(numbers, bits, strict=False)}
    reads = {row[0]: row[1:] for row in numbers[inputs + outputs :]}

    def value(literal):
        even = literal & ~1
        return literal & 1 ^ (known[even] if even in known else min(map(value, reads[even])))

    return [value(row[0]) for row in numbers[inputs : inputs + outputs]]


@pytest.mark.parametrize("folder", ["aiger", "bench", "blif", "epfl", "pla"])
def test_every_file_is_imported_exactly_or_rightly_refused(folder, corpus, tmp_path):
    sources = sorted(p for p in (corpus / "formats" / folder).rglob("*") if p.suffix in SUFFIXES)
    assert len(sources) > 10
    for source in sources:
        reasons = [why for why, sign in REASONS.items() if re.search(sign, source.read_bytes())]
        if reasons:
            with pytest.raises(InputError, match=reasons[0]):
                load_model(source)
            continue
        model = load_model(source)
        if source.suffix == ".aag":
            for bits in np.ndindex((2,) * model.logic.n_inputs):
                expected = ascii_aiger_outputs(source.read_text(), bits)
                assert model.predict([bits]).tolist() == [expected], source
            continue
        if source.name == SLOW_TO_PROVE:
            continue
        original = as_abc_reads_it(source, tmp_path)
        # Where the file names its ports, the export must too.
        flags = "" if model.encoder.named or source.suffix == ".aig" else "-n"
        for export in ("export.aig", "export.blif"):
            export_model(model, tmp_path / export)
            assert abc_agrees(tmp_path, original, export, flags), (source, export)


def test_the_sine_that_abc_is_slow_to_prove_agrees_on_every_input(corpus, tmp_path):
    folder = corpus / "formats" / "epfl"
    export_model(load_model(folder / SLOW_TO_PROVE), tmp_path / "export.blif")
    # The low six bits of a row's number choose its place in a word, and the others the word.
    in_word = pack(np.arange(64)[:, None] >> np.arange(6) & 1).repeat(1 << 18, axis=1)
    of_word = -(np.arange(1 << 18) >> np.arange(18)[:, None] & 1)
    planes = np.vstack([in_word, of_word.view(np.uint64)])
    paths = folder / "sin.aig", tmp_path / "export.blif"
    assert np.array_equal(*(load_model(path).logic.evaluate(planes) for path in paths))


def test_large_classifiers_come_back_gate_for_gate(corpus, tmp_path):
    sources = sorted((corpus / "models").glob("*/*.aig"))
    assert len(sources) >= 4
    for source in sources:
        shutil.copy(source, tmp_path / "source.aig")
        export_model(load_model(source), tmp_path / "export.aig")
        assert abc_agrees(tmp_path, "source.aig", "export.aig"), source


def test_iwls_circuits_score_as_measured(corpus):
    folder = corpus / "models" / "iwls2020_aigs"
    rows = list(csv.DictReader((folder / "scores.csv").read_text().splitlines()))
    assert len(rows) == 90
    for row in rows:
        model = load_model(folder / row["team"] / f"{row['benchmark']}.aig", outputs="index")
        features, outputs, _ = read_examples(
            corpus / "iwls2020" / f"{row['benchmark']}.test.pla.xz"
        )
        correct = np.sum(model.predict(features) == outputs[:, 0])
        assert (correct, len(outputs)) == (int(row["test_correct"]), int(row["test_rows"])), row
        assert np.sum(model.logic.arity == 2) == int(row["and_gates"])


@pytest.mark.parametrize("name", ["small_200in_2x200", "fmnist_2x2000"])
def test_score_words_give_the_source_tools_scores(name, corpus):
    folder = corpus / "models" / "torchlogix"
    model, known = (
        load_model(folder / f"{name}.aig", outputs="scores", classes=10),
        np.load(folder / f"{name}.npz"),
    )
    assert np.array_equal(model.scores(known["x"]), known["scores"])
    assert np.array_equal(model.predict(known["x"]), known["pred"])


def test_pixels_reach_the_inputs_that_their_bits_do(corpus):
    path = corpus / "models" / "iwls2021_ntu" / "small.aig"
    pixels = np.random.default_rng(0).integers(256, size=(200, 3072), dtype=np.uint8)
    bits = np.unpackbits(pixels, axis=1, bitorder="little")
    classes = load_model(path, group="u8", outputs="one-hot").predict(pixels)
    assert len(set(classes)) > 1
    assert np.array_equal(classes, load_model(path).predict(bits).argmax(axis=1))
