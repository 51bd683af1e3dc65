"""Tiny classifiers as hardware: train or import, compile, verify, prove and count.

Each command of the CLI is one of these functions. A name is imported when it is first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lut2hw.data import Dataset, load_dataset
    from lut2hw.errors import InputError, Lut2hwError, ToolError
    from lut2hw.flow.board.built import program
    from lut2hw.flow.project import Project
    from lut2hw.flow.proof import prove
    from lut2hw.flow.synth import synthesize
    from lut2hw.flow.verify import verify
    from lut2hw.formats import export_model, load_model
    from lut2hw.formats.trees import from_sklearn
    from lut2hw.hdl import Classifier
    from lut2hw.hdl.folded import FoldedClassifier
    from lut2hw.learn.aig import AigClassifier
    from lut2hw.learn.gradient import RelaxedModel
    from lut2hw.learn.gradient.classifier import GradientClassifier
    from lut2hw.learn.lut_ensemble import LutEnsembleClassifier
    from lut2hw.learn.lut_network import LutNetworkClassifier
    from lut2hw.learn.wisard import WisardClassifier
    from lut2hw.model import Model
    from lut2hw.workflow.auto.classifier import AutoClassifier
    from lut2hw.workflow.build import build
    from lut2hw.workflow.compile import compile_project
    from lut2hw.workflow.describe import describe
    from lut2hw.workflow.equiv import equiv
    from lut2hw.workflow.evaluate import evaluate, predict
    from lut2hw.workflow.finetune import finetune
    from lut2hw.workflow.importing import import_model
    from lut2hw.workflow.init import init
    from lut2hw.workflow.remote import emulate, learn_on_board, predict_on_board, verify_on_board
    from lut2hw.workflow.run import run
    from lut2hw.workflow.schema import config_schema
    from lut2hw.workflow.sweep import sweep
    from lut2hw.workflow.train import train

_MODULE_OF = {
    "AigClassifier": "learn.aig",
    "AutoClassifier": "workflow.auto.classifier",
    "Classifier": "hdl",
    "Dataset": "data",
    "FoldedClassifier": "hdl.folded",
    "GradientClassifier": "learn.gradient.classifier",
    "InputError": "errors",
    "Lut2hwError": "errors",
    "LutEnsembleClassifier": "learn.lut_ensemble",
    "LutNetworkClassifier": "learn.lut_network",
    "Model": "model",
    "Project": "flow.project",
    "RelaxedModel": "learn.gradient",
    "ToolError": "errors",
    "WisardClassifier": "learn.wisard",
    "build": "workflow.build",
    "compile_project": "workflow.compile",
    "config_schema": "workflow.schema",
    "describe": "workflow.describe",
    "emulate": "workflow.remote",
    "equiv": "workflow.equiv",
    "evaluate": "workflow.evaluate",
    "export_model": "formats",
    "finetune": "workflow.finetune",
    "from_sklearn": "formats.trees",
    "import_model": "workflow.importing",
    "init": "workflow.init",
    "learn_on_board": "workflow.remote",
    "load_dataset": "data",
    "load_model": "formats",
    "predict": "workflow.evaluate",
    "predict_on_board": "workflow.remote",
    "program": "flow.board.built",
    "prove": "flow.proof",
    "run": "workflow.run",
    "sweep": "workflow.sweep",
    "synthesize": "flow.synth",
    "train": "workflow.train",
    "verify": "flow.verify",
    "verify_on_board": "workflow.remote",
}

__all__ = [
    "AigClassifier",
    "AutoClassifier",
    "Classifier",
    "Dataset",
    "FoldedClassifier",
    "GradientClassifier",
    "InputError",
    "Lut2hwError",
    "LutEnsembleClassifier",
    "LutNetworkClassifier",
    "Model",
    "Project",
    "RelaxedModel",
    "ToolError",
    "WisardClassifier",
    "build",
    "compile_project",
    "config_schema",
    "describe",
    "emulate",
    "equiv",
    "evaluate",
    "export_model",
    "finetune",
    "from_sklearn",
    "import_model",
    "init",
    "learn_on_board",
    "load_dataset",
    "load_model",
    "predict",
    "predict_on_board",
    "program",
    "prove",
    "run",
    "sweep",
    "synthesize",
    "train",
    "verify",
    "verify_on_board",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
