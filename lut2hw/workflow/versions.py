"""Which tools a report's figures came from."""

import re
from importlib.metadata import version

from lut2hw.external.yosys import yosys_version


def tool_versions(simulators: str | None = None, *, used_yosys: bool) -> dict[str, str]:
    """The version of each tool by its name. `simulators` is as a Verification gives them."""
    tools = {"lut2hw": version("lut2hw"), "Amaranth": version("amaranth")}
    if simulators:
        tools["cocotb"] = version("cocotb")
        tools.update(re.findall(r"([A-Z][A-Za-z ]+) (\d[\d.]*)", simulators))
    if used_yosys:
        tools["Yosys"] = yosys_version()[0]
    return tools
