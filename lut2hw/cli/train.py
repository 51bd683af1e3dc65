"""`lut2hw train KIND`, with a subcommand for each learner."""

from functools import partial
from typing import Any

import click

from lut2hw.cli.options import DataArgument, FieldsCommand, data_options, given, output_option
from lut2hw.cli.session import note
from lut2hw.workflow.learners import LEARNERS, learner_class

# The estimators' own docstrings would cost the import of scikit-learn.
_SUMMARIES = {
    "lut-network": "Layers of randomly wired tables, filled by counting.",
    "lut-ensemble": "Many small LUT networks that vote, plain or boosted.",
    "wisard": "A set of tables for each class, filled by counting or by gradients.",
    "gradient": "Voting tables whose entries and wiring are learned by gradients.",
    "aig": "A circuit of AND gates, within a budget.",
    "auto": "The most accurate model that fits in so many LUTs.",
}


@click.group()
def train() -> None:
    """Train a model on data."""


def _add_learner(kind: str) -> None:
    @train.command(
        kind, cls=FieldsCommand, record=partial(learner_class, kind), help=_SUMMARIES.get(kind)
    )
    @click.argument("data")
    @output_option("MODEL", "The model file")
    @data_options
    def command(data: DataArgument, output: str, **options: Any) -> None:
        from lut2hw.cli.models import save
        from lut2hw.workflow.outputs import check_model_output
        from lut2hw.workflow.train import train

        check_model_output(output, data.source)
        dataset = data.load()
        roles = dataset.roles
        if roles and roles.label is not None and "label" not in data.options:
            column = repr(roles.label_name) if roles.label_name else roles.label + 1
            note(f"The label is column {column}; --label chooses another.")
        model = train(kind, dataset, **given(options))
        save(model, output)
        if kind == "auto":
            from lut2hw.report.models import choice_summary

            print(choice_summary(model.origin))


for _kind in LEARNERS:
    _add_learner(_kind)
