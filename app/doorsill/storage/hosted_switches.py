"""Each chat's switches for the tools that Anthropic runs. An unset switch follows the default."""

from doorsill.core.messages.rules import HOSTED_TOOLS, HostedToolUse
from doorsill.core.messages.settings import Settings
from doorsill.storage.database import Store

_OPTIONS = "coalesce(nullif(options, ''), '{}')"  # English


class HostedSwitches(Store):
    def follow_default(self, tool: str, on: bool) -> None:
        """A default that was switched on reaches only new chats. Switched off, it reaches all."""
        flag = f"on-by-default/{tool}"
        if on == self._db.has_flag(flag):
            return
        with self._db.transaction():
            if not on:
                self._db.write("DELETE FROM flags WHERE name = ?", flag)
                self.switch_off_everywhere(tool)
            elif self._db.write("INSERT OR IGNORE INTO flags VALUES (?)", flag).rowcount:
                self._db.write(
                    f"UPDATE chats SET options = json_insert({_OPTIONS}, ?, json('false'))",
                    _path(tool),
                )

    def switch_off_everywhere(self, tool: str) -> None:
        self._db.write(
            f"""UPDATE chats SET options = json_set(options, ?1, json('false'))
                WHERE json_extract({_OPTIONS}, ?1)""",
            _path(tool),
        )

    def in_use(self, settings: Settings, denied: list[str]) -> list[HostedToolUse]:
        """The tools that are on by default or in some chat, without the denied ones."""
        defaults = {name: getattr(settings, name).enabled for name in HOSTED_TOOLS}
        uses = (HostedToolUse(name, on, self.count_on(name, on)) for name, on in defaults.items())
        return [use for use in uses if use.name not in denied and (use.by_default or use.chats)]

    def count_on(self, tool: str, default: bool) -> int:
        query = f"SELECT count(*) FROM chats WHERE coalesce(json_extract({_OPTIONS}, ?), ?)"
        return int(self._db.rows(query, _path(tool), default)[0][0])


def _path(tool: str) -> str:
    return f"$.server_tools.{tool}"
