"""The JSON Schema of a config, with which editors complete and check its keys."""

from typing import Any, Literal, Union

from pydantic import create_model
from pydantic.json_schema import GenerateJsonSchema

from lut2hw.workflow import config
from lut2hw.workflow.learners import LEARNERS


class _WithShortLists(GenerateJsonSchema):
    def function_before_schema(self, schema: Any) -> dict[str, Any]:
        """Where a list is expected, one value or text with commas will do."""
        exact = super().function_before_schema(schema)
        if _is_list(exact):
            return {"anyOf": [exact, {"type": ["string", "number"]}]}
        return exact


def config_schema() -> dict[str, Any]:
    """The keys, types and bounds. Rules that join several keys are left to `run`."""
    learners = tuple(config.train_section(kind) for kind in LEARNERS)
    forms: dict[str, Any] = {
        "data": str | config.DataSection,
        "train": Union[Literal[tuple(LEARNERS)], *learners],
        "import": str | config.import_section(),
        "finetune": bool | config.finetune_section(),
        "compile": config.CompileSection,
        "build": str | config.BuildSection,
        "verify": bool | config.VerifySection,
        "prove": bool | config.ProveSection,
        "synth": bool | config.SynthSection,
    }
    keys: dict[str, Any] = {key: (form | None, None) for key, form in forms.items()}
    for key, field in config.Sections.model_fields.items():
        keys.setdefault(field.alias or key, (field.annotation, field))
    model = create_model("lut2hw config", __config__={"extra": "forbid"}, **keys)
    schema = model.model_json_schema(schema_generator=_WithShortLists)
    one_source = [{"required": ["train"]}, {"required": ["import"]}]
    return {"$schema": GenerateJsonSchema.schema_dialect, **schema, "oneOf": one_source}


def _is_list(schema: dict[str, Any]) -> bool:
    return schema.get("type") == "array" or any(map(_is_list, schema.get("anyOf", ())))
