"""Shell completion: the script, and what it offers for each value."""

import click
from click.shell_completion import CompletionItem, shell_complete

_FILES = ("MODEL", "DATA", "FILE", "CONFIG")


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the script that makes a shell complete commands.

    \b
      eval "$(lut2hw completion bash)"     in ~/.bashrc
      eval "$(lut2hw completion zsh)"      in ~/.zshrc
      lut2hw completion fish | source      in ~/.config/fish/config.fish
    """
    shell_complete(ctx.find_root().command, {}, "lut2hw", "_LUT2HW_COMPLETE", f"{shell}_source")


class Completing(click.ParamType):
    """Text that is completed as its placeholder in the help says: DIR, a file, or `this|that`."""

    name = "text"

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        placeholder = (param.metavar or str(param.name).upper()).strip("[].")
        if placeholder == "DIR" or placeholder.startswith(_FILES):
            return [CompletionItem(incomplete, type="dir" if placeholder == "DIR" else "file")]
        words = placeholder.split("|")
        return [CompletionItem(w) for w in words if w.islower() and w.startswith(incomplete)]


def complete_values(command: click.Command) -> None:
    """Give completion to the plain text parameters of a command and of those below it."""
    for param in command.params:
        if param.type is click.STRING:
            param.type = Completing()
    for below in getattr(command, "commands", {}).values():
        complete_values(below)
