"""The title, description and address of a prompt or a resource, read from MCP's own spelling."""

from urllib.parse import unquote

from doorsill.core.formats.rule_words import short_path
from doorsill.core.language.labels import described
from doorsill.core.messages.base import JsonObject


def title_of(item: JsonObject) -> str:
    return described(str(item.get("title") or "")) or str(item.get("name") or address_of(item))


def description_of(item: JsonObject) -> str:
    return described(str(item.get("description") or "")).strip()


def place_of(address: str) -> str:
    """A note or a file by its path, and anything else by its address."""
    scheme, _, path = unquote(address).partition(":///")
    if scheme not in ("note", "file") or not path:
        return unquote(address)
    is_whole = scheme == "note" or path[1:2] == ":"
    return short_path(path if is_whole else f"/{path}")


def address_of(item: JsonObject) -> str:
    return str(item.get("uriTemplate") or item.get("uri") or "")
