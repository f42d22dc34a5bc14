"""Making the paths in an unpacked backup follow the user's folder and Doorsill's own."""

import re
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from doorsill.backup.contents import BackupManifest
from doorsill.core.errors import ConfigError
from doorsill.core.paths import Home
from doorsill.servers.config.variables import map_texts, with_portable_paths
from doorsill.storage.database import Database
from doorsill.storage.rules import RuleStore
from doorsill.storage.servers_file import ServersFile


class Relocation:
    """Rewrites paths from where a backup's folders were to where they are now."""

    def __init__(self, manifest: BackupManifest, home: Home) -> None:
        self._moves = {
            manifest.user_folder: Path.home(),
            manifest.config_folder: home.config,
            manifest.data_folder: home.data,
        }
        # The longest comes first, since Doorsill's folders are usually inside the user's.
        old = sorted((path for path in self._moves if len(path) > 3), key=len, reverse=True)
        either_slash = (re.escape(path).replace(r"\\", r"[/\\]") for path in old)
        # A path may follow an option, or be one of a list.
        self._pattern = re.compile(
            rf"""(?<![^\s=:;,"'])({"|".join(either_slash) or "(?!)"})(?![^/\\:;,"'])([^:;,"']*)"""
        )

    def of_text(self, text: str) -> str:
        def moved(found: re.Match[str]) -> str:
            old = found[1] if found[1] in self._moves else found[1].replace("/", "\\")
            if str(new := self._moves[old]) == old:
                return found[0]
            rest = found[2].replace("\\", "/") if "\\" in old else found[2]
            return str(new / rest.lstrip("/"))

        return self._pattern.sub(moved, text)

    def apply_to_servers(self, path: Path) -> None:
        """An entry that needs no change stays as it is, and so keeps its grants."""
        file = ServersFile(path)
        with suppress(ConfigError):  # The restore reports a file that does not parse.
            for name in file.read():
                with suppress(ConfigError):
                    if (entry := map_texts(raw := file.raw(name), self.of_text)) != raw:
                        file.replace(name, name, with_portable_paths(entry))

    def apply_to_rules(self, database: Database) -> None:
        rules = RuleStore(database)
        for rule in rules.all():
            conditions = tuple(
                replace(item, value=self.of_text(item.value), resolved=self.of_text(item.resolved))
                for item in rule.conditions
            )
            if conditions != rule.conditions:
                rules.save(replace(rule, conditions=conditions), rules.pinned(rule.id))
