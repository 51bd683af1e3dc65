"""The modules of the Verilog, as Yosys elaborated them."""

from collections.abc import Mapping
from dataclasses import dataclass

from lut2hw.flow.proof.cells import Module
from lut2hw.flow.proof.verdict import Undecided


@dataclass(frozen=True)
class Design:
    """The modules below `top`. `read_commands` make Yosys read the same text again.

    The instances of the modules named in `lookups` were read from their parameters.
    """

    modules: Mapping[str, Module]
    top: str
    read_commands: list[str]
    lookups: frozenset[str]

    def module_at(self, module: str, path: str) -> str:
        """The module of the instance at a dotted path below `module`."""
        for name in filter(None, path.split(".")):
            found = [i.module for i in self.modules[module].instances if i.name == name]
            if not found:
                raise Undecided(f"module {module} has no instance {name}")
            module = found[0]
        return module
