"""Stored rules. They are read at each decision, so every engine sees a withdrawal at once."""

import os.path
import time
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

from msgspec import to_builtins
from msgspec.json import Decoder
from msgspec.structs import replace

from doorsill.core.errors import ConfigError
from doorsill.core.formats.rule_words import rule_words
from doorsill.core.language import tr
from doorsill.core.messages.rules import Condition, Rule
from doorsill.core.paths import portable_path
from doorsill.storage.audit import AuditLog
from doorsill.storage.database import Store, as_json
from doorsill.storage.format_2 import FORMAT_1_DIGEST

_CONDITIONS = Decoder(tuple[Condition, ...])
_COLUMNS = "access, r.project, r.id, effect, r.server, r.tool, conditions, source, chat"  # English
# A rule of another project is never read for a decision. The value is the chat's id.
_IN_PROJECT = "(r.project IS NULL OR r.project = (SELECT project FROM chats WHERE id = ?))"

# The server, the tool, the digest, and the digested definition as readable text.
PinRow = tuple[str, str, str, str]


class RuleStore(Store):
    """Rules and their pins. Each change goes to the audit log in the same transaction."""

    def all(self) -> list[Rule]:
        rows = self._db.rows(
            f"""SELECT {_COLUMNS}, coalesce(title, ''), r.created, last_used, coalesce(p.name, '')
                FROM rules r LEFT JOIN chats ON chats.id = r.chat
                LEFT JOIN projects p ON p.id = r.project ORDER BY r.id"""
        )
        return [self._with_tools(replace(_rule(row[:-1]), project_name=row[-1])) for row in rows]

    def get(self, number: int) -> Rule:
        for row in self._db.rows(f"SELECT {_COLUMNS} FROM rules r WHERE id = ?", number):
            return self._with_tools(_rule(row))
        raise ConfigError(
            tr("There is no rule {number}. “doorsill rules list” shows the ids.", number=number)
        )

    def about(self, server: str, tool: str, chat: str | None = None) -> list[Rule]:
        """The rules that may concern a tool, without those of projects that the chat is not in."""
        rows = self._db.rows(
            f"""SELECT {_COLUMNS} FROM rules r
                WHERE (server = ? OR instr(server, '*')) AND (tool = ? OR instr(tool, '*'))
                  AND {_IN_PROJECT}""",
            server,
            tool,
            chat,
        )
        return _rules(rows)

    def grants_in(self, chat: str | None) -> list[Rule]:
        """The allow rules that count in a chat, for any server."""
        query = f"""SELECT {_COLUMNS} FROM rules r
                    WHERE effect = 'allow' AND (chat IS NULL OR chat = ?) AND {_IN_PROJECT}
                    ORDER BY id"""
        return _rules(self._db.rows(query, chat, chat))

    def digests(self, server: str, tool: str) -> dict[int, str]:
        query = "SELECT rule, digest FROM pins WHERE server = ? AND tool = ?"
        return dict(self._db.rows(query, server, tool))

    def allow_pins(self, server: str, chat: str | None) -> list[tuple[Rule, PinRow]]:
        """Every pin that an allow rule has on a server, oldest rule first."""
        rows = self._db.rows(
            f"""SELECT {_COLUMNS}, p.server, p.tool, digest, shown
                FROM pins p JOIN rules r ON r.id = p.rule
                WHERE p.server = ? AND effect = 'allow' AND {_IN_PROJECT} ORDER BY r.id""",
            server,
            chat,
        )
        return [(_rule(row[:-4]), row[-4:]) for row in rows]

    def format_1_digests(self, server: str) -> list[tuple[str, str]]:
        """The tool and digest of each pin that is still as Doorsill 0.1.0 made it."""
        query = "SELECT DISTINCT tool, digest FROM pins WHERE server = ? AND digest GLOB ?"
        rows = self._db.rows(query, server, f"{FORMAT_1_DIGEST}*")
        return [(tool, digest.removeprefix(FORMAT_1_DIGEST)) for tool, digest in rows]

    def replace_format_1_pins(self, replacements: Iterable[tuple[str, PinRow]]) -> None:
        """Each pair is an old digest and its new pin. No rule changes, so none is logged."""
        query = (
            "UPDATE pins SET digest = ?3, shown = ?4 WHERE (server, tool, digest) = (?1, ?2, ?5)"
        )
        for digest, pin in replacements:
            self._db.write(query, *pin, FORMAT_1_DIGEST + digest)

    def pinned(self, rule: int) -> list[PinRow]:
        return self._db.rows("SELECT server, tool, digest, shown FROM pins WHERE rule = ?", rule)

    def save(self, rule: Rule, pins: Iterable[PinRow] = ()) -> Rule:
        """Add a rule, or replace the one with its id. An equal rule is not stored twice."""
        columns: dict[str, str | None] = {
            "effect": rule.effect,
            "server": rule.server,
            "tool": rule.tool,
            "conditions": as_json(list(map(_portable, rule.conditions))),
            "source": rule.source,
            "access": rule.access,
            "project": rule.project or None,
        }
        same = " AND ".join(f"{column} IS ?" for column in (*columns, "chat"))
        with self._db.transaction():
            equal_rules = self._db.rows(
                f"SELECT id FROM rules WHERE {same}", *columns.values(), rule.chat
            )
            if number := rule.id:
                self._record(self.get(number), "replaced")
                self._db.write("DELETE FROM pins WHERE rule = ?", number)
                self._db.update("rules", number, chat=rule.chat, **columns)
            elif equal_rules:
                number = equal_rules[0][0]
            else:
                number = self._db.insert("rules", chat=rule.chat, created=time.time(), **columns)
            return self.pin(number, pins, "added")

    def pin(self, number: int, pins: Iterable[PinRow], outcome: str = "renewed") -> Rule:
        with self._db.transaction():
            rule = self.get(number)
            for pin in pins:
                self._db.write("INSERT OR REPLACE INTO pins VALUES (?, ?, ?, ?, ?)", number, *pin)
            rule = self._with_tools(rule)
            self._record(rule, outcome)
        return rule

    def make_portable(self) -> None:
        """Store each rule's folders as `save` does. No rule changes, so none is logged."""
        with self._db.transaction():
            for rule in self.all():
                if (conditions := tuple(map(_portable, rule.conditions))) != rule.conditions:
                    self._db.update("rules", rule.id, conditions=as_json(conditions))

    def mark_used(self, number: int) -> None:
        self._db.update("rules", number, last_used=time.time())

    def remove(self, number: int) -> None:
        with self._db.transaction():
            self._record(self.get(number), "withdrawn")
            self._db.write("DELETE FROM rules WHERE id = ?", number)

    def remove_grants(self, server: str) -> None:
        """Delete a server's rules, except those that restrict it."""
        query = """SELECT id FROM rules
                   WHERE effect NOT IN ('deny', 'ask', 'review') AND ? IN (server, source)"""
        with self._db.transaction():
            for (number,) in self._db.rows(query, server):
                self.remove(number)
            self._db.write("DELETE FROM pins WHERE server = ?", server)

    def _with_tools(self, rule: Rule) -> Rule:
        if rule.effect != "allow" or "*" not in rule.tool:
            return rule
        query = "SELECT DISTINCT tool FROM pins WHERE rule = ? ORDER BY tool"
        return replace(rule, tools=tuple(tool for (tool,) in self._db.rows(query, rule.id)))

    def _record(self, rule: Rule, outcome: str) -> None:
        # With the definition, a front end can put the rule into words in its own language.
        bare = replace(rule, chat_title="", project_name="", created=0, last_used=None)
        # Masking does not look inside a struct.
        about = {"id": rule.id, "rule": rule_words(rule), "definition": to_builtins(bare)}
        AuditLog(self._db).record(
            "rule",
            rule.server,
            rule.tool,
            about,
            decided_by="user",
            chat=rule.chat,
            outcome=outcome,
        )


