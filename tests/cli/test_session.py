import os
import pty
import select
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from lut2hw.cli import main

PROGRAM = [sys.executable, "-m", "lut2hw"]


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "lut2hw", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.split("|")[-1].strip().split(".")[0] for line in log.splitlines()}


def test_commands_import_only_what_they_need(lut2hw, pets_model):
    assert not imported_by("--help") & {"numpy", "rich", "pydantic"}
    heavy = {"sklearn", "pandas", "amaranth", "cocotb"}
    assert imported_by("predict", "pets.lut2hw", "pets.csv") & {"numpy", *heavy} == {"numpy"}
    assert not imported_by("train", "wisard", "--help") & heavy


@pytest.mark.parametrize("command", main.commands)
def test_every_command_has_help(lut2hw, command):
    assert lut2hw(f"{command} -h").stdout.startswith(f"Usage: lut2hw {command}")


@pytest.mark.parametrize("group", ["", "train"])
def test_no_summary_is_cut_short(lut2hw, group):
    assert "...\n" not in lut2hw(f"{group} -h").stdout.partition("Commands:")[2]


def test_train_asks_for_the_kind_first(lut2hw):
    assert "no KIND of learner. Choose from 'auto'" in lut2hw("train rows.csv", 2).stderr


def test_the_options_of_a_learner_are_its_fields(lut2hw):
    text = " ".join(lut2hw("train lut-network --help").stdout.split())
    for option in ("--layers N,N,...", "--vote ", "--seed N The seed", "--encoding auto|"):
        assert option in text


def test_a_closed_pipe_ends_the_command_quietly(lut2hw, adder):
    np.save("rows.npy", np.zeros((200_000, 2), np.uint8))
    command = [*PROGRAM, "predict", "adder.bench", "rows.npy"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"00\n"
        process.stdout.close()
        complaint = process.stderr.read()
    assert (process.returncode, b"Error" in complaint) == (141, False)


@pytest.mark.parametrize(
    ("command", "task"), [("predict", "Predicting"), ("evaluate", "Reading r")]
)
def test_a_terminal_shows_progress_and_ctrl_c_leaves_no_traceback(lut2hw, adder, command, task):
    os.mkfifo("rows.csv")
    (screen, terminal), shown = pty.openpty(), bytearray()

    def wait_for(text):
        deadline = time.monotonic() + 120
        while text.encode() not in shown:
            assert time.monotonic() < deadline, shown[-500:]
            if select.select([screen], [], [], 1)[0]:
                shown.extend(os.read(screen, 4096))

    process = subprocess.Popen(
        [*PROGRAM, command, "adder.bench", "rows.csv"],
        stdout=subprocess.DEVNULL,
        stderr=terminal,
        env={**os.environ, "TERM": "xterm"},
        # A test run in the background would pass on its deafness to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    os.close(terminal)
    try:
        wait_for(task)
        process.send_signal(signal.SIGINT)
        wait_for("Interrupted.")
        assert (process.wait(), b"Traceback" in shown) == (130, False)
    finally:
        process.kill()
        os.close(screen)


def test_a_command_leaves_the_handler_of_kill_as_it_was(lut2hw, adder):
    before = signal.getsignal(signal.SIGTERM)
    lut2hw("info adder.bench")
    assert signal.getsignal(signal.SIGTERM) is before


def test_a_bug_is_not_mistaken_for_a_failed_check(lut2hw, adder, monkeypatch):
    monkeypatch.setattr("lut2hw.workflow.describe.describe", lambda model: 1 / 0)
    assert "ZeroDivisionError" in lut2hw("info adder.bench", 70).stderr
