import subprocess

import pytest
from click.shell_completion import ShellComplete

from lut2hw.cli import main


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("syn", ["synth"]),
        ("train wisard d --bits", ["--bits-per-feature"]),
        ("train wisard d --encoding qu", ["quantile"]),
        ("compile m --target xi", ["xilinx"]),
        ("build m --board ice", ["icebreaker"]),
        ("tools install v", ["verilator"]),
        ("compile m --name ", []),
        ("compile m -o b", ["dir"]),
        ("predict m d", ["file"]),
        ("run a", ["file"]),
    ],
)
def test_what_is_offered(line, offered):
    *words, last = line.split(" ")
    items = ShellComplete(main, {}, "lut2hw", "").get_completions(words, last)
    assert [item.value if item.type == "plain" else item.type for item in items] == offered


def test_bash_takes_the_script(lut2hw):
    script = lut2hw("completion bash").stdout + "complete -p lut2hw"
    assert "_lut2hw_completion" in subprocess.check_output(["bash", "-c", script], text=True)
