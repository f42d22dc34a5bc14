"""`doorsill servers import`: take servers over from another host's file."""

import textwrap
from pathlib import Path

import click
from msgspec.structs import asdict

from doorsill.cli import options
from doorsill.cli.running import run_command
from doorsill.cli.servers.questions import ask_for_secrets, confirm, warn_of_missing_runtimes
from doorsill.cli.terminal.output import note, print_json, print_list, say
from doorsill.core.errors import ConfigError
from doorsill.core.language import tr, tr_in, tr_plural, translated
from doorsill.core.language.labels import with_translated_labels
from doorsill.core.messages.server_setup import ImportPlan, ImportSource
from doorsill.core.messages.servers import AddServer, AddServers
from doorsill.core.paths import Home


@click.command("import")
@click.argument("file", required=False)
@click.option("--dry-run", is_flag=True, help="Show what would be added, and change nothing.")
@options.as_json
@click.option("--yes", is_flag=True, help="Do not ask for confirmation.")
def import_servers(file: str | None, dry_run: bool, as_json: bool, yes: bool) -> None:
    """Add the servers of another app's FILE. With no FILE, list the files that were found.

    FILE may be a plugin's folder, whose skills are added too.

    FILE is only read. Its trust settings are left behind, and no server is started.
    """
    from doorsill.policy.enforcement import load_policy
    from doorsill.servers.config.variables import at_home
    from doorsill.servers.importing.plan import find_sources, plan_import
    from doorsill.storage.servers_file import ServersFile

    existing = ServersFile(Home.locate().servers).read()
    refusal_of = load_policy().refusal_to_add
    if file is None:
        _list(find_sources(existing, refusal_of, every=True), as_json)
        return
    plan = plan_import(Path(at_home(file)), existing, refusal_of)
    if plan.problems and not (plan.offers or plan.skills):
        raise ConfigError("\n".join(plan.problems))
    _show(plan, file)
    drafts = [offer.draft for offer in plan.offers if not offer.present]
    if plan.skills and not (drafts or dry_run):
        confirm(tr_plural("Add {count} skill?", "Add {count} skills?", len(plan.skills)), yes)
    if drafts and not dry_run:
        warn_of_missing_runtimes(*(draft.entry for draft in drafts))
        confirm(
            tr_plural(
                "Add {count} server and the skills?",
                "Add {count} servers and the skills?",
                len(drafts),
            )
            if plan.skills
            else tr_plural("Add {count} server?", "Add {count} servers?", len(drafts)),
            yes,
        )
        additions = (
            AddServer(draft.name, draft.entry, ask_for_secrets(draft), draft.folders)
            for draft in drafts
        )
        run_command(AddServers(tuple(additions)))
    skills = [] if dry_run else _add_skills(plan.skills)
    if skills:
        (note if as_json else say)(tr("Added these skills: {names}.", names=", ".join(skills)))
    if as_json and dry_run:
        print_json({"mcpServers": {o.draft.name: o.draft.entry for o in plan.offers}}, indent=2)
    elif as_json:
        saved = ServersFile(Home.locate().servers)
        print_json(
            {"mcpServers": {draft.name: saved.raw(draft.name) for draft in drafts}}, indent=2
        )
    elif dry_run or not (drafts or skills):
        say(tr("Nothing was changed."))
    elif drafts:
        names = ", ".join(draft.name for draft in drafts)
        say(tr("Added {names}. “doorsill servers doctor” shows whether they connect.", names=names))
        if any(draft.folders for draft in drafts):
            say(
                tr(
                    "A project's servers are used with “ask --project”. See “doorsill projects "
                    "list”."
                )
            )


def _add_skills(folders: tuple[str, ...]) -> list[str]:
    """A faulty skill is left out alone."""
    from doorsill.skills.install import add_skills

    names = []
    for folder in folders:
        try:
            names += add_skills(Path(folder), Home.locate().skills)
        except ConfigError as error:
            note(tr("Not imported: {error}", error=translated(str(error))))
    return names


def _list(sources: list[ImportSource], as_json: bool) -> None:
    rows = (
        (
            s.host,
            tr("unreadable")
            if s.problem
            else tr_plural("{count} new server", "{count} new servers", s.servers),
            s.path,
        )
        for s in sources
    )
    advice = tr("No other app's servers were found. Name a file: “doorsill servers import FILE”.")
    print_list([asdict(source) for source in sources], rows, advice, as_json)
    if sources and not as_json:
        note(tr("“doorsill servers import FILE” shows the servers of one, and asks before adding."))


def _show(plan: ImportPlan, file: str) -> None:
    if not (plan.offers or plan.skills):
        note(
            tr(
                "Doorsill found no servers in {file}. “doorsill servers add” takes a single one.",
                file=file,
            )
        )
    for offer in plan.offers:
        if offer.present:
            note(tr("{name} is here already.", name=offer.draft.name))
            continue
        remarks = (
            [tr("{renamed_from} is taken", renamed_from=offer.renamed_from)]
            if offer.renamed_from
            else []
        )
        remarks += [tr_in("server", "disabled")] if offer.draft.entry.get("disabled") else []
        note(offer.draft.name + (f" ({'; '.join(remarks)})" if remarks else ""), bold=True)
        note(textwrap.indent(with_translated_labels(offer.launch), "  "))
    if plan.skills:
        note(
            tr("Skills: {names}", names=", ".join(Path(folder).name for folder in plan.skills)),
            bold=True,
        )
    for problem in plan.problems:
        note(tr("Not imported: {error}", error=translated(problem)))
    for sentence in plan.left_behind:
        note(translated(sentence))
