"""The MCP skills extension: checking a server's entries, and its files against them.

The SDK's checks are imported only for a server that declares the extension.
"""

import base64
from typing import TYPE_CHECKING, Any

from doorsill.core.errors import DoorsillError
from doorsill.core.formats.json_schema import too_deep
from doorsill.core.language import tr
from doorsill.core.messages.base import JsonObject
from doorsill.core.text import one_line
from doorsill.servers.log import ServerLog

if TYPE_CHECKING:
    from mcp.extensions.skills.types import Skill as CheckedEntry


class SkillMismatch(DoorsillError):
    """A file is not what its skill's entry describes, so it must not be used."""

    def __init__(self, cause: ValueError) -> None:
        super().__init__(tr("The file was not used: {cause}.", cause=one_line(str(cause), 400)))


def valid_entries(items: list[Any], log: ServerLog) -> list[JsonObject]:
    entries: dict[str, JsonObject] = {}
    for item in items:
        try:
            entry = valid_entry(item)
            entries.setdefault(entry["uri"], entry)
        except DoorsillError as error:
            log.workaround(f"Left out a skill. {error}")
    return list(entries.values())


def valid_entry(item: Any) -> JsonObject:
    if too_deep(item):
        raise DoorsillError(tr("The server's entry for the skill is nested too deeply."))
    return _checked(item).model_dump(include={"uri", "frontmatter", "resources"})


def file_address(entry: JsonObject, path: str) -> str:
    """Raises `SkillMismatch` for a file that the entry does not list."""
    from doorsill.servers.transport.sdk_internals import resolve_skill_file

    try:
        return resolve_skill_file(_checked(entry), path)
    except ValueError as error:
        raise SkillMismatch(error) from None


def verified_content(entry: JsonObject, uri: str, result: JsonObject) -> bytes:
    """The bytes in the result of `resources/read`, if size, digest and front matter all agree."""
    from doorsill.servers.transport.sdk_internals import verify_skill_file

    try:
        match [item for item in result["contents"] if item.get("uri") == uri]:
            case [{"text": str(text)}]:
                data = text.encode()
            case [{"blob": str(blob)}]:
                data = base64.b64decode("".join(blob.split()), validate=True)
            case _:
                raise ValueError(tr("the server did not send exactly one file for {uri}", uri=uri))
        verify_skill_file(_checked(entry), uri, data)
    except ValueError as error:
        raise SkillMismatch(error) from None
    return data


def _checked(item: Any) -> "CheckedEntry":
    from mcp.extensions.skills.types import Skill as CheckedEntry
    from pydantic import ValidationError

    try:
        return CheckedEntry.model_validate(item)
    except ValidationError as error:
        first = error.errors()[0]
        cause = one_line(" ".join((*map(str, first["loc"][:1]), first["msg"])), 300)
        raise DoorsillError(
            tr("The server's entry for the skill is not valid: {cause}.", cause=cause)
        ) from None
