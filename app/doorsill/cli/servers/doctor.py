"""`doorsill servers doctor`: how each server stands, why, and what to do about it."""

import textwrap

import click
from msgspec.structs import asdict

from doorsill.cli import options
from doorsill.cli.running import Send, with_engine
from doorsill.cli.terminal.output import note, print_json, say
from doorsill.core.errors import DoorsillError
from doorsill.core.formats.server_entry import join_command
from doorsill.core.language import tr, tr_in, tr_plural, translated
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.command_line import AwaitServers, GetWorkarounds
from doorsill.core.messages.servers import ServerStatus
from doorsill.core.text import visible

NO_SERVERS = tr("There are no servers. “doorsill servers add notes” adds a first one.")


@click.command()
@click.argument("name", required=False)
@options.as_json
@options.trace
def doctor(name: str | None, as_json: bool, trace: bool) -> None:
    """Connect to one server or to all, and explain what is wrong or was worked around.

    The exit status is 1 if one has failed or needs a sign-in.
    """

    async def examine(send: Send) -> list[JsonObject]:
        return [
            {
                key: value
                for key, value in asdict(status).items()
                if key not in ("workarounds", "copies")
            }
            | {"error": status.error or None, "next_step": _next_step(status)}
            | await send(GetWorkarounds(status.name))
            for status in await send(AwaitServers())
        ]

    reports = with_engine(examine, servers=[name] if name else None, trace=trace)
    if as_json:
        print_json(reports, indent=2)
    elif reports:
        say("\n\n".join(map(_in_words, reports)))
    else:
        note(NO_SERVERS)
    if down := [each["name"] for each in reports if each["state"] not in ("ready", "disabled")]:
        raise DoorsillError(tr("Not connected: {names}.", names=", ".join(down)))


def _next_step(status: ServerStatus) -> str | None:
    name = join_command([status.name])
    if status.unapproved:
        return None  # Its error says how to approve it.
    return {
        "failed": tr(
            "Fix that, then run “doorsill servers doctor {name}”. --trace shows its log.", name=name
        ),
        "needs-auth": tr("Run “doorsill servers sign-in {name}”.", name=name),
        "disabled": tr('To use it, enable it in the window or remove "disabled" from its entry.'),
    }.get(status.state)


def state_word(state: str) -> str:
    return {
        "ready": tr_in("server", "ready"),
        "starting": tr_in("server", "starting"),
        "idle": tr_in("server", "idle"),
        "failed": tr_in("server", "failed"),
        "disabled": tr_in("server", "disabled"),
        "needs-auth": tr_in("server", "needs-auth"),
    }.get(state, state)


def _in_words(report: JsonObject) -> str:
    facts = [state_word(report["state"])]
    if report["state"] == "ready":
        facts += [f"MCP {report['protocol']}"]
        facts += [
            tr_plural("{count} tool", "{count} tools", report["tools"]),
            tr_plural("{count} resource", "{count} resources", report["resources"]),
            tr_plural("{count} prompt", "{count} prompts", report["prompts"]),
        ]
    lines = [(tr("Contacts") if report["host"] else tr("Runs"), report["target"])]
    lines += [
        (tr("Cause"), translated(report["error"] or "")),
        (tr_in("step", "Next"), report["next_step"]),
    ]
    lines += [(tr("Mended"), translated(text)) for text in report["mended"]]
    lines += [
        (tr("Set aside"), f"{tool}: {translated(why)}") for tool, why in report["set_aside"].items()
    ]
    # Further lines are indented, so that a server's words cannot pass for ours.
    body = (
        tr("{label}: {text}", label=key, text=text).replace("\n", "\n  ")
        for key, text in lines
        if text
    )
    heading = tr("{label}: {text}", label=report["name"], text=", ".join(facts))
    return visible(f"{heading}\n" + textwrap.indent("\n".join(body), "  "))
