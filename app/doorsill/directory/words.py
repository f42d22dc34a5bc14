"""What the window and the terminal say about a listing."""

from datetime import date

from doorsill.core.formats.server_entry import join_command
from doorsill.core.language import marked, tr, translated
from doorsill.core.language.dates import short_date
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.directory import Listing
from doorsill.core.text import visible_line

UNREVIEWED = marked(
    "This server is unreviewed. Its publisher wrote all of this, and Doorsill "
    "has checked none of it. Add it only if you trust them."
)
_TRIED = {
    "no": marked("It has not been tried against the real service."),
    "started": marked("This version has been started with Doorsill, which listed its tools."),
    "stand-in": marked("It has been tried with a simulated service, and not with the real one."),
}


def facts(listing: Listing) -> dict[str, str]:
    found = {
        tr("Made by"): listing.maker,
        tr("Your data"): listing.data,
        tr("You need"): listing.bring,
    }
    return {
        title: translated(text) if listing.reviewed else text
        for title, text in found.items()
        if text
    }


def provenance(listing: Listing) -> str:
    if not listing.source or not listing.reviewed:
        return ""
    looked_up = tr(
        "These details were looked up on {date}.",
        date=short_date(date.fromisoformat(listing.checked)),
    )
    return f"{looked_up} {tr(_TRIED[listing.tried])}"


def confinement(entry: JsonObject) -> str:
    if "builtin" in entry:
        return tr("This server is part of Doorsill, and stays inside its folders.")
    if "url" in entry:
        return tr("Whatever you allow Claude to pass to its tools is sent to this address.")
    if entry.get("sandbox") == "offline":
        return tr(
            "Doorsill downloads this version once. It then runs in a sandbox, with no "
            "network and none of your files but those in the folders named here."
        )
    return tr("This runs a program on your computer, with all your permissions.")


def launch_preview(entry: JsonObject) -> str:
    """All that an entry runs or contacts and sets, even while its form is incomplete."""
    if "builtin" in entry:
        return tr("{builtin} (part of Doorsill)", builtin=entry["builtin"])
    words = [entry.get("command", ""), *entry.get("args", ())]
    lines = [entry.get("url") or join_command(words)]
    lines += [
        tr("Sets: {name}={value}", name=name, value=value)
        for name, value in entry.get("env", {}).items()
    ]
    lines += [
        tr("Header: {name}: {value}", name=name, value=value)
        for name, value in entry.get("headers", {}).items()
    ]
    lines += [tr("Folder: {root}", root=root) for root in entry.get("roots", ()) if root != "."]
    lines += [
        tr("Scope: {scope}", scope=scope)
        for scope in entry.get("oauth", {}).get("scope", "").split()
    ]
    return "\n".join(map(visible_line, lines))
