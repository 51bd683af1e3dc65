import pytest

from lut2hw.workflow.versions import tool_versions


@pytest.mark.parametrize(
    ("simulators", "expected"),
    [
        ("Verilator 5.052 (cached build)", {"Verilator": "5.052"}),
        (
            "Verilator 5.052, then Icarus Verilog 13.0",
            {"Verilator": "5.052", "Icarus Verilog": "13.0"},
        ),
    ],
)
def test_each_simulator_is_listed_under_its_name(simulators, expected):
    tools = tool_versions(simulators, used_yosys=False)
    assert tools.keys() == {"lut2hw", "Amaranth", "cocotb", *expected}
    assert expected.items() <= tools.items()
