"""Finding the skills in a folder of skills: Doorsill's own, another program's or a project's."""

import logging
import os
from pathlib import Path

from doorsill.core.errors import ConfigError
from doorsill.core.files import change_stamp
from doorsill.core.language import marked
from doorsill.core.messages.skills import SKILL_FILE, Skill, SkillKind
from doorsill.core.text import scrub
from doorsill.skills.files import instructions_name, read_instructions
from doorsill.skills.front_matter import read_front_matter

log = logging.getLogger(__name__)

# Each of these keeps its skills in ~/.NAME/skills.
# English: these are the names of products.
PROGRAMS = {
    "agents": marked("Shared agent skills"),
    "claude": "Claude Code",
    "codex": "Codex",
    "copilot": "GitHub Copilot",
    "cursor": "Cursor",
    "gemini": "Gemini CLI",
}


def program_folder(name: str) -> Path:
    return Path.home() / f".{name}" / "skills"


def folders_in(parent: Path) -> list[str]:
    """The entries that may be skills. A missing or unreadable folder has none."""
    try:
        with os.scandir(parent) as entries:
            return sorted(entry.path for entry in entries if not entry.name.startswith("."))
    except FileNotFoundError:
        return []
    except OSError as error:
        log.info("A folder of skills cannot be read: %s", error)
        return []


def describe(folder: Path, kind: SkillKind, origin: str, text: str | None = None) -> Skill:
    """A skill that cannot be used comes with its `problem`."""
    location = scrub(str(folder))
    try:
        text = read_instructions(folder) if text is None else text
        name, description, manual, warning = read_front_matter(text, folder.name)
    except ConfigError as error:
        return Skill(scrub(folder.name), "", kind, origin, location, problem=str(error))
    return Skill(name, description, kind, origin, location, manual, warning=warning)


class SkillScanner:
    """Lists folders before each turn, so it reads only the skills that have changed."""

    def __init__(self) -> None:
        self._known: dict[tuple[Path, str], dict[str, tuple[object, Skill]]] = {}

    def scan(self, parent: Path, kind: SkillKind, origin: str) -> list[Skill]:
        before, now = self._known.get((parent, origin), {}), {}
        for folder in folders_in(parent):
            stamp = change_stamp(f"{folder}/{SKILL_FILE}")
            if not stamp and (name := instructions_name(folder)):
                stamp = change_stamp(f"{folder}/{name}")
            if folder in before and before[folder][0] == stamp:
                now[folder] = before[folder]
            elif stamp:
                now[folder] = stamp, describe(Path(folder), kind, origin)
        self._known[parent, origin] = now
        return [skill for _, skill in now.values()]
