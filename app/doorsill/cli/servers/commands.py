"""`doorsill servers`: list, add and remove them, and sign in to them."""

import os
import re
import shlex
import textwrap
from pathlib import Path

import click
import msgspec
from msgspec.structs import replace

from doorsill.cli import options
from doorsill.cli.running import run_command
from doorsill.cli.servers.bundles import add_bundle
from doorsill.cli.servers.directory import draft_of, find_listing, search_directory, update
from doorsill.cli.servers.doctor import NO_SERVERS, doctor, state_word
from doorsill.cli.servers.imports import import_servers
from doorsill.cli.servers.questions import ask_for_secrets, confirm, warn_of_missing_runtimes
from doorsill.cli.terminal.output import has_terminal, note, print_list, say
from doorsill.core.errors import ConfigError
from doorsill.core.formats.server_entry import check_free, join_command, parse_entry
from doorsill.core.language import tr, tr_plural, translated
from doorsill.core.messages.command_line import AwaitServers
from doorsill.core.messages.directory import Listing
from doorsill.core.messages.resources import SignIn, SignOut
from doorsill.core.messages.servers import AddServer, RemoveServer, ServerDraft
from doorsill.core.paths import Home
from doorsill.core.text import scrub


@click.group()
def servers() -> None:
    """Manage MCP servers."""


servers.add_command(import_servers)
servers.add_command(doctor)
servers.add_command(search_directory)
servers.add_command(update)


@servers.command("list")
@options.as_json
@options.trace
def list_servers(as_json: bool, trace: bool) -> None:
    """Connect to every server and show its state."""
    found = run_command(AwaitServers(), servers=None, trace=trace)
    items = [msgspec.structs.asdict(s) | {"error": s.error or None} for s in found]
    rows = (
        (s.name, state_word(s.state), tr_plural("{count} tool", "{count} tools", s.tools), s.target)
        for s in found
    )
    print_list(items, rows, NO_SERVERS, as_json)
    for status in found:
        if status.error and not as_json:
            say(f"\n{status.name}: {translated(status.error)}")


@servers.command(context_settings={"ignore_unknown_options": True})
@click.argument("name")
@click.argument("target", nargs=-1, type=click.UNPROCESSED, metavar="[URL | -- COMMAND...]")
@click.option("--env", multiple=True, metavar="NAME=VALUE", help="A variable for the command.")
@click.option("--header", multiple=True, metavar="NAME:VALUE", help="A header for the address.")
@click.option("--root", multiple=True, metavar="FOLDER", help="A folder for the server to work in.")
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUE",
    help="A setting that the server asks for.",
)
@click.option("--cwd", metavar="FOLDER", help="The folder in which the command runs.")
@click.option(
    "--watch",
    multiple=True,
    metavar="PATH",
    help="Restart the command when this file or folder changes.",
)
@click.option("--yes", is_flag=True, help="Do not ask for confirmation.")
def add(
    name: str,
    target: tuple[str, ...],
    env: tuple[str, ...],
    header: tuple[str, ...],
    root: tuple[str, ...],
    cwd: str | None,
    watch: tuple[str, ...],
    settings: tuple[str, ...],
    yes: bool,
) -> None:
    """Add a well-known server by name, an .mcpb bundle, or a command or address under NAME.

    \b
    doorsill servers add notes
    doorsill servers add filesystem --root ~/Documents
    doorsill servers add weather.mcpb --set units=metric
    doorsill servers add files -- npx -y @modelcontextprotocol/server-filesystem ~/notes
    doorsill servers add docs https://example.com/mcp --header 'Authorization: Bearer ${KEY}'

    Secret values go to the keyring, and servers.json keeps a reference.
    """
    from doorsill.servers.config.launch_words import launch_words
    from doorsill.storage.servers_file import ServersFile

    if name.lower().endswith((".mcpb", ".dxt")) and not target:
        if env or header or root or cwd or watch:
            raise ConfigError(tr("A bundle takes its settings with --set KEY=VALUE."))
        add_bundle(name, settings, yes)
        return
    name = scrub(name)
    check_free(name, ServersFile(Home.locate().servers).read())
    listing = _listing(name, target)
    if settings and not listing:
        raise ConfigError(tr("--set is for bundles and the directory. Use --env or --header."))
    draft = draft_of(listing, settings, root) if listing else _draft(name, target)
    draft = _with_options(_with_folders(draft, cwd, watch), env, header, root)
    parsed = parse_entry(draft.entry)
    if parsed.url:
        note(tr("{name} will contact:", name=name), bold=True)
    elif parsed.sandbox == "off":
        note(tr("{name} will run, with your own rights:", name=name), bold=True)
    else:
        note(tr("{name} will run in a sandbox:", name=name), bold=True)
    note(textwrap.indent(launch_words(parsed), "  "))
    warn_of_missing_runtimes(draft.entry, runtimes=listing.runtimes if listing else None)
    confirm(tr("Add it?"), yes)
    command = AddServer(name, draft.entry, ask_for_secrets(replace(draft, name=name)))
    run_command(command)
    if listing and listing.sign_in:
        say(
            tr(
                "Added {name}. Now run “doorsill servers sign-in {quoted}”.",
                name=name,
                quoted=join_command([name]),
            )
        )
    else:
        say(tr("Added {name}. “doorsill servers list” shows whether it connects.", name=name))


