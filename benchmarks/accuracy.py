"""`train gradient` at several budgets, beside published accuracies and LUTs.

Each config in examples/accuracy/ is run whole, with each seed: the circuit is simulated on the
test rows, proved, and counted by the script that COUNT_LUTS names.
"""

from pathlib import Path

import numpy as np
import yaml

from benchmarks.common import corpus, print_table
from benchmarks.configs import EXAMPLES, most_seconds, parser_for, run_seeds, spread, work_folder
from benchmarks.slides import cifar10

CONFIGS = EXAMPLES / "accuracy"
# Bacellar et al. 2024: percent right on MNIST, and LUTs by Vivado without the encoder.
DWN = ((97.1, 692), (97.9, 1_413), (98.3, 4_082))


def provide(source: str, folder: Path) -> None:
    """Put the data set that a config names beside it."""
    path = folder / source
    if path.exists():
        return
    if source == "cifar10.npz":
        train, test = cifar10()
        np.savez(
            path, x_train=train.rows, y_train=train.labels, x_test=test.rows, y_test=test.labels
        )
    else:
        places = {"mnist": "mnist", "unsw_nb15.csv.xz": "unsw_nb15_raw/unsw_nb15_82332.csv.xz"}
        path.symlink_to(corpus() / places[source])


def measure(name: str, seeds: int, folder: Path) -> list[object]:
    """A row of the table. The rival is the most accurate one that the mean accuracy reaches."""
    config = CONFIGS / f"{name}.yaml"
    provide(yaml.safe_load(config.read_text())["data"]["source"], folder)
    runs = run_seeds(config, seeds, folder)
    percents = [100 * run.evaluation.accuracy for run in runs]
    counts = [run.count() for run in runs]
    luts = [count["luts"] for count in counts]
    reached = [r for r in DWN if name.startswith("mnist") and r[0] <= np.mean(percents)]
    rival = max(reached, default=None)
    return [
        name,
        spread(percents, ".2f"),
        spread(luts, ",.0f"),
        max(count["dual_output"] for count in counts),
        rival and f"{rival[0]}% in {rival[1]:,}",
        rival and f"{max(luts) / rival[1]:.2f}",
        most_seconds(runs),
    ]


def main() -> None:
    names = [path.stem for path in sorted(CONFIGS.glob("*.yaml"))]
    arguments = parser_for(__doc__, names).parse_args()
    with work_folder(arguments) as folder:
        rows = [measure(name, arguments.seeds, folder) for name in arguments.names]
    header = ["Config", "Accuracy %", "LUTs", "Dual-output", "DWN", "Most / its LUTs"]
    print_table([*header, "CPU s to train"], rows)


if __name__ == "__main__":
    main()
