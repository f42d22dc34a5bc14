"""What an entry would launch, in the words that the user reads before agreeing to it."""

from doorsill.core.formats.server_entry import describe
from doorsill.core.language import tr
from doorsill.core.messages.servers import ServerEntry
from doorsill.core.text import visible_line
from doorsill.servers.config.secrets import without_secrets
from doorsill.servers.config.variables import names_read


def launch_words(entry: ServerEntry) -> str:
    """All that an entry runs or contacts, sets and reads, one thing to a line."""
    shown = without_secrets(entry, lambda *_: tr("(a secret)"))
    lines = [describe(entry)]
    lines += [tr("Working folder: {cwd}", cwd=entry.cwd)] if entry.cwd else []
    lines += variable_lines(shown.env)
    lines += [
        tr("Header: {name}: {value}", name=name, value=value)
        for name, value in shown.headers.items()
    ]
    lines += [
        tr("Sign-in: {name}={value}", name=name, value=value) for name, value in shown.oauth.items()
    ]
    lines += [tr("Folder: {root}", root=root) for root in entry.roots]
    lines += (
        [tr("Only these tools: {names}", names=", ".join(entry.enabled_tools))]
        if entry.enabled_tools
        else []
    )
    lines += (
        [tr("Tools off: {names}", names=", ".join(entry.disabled_tools))]
        if entry.disabled_tools
        else []
    )
    lines += [tr("Sandbox: {sandbox}", sandbox=entry.sandbox)] if entry.sandbox != "off" else []
    lines += [tr("Reads: {names}", names=", ".join(read))] if (read := names_read(entry)) else []
    return as_lines(lines)


def launch_effect(entry: ServerEntry) -> str:
    if entry.url:
        return tr("It would contact this address.")
    return tr("It would run this on your computer.")


def variable_lines(env: dict[str, str]) -> list[str]:
    return [tr("Sets: {name}={value}", name=name, value=value) for name, value in env.items()]


def as_lines(lines: list[str]) -> str:
    """Join lines such that no value in them can pass for a line of its own."""
    return "\n".join(map(visible_line, lines))