@servers.command()
@click.argument("name")
def remove(name: str) -> None:
    """Remove a server, with its secrets and permissions."""
    run_command(RemoveServer(name))
    say(tr("Removed {name}.", name=name))


@servers.command("sign-in")
@click.argument("name")
def sign_in(name: str) -> None:
    """Sign in to a remote server, in your browser."""
    if not has_terminal():
        raise ConfigError(
            tr("Signing in needs a person. Run this at a terminal, or use the window.")
        )
    run_command(SignIn(name), servers=[name])
    say(tr("Signed in to {name}.", name=name))


@servers.command("sign-out")
@click.argument("name")
def sign_out(name: str) -> None:
    """Sign out of a remote server."""
    run_command(SignOut(name), servers=[name])
    say(tr("Signed out of {name}.", name=name))


def _listing(name: str, target: tuple[str, ...]) -> Listing | None:
    """The directory's listing of this name, or the first way to run a pasted server.json."""
    from doorsill.directory.server_json import read_pasted

    return next(iter(read_pasted(scrub(target[0]))), None) if target else find_listing(name)


def _draft(name: str, target: tuple[str, ...]) -> ServerDraft:
    from doorsill.servers.importing.paste import parse_pasted

    if target[0].startswith("-"):
        raise ConfigError(
            tr(
                "There is no option {name}. “doorsill servers add --help” lists them.",
                name=target[0],
            )
        )
    # One word may be a URL, a snippet or a quoted line; several are split already.
    drafts = parse_pasted(scrub(target[0] if len(target) == 1 else shlex.join(target)))
    if named := [draft for draft in drafts if draft.name == name or len(drafts) == 1]:
        return named[0]
    raise ConfigError(
        tr(
            "This holds several servers: {names}. Give one of those names, or add them all with "
            "“doorsill servers import FILE”.",
            names=", ".join(draft.name for draft in drafts),
        )
    )


def _with_folders(draft: ServerDraft, cwd: str | None, watch: tuple[str, ...]) -> ServerDraft:
    """A relative path starts from the current folder, as the shell completed it."""
    from doorsill.servers.config.variables import at_home

    def absolute(path: str) -> str:
        path = scrub(path)
        if path.startswith("${"):  # The variable is filled in at each start.
            return path
        return os.path.abspath(at_home(path))  # noqa: PTH100

    if (cwd or watch) and parse_entry(draft.entry).url:
        raise ConfigError(tr("--cwd and --watch are for a command, and this server is an address."))
    entry, folder = dict(draft.entry), absolute(cwd) if cwd else ""
    if folder and "${" not in folder and not Path(folder).is_dir():
        raise ConfigError(
            tr("{folder} is not a folder. Give --cwd one that exists.", folder=folder)
        )
    if folder:
        entry["cwd"] = folder
    if watch:
        # A path that is not here stays relative, and so starts from the server's folder.
        entry["watch"] = [
            scrub(path) if folder and not Path(path).exists() else absolute(path) for path in watch
        ]
    return replace(draft, entry=entry)


def _with_options(
    draft: ServerDraft, env: tuple[str, ...], header: tuple[str, ...], root: tuple[str, ...]
) -> ServerDraft:
    from doorsill.servers.config.variables import at_home
    from doorsill.servers.importing.drafts import make_draft

    entry, parsed = dict(draft.entry), parse_entry(draft.entry)
    if env and parsed.url:
        raise ConfigError(tr("--env is for a command. An address takes --header NAME:VALUE."))
    if header and not parsed.url:
        raise ConfigError(tr("--header is for an address. A command takes --env NAME=VALUE."))
    headers = {
        key: text.strip() for key, text in options.parse_pairs("--header", header, ":").items()
    }
    for key, given in (("env", options.parse_pairs("--env", env)), ("headers", headers)):
        if given:
            entry[key] = entry.get(key, {}) | given
    if root:
        entry["roots"] = [os.path.abspath(at_home(folder)) for folder in root]  # noqa: PTH100
    # A server starts in the home folder, where `python server.py` would find no such file.
    if not parsed.cwd and any(map(_is_relative_file, (parsed.command, *parsed.args))):
        entry["cwd"] = str(Path.cwd())
    needs = make_draft(draft.name, entry, os.environ, draft.needs).needs
    return replace(draft, entry=entry, needs=needs)


def _is_relative_file(word: str) -> bool:
    """A bare word such as `run` does not count as a path, even if a file has that name."""
    path = word.partition("=")[2] if word.startswith("-") else word
    return bool(re.search(r"[./\\]", path)) and not Path(path).anchor and os.path.lexists(path)
