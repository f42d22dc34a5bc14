"""`doorsill completion`: the script that lets a shell complete our commands."""

import click
from click.shell_completion import shell_complete


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the completion script for a shell.

    In ~/.bashrc, for instance: eval "$(doorsill completion bash)"
    """
    root = context.find_root().command
    shell_complete(root, {}, "doorsill", "_DOORSILL_COMPLETE", f"{shell}_source")
