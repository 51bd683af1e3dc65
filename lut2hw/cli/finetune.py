"""`lut2hw finetune`."""

from typing import Any

import click

from lut2hw.cli.models import save
from lut2hw.cli.options import DataArgument, FieldsCommand, data_options, given, output_option


def _options() -> type:
    from lut2hw.learn.gradient.options import FinetuneOptions

    return FinetuneOptions


@click.command(cls=FieldsCommand, record=_options)
@click.argument("model")
@click.argument("data")
@output_option("MODEL", "The tuned model")
@data_options
def finetune(model: str, data: DataArgument, output: str, **options: Any) -> None:
    """Improve a model's tables by gradient descent.

    It learns from the training split, and keeps the most accurate epoch. If none beats the model
    as given, the tables stay as they are.
    """
    from lut2hw.workflow.finetune import finetune
    from lut2hw.workflow.importing import read_model
    from lut2hw.workflow.outputs import check_model_output

    check_model_output(output, model, data.source)
    loaded = read_model(model)
    tuned = finetune(loaded, data.load(loaded, to_learn=True), **given(options))
    facts = tuned.origin["finetune"]
    outcome = f"{facts['accuracy_after']:.4f} after epoch {facts['epoch']}"
    print(
        f"Accuracy on the {facts['judged_on']}: {facts['accuracy_before']:.4f} before, "
        + (outcome if facts["epoch"] else "and no epoch did better, so the tables are unchanged")
    )
    save(tuned, output)