def _portable(item: Condition) -> Condition:
    """A folder under the home folder is stored with `~`, so that its rule follows a move."""
    value, resolved = portable_path(item.value), portable_path(item.resolved)
    stored = replace(item, value=value, resolved=resolved)
    is_inside = value != item.value and resolved != item.resolved
    return stored if is_inside and _in_full(stored, str(Path.home())) == item else item


def _in_full(item: Condition, home: str) -> Condition:
    """A `~` that the user typed stays, and then `resolved` has none."""
    if not item.resolved.startswith("~"):
        return item
    value, resolved = (str(Path(home, path[2:])) for path in (item.value, item.resolved))
    return replace(item, value=value, resolved=resolved)


def _rule(row: Any) -> Rule:
    return _rules([row])[0]


def _rules(rows: Iterable[Any]) -> list[Rule]:
    home = os.path.expanduser("~")  # noqa: PTH111 (Path.home is slower)
    return [_decoded(row, home) for row in rows]


@lru_cache(maxsize=4096)
def _decoded(row: Any, home: str) -> Rule:
    conditions = tuple(_in_full(item, home) for item in _CONDITIONS.decode(row[6]))
    rule = Rule(*row[2:6], conditions, *row[7:])  # type: ignore[call-arg]
    return replace(rule, access=row[0], project=row[1] or "")
