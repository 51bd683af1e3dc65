"""`train auto` on BTHOWeN's eight UCI sets, beside its published accuracies and LUTs.

Each config in examples/uci/ is run whole, with each seed: the circuit is simulated on the test
rows, proved, and counted by the script that COUNT_LUTS names.
"""

import json
from pathlib import Path

import numpy as np

from benchmarks.common import corpus, print_table
from benchmarks.configs import EXAMPLES, most_seconds, parser_for, run_seeds, spread, work_folder

# Susskind et al., PACT 2022: percent right, and LUTs by Vivado without the encoder.
BTHOWEN = {
    "ecoli": (87.5, 353),
    "iris": (98.0, 57),
    "letter": (90.0, 21_603),
    "satimage": (88.0, 3_771),
    "shuttle": (99.9, 593),
    "vehicle": (76.2, 1_781),
    "vowel": (90.0, 1_559),
    "wine": (98.3, 585),
}


def write_splits(name: str, folder: Path) -> None:
    """Write BTHOWeN's training and test rows as NAME.train.csv and NAME.test.csv."""
    source = corpus() / "uci"
    numbers = json.loads((source / "bthowen_splits.json").read_text()).get(name)
    for split in ("train", "test"):
        if numbers is None:
            text = (source / f"{name}.{split}.csv").read_text()
        else:
            header, *rows = (source / f"{name}.csv").read_text().splitlines()
            text = "\n".join([header, *(rows[number] for number in numbers[split])]) + "\n"
        (folder / f"{name}.{split}.csv").write_text(text)


def measure(name: str, seeds: int, folder: Path) -> list[object]:
    """A row of the table."""
    write_splits(name, folder)
    runs = run_seeds(EXAMPLES / "uci" / f"{name}.yaml", seeds, folder)
    accuracies, counts = [run.evaluation.accuracy for run in runs], [run.count() for run in runs]
    luts = [count["luts"] for count in counts]
    rows, (rival, rival_luts) = runs[0].evaluation.rows, BTHOWEN[name]
    return [
        name,
        rows,
        f"{rival}% in {rival_luts:,}",
        spread([100 * accuracy for accuracy in accuracies], ".2f"),
        f"{np.mean(accuracies) * rows - round(rival * rows / 100):+,.1f}",
        spread(luts, ",.0f"),
        max(count["dual_output"] for count in counts),
        f"{max(luts) / rival_luts:.2f}",
        ", ".join(dict.fromkeys(run.model.origin["chosen"] for run in runs)),
        most_seconds(runs),
    ]


def main() -> None:
    arguments = parser_for(__doc__, list(BTHOWEN)).parse_args()
    with work_folder(arguments) as folder:
        rows = [measure(name, arguments.seeds, folder) for name in arguments.names]
    header = ["Set", "Test rows", "BTHOWeN", "Accuracy %", "Rows ahead", "LUTs", "Dual-output"]
    print_table([*header, "Most / its LUTs", "Chosen", "CPU s to train"], rows)


if __name__ == "__main__":
    main()
