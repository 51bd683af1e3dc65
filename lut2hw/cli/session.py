"""What surrounds every command: progress, warnings, errors and exit statuses."""

import atexit
import gc
import io
import os
import re
import signal
import sys
import threading
import traceback
import warnings
from typing import Any, NoReturn

import click

from lut2hw import progress
from lut2hw.cli.bars import listener
from lut2hw.errors import Lut2hwError

CHECK_FAILED = 1
BAD_INPUT = 2
# Python's own 1 would pass a bug off as a failed check.
_BUG = 70
_SIGNALLED = 128


class InOrder(click.Group):
    """A group whose help lists its commands as they were added."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


class Program(InOrder):
    """The top command, which turns what goes wrong into a message and an exit status."""

    def invoke(self, ctx: click.Context) -> Any:
        _prepare_process(ctx)
        try:
            with progress.listening(listener()), warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: note(f"Warning: {message}")
                try:
                    return super().invoke(ctx)
                finally:
                    sys.stdout.flush()
        except (click.ClickException, click.exceptions.Exit):
            raise
        except KeyboardInterrupt:
            _stop("Interrupted.", _SIGNALLED + signal.SIGINT)
        except BrokenPipeError:
            _discard_stdout()
            sys.exit(_SIGNALLED + signal.SIGPIPE)
        except Lut2hwError as error:
            _stop(f"Error: {error}{_where_to_give(str(error), ctx.invoked_subcommand)}", BAD_INPUT)
        except MemoryError:
            _stop("Error: out of memory; use fewer rows or a smaller model", BAD_INPUT)
        except OSError as error:
            _discard_stdout()
            place = f"{error.filename}: " if error.filename else ""
            _stop(f"Error: {place}{error.strerror or error}", BAD_INPUT)
        except Exception:
            _stop(f"{traceback.format_exc()}This is a bug in lut2hw; please report it.", _BUG)


def note(message: str) -> None:
    """Tell the user something that is no part of the result."""
    print(message, file=sys.stderr)


def _where_to_give(message: str, command: str | None) -> str:
    """A reader names the options of `import`, whichever command called it."""
    from lut2hw.formats.options import FLAGS

    asks = "lut2hw import" not in message and set(re.findall("--[a-z-]+", message)) & FLAGS
    if not asks or command == "import":
        return ""
    if command == "run":
        return ". In a config, these options are keys of `import`"
    return ". Give that to `lut2hw import FILE -o MODEL`, and use MODEL here"


def _stop(message: str, status: int) -> NoReturn:
    note(message)
    sys.exit(status)


def _prepare_process(ctx: click.Context) -> None:
    # Scanning Numba's objects for cycles, as they load and again at exit, takes 0.4 s.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if threading.current_thread() is threading.main_thread():
        # Unwind as for Ctrl-C, so that drafts are removed and child processes ended.
        before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(_SIGNALLED + number))
        ctx.call_on_close(lambda: signal.signal(signal.SIGTERM, before))


def _discard_stdout() -> None:
    """Python flushes stdout once more on its way out, and would complain again."""
    if sys.__stdout__ and sys.stdout is sys.__stdout__:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.__stdout__.fileno())
