"""Reads the manual's pages, and runs their examples as a reader would.

| Block | What is done with it |
|---|---|
| `sh` | each line is run |
| `console` | each line after `$` is run, and must print the lines that follow it, but for `...` |
| `python` | it is run, and must print a `text` block that follows at once |
| `yaml` | it is given to the command that reads such files |
| `c` | it is saved as the file that its first line names, for a command to compile |
| `text` | it is not run, but a line of lut2hw in it must be a valid command |
"""

import contextlib
import io
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

import click
import pytest
import yaml
from click.testing import CliRunner
from markdown_it import MarkdownIt

from lut2hw.cli import main
from lut2hw.flow.board.description import load_board
from tests.projects import tool_environment

ROOT = Path(__file__).parents[1]
PAGES = {page.stem: page for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")


@dataclass
class Block:
    language: str
    text: str
    printed: str | None


def blocks(page):
    tokens = MarkdownIt().parse(PAGES[page].read_text())
    return [
        Block(token.info, token.content, after.content if after and after.info == "text" else None)
        for token, after in zip_longest(tokens, tokens[1:])
        if token.type in ("fence", "code_block")
    ]


def examples(page, language):
    return [block.text for block in blocks(page) if block.language == language]


def run_examples(page_blocks):
    """Run them in order, in the current folder and in one Python namespace."""
    namespace = {"__name__": "example"}
    for block in page_blocks:
        if block.language == "c":
            Path(re.match(r"/\* (\S+) \*/", block.text)[1]).write_text(block.text)
    for block in page_blocks:
        match block.language:
            case "sh":
                for line in block.text.splitlines():
                    _run_line(line)
            case "console" if block.text.startswith("$ "):
                _run_session(block.text)
            case "python":
                _run_python(block, namespace)
            case "yaml":
                _run_yaml(block.text)
            case "text":
                for line in re.findall(r"(?m)^lut2hw .*", block.text):
                    _parse(shlex.split(line, comments=True)[1:])
            case other if other != "c":
                pytest.fail(f"no test can run this {other!r} block:\n{block.text}")


def _run_line(line, status=0):
    """lut2hw runs in this process, which saves its start."""
    program, *arguments = shlex.split(line, comments=True)
    if program != "lut2hw":
        environment = tool_environment("icarus")
        return subprocess.check_output(line, shell=True, env=environment, text=True)
    result = CliRunner().invoke(main, arguments, prog_name=program)
    assert result.exit_code == status, f"{line}\n{result.output}"
    return result.output


def _run_session(text):
    for exchange in re.split(r"(?m)^\$ ", text)[1:]:
        line, _, shown = exchange.partition("\n")
        output = _wording(_run_line(line, 2 if "\nError: " in exchange else 0))
        pattern = ".*".join(re.escape(_wording(each)) for each in re.split(r"\.{3}|\n", shown))
        assert re.search(pattern, output), f"{line} prints:\n{output}"


def _run_python(block, namespace):
    with (
        contextlib.redirect_stdout(io.StringIO()) as printed,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setattr(sys, "path", [str(Path.cwd()), *sys.path])
        exec(compile(block.text, "example", "exec", dont_inherit=True), namespace)
    if block.printed is not None:
        assert _wording(printed.getvalue()) == _wording(block.printed), printed.getvalue()
        # Descent rounds differently on other processors.
        for found, shown in zip(*map(numbers, (printed.getvalue(), block.printed)), strict=True):
            assert found == pytest.approx(shown, abs=0.04 if shown <= 1 else max(1, 0.15 * shown))


def _run_yaml(text):
    Path("example.yaml").write_text(text)
    keys = yaml.safe_load(text)
    if "family" in keys:
        load_board("example.yaml")
    elif "features" in keys:
        _run_line("lut2hw info example.yaml")
    else:
        _run_line(f"lut2hw {'sweep' if type(keys.get('train')) is list else 'run'} example.yaml")


def _parse(arguments):
    command = main
    while isinstance(command, click.Group) and arguments:
        command, arguments = command.commands[arguments[0]], arguments[1:]
    command.make_context("lut2hw", arguments)


def numbers(text):
    return [float(number.replace(",", "")) for number in NUMBER.findall(text)]


def _wording(text):
    """The words alone, since a page shows the figures of larger files than the tests take."""
    return " ".join(re.sub(r"\b(cycle|beat)s\b", r"\1", NUMBER.sub("N", text)).split())
