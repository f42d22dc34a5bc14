"""`doorsill servers search` and `update`, and adding a server of the directory by its name."""

import os
import textwrap

import click

from doorsill.cli import options
from doorsill.cli.running import run_command
from doorsill.cli.servers.questions import confirm
from doorsill.cli.terminal.output import has_terminal, note, print_list, say
from doorsill.core.errors import ConfigError
from doorsill.core.language import tr, translated
from doorsill.core.messages.directory import (
    Blank,
    FindUpdate,
    ListDirectory,
    Listing,
    SearchRegistry,
)
from doorsill.core.messages.servers import ServerDraft
from doorsill.core.text import scrub, visible
from doorsill.directory import words
from doorsill.directory.filling import checked_value, fill
from doorsill.directory.search import search


@click.command("search")
@click.argument("text", nargs=-1, metavar="[WORDS]...")
@click.option("--registry", is_flag=True, help="Also ask the registry that the settings name.")
@options.as_json
def search_directory(text: tuple[str, ...], registry: bool, as_json: bool) -> None:
    """Find well-known servers by name or subject. Without words, list them all."""
    from doorsill.directory.listings import read_directory

    typed = scrub(" ".join(text))
    found = search(read_directory(), typed)
    if registry:
        results = run_command(SearchRegistry(typed))
        found += results.listings
        if not results.complete:
            note(tr("The registry has more results than these. Give a more exact name."))
    rows = (
        (each.name, translated(each.title), translated(each.summary))
        if each.reviewed
        else (
            each.name,
            tr("{title}, unreviewed", title=each.title),
            translated(each.obstacle) or _first_line(each),
        )
        for each in found
    )
    print_list(found, rows, tr("No server matches."), as_json)


def _first_line(listing: Listing) -> str:
    return words.launch_preview(fill(listing, {})).partition("\n")[0]


@click.command()
@click.argument("name")
@click.option("--yes", is_flag=True, help="Do not ask for confirmation.")
def update(name: str, yes: bool) -> None:
    """Update a server to the version in the directory, if that is newer."""
    if not (found := run_command(FindUpdate(name))):
        say(tr("The directory has no newer version of {name}.", name=name))
        return
    confirm(
        tr(
            "Update {package} from {installed} to {version}?",
            package=found.package,
            installed=found.installed,
            version=found.version,
        ),
        yes,
    )
    run_command(found.edit)
    say(tr("Updated {name} to {version}.", name=name, version=found.version))


def find_listing(name: str) -> Listing:
    if named := run_command(ListDirectory((name,))):
        return named[0]
    close = search(listings := run_command(ListDirectory()), name)
    if titled := [each for each in listings if each.title.casefold() == name.casefold()]:
        return titled[0]
    sentences = [tr("{name} is not in the directory.", name=name)]
    if close:
        sentences.append(
            tr("Did you mean {names}?", names=", ".join(each.name for each in close[:3]))
        )
    advice = tr(
        "“doorsill servers search” lists it. For any other server, give a URL after the name, or "
        "-- and a command."
    )
    raise ConfigError(" ".join((*sentences, advice)))


def draft_of(listing: Listing, settings: tuple[str, ...], roots: tuple[str, ...]) -> ServerDraft:
    """Describe a listing, and fill its blanks, except secrets, from options or by asking."""
    lines = [
        translated(listing.summary),
        *(
            tr("{label}: {text}", label=key, text=text)
            for key, text in words.facts(listing).items()
        ),
    ]
    lines += [f"{number}. {translated(step)}" for number, step in enumerate(listing.steps, 1)]
    lines += [listing.steps_link, words.provenance(listing)]
    note(translated(listing.title), bold=True)
    note(textwrap.indent("\n".join(filter(None, lines if listing.reviewed else ())), "  "))
    if not listing.reviewed:
        note(tr(words.UNREVIEWED))
    if listing.obstacle:
        raise ConfigError(listing.obstacle)
    plain = {_key(listing, blank): blank for blank in listing.blanks if blank.kind != "secret"}
    given = {key.lower(): value for key, value in options.parse_pairs("--set", settings).items()}
    if unknown := given.keys() - plain.keys():
        known = tr("It takes: {names}.", names=", ".join(plain)) if plain else tr("It takes none.")
        raise ConfigError(
            tr("{title} has no setting {key}.", title=translated(listing.title), key=min(unknown))
            + f" {known}"
        )
    values = {}
    for key, blank in plain.items():
        folders = roots if blank.repeated else roots[:1]
        typed = given.get(key) or ("\n".join(folders) if blank.kind == "folder" else "")
        values[blank.name] = _value(listing, blank, key, typed)
    needs = {
        blank.name: f"{translated(blank.title)} ({blank.link})"
        if blank.link
        else translated(blank.title)
        for blank in listing.blanks
        if blank.kind == "secret"
    }
    return ServerDraft(listing.name, fill(listing, values), needs=needs)


def _key(listing: Listing, blank: Blank) -> str:
    return (blank.name if listing.reviewed else blank.title.lstrip("-")).lower()


def _value(listing: Listing, blank: Blank, key: str, typed: str) -> str:
    if not (typed := typed or blank.default) and not blank.optional:
        if not has_terminal():
            option = "--root FOLDER" if blank.kind == "folder" else f"--set {key}=VALUE"  # English
            raise ConfigError(
                tr(
                    "{title} needs “{setting}”. Give it with {option}.",
                    title=translated(listing.title),
                    setting=translated(blank.title),
                    option=option,
                )
            )
        typed = click.prompt(visible(translated(blank.title)), err=True)
    if blank.kind in ("folder", "file"):
        paths = (os.path.abspath(os.path.expanduser(p)) for p in typed.splitlines())  # noqa: PTH100, PTH111
        typed = "\n".join(paths)
        if "builtin" in listing.entry:
            return typed  # Adding the server creates its folder.
    try:
        return checked_value(blank, typed)
    except ConfigError as error:
        raise ConfigError(
            tr("{label}: {text}", label=translated(blank.title), text=translated(str(error)))
        ) from None
