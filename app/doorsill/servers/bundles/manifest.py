"""A bundle's manifest.json: its settings form, and the command that the settings make."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import msgspec
import platformdirs
from msgspec import Struct, field

from doorsill.core.errors import ConfigError
from doorsill.core.formats.config_text import check_plain, parse_json, quoted
from doorsill.core.language import figure, marked, tr
from doorsill.core.messages.base import JsonObject
from doorsill.core.text import and_list, as_text, visible
from doorsill.servers.json_values import as_list

_REFERENCE = re.compile(r"\$\{([^{}]+)\}")
SETTING = re.compile(r"\$\{user_config\.([^{}]+)\}")
_WANTED = {
    "string": marked("The setting {label} must be text."),
    "number": marked("The setting {label} must be a number."),
    "boolean": marked("The setting {label} must be true or false."),
}
_SYSTEMS = {"darwin": "macOS", "win32": "Windows", "linux": "Linux"}  # English


class BundleSetting(Struct):
    type: Literal["string", "number", "boolean", "directory", "file"]
    title: str = ""
    description: str = ""
    required: bool = False
    default: Any = None
    multiple: bool = False
    sensitive: bool = False
    min: float | None = None
    max: float | None = None

    def initial(self) -> Any:
        """The default, in the shape that the form takes."""
        if self.default is None:
            return None
        values = [fill_in(v, {}) if isinstance(v, str) else v for v in as_list(self.default)]
        return values if self.multiple else next(iter(values), None)

    def schema(self, key: str) -> JsonObject:
        is_path = self.type in ("directory", "file")
        one: JsonObject = (
            {"type": "string", "format": self.type} if is_path else {"type": self.type}
        )
        limits = {"minimum": self.min, "maximum": self.max}
        one |= {word: limit for word, limit in limits.items() if limit is not None}
        schema: JsonObject = {"type": "array", "items": one} if self.multiple else one
        schema |= {"title": self.title or key, "description": self.description}
        if self.sensitive:
            schema["writeOnly"] = True
        if self.initial() not in (None, "", []):
            schema["default"] = self.initial()
        return schema

    def texts(self, key: str, value: Any) -> list[str]:
        """A value from the form or the terminal, checked, as the server receives it."""
        values = [each for each in as_list(value) if each not in (None, "")]
        label = quoted(self.title or key)
        if self.required and not values:
            raise ConfigError(tr("The setting {label} needs a value.", label=label))
        if len(values) > 1 and not self.multiple:
            raise ConfigError(tr("The setting {label} takes one value.", label=label))
        return [self._text(label, each) for each in values]

    def _text(self, label: str, value: Any) -> str:
        kind: Any = {"number": int | float, "boolean": bool}.get(self.type, str | int | float)
        try:
            value = msgspec.convert(value, kind, strict=False)
        except msgspec.ValidationError as error:
            wanted = _WANTED.get(self.type, _WANTED["string"])
            raise ConfigError(tr(wanted, label=label)) from error
        if self.type == "number":
            if self.min is not None and not value >= self.min:
                raise ConfigError(
                    tr(
                        "The setting {label} must be at least {limit}.",
                        label=label,
                        limit=figure(f"{self.min:g}"),
                    )
                )
            if self.max is not None and not value <= self.max:
                raise ConfigError(
                    tr(
                        "The setting {label} must be at most {limit}.",
                        label=label,
                        limit=figure(f"{self.max:g}"),
                    )
                )
            return as_text(value).removesuffix(".0")
        if self.type in ("directory", "file") and not str(value).startswith("$"):
            # The server runs in the bundle's folder, where a relative path would mean another.
            return os.path.abspath(os.path.expanduser(str(value)))  # noqa: PTH100, PTH111
        return as_text(value)


class Launch(Struct):
    command: str = ""
    args: list[str] | None = None
    env: dict[str, str] | None = None


class LaunchByPlatform(Launch):
    platform_overrides: dict[str, Launch] = field(default_factory=dict)


class BundleServer(Struct):
    mcp_config: LaunchByPlatform = field(default_factory=LaunchByPlatform)
    type: str = ""
    entry_point: str = ""


class Author(Struct):
    name: str


class Compatibility(Struct):
    platforms: list[str] = field(default_factory=list)
    runtimes: dict[str, Any] = field(default_factory=dict)


class Manifest(Struct):
    name: str
    version: str
    author: Author
    server: BundleServer
    display_name: str = ""
    description: str = ""
    compatibility: Compatibility = field(default_factory=Compatibility)
    user_config: dict[str, BundleSetting] = field(default_factory=dict)

    def form(self) -> JsonObject:
        return {
            "type": "object",
            "properties": {key: each.schema(key) for key, each in self.user_config.items()},
            "required": [key for key, each in self.user_config.items() if each.required],
        }

    def runtime_for(self, command: str) -> dict[str, str]:
        """The versions of `command` that it asks for. With uv, that brings its own Python."""
        name = "node" if command in ("npx", "npm") else command
        wanted = self.compatibility.runtimes.get(name.removesuffix("3"))
        return {name: as_text(wanted)} if wanted else {}

    def launch(self, platform: str) -> JsonObject:
        """An entry for this system, with the bundle's references still in it."""
        if (platforms := self.compatibility.platforms) and platform not in platforms:
            systems = and_list(visible(_SYSTEMS.get(each, each)) for each in platforms)
            raise ConfigError(tr("This bundle runs only on {systems}.", systems=systems))
        base = self.server.mcp_config
        own = base.platform_overrides.get(platform, Launch())
        command = own.command or base.command
        args = (base.args if own.args is None else own.args) or []
        if not command and self.server.type == "uv":
            command, args = "uv", ["run", "--directory", "${__dirname}", self.server.entry_point]
        if not command:
            raise ConfigError(tr("Its manifest gives no command to run."))
        if re.match(r"[\w.][\w. -]*[/\\]", command):
            command = "${__dirname}/" + command.removeprefix("./")
        env = (base.env if own.env is None else own.env) or {}
        for key in SETTING.findall("\n".join([command, *args, *env.values()])):
            if key not in self.user_config:
                raise ConfigError(
                    tr("Its command uses the setting {key}, which it lacks.", key=quoted(key))
                )
        return {"command": command, "args": args, "env": env}


