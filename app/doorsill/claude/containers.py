"""Keeping a chat's code execution container, and its uploaded files, from turn to turn."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from msgspec.json import decode

from doorsill.claude.error_texts import topics_of
from doorsill.claude.failures import ApiFailure
from doorsill.core.formats.history import Step
from doorsill.core.messages.base import JsonObject

# `expires_at` only says when an idle container is put aside. Its id restores it for this long.
LIFETIME = timedelta(days=30)
DOCUMENT_SKILLS = ("docx", "xlsx", "pptx", "pdf")
_UPLOAD = re.compile(rb'"container_upload"')


def live_container(container: JsonObject | None) -> str | None:
    """The id of a container that the API can still restore."""
    if not container or _is_past(_first_seen(container), LIFETIME):
        return None
    return container.get("id")


def skills_for(names: Sequence[str], container: JsonObject | None) -> list[JsonObject]:
    """The skills to ask for. Each keeps its reported version, since a new one costs the cache."""
    reported = (container or {}).get("skills") or ()
    versions = {skill.get("skill_id"): skill.get("version") for skill in reported}
    return [
        {"type": "anthropic", "skill_id": name, "version": versions.get(name) or "latest"}
        for name in names
    ]


def is_to_blame(container: JsonObject, failure: ApiFailure) -> bool:
    """Whether the container caused the failure. An idle one's id has been seen to get a 500."""
    put_aside = _is_past(container.get("expires_at"), timedelta())
    return "container" in topics_of(failure.said) or (failure.status == 500 and put_aside)


def container_after(
    reported: JsonObject | None, sent: JsonObject | None, uploads: Sequence[str]
) -> JsonObject | None:
    """What to store with a reply: the container that it reports, with its age and its files."""
    if not reported:
        return sent
    first = sent if sent and sent.get("id") == reported.get("id") else reported
    return {**reported, "first_seen": _first_seen(first), "files": list(uploads)}


def uploads_in(steps: Sequence[Step]) -> list[str]:
    """The ids of the files that these steps upload, apart from those that the API has lost."""
    blocks: list[JsonObject] = []
    for step in steps:
        blocks += step.metadata.setup.blocks if step.metadata.setup else ()
        if step.role == "user" and _UPLOAD.search(step.blocks):
            blocks += decode(step.blocks)
    lost = {file for step in steps for file in step.metadata.lost_uploads}
    files = (block["file_id"] for block in blocks if block["type"] == "container_upload")
    return [file for file in dict.fromkeys(files) if file not in lost]


def uploads_to_repeat(
    uploads: Sequence[str], sent: Sequence[Step], container: JsonObject | None
) -> list[JsonObject]:
    """A container gets only the newest turn's uploads, so that turn repeats what it lacks."""
    start = len(sent) - 1
    while start and (sent[start].role == "assistant" or sent[start - 1].metadata.uses):
        start -= 1  # A message of tool results does not begin a turn.
    present = {*uploads_in(sent[start:]), *(container or {}).get("files", ())}
    return [{"type": "container_upload", "file_id": id} for id in uploads if id not in present]


def _first_seen(container: JsonObject) -> object:
    return container.get("first_seen") or container.get("expires_at")


def _is_past(moment: object, by: timedelta) -> bool:
    try:
        return datetime.fromisoformat(str(moment)) + by < datetime.now(UTC)
    except (ValueError, TypeError, OverflowError):
        return False
