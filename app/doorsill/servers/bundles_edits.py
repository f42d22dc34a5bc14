"""Reading a bundle's settings back from its entry, which may have been edited since the install."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from doorsill.core.entries import parse_entry
from doorsill.core.messages import JsonObject
from doorsill.servers.bundles_manifest import SETTING, Manifest, apply_settings, fill_in

Settings = dict[str, list[str]]


class InForce(NamedTuple):
    settings: Settings
    own_env: dict[str, str]  # variables that the user added
    complete: bool  # False if the entry has changes that neither of those can express


def read_back(
    manifest: Manifest, launch: JsonObject, folder: Path, saved: Settings, raw: JsonObject
) -> InForce:
    entry, made = parse_entry(raw), apply_settings(launch, folder, saved)
    settings = dict(saved)
    for name, template in launch["env"].items():
        if (value := entry.env.get(name, "")) != made["env"].get(name, ""):
            for key, text in _values([template], [value], folder):
                several = manifest.user_config[key].multiple
                settings[key] = list(filter(None, text.split(",") if several else [text]))
    if list(entry.args) != made["args"]:
        for key, text in _values(launch["args"], entry.args, folder):
            settings[key] = list(filter(None, text.split("\0")))
    own_env = {name: value for name, value in entry.env.items() if name not in launch["env"]}
    made = apply_settings(launch, folder, settings)
    again = (made["command"], tuple(made["args"]), made["env"] | own_env)
    return InForce(settings, own_env, again == (entry.command, entry.args, entry.env))


def _values(
    templates: Sequence[str], texts: Sequence[str], folder: Path
) -> Iterator[tuple[str, str]]:
    """What stands in `texts` where `templates` name a setting. NUL parts the items of a list."""
    keys, pattern = [], ""
    for template in templates:
        if whole := SETTING.fullmatch(template):
            keys.append(whole[1])
            pattern += "(?:\0(.*?))?"
        else:
            parts = SETTING.split(template)
            keys += parts[1::2]
            fixed = (re.escape(fill_in(part, {"__dirname": str(folder)})) for part in parts[::2])
            pattern += "\0" + "([^\0]*)".join(fixed)
    if found := re.fullmatch(pattern, "".join(f"\0{text}" for text in texts), re.DOTALL):
        yield from zip(keys, found.groups(""), strict=True)
