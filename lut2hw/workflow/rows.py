"""The training and test rows that a config names."""

from typing import Any

from lut2hw.data import Dataset, load_dataset
from lut2hw.model import Model
from lut2hw.workflow.config import Config, DataSection

_HOLD_OUT = 0.2


def rows_to_train(
    settings: Config, data: DataSection, model: Model | None = None
) -> tuple[Dataset, tuple[Dataset, str] | None]:
    """The rows to learn from; and those held out with their name, if there is no other test."""
    training = load_rows(settings, data, data.source, split="train", model=model)
    if data.test is not None or (training.is_split and not data.hold_out):
        return training, None
    share = data.hold_out or _HOLD_OUT
    training.required_labels()
    training, test = training.hold_out(share)
    return training, (test, f"{share:.0%} held out")


def rows_to_test(settings: Config, data: DataSection, model: Model) -> tuple[Dataset, str]:
    """The test rows, where none are held out, and their name."""
    test = load_rows(settings, data, data.test or data.source, split="test", model=model)
    return test, f"the test split of {test.source}" if test.is_split else test.source


def load_rows(settings: Config, data: DataSection, name: str, **request: Any) -> Dataset:
    """The rows of the source `name`, read as the `data` section says."""
    options = data.options("source", "test", "hold_out")
    return load_dataset(settings.source(name), **options, **request)
