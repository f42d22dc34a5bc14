"""Translating help, which commands declare in English, and click's own messages."""

import gettext
import inspect
from typing import TYPE_CHECKING

from doorsill.core.language import Translations, tr

if TYPE_CHECKING:
    import click


def translate_click(words: Translations) -> None:
    """Click takes these two functions when it is imported, so this must run before that."""
    vars(gettext).update(gettext=words.gettext, ngettext=words.ngettext)
    import click

    format_help = click.Command.format_help

    def translate_first(
        command: click.Command, context: click.Context, formatter: click.HelpFormatter
    ) -> None:
        _translate_help(command)
        if isinstance(command, click.Group):
            for name in command.list_commands(context):
                if inner := command.get_command(context, name):
                    _translate_help(inner)
                    # Click would cut the longer French sentence short. This one it wraps.
                    inner.short_help = inner.get_short_help_str(limit=200)
        format_help(command, context, formatter)

    click.Command.format_help = translate_first  # type: ignore[method-assign,assignment]


def _translate_help(command: "click.Command") -> None:
    for owner in (command, *command.params):
        for name in ("help", "short_help", "epilog"):
            if text := getattr(owner, name, None):
                setattr(owner, name, tr(inspect.cleandoc(text)))
