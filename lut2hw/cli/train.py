"""`lut2hw train KIND`, with a subcommand for each learner."""

from functools import partial
from typing import Any

import click

from lut2hw.cli.models import save
from lut2hw.cli.options import DataArgument, FieldsCommand, data_options, given, output_option
from lut2hw.cli.session import InOrder, note
from lut2hw.errors import suggest
from lut2hw.workflow.learners import LEARNERS, learner_class

# The learners' own docstrings would cost the import of them all.
_SUMMARIES = {
    "auto": "The most accurate model that fits in so many LUTs.",
    "gradient": "Voting tables whose entries and wiring are learned.",
    "wisard": "Tables for each class, filled by counting or by gradients.",
    "lut-ensemble": "Many small LUT networks that vote, plain or boosted.",
    "lut-network": "Layers of randomly wired tables, filled by counting.",
    "aig": "A circuit of AND gates, within a budget.",
}


class _Kinds(InOrder):
    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in self.commands and not ctx.resilient_parsing:
            ctx.fail(f"{args[0]!r} is no KIND of learner. {suggest(args[0], self.commands)}")
        return super().resolve_command(ctx, args)


@click.group(cls=_Kinds, subcommand_metavar="KIND DATA -o MODEL")
def train() -> None:
    """Train a model on data.

    DATA is a CSV, NPZ, NPY or PLA file, a folder of IDX files, or digits, mnist, fashion-mnist or
    openml:NAME. KIND is one of the commands below; if in doubt, take auto.
    """


def _add_learner(kind: str) -> None:
    @train.command(
        kind, cls=FieldsCommand, record=partial(learner_class, kind), help=_SUMMARIES[kind]
    )
    @click.argument("data")
    @output_option("MODEL", "The model file")
    @click.option(
        "--hold-out",
        type=click.FloatRange(0, 1, min_open=True, max_open=True),
        metavar="SHARE",
        help="Keep this share of the rows from the learner, and print the accuracy on them.",
    )
    @data_options
    def command(data: DataArgument, output: str, hold_out: float | None, **options: Any) -> None:
        from lut2hw.report.models import choice_summary, evaluation_summary
        from lut2hw.workflow.evaluate import evaluate
        from lut2hw.workflow.outputs import check_model_output
        from lut2hw.workflow.train import train

        check_model_output(output, data.source)
        training, test = data.load(), None
        roles = training.roles
        if roles and roles.label is not None and "label" not in data.options:
            column = repr(roles.label_name) if roles.label_name else roles.label + 1
            note(f"The label is column {column}; --label chooses another.")
        if hold_out:
            training.required_labels()
            training, test = training.hold_out(hold_out)
        model = train(kind, training, **given(options))
        save(model, output)
        if kind == "auto":
            print(choice_summary(model.origin))
        if test:
            print(f"Accuracy on the rows held out: {evaluation_summary(evaluate(model, test))}")


for _kind in sorted(LEARNERS, key=list(_SUMMARIES).index):
    _add_learner(_kind)
