"""`doorsill addons`: the private copies of runtimes and libraries."""

import sys

import click
from msgspec.structs import asdict

from doorsill.cli import options
from doorsill.cli.running import run_command
from doorsill.cli.servers.questions import confirm
from doorsill.cli.terminal.output import has_terminal, note, print_list, say
from doorsill.core.errors import ConfigError
from doorsill.core.formats.addon_words import download_words, progress_words, state_words
from doorsill.core.language import tr, translated
from doorsill.core.messages.addons import AddonProgress, InstallAddons, ListAddons, RemoveAddon
from doorsill.core.messages.base import handles


@click.group()
def addons() -> None:
    """List, install and remove Doorsill's own copies of Node.js, uv, Git and libraries."""


@addons.command("list")
@options.as_json
def list_addons(as_json: bool) -> None:
    """Show each add-on, and whether it is installed."""
    found = run_command(ListAddons())
    rows = [
        (each.name, state_words(each), "" if each.state == "installed" else download_words(each))
        for each in found
    ]
    print_list([asdict(each) for each in found], rows, "", as_json)


@addons.command()
@click.argument("name")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
def install(name: str, yes: bool) -> None:
    """Install or update an add-on. Ctrl+C cancels, and leaves nothing behind."""
    (addon,) = run_command(ListAddons((name,)))
    if addon.state == "installed" and addon.usable:
        say(
            tr(
                "{title} {version} is installed already.",
                title=translated(addon.title),
                version=addon.version,
            )
        )
        return
    if addon.obstacle:
        raise ConfigError(addon.obstacle)
    note(translated(addon.title), bold=True)
    note(download_words(addon))
    if addon.own_copy:
        note(tr("This computer has its own copy, which Doorsill will go on using."))
    confirm(tr("Install it?"), yes or not has_terminal())
    line = _ProgressLine(translated(addon.title))
    try:
        run_command(InstallAddons((name,)), line)
    finally:
        line.show("")
    say(tr("Installed {title} {version}.", title=translated(addon.title), version=addon.version))


@addons.command()
@click.argument("name")
def remove(name: str) -> None:
    """Delete an add-on. Your own copy of the same program is left alone."""
    (addon,) = run_command(ListAddons((name,)))
    run_command(RemoveAddon(name))
    if addon.state == "absent":
        say(tr("The add-on {name} is not installed.", name=name))
    else:
        say(tr("Removed {title}.", title=translated(addon.title)))


class _ProgressLine:
    def __init__(self, title: str) -> None:
        self._title = title
        self._width = 0

    @handles(AddonProgress)
    def advance(self, progress: AddonProgress) -> None:
        self.show(progress_words(self._title, progress))

    def show(self, text: str) -> None:
        if sys.stderr.isatty():
            click.echo(f"\r{text.ljust(self._width)}\r", nl=False, err=True)
            self._width = len(text)
