"""Asking the user before a note is replaced."""

import hashlib
import os
from asyncio import to_thread
from pathlib import Path

from mcp import MCPError
from mcp.server.mcpserver import Context
from mcp.types import ElicitRequest, ElicitRequestFormParams, ElicitResult, InputRequiredResult

from doorsill.core.formats.overwrite_words import overwrite_question
from doorsill.notes import files
from doorsill.notes.errors import NoteError
from doorsill.notes.roots import fetch_folders, round_trip, uses_round_trips

# The form has no field, so that accepting it is the yes.
_FORM = {"type": "object", "properties": {}}
_ALTERNATIVES = "Append to it, or write under another name."


async def confirm_overwrite(
    ctx: Context, path: Path, old: bytes | None, new: bytes
) -> InputRequiredResult | None:
    """Returns None if the write may go ahead, or else the next round trip. A no raises NoteError.

    A yes covers only the bytes that were there when the user was asked. The roots are read
    again after it, because the user may have withdrawn the folder while the form was open.
    """
    if ctx.request_state:
        return _resume(ctx, path, old)
    if old is None:
        return None
    files.require_writable(path)
    if not _offers_forms(ctx):
        raise NoteError(
            f"{path} exists and was left alone: this client cannot ask the user before "
            f"overwriting (it has no form elicitation). {_ALTERNATIVES}"
        )
    message = await to_thread(_question, path, old, new)
    if uses_round_trips(ctx.request_context):
        form = ElicitRequestFormParams(message=message, requested_schema=_FORM)
        return round_trip(f"asked {_version(path, old)}", overwrite=ElicitRequest(params=form))
    try:
        answer = await ctx.session.elicit_form(message, _FORM, ctx.request_context.request_id)
    except MCPError as error:
        raise NoteError(
            f"{path} was left alone: the user could not be asked ({error}). {_ALTERNATIVES}"
        ) from error
    _require_yes(path, answer)
    if (await fetch_folders(ctx.request_context)).note(str(path)) != path or not path.exists():
        raise files.changed_meanwhile(path)
    return None


def _question(path: Path, old: bytes, new: bytes) -> str:
    try:
        return overwrite_question(path, (files.text_of(path, old), files.text_of(path, new)))
    except NoteError:
        return overwrite_question(path, None)


def _resume(ctx: Context, path: Path, old: bytes | None) -> InputRequiredResult | None:
    # The SDK seals the state and ties it to the call's arguments, so a client cannot forge it.
    step, _, version = (ctx.request_state or "").partition(" ")
    if step == "asked":
        _require_yes(path, (ctx.input_responses or {}).get("overwrite"))
        return round_trip(f"agreed {version}")
    if old is None or version != _version(path, old):
        raise files.changed_meanwhile(path)
    return None


def _require_yes(path: Path, answer: object) -> None:
    if not isinstance(answer, ElicitResult) or answer.action == "cancel":
        raise NoteError(f"{path} was left alone: the question was cancelled. {_ALTERNATIVES}")
    if answer.action != "accept":
        raise NoteError(f"{path} was left alone: overwriting was declined. {_ALTERNATIVES}")


def _offers_forms(ctx: Context) -> bool:
    offer = ctx.client_capabilities.elicitation if ctx.client_capabilities else None
    # An offer that names no mode means forms.
    return offer is not None and (offer.form is not None or offer.url is None)


def _version(path: Path, data: bytes) -> str:
    return hashlib.sha256(os.fsencode(path) + b"\0" + data).hexdigest()
