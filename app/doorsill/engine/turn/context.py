"""The model, instructions, tools and limits for one turn, fixed when it starts."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, NamedTuple

from doorsill.claude.models import Traits
from doorsill.core.errors import DoorsillError
from doorsill.core.messages.base import handles
from doorsill.core.messages.chats import ChatOptions, WarmUp
from doorsill.core.messages.settings import Settings
from doorsill.core.paths import RESOURCES
from doorsill.engine.account import Accounts
from doorsill.engine.calls.offered import ToolOffers
from doorsill.engine.projects.briefing import ProjectContext, ProjectContexts
from doorsill.engine.settings import CurrentSettings
from doorsill.engine.skills.in_chat import ChatSkills, SkillContexts
from doorsill.storage.chats import ChatStore
from doorsill.storage.refused_features import RefusedFeatures

if TYPE_CHECKING:
    from doorsill.claude.client import Client


class TurnContext(NamedTuple):
    """Consent is not in here: rules and tool switches are read at each request or call."""

    chat: str
    client: "Client"
    traits: Traits
    instructions: str  # the system prompt, for a chat that has none yet
    tools: ToolOffers
    settings: Settings  # the effort, and the limits on rounds and spending
    refused: RefusedFeatures  # It grows during the turn.
    project: ProjectContext
    skills: ChatSkills


@dataclass
class ContextResolver:
    """The one place where the settings and a chat's own choices are combined for a turn."""

    settings: CurrentSettings
    accounts: Accounts
    chats: ChatStore
    tools: ToolOffers
    projects: ProjectContexts
    skills: SkillContexts

    async def resolve(self, chat: str, model: str) -> TurnContext:
        """Raises `ConfigError` if there is no key, or if the settings rule the model out."""
        model = self.settings.policy.model() or model
        settings, traits = self.settings.current(), await self.accounts.models.traits(model, chat)
        own = (RESOURCES / "system-prompt.txt").read_text("utf-8").format(day=date.today())
        instructions = f"{own}\n{settings.system_prompt}".strip()
        client = await self.accounts.client()
        refused = self.accounts.models.refused(self.accounts.settings.route())
        project = await self.projects.resolve(chat)
        instructions += project.system_part
        if for_this_chat := self.chats.options(chat).instructions:
            instructions += f"\n\n{for_this_chat}"
        skills = await self.skills.resolve(chat, project)
        tools = self.tools.for_chat(chat, skills.select, project.select)
        return TurnContext(
            chat, client, traits, instructions, tools, settings, refused, project, skills
        )

    @handles(WarmUp)
    async def warm_up(self, _: WarmUp) -> None:
        with suppress(DoorsillError):  # The turn itself will say what is wrong.
            await self.accounts.client()
        self.tools.offers(ChatOptions())
        await self.skills.warm_up()
