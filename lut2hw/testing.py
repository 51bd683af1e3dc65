"""Puts `lut2hw verify` in a test suite. It works in pytest and needs no plugin."""

from typing import Any

from lut2hw.files import PathLike
from lut2hw.flow.project import Project
from lut2hw.flow.verify import Verification, verify
from lut2hw.formats import as_model
from lut2hw.model import Model

__all__ = ["assert_rtl_matches"]


def assert_rtl_matches(
    project: Project | PathLike,
    rows: Any = None,
    *,
    model: Model | PathLike | None = None,
    **options: Any,
) -> Verification:
    """Raise `AssertionError`, with the mismatches, unless a compiled project passes `verify`.

    `rows` are raw features, or the path of a data file. If `model` is given, the project must have
    been compiled from it, so that RTL left over from an earlier training run fails. `options` are
    those of `verify`.
    """
    __tracebackhide__ = True
    project = Project.open(project)
    if model is not None and as_model(model).hash != project.manifest.model_hash:
        raise AssertionError(f"{project.folder} was compiled from another model; compile it again")
    result = verify(project, rows, **options)
    if not result.passed:
        raise AssertionError(result.summary())
    return result
