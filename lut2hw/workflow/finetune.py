"""From a Model and labelled rows to a Model with the same wiring and better tables."""

from typing import Any

import numpy as np

from lut2hw.data import load_dataset
from lut2hw.errors import InputError
from lut2hw.files import PathLike, naming
from lut2hw.formats import as_model
from lut2hw.learn.gradient.finetune import finetune_tables
from lut2hw.learn.gradient.options import FinetuneOptions
from lut2hw.model import Model, Table
from lut2hw.workflow.evaluate import true_bits, true_classes
from lut2hw.workflow.train import make_record


def finetune(model: Model | PathLike, data: Any, **options: Any) -> Model:
    """Improve the tables of any model by gradient descent on the training split of `data`.

    `options` are the fields of `FinetuneOptions`, with `seed` for `random_state`, and `label`,
    which names the label's column. The result's `origin["finetune"]` tells what was gained.
    """
    label = options.pop("label", None)
    checked = make_record("finetune", FinetuneOptions, options)
    model = as_model(model)
    dataset = load_dataset(data, split="train", label=label, model=model)
    labels = dataset.required_labels()
    with naming(dataset.source):
        targets = _targets(model, labels, dataset.features)
        return finetune_tables(model, dataset.features, targets, checked)


def _targets(model: Model, labels: np.ndarray, rows: Table) -> np.ndarray:
    if model.classes is None and model.output_bits > 1:
        text = true_bits(labels, model.output_bits).astype(f"S{model.output_bits}")
        return text.view(np.uint8).reshape(len(text), -1) - ord("0")
    classes = true_classes(labels, model.classes or (0, 1), model.positive)
    if (unknown := np.flatnonzero(classes < 0)).size:
        raise InputError(
            f"{rows.describe_row(unknown[0])}: the label {labels[unknown[0]].item()!r} is no class "
            "of the model, and fine-tuning adds none; drop such rows, or train anew"
        )
    return classes
