import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from lut2hw.cli import main
from lut2hw.formats import export_model
from tests.formats.checkpoints import state_dict, torch_save
from tests.formats.networks import DWN, THRESHOLDS, dwn_checkpoint
from tests.manual import NUMBER, PAGES, ROOT, blocks, numbers, run_examples
from tests.random_models import dense_vote_model, random_codes

# What a page asks for, and the less that a test has time for.
_UNCHECKED = "verify: false\nprove: false\nsynth: false\n"
_SMALL_AND_UNCHECKED = "s/^(verify|prove|synth):/& false/; s/# layers:/layers: [4]/"
QUICKER = {
    "auto": {"--max-luts 300": "--max-luts 30 --seconds 1"},
    "config": {
        "train: wisard": f"{_UNCHECKED}train: {{kind: wisard, arity: 3, tuples: 2}}",
        # tests/cli/test_run.py runs every step of this one.
        r"prove:\n.*": _UNCHECKED,
        "(?m)^lut2hw run": f"sed -i -E '{_SMALL_AND_UNCHECKED}' lut2hw.yaml\nlut2hw run",
    },
    "gradients": {"(?m)^data:": f"{_UNCHECKED}data:"},
    "sweep": {
        r"(?s)  - kind: auto.*?(?=  - )": "",
        r"\[(\d+), [\d, ]*\]": r"[\1]",
        "(?m)^data:": "synth: false\nworkers: 1\ndata:",
    },
    "tutorial": {"--seconds 60": "--seconds 1"},
}


def a_model_and_rows(request):
    model = dense_vote_model(0, n_inputs=40, n_classes=3, per_class=5, arity=3)
    model.save("model.lut2hw")
    np.save("rows.npy", random_codes(model.encoder, 5))
    for name in ("before.blif", "after.aig"):
        export_model(model, name)


def a_table_and_a_checkpoint(request):
    shutil.copy(ROOT / "examples/pumps.csv", ".")
    torch_save(dwn_checkpoint(), Path("dwn.pt"))
    np.save("rows.npy", np.random.default_rng(0).normal(size=(20, len(THRESHOLDS))))


def other_tools_files(request):
    corpus = request.getfixturevalue("corpus")
    torch_save(state_dict(DWN), Path("state_dict.pt"))
    np.save("thresholds.npy", THRESHOLDS)
    for name, source in {
        "circuit.json": "models/torchlogix/fmnist_2x2000.circuit.json",
        "mnist_small.pickle.lzma": "models/bthowen/mnist_small.pickle.lzma",
        "mnist": "mnist",
        "fashion-mnist": "mnist",
    }.items():
        Path(name).symlink_to(corpus / source)


GIVEN = {
    "tutorial": a_table_and_a_checkpoint,
    "data": a_table_and_a_checkpoint,
    "config": a_table_and_a_checkpoint,
    "importing": other_tools_files,
}


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)])
def test_the_examples_run(page, request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    GIVEN.get(page, a_model_and_rows)(request)
    examples = blocks(page)
    for asked, less in QUICKER.get(page, {}).items():
        examples = [replace(block, text=re.sub(asked, less, block.text)) for block in examples]
    run_examples(examples)


@pytest.mark.parametrize("page", PAGES)
def test_every_link_leads_somewhere(page):
    for file, heading in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", PAGES[page].read_text()):
        target = PAGES[page].parent / file if file else PAGES[page]
        assert target.exists(), file
        assert not heading or heading in sections(target), f"{file}#{heading}"


def test_the_readme_lists_every_page_and_a_page_lists_every_command():
    readme, commands = PAGES["README"].read_text(), PAGES["commands"].read_text()
    assert not [page for page in PAGES if page != "README" and f"(docs/{page}.md)" not in readme]
    assert not [name for name in main.commands if not re.search(rf"`{name}\b", commands)]


def test_the_results_list_every_benchmark_of_the_manual():
    def benchmarks(*pages):
        return {n for p in pages for n in re.findall(r"-m benchmarks\.([\w.]*\w)", p.read_text())}

    assert benchmarks(PAGES["results"]) == benchmarks(*PAGES.values())
    for name in benchmarks(PAGES["results"]):
        module = ROOT.joinpath("benchmarks", *name.split("."))
        assert module.with_suffix(".py").is_file() or (module / "__main__.py").is_file()


def test_each_headline_figure_stands_in_the_section_that_it_links_to():
    rows = re.findall(r"(?m)^\| \[(.*?)\]\((\S+)#(\S+)\) \|(.*?)\|", PAGES["README"].read_text())
    assert rows
    for what, file, heading, ours in rows:
        there = numbers(sections(ROOT / file)[heading])
        for figure in NUMBER.findall(ours):
            digits = len(figure.partition(".")[2])
            rounded = {round(scale * each, digits) for each in there for scale in (1, 100)}
            assert numbers(figure)[0] in rounded, f"{what}: {figure} is not in {file}#{heading}"


def sections(page):
    """The text under each heading, by the name with which GitHub links to it."""
    _, *parts = re.split(r"(?m)^#+ (.*)\n", page.read_text())
    names = (re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in parts[::2])
    return dict(zip(names, parts[1::2], strict=True))
