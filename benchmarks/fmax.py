"""Clock rate on an ECP5 after place and route, beside dwn2rtl's for the same model.

Both take the 3,200 encoded bits, so the encoder, which dwn2rtl pipelines apart, is left out.

python -m benchmarks.fmax [rival] [default] [STAGES ...]
"""

import json
import sys
from dataclasses import replace

from benchmarks.common import corpus, print_table
from benchmarks.rival import dwn2rtl
from lut2hw import load_model
from lut2hw.external.yosys import FLATTEN, run_yosys
from lut2hw.flow.board.toolchains import require_tools, run_tool
from lut2hw.flow.design import Design
from lut2hw.hdl import Classifier, to_verilog
from lut2hw.model import Encoder

CHECKPOINT = "models/dwn/a_16x200_360.pt"
RIVAL_LATENCY = 3
# Out of context no path from a port is timed, so each design reads its row from a register.
WRAPPER = """
module wrapper(input clk, rst, valid, input [3199:0] row, output done, output [2:0] answer);
  reg [3199:0] held;
  always @(posedge clk) held <= row;
  {}
endmodule
"""
OURS = """classifier core(.clk(clk), .rst(rst), .in_valid(valid), .in_data(held),
                          .out_valid(done), .out_data(answer));"""
THEIRS = "dwn_core core(.clk(clk), .x(held), .class_idx(answer)); assign done = 0;"
ROUTE = (
    "yowasp-nextpnr-ecp5 --25k --package CABGA381 --speed 6 --out-of-context --seed 1 --freq 200 "
    "--timing-allow-fail --json netlist.json --report report.json"
)


def routed(design: Design, instance: str, bits_read: int) -> tuple[float, int, int]:
    """MHz, LUT4s, and flip-flops other than the wrapper's."""
    wrapper = {"rtl/wrapper.v": WRAPPER.format(instance).encode()}
    design = replace(design, top="wrapper", files={**design.files, **wrapper})
    commands = [
        *(f"read_verilog -sv {name}" for name in design.files),
        "synth_ecp5 -nodsp -nobram -nolutram -top wrapper -run :check",
        *FLATTEN,
        "opt_clean; hierarchy -top wrapper",
        "blackbox =A:whitebox; write_json netlist.json",
    ]
    with design.laid_out() as folder:
        run_yosys(commands, folder)
        status, log = run_tool(ROUTE.split(), folder)
        if status:
            sys.exit(log[-2000:])
        report = json.loads((folder / "report.json").read_text())
    used = {name: count["used"] for name, count in report["utilization"].items()}
    mhz = min(clock["achieved"] for clock in report["fmax"].values())
    return mhz, used["TRELLIS_COMB"], used["TRELLIS_FF"] - bits_read


def main(choices: list[str]) -> None:
    print(require_tools("ecp5"))
    checkpoint, rows, rival_mhz = corpus() / CHECKPOINT, [], None
    model = load_model(checkpoint)
    model = replace(model, encoder=Encoder.of_bits(model.encoder.n_bits))
    bits_read = int(model.logic.live()[: model.logic.n_inputs].sum())
    for choice in choices:
        if choice == "rival":
            name, latency, expected = "dwn2rtl", RIVAL_LATENCY, None
            mhz, *cells = routed(dwn2rtl(checkpoint, "dwn_core"), THEIRS, bits_read)
            rival_mhz = mhz
        else:
            stages = None if choice == "default" else int(choice)
            core = Classifier(model, target="ecp5", stages=stages)
            files = {
                f"rtl/{n}": text.encode() for n, text in to_verilog(core, "classifier").items()
            }
            name, latency = f"lut2hw, {choice}", core.latency
            expected = core.netlist.estimate()["fmax_mhz"]
            mhz, *cells = routed(Design("classifier", "ecp5", files), OURS, bits_read)
        ratio = rival_mhz and f"{mhz / rival_mhz:.1f}"
        rows.append(
            [name, round(mhz), ratio, expected, latency, round(1e3 * latency / mhz), *cells]
        )
        print(*rows[-1], file=sys.stderr)
    header = ["Design", "MHz", "Ratio", "Delay model", "Cycles", "ns", "LUT4s", "Flip-flops"]
    print_table(header, rows)


if __name__ == "__main__":
    main(sys.argv[1:] or ["rival", "default", str(RIVAL_LATENCY)])
