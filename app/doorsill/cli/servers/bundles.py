"""`doorsill servers add FILE.mcpb`."""

import textwrap
from pathlib import Path

import click

from doorsill.cli import options
from doorsill.cli.running import run_command
from doorsill.cli.servers.questions import confirm, warn_of_missing_runtimes
from doorsill.cli.terminal.output import has_terminal, note, say
from doorsill.core.errors import ConfigError
from doorsill.core.language import tr, translated
from doorsill.core.language.labels import with_translated_labels
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.server_setup import InstallBundle, ReadBundle
from doorsill.core.text import as_text, one_line, visible


def add_bundle(file: str, settings: tuple[str, ...], yes: bool) -> None:
    from doorsill.servers.config.variables import at_home

    values: JsonObject = {}
    for setting in settings:
        ((key, value),) = options.parse_pairs("--set", (setting,)).items()
        values.setdefault(key, []).append(value)
    path = str(Path(at_home(file)).absolute())
    offer = run_command(ReadBundle(path))
    bundle = offer.bundle
    note(
        tr(
            "{title} {version}, which says that it is by {maker}",
            title=bundle.title,
            version=bundle.version,
            maker=bundle.maker,
        ),
        bold=True,
    )
    for effect in offer.replaces:
        note(translated(effect))
    note(tr("It will run, with your own rights:"))
    note(textwrap.indent(with_translated_labels(offer.launch), "  "))
    fields = bundle.form.get("properties", {})
    for key, schema in fields.items():
        default = f" [{as_text(schema['default'], 0)}]" if "default" in schema else ""
        about = f"{key}: {schema['title']}{default}. {schema.get('description', '')}"
        note("  " + tr("Setting {description}", description=visible(one_line(about, 200))))
    warn_of_missing_runtimes(bundle.entry, runtimes=bundle.runtimes)
    confirm(tr("Update it?") if offer.replaces else tr("Install it?"), yes)
    for key in bundle.form.get("required", ()):
        if key in values or "default" in fields[key]:
            continue
        if not has_terminal():
            raise ConfigError(
                tr("The bundle needs a setting. Add --set {key}=VALUE.", key=visible(key))
            )
        title, secret = visible(one_line(fields[key]["title"])), "writeOnly" in fields[key]
        values[key] = click.prompt(title, hide_input=secret, err=True)
    run_command(InstallBundle(path, bundle.digest, offer.name, values))
    if offer.replaces:
        say(
            tr(
                "Updated {name}. “doorsill servers doctor {name}” shows whether it connects.",
                name=offer.name,
            )
        )
    else:
        say(
            tr(
                "Added {name}. “doorsill servers doctor {name}” shows whether it connects.",
                name=offer.name,
            )
        )
