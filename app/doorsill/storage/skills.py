"""The switches of skills, the approvals of servers' skills, and the skills that a chat has used."""

from typing import NamedTuple

from msgspec.json import decode

from doorsill.core.messages.base import JsonObject
from doorsill.storage.database import Store, as_json


class LoadedSkill(NamedTuple):
    """A server's skill that Claude has read in a chat."""

    server: str
    uri: str
    name: str


class SkillStore(Store):
    def switches(self, project: str) -> dict[str, bool]:
        query = "SELECT name, is_on FROM skill_switches WHERE project IN ('', ?) ORDER BY project"
        return {name: bool(is_on) for name, is_on in self._db.rows(query, project)}

    def switch(self, name: str, on: bool, project: str = "") -> None:
        self._db.write("INSERT OR REPLACE INTO skill_switches VALUES (?, ?, ?)", project, name, on)

    def copy_switches(self, old: str, new: str) -> None:
        """Copy a skill's switches. The old name keeps them too, for any other skill of it."""
        self._db.write(
            """INSERT OR REPLACE INTO skill_switches
               SELECT project, ?2, is_on FROM skill_switches WHERE name = ?1""",
            old,
            new,
        )

    def forget(self, name: str) -> None:
        self._db.write("DELETE FROM skill_switches WHERE name = ?", name)

    def rename_server(self, old: str, new: str) -> None:
        """Switches and loaded skills follow. Approvals do not, as no grant does."""
        with self._db.transaction():
            self._db.write(
                """UPDATE OR REPLACE skill_switches SET name = ?2 || substr(name, length(?1) + 1)
                   WHERE instr(name, ?1 || ':') = 1""",
                old,
                new,
            )
            self._db.write(
                """UPDATE OR REPLACE chat_skills
                   SET server = ?2, name = ?2 || substr(name, length(?1) + 1) WHERE server = ?1""",
                old,
                new,
            )

    def withdraw_all(self, server: str) -> None:
        self._db.write("DELETE FROM skill_approvals WHERE server = ?", server)

    def approved_digest(self, server: str, uri: str) -> str:
        query = "SELECT digest FROM skill_approvals WHERE server = ? AND uri = ?"
        return next((digest for (digest,) in self._db.rows(query, server, uri)), "")

    def approve(self, server: str, uri: str, digest: str) -> None:
        statement = "INSERT OR REPLACE INTO skill_approvals VALUES (?, ?, ?)"
        self._db.write(statement, server, uri, digest)

    def withdraw(self, server: str, uri: str) -> None:
        self._db.write("DELETE FROM skill_approvals WHERE server = ? AND uri = ?", server, uri)

    def note_pick(self, chat: str, location: str, name: str) -> None:
        statement = "INSERT OR IGNORE INTO chat_skills VALUES (?, '', ?, ?, '')"
        self._db.write(statement, chat, location, name)

    def was_picked(self, chat: str, name: str) -> bool:
        query = "SELECT 1 FROM chat_skills WHERE chat = ? AND server = '' AND name = ?"
        return bool(self._db.rows(query, chat, name))

    def hold(self, chat: str, skill: LoadedSkill, entry: JsonObject) -> None:
        """Keep the entry that a skill was loaded from, for as long as the chat exists."""
        statement = "INSERT OR REPLACE INTO chat_skills VALUES (?, ?, ?, ?, ?)"
        self._db.write(statement, chat, *skill, as_json(entry))

    def held_entry(self, chat: str, server: str, uri: str) -> JsonObject | None:
        query = "SELECT entry FROM chat_skills WHERE chat = ? AND server = ? AND location = ?"
        rows = self._db.rows(query, chat, server, uri)
        return decode(rows[0][0], type=JsonObject) if rows else None

    def loaded_in(self, chat: str) -> list[LoadedSkill]:
        query = "SELECT server, location, name FROM chat_skills WHERE chat = ? AND server != ''"
        return [LoadedSkill(*row) for row in self._db.rows(query, chat)]
