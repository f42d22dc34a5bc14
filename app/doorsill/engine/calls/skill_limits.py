"""What asks in a chat where Claude has read a server's skill, as the skills extension demands."""

import posixpath
from urllib.parse import unquote

from doorsill.claude.own_tools import LOAD_SKILL
from doorsill.consent.analysis import CallAnalysis
from doorsill.core.errors import ConfigError
from doorsill.core.language import tr
from doorsill.core.messages.calls import Call
from doorsill.core.messages.resources import READ_RESOURCE
from doorsill.core.messages.rules import WhyAsked
from doorsill.core.messages.skills import SKILL_FILE
from doorsill.storage.skills import SkillStore


class SkillLimits:
    """Doorsill cannot tell which calls a skill caused, so these hold for the rest of the chat."""

    def __init__(self, store: SkillStore) -> None:
        self._store = store

    def reasons(self, call: Call, analysis: CallAnalysis) -> list[WhyAsked]:
        # A server at an address counts too, since it may well be on this computer.
        runs_code = bool(analysis.commands) or analysis.effect == "run"
        if not (runs_code or call.tool == READ_RESOURCE):
            return []
        loaded = self._store.loaded_in(call.chat or "")
        if runs_code:
            return [WhyAsked("skill_runs_code", skill.name) for skill in loaded]
        others = (skill for skill in loaded if skill.server != call.server)
        return [WhyAsked("skill_reads_elsewhere", skill.name) for skill in others]

    def check_read(self, call: Call) -> None:
        """A loaded skill's files must be verified, which an ordinary read would not do."""
        if call.tool != READ_RESOURCE or call.origin.kind == "user":
            return
        uri = _plain(call.arguments["uri"])
        for skill in self._store.loaded_in(call.chat or ""):
            root = _plain(skill.uri).removesuffix(SKILL_FILE.casefold())
            if skill.server == call.server and uri.startswith(root):
                raise ConfigError(
                    tr(
                        "That file belongs to the skill {skill}. Read it with {tool}.",
                        skill=skill.name,
                        tool=LOAD_SKILL["name"],
                    )
                )


def _plain(uri: str) -> str:
    return posixpath.normpath(unquote(uri)).casefold()
