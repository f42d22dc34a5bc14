"""`doorsill skills`: list, add, switch and remove skills."""

import click
from msgspec.structs import asdict

from doorsill.cli.projects import project_of_run
from doorsill.cli.running import Send, catalogs, run_command, with_engine
from doorsill.cli.terminal.output import note, print_list, say
from doorsill.core.errors import DoorsillError
from doorsill.core.language import tr, tr_in, translated
from doorsill.core.messages.skills import (
    AddSkills,
    ListSkills,
    RemoveSkill,
    Skill,
    SkillListing,
    SwitchSkill,
    SwitchSkillSource,
)
from doorsill.core.text import one_line, scrub
from doorsill.skills.folders import PROGRAMS

_project = click.option("--project", metavar="NAME", help="For the chats of this project.")


@click.group()
def skills() -> None:
    """Manage skills: instructions that Claude loads when a request calls for them."""


@skills.command("list")
@_project
@click.option("--servers", is_flag=True, help="Start the servers, and list their skills too.")
@click.option("--json", "as_json", is_flag=True, help="Print an array of objects.")
def list_skills(project: str | None, servers: bool, as_json: bool) -> None:
    """List the skills, and say why any cannot be used."""
    project = project_of_run(project, None)

    async def work(send: Send) -> SkillListing:
        await catalogs(send)
        return await send(ListSkills(project))

    listing = with_engine(work, servers=None if servers else (), project=project)
    rows = [
        (
            skill.name,
            _state_word(skill),
            translated(skill.origin),
            translated(skill.problem) or one_line(skill.description, 70),
        )
        for skill in listing.skills
    ]
    if_empty = tr("There are no skills yet. Add one: doorsill skills add PATH")
    print_list([asdict(skill) for skill in listing.skills], rows, if_empty, as_json)
    for skill in listing.skills:
        if skill.warning:
            note(f"{skill.name}: {translated(skill.warning)}")
    for source in listing.sources:
        if not source.on:
            note(
                tr(
                    "To use the skills in {folder} too: doorsill skills use {name}",
                    folder=source.folder,
                    name=source.name,
                )
            )


@skills.command()
@click.argument("path")
@click.option("--replace", is_flag=True, help="Replace a skill of the same name without asking.")
def add(path: str, replace: bool) -> None:
    """Copy in the skills of a folder or a zip file."""
    if not (names := run_command(AddSkills(path, replace))):
        raise DoorsillError(tr("Nothing was added."))
    for name in names:
        say(tr("Added the skill {name}.", name=name))


@skills.command()
@click.argument("name")
def remove(name: str) -> None:
    """Delete one of Doorsill's own skills."""
    run_command(RemoveSkill(scrub(name)))
    say(tr("Removed the skill {name}.", name=name))


@skills.command()
@click.argument("name")
@_project
def on(name: str, project: str | None) -> None:
    """Switch a skill on."""
    _switch(SwitchSkill(scrub(name), True, project_of_run(project, None)))
    say(tr("The skill {name} is on.", name=name))


@skills.command()
@click.argument("name")
@_project
def off(name: str, project: str | None) -> None:
    """Switch a skill off, so that Claude does not see it."""
    _switch(SwitchSkill(scrub(name), False, project_of_run(project, None)))
    say(tr("The skill {name} is off.", name=name))


@skills.command()
@click.argument("program", type=click.Choice(list(PROGRAMS)))
@click.option("--stop", is_flag=True, help="Stop using them.")
def use(program: str, stop: bool) -> None:
    """Use another program's skills too, where they are."""
    run_command(SwitchSkillSource(program, not stop))
    folder = f"~/.{program}/skills"
    if stop:
        say(tr("Doorsill no longer uses the skills in {folder}.", folder=folder))
    else:
        say(tr("Doorsill now uses the skills in {folder}.", folder=folder))


def _state_word(skill: Skill) -> str:
    if skill.problem:
        return tr_in("skill", "unusable")
    return tr_in("skill", "on") if skill.on else tr_in("skill", "off")


def _switch(command: SwitchSkill) -> None:
    async def work(send: Send) -> None:
        await catalogs(send)
        await send(command)
        listed = (await send(ListSkills(command.project))).skills
        problems = [skill.problem for skill in listed if skill.name == command.name]
        if command.on and problems and all(problems):
            note(
                tr(
                    "{name} cannot be used yet. {problem}",
                    name=command.name,
                    problem=translated(problems[0]),
                )
            )

    with_engine(work, servers=None if ":" in command.name else (), project=command.project)
