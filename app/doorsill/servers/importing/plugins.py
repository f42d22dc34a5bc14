"""The servers and skills of a plugin's folder: Agent Plugins, Claude Code's and Gemini CLI's."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from doorsill.core.errors import ConfigError
from doorsill.core.formats.config_text import naming, parse_json, quoted, read_text
from doorsill.core.language import tr
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.server_setup import Imported
from doorsill.core.messages.skills import SKILL_FILE
from doorsill.core.text import visible
from doorsill.servers.config.variables import DOLLAR, map_texts
from doorsill.servers.importing.files import import_document
from doorsill.servers.importing.references import Syntax
from doorsill.servers.importing.shapes import listed_servers
from doorsill.servers.json_values import as_list, as_table, part

_GEMINI = "gemini-extension.json"
_MANIFESTS = (
    *(f".{host}-plugin/plugin.json" for host in ("claude", "codex", "cursor")),
    ".github/plugin/plugin.json",
    "plugin.json",
    _GEMINI,
)
_SERVER_FILES = (".mcp.json", "mcp.json")
_NEUTRAL_KEYS = ("type", "command", "args", "env", "cwd", "url", "headers")
_NOT_READ = ("hooks", "agents", "commands")
_PLACE = re.compile(r"\$\{(?:(?:[A-Z]+_)?PLUGIN_(ROOT|DATA)|extensionPath)\}")


def plugin_at(path: Path) -> Path | None:
    """The plugin's folder, given that folder, its manifest or its list of servers."""
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir can raise)
        return path.resolve()
    for name in (*_MANIFESTS, *_SERVER_FILES):
        if path.match(name) and _manifest_in(root := path.resolve().parents[name.count("/")]):
            return root
    return None


def import_plugin(root: Path, data: Path, environ: Mapping[str, str] = os.environ) -> Imported:
    """A plugin's servers stay where they are, and may keep files in a folder below `data`."""
    manifest_name = _manifest_in(root)
    manifest = _read(root, manifest_name) if manifest_name else {}
    servers = _servers(root, manifest)
    skills = _skills(root, manifest)
    if not (manifest_name or servers or skills):
        raise ConfigError(
            tr(
                "{root} is not a plugin: it has no plugin.json, {file}, .mcp.json or skills. "
                "Choose one plugin's own folder, or a file.",
                root=root,
                file=_GEMINI,
            )
        )
    own = re.sub(r"[^\w-]+", "-", part(manifest, "name", str) or root.name)[:64]
    places = {"ROOT": root, "DATA": data / "plugin-data" / own}
    is_neutral = manifest_name == "plugin.json" and "agent-plugins" in str(manifest.get("$schema"))
    settings = {
        part(each, "envVar", str): part(each, "description", str) or part(each, "name", str)
        for each in part(manifest, "settings", list)
        if re.fullmatch(r"[A-Za-z_]\w*", part(each, "envVar", str), re.ASCII)
    }
    entries, problems = {}, {}
    for name, raw in servers.items():
        try:
            with naming(name):
                entries[name] = _placed(raw, places, settings, is_neutral=is_neutral)
                _exclude_tools(name, entries[name], manifest)
        except ConfigError as error:
            problems[name] = str(error)
    syntax: Syntax = "none" if is_neutral else "gemini" if manifest_name == _GEMINI else "usual"
    imported = import_document({"mcpServers": entries}, environ, syntax=syntax)
    drafts = tuple(
        replace(d, needs={v: visible(settings.get(v) or words) for v, words in d.needs.items()})
        for d in imported.drafts
    )
    notes = list(imported.left_behind)
    if unread := [name for name in _NOT_READ if name in manifest or (root / name).is_dir()]:
        notes.append(
            tr("These parts of the plugin were left behind: {names}.", names=", ".join(unread))
        )
    if any("command" in draft.entry for draft in drafts):
        notes.append(
            tr("The plugin's servers run from its folder, so leave the folder where it is.")
        )
    return Imported(drafts, problems | imported.problems, tuple(notes), skills)


def _manifest_in(root: Path) -> str:
    return next((name for name in _MANIFESTS if os.path.isfile(root / name)), "")  # noqa: PTH113


def _inside(root: Path, name: str) -> Path:
    if not (path := (root / name).resolve()).is_relative_to(root):
        raise ConfigError(
            tr("{name} leads out of the plugin's folder. Tell its maker.", name=quoted(name))
        )
    return path


def _read(root: Path, name: str) -> JsonObject:
    with naming(root / name):
        return parse_json(read_text(_inside(root, name)))


def _servers(root: Path, manifest: JsonObject) -> JsonObject:
    """A manifest holds its servers, or names the files that do."""
    servers: JsonObject = {}
    for source in (*_SERVER_FILES, *as_list(manifest.get("mcpServers") or [])):
        document = _read(root, source) if isinstance(source, str) else as_table(source)
        if not document.keys() & {"mcpServers", "servers", "mcp_servers"}:
            document = {"mcpServers": {k: v for k, v in document.items() if k != "$schema"}}
        with naming(root):
            servers |= {name: raw for name, raw, _ in listed_servers(document)}
    return servers


def _skills(root: Path, manifest: JsonObject) -> tuple[str, ...]:
    named = (name for name in as_list(manifest.get("skills") or []) if isinstance(name, str))
    folders = [_inside(root, name) for name in ("skills", *named)]
    files = (f for each in folders for at in ("", "*/") for f in each.glob(f"{at}{SKILL_FILE}"))
    return tuple(sorted({str(f.parent) for f in files if f.resolve().is_relative_to(root)}))


def _exclude_tools(name: str, entry: Any, manifest: JsonObject) -> None:
    """A Gemini extension's own list is for all of its servers, and may put one's name first."""
    tools = (tool for tool in as_list(manifest.get("excludeTools") or []) if isinstance(tool, str))
    off = [re.sub(rf"\A({re.escape(name)}__|mcp_{re.escape(name)}_)", "", tool) for tool in tools]
    if off and isinstance(entry, dict):
        entry["excludeTools"] = [*as_list(entry.get("excludeTools") or []), *off]


def _placed(
    raw: Any, places: dict[str, Path], settings: dict[str, str], *, is_neutral: bool
) -> Any:
    """The entry with the plugin's folders filled in."""
    if not isinstance(raw, dict):
        return raw

    def fill(text: str) -> str:
        text = _PLACE.sub(lambda found: str(places[found[1] or "ROOT"]), text)
        # Agent Plugins expand nothing else, so such a plugin cannot read your variables.
        return re.sub(r"\$(?=\{)|\A\$", DOLLAR, text) if is_neutral else text

    entry = map_texts({k: v for k, v in raw.items() if k in _NEUTRAL_KEYS or not is_neutral}, fill)
    if not isinstance(command := entry.get("command"), str):
        return entry
    root = places["ROOT"]
    if command.startswith(("./", "../")):
        entry["command"] = [str(_inside(root, command))]
    if isinstance(cwd := entry.get("cwd", "."), str) and cwd.startswith("."):
        entry["cwd"] = str(_inside(root, cwd))
    used = [kind for kind in places if is_neutral or f"PLUGIN_{kind}" in str(raw)]
    prefix = "PLUGIN" if is_neutral else "CLAUDE_PLUGIN"
    env = {f"{prefix}_{kind}": str(places[kind]) for kind in used}
    if isinstance(given := entry.get("env") or {}, dict):
        entry["env"] = {name: f"${{{name}}}" for name in settings} | given | env
    return entry