def parse_manifest(text: str) -> Manifest:
    document = parse_json(text)
    check_plain(document)
    try:
        return msgspec.convert(document, Manifest, strict=False)
    except msgspec.ValidationError as error:
        raise ConfigError(f"{visible(str(error))}. " + tr("Tell the bundle's maker.")) from error


def fill_in(text: str, values: Mapping[str, str]) -> str:
    """Replace these references, and those to the user's folders. Others are left."""
    folders = {
        "HOME": Path.home,
        "DESKTOP": platformdirs.user_desktop_path,
        "DOCUMENTS": platformdirs.user_documents_path,
        "DOWNLOADS": platformdirs.user_downloads_path,
    }
    known = {"pathSeparator": os.sep, "/": os.sep, **values}
    return _REFERENCE.sub(
        lambda m: str(folders[m[1]]()) if m[1] in folders else known.get(m[1], m[0]), text
    )


def apply_settings(launch: JsonObject, folder: Path, settings: dict[str, list[str]]) -> JsonObject:
    """The entry that runs. A setting with no value leaves no placeholder behind."""
    values = {f"user_config.{key}": ",".join(texts) for key, texts in settings.items()}
    values["__dirname"] = str(folder)
    args: list[str] = []
    for before, argument in zip(["", *launch["args"]], launch["args"], strict=False):
        if whole := SETTING.fullmatch(argument):
            # After an option, a missing value would make it take the next argument.
            args += settings[whole[1]] or ([""] if re.fullmatch("-[^=]*", before) else [])
        else:
            args.append(fill_in(argument, values))
    env = {
        name: fill_in(value, values)
        for name, value in launch["env"].items()
        if not (whole := SETTING.fullmatch(value)) or settings[whole[1]]
    }
    command = fill_in(launch["command"], values)
    return {"command": command, "args": args, "env": env, "cwd": str(folder)}
