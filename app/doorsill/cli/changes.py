"""`doorsill chats changes` and `doorsill chats undo`."""

import os

import click
import msgspec
from msgspec.structs import replace

from doorsill.cli import options
from doorsill.cli.running import Send, with_engine
from doorsill.cli.stored import open_database
from doorsill.cli.terminal.output import agrees, has_terminal, note, print_json, say
from doorsill.core.errors import ConfigError, DoorsillError
from doorsill.core.formats import undo_words
from doorsill.core.language import tr
from doorsill.core.messages.changes import (
    CountChanges,
    FileChange,
    GetDiff,
    ListChanges,
    ListLastingCalls,
    RevertUndo,
    UndoChanges,
    UndoResult,
)
from doorsill.core.text import scrub, visible
from doorsill.storage.changes import ChangeStore
from doorsill.storage.chats import ChatStore

_last_turn = click.option(
    "--last-turn", is_flag=True, help="Only the last turn that changed files."
)


@click.command("changes")
@click.argument("chat", metavar="ID")
@click.option("--diff", "with_diffs", is_flag=True, help="Show what changed in each file.")
@_last_turn
@options.as_json
def list_changes(chat: str, with_diffs: bool, last_turn: bool, as_json: bool) -> None:
    """List the files that a chat changed, and the calls that cannot be undone."""

    async def work(send: Send) -> None:
        changes, entries = await send(ListChanges(chat, turn)), []
        for change in changes:
            diff = await send(GetDiff(chat, change.id, turn)) if with_diffs else None
            if as_json:
                entries.append(
                    msgspec.structs.asdict(change) | ({"diff": diff.text} if diff else {})
                )
                continue
            say(undo_words.change_line(change))
            if diff:
                has_lines = diff.text and change.kind != "moved"
                say(f"{diff.text if has_lines else undo_words.without_diff(change, diff)}\n")
        if as_json:
            print_json(entries, indent=2)
        elif not changes:
            note(tr("This chat changed no files that Doorsill saw."))
        await _name_lasting_calls(send, chat, turn)

    turn = _chosen_turn(chat, last_turn)
    with_engine(work, servers=())


@click.command()
@click.argument("chat", metavar="ID")
@click.option("--file", "files", multiple=True, metavar="PATH", help="Undo only this file.")
@_last_turn
@click.option("--overwrite", is_flag=True, help="Also replace files that have changed since.")
@click.option("--revert", is_flag=True, help="Take back the last undo.")
@click.option("--yes", is_flag=True, help="Do not ask.")
def undo(
    chat: str, files: tuple[str, ...], last_turn: bool, overwrite: bool, revert: bool, yes: bool
) -> None:
    """Put back the files that a chat changed. Exits with 1 if one was left as it is."""
    if revert and (files or last_turn):
        raise ConfigError(
            tr("--revert takes back a whole undo, so leave out --file and --last-turn.")
        )
    asks = has_terminal() and not yes

    async def work(send: Send) -> UndoResult:
        changes = await send(ListChanges(chat, turn))
        command: UndoChanges | RevertUndo
        if revert:
            if not (last := max((change.undone_by or 0 for change in changes), default=0)):
                raise ConfigError(tr("This chat has no undo to take back."))
            command = RevertUndo(chat, last)
        else:
            changes = [found for file in files for found in _named(changes, file)] or changes
            command = UndoChanges(chat, turn, tuple(c.id for c in changes) if files else None)
            seen = undo_words.seen_during_commands(changes)
            if seen and not (yes or asks):
                raise DoorsillError(
                    tr(
                        "Nothing was undone. These files changed while a command ran, so a change"
                        " may be your own:\n{seen}\nAdd --yes to undo them all the same.",
                        seen=seen,
                    )
                )
            if asks and seen and not _confirm(undo_words.SEEN_QUESTION, seen):
                raise DoorsillError(tr("Nothing was undone."))
        trial = await send(replace(command, dry_run=True))
        edited = tuple(file.path for file in trial.skipped if file.reason == "changed")
        names = undo_words.listing(edited)
        if overwrite or (edited and asks and _confirm(undo_words.edited_question(command), names)):
            command = replace(command, overwrite=edited)
        result = await send(command)
        for path in result.restored:
            say(visible(path).replace("\n", " "))
        if not revert:
            await _name_lasting_calls(send, chat, turn)
        return result

    turn = _chosen_turn(chat, last_turn)
    result = with_engine(work, servers=())
    note(undo_words.result_title(result))
    if result.id and not revert:
        note(tr("“doorsill chats undo {chat} --revert” takes this undo back.", chat=chat), dim=True)
    if result.skipped:
        edited = any(file.reason == "changed" for file in result.skipped)
        advice = (
            "\n" + tr("Add --overwrite to replace the files that have changed since.")
        ) * edited
        raise DoorsillError(undo_words.skipped_text(result) + advice)


async def last_turn_summary(send: Send, chat: str) -> str:
    count = await send(CountChanges(chat, _chosen_turn(chat, last_turn=True)))
    see = tr("See the changes with: doorsill chats changes {chat} --last-turn --diff", chat=chat)
    undo = tr("Undo them with: doorsill chats undo {chat} --last-turn", chat=chat)
    return f"{undo_words.count_title(count)}\n  {see}\n  {undo}"


def _chosen_turn(chat: str, last_turn: bool) -> int | None:
    """The turn's id, or None for the whole chat. Raises `ConfigError` if there is no such chat."""
    with open_database() as database:
        ChatStore(database).get(scrub(chat))
        return ChangeStore(database).last_changing_turn(chat) if last_turn else None


def _named(changes: list[FileChange], file: str) -> list[FileChange]:
    folder, name = os.path.split(os.path.abspath(file))  # noqa: PTH100
    path = os.path.join(os.path.realpath(folder), name)  # noqa: PTH118
    if found := [change for change in changes if path in (change.path, change.moved_from)]:
        return found
    raise ConfigError(
        tr("This chat did not change {path}. “doorsill chats changes” lists its files.", path=path)
    )


def _confirm(question: tuple[str, str], names: str) -> bool:
    title, text = map(tr, question)
    note(f"{text}\n{visible(names)}")
    return agrees(title)


async def _name_lasting_calls(send: Send, chat: str, turn: int | None) -> None:
    if text := undo_words.lasting_text(await send(ListLastingCalls(chat, turn))):
        note(text)
