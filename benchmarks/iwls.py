"""The IWLS 2020 tasks: learn a Boolean function from examples, beside two contest teams' scores.

examples/iwls/task.yaml is run whole on each task, with each seed: the circuit is simulated on the
test rows and proved.
"""

import argparse
import csv
from pathlib import Path

import numpy as np

from benchmarks.common import Split, corpus, print_table
from benchmarks.configs import EXAMPLES, Run, most_seconds, parser_for, run_seeds, work_folder
from lut2hw import AigClassifier, load_dataset

TEAMS = {"team2_ufpel": "UFPel", "team9_cgp": "CGP"}


def read(task: str, *parts: str) -> Split:
    """The rows of some of a task's three files."""
    files = [load_dataset(corpus() / "iwls2020" / f"{task}.{part}.pla.xz") for part in parts]
    rows = np.vstack([file.features.values for file in files]).astype(np.uint8)
    return Split(rows, np.concatenate([file.required_labels() for file in files]))


def mixed(split: Split) -> Split:
    """The columns in a random order, and half of them inverted; the same for any rows."""
    rng, width = np.random.default_rng(0), split.rows.shape[1]
    flips = rng.integers(2, size=width, dtype=np.uint8)
    return Split(split.rows[:, rng.permutation(width)] ^ flips, split.labels)


def runs_of(task: str, arguments: argparse.Namespace, folder: Path) -> list[Run]:
    """One for each seed."""
    parts = (["train"], ["valid"]) if arguments.valid else (["train", "valid"], ["test"])
    known, scored = (read(task, *part) for part in parts)
    if arguments.mixed:
        known, scored = mixed(known), mixed(scored)
    own = folder / (task + "-valid" * arguments.valid + "-mixed" * arguments.mixed)
    own.mkdir(exist_ok=True)
    arrays = zip(("x_train", "y_train", "x_test", "y_test"), (*known, *scored), strict=True)
    np.savez(own / "task.npz", **dict(arrays))
    return run_seeds(EXAMPLES / "iwls" / "task.yaml", arguments.seeds, own)


def team_scores(team: str, tasks: list[str]) -> np.ndarray:
    """Test accuracy and gates for each task, as measured on the team's own circuits."""
    with (corpus() / "models" / "iwls2020_aigs" / "scores.csv").open() as file:
        rows = {row["benchmark"]: row for row in csv.DictReader(file) if row["team"] == team}
    names = ("test_correct", "test_rows", "and_gates")
    right, total, gates = np.array([[int(rows[task][name]) for task in tasks] for name in names])
    return np.column_stack([right / total, gates])


def report(results: dict[str, list[Run]]) -> None:
    """Print each task, and then the means."""
    ours = np.array(
        [
            [(run.evaluation.accuracy, run.model.origin["gates"]) for run in runs]
            for runs in results.values()
        ]
    )
    teams = {name: team_scores(team, list(results)) for team, name in TEAMS.items()}
    lines = []
    for i, (task, runs) in enumerate(results.items()):
        accuracy, gates = ours[i].mean(axis=0)
        methods = ", ".join(sorted({run.model.origin["found_by"] for run in runs}))
        rivals = [scores[i, 0] for scores in teams.values()]
        lines.append([task, accuracy, round(gates), most_seconds(runs), methods, *rivals])
    print_table(["Task", "Accuracy", "ANDs", "Most CPU s", "Found by", *teams], lines)
    means = {f"seed {seed}": ours[:, seed].mean(axis=0) for seed in range(ours.shape[1])}
    means["all seeds"] = overall = ours.mean(axis=(0, 1))
    means |= {name: scores.mean(axis=0) for name, scores in teams.items()}
    print_table(
        ["Mean", "Accuracy", "ANDs", "Errors over ours", "ANDs over ours"],
        [
            [name, f"{mean:.4f}", round(gates), (1 - mean) / (1 - overall[0]), gates / overall[1]]
            for name, (mean, gates) in means.items()
        ],
    )
    if times := [run.seconds for runs in results.values() for run in runs if run.seconds]:
        print(f"CPU seconds to train: {np.mean(times):.1f} on average, {max(times):.1f} at most")


def main() -> None:
    files = sorted((corpus() / "iwls2020").glob("*.train.pla.xz"))
    parser = parser_for(__doc__, [file.name.split(".")[0] for file in files])
    parser.add_argument("--valid", action="store_true", help="learn from train, score on valid")
    parser.add_argument("--mixed", action="store_true", help="shuffle and invert the columns")
    arguments = parser.parse_args()
    noise = np.random.default_rng(0).integers(2, size=(500, 9))
    AigClassifier(moves=100).fit(noise[:, 1:], noise[:, 0])  # So that no timing includes Numba's.
    with work_folder(arguments) as folder:
        report({task: runs_of(task, arguments, folder) for task in arguments.names})


if __name__ == "__main__":
    main()
