"""The keys and folders that a backup's setup needs, and that this computer lacks."""

import os.path
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path, PureWindowsPath
from urllib.parse import urlsplit

from doorsill.backup.config_files import usable_entries
from doorsill.claude.routes.choice import route_of
from doorsill.core.errors import ConfigError
from doorsill.core.language import tr
from doorsill.core.paths import Home
from doorsill.engine.account import KEY_NAME, header_variables, key_scope
from doorsill.engine.servers.callbacks import secrets_scope
from doorsill.servers.config.secrets import token_folder
from doorsill.servers.config.variables import GENERATED_REFERENCE, at_home, names_read, names_unset
from doorsill.storage.database import Database
from doorsill.storage.projects import ProjectStore
from doorsill.storage.rules import RuleStore
from doorsill.storage.secrets import Secrets
from doorsill.storage.servers_file import ServersFile
from doorsill.storage.settings_file import read_settings


async def missing_keys(unpacked: Home, home: Home, variables: Collection[str]) -> list[str]:
    """On the computer that made the backup, the keyring still has them."""
    secrets, found = Secrets(home), []
    try:
        route = route_of(read_settings(unpacked.settings))
        scope = key_scope(route)
        has_key = {*route.key_variables} & {*variables} or await secrets.get(scope, KEY_NAME)
        if route.needs_key and not has_key:
            found.append(tr("Enter your API key again, under File > API key."))
        address = urlsplit(route.address)
        if address.username and not address.password:
            found.append(tr("Put the password back into the API address, in Settings."))
        for header, value in route.headers.items():
            names = header_variables({header: value}).difference(variables)
            if not all([await secrets.get(scope, name) for name in names]):
                found.append(
                    tr("Enter the custom header {header} again, in Settings.", header=header)
                )
    except ConfigError as error:
        found.append(str(error).replace(str(unpacked.config), str(home.config)))
    try:
        ServersFile(unpacked.servers).read()
    except ConfigError as error:
        found.append(str(error).replace(str(unpacked.config), str(home.config)))
    for server, entry in usable_entries(unpacked).items():
        values = {n: await secrets.get(secrets_scope(server), n) for n in names_read(entry)}
        values |= dict.fromkeys(variables, "set")
        if unset := names_unset(entry, values.get):
            labels = ", ".join(GENERATED_REFERENCE.sub(r"\g<label>", f"${{{n}}}") for n in unset)
            found.append(
                tr(
                    "The server {server} needs a value for {labels}. Enter it in that server's "
                    "settings.",
                    server=server,
                    labels=re.sub("[${}]", "", labels),
                )
            )
    return found


def missing_sign_ins(servers: Iterable[str], home: Home) -> Iterator[str]:
    for server in servers:
        if not token_folder(home.data, server).exists():
            yield tr("Sign in to the server {server} again, on its page.", server=server)


def missing_folders(unpacked: Home, database: Database, arriving: Iterable[Path]) -> Iterator[str]:
    """`arriving` are the files that the restore is about to bring."""
    coming = {place for path in arriving for place in (path, *path.parents)}

    def is_missing(path: str) -> bool:
        is_path = path.startswith(("/", "~/")) or PureWindowsPath(path).is_absolute()
        place = Path(at_home(path))
        return is_path and "${" not in path and place not in coming and not os.path.exists(place)  # noqa: PTH110

    for server, entry in usable_entries(unpacked).items():
        paths = (entry.command, *entry.args, *entry.env.values(), entry.cwd, *entry.roots)
        for path in filter(is_missing, dict.fromkeys(paths)):
            yield tr(
                "The server {server} uses {path}, which this computer does not have.",
                server=server,
                path=path,
            )
    for project in ProjectStore(database).all():
        if is_missing(project.folder):
            yield (
                tr(
                    "The project {project} uses the folder {folder}, which this computer does not "
                    "have.",
                    project=project.name,
                    folder=project.folder,
                )
            )
    lasting = (rule for rule in RuleStore(database).all() if not rule.chat)
    named = (item.value for rule in lasting for item in rule.conditions if item.kind == "under")
    for folder in filter(is_missing, dict.fromkeys(named)):
        yield tr(
            "A permission names the folder {folder}, which this computer does not have.",
            folder=folder,
        )
