"""Preparing the request for a branch's next reply, and repairing it if the API refuses it."""

import asyncio
from functools import partial
from typing import NamedTuple

from msgspec.json import decode
from msgspec.structs import replace

from doorsill.claude import containers, error_texts, request
from doorsill.claude.failures import ApiFailure
from doorsill.claude.hosted_tools import is_on
from doorsill.claude.overflow import check_prompt, overflow_of
from doorsill.claude.recovery import Repair, plainer, repairs_for
from doorsill.claude.request import FOLD_TOOLS, ApiRequest, ToolState
from doorsill.claude.results import text_block
from doorsill.claude.summary import summarise
from doorsill.claude.tool_schemas import OfferedTool
from doorsill.core.formats.account_words import feature_list, not_offered
from doorsill.core.formats.history import Setup, StepMetadata
from doorsill.core.formats.spending_words import assumed_price
from doorsill.core.language import marked, tr
from doorsill.core.messages.account import Feature
from doorsill.core.messages.chats import ChatOptions, Notice
from doorsill.core.text import one_line
from doorsill.engine.turn.branch import Branch, Draft
from doorsill.engine.turn.context import TurnContext
from doorsill.engine.turn.pdf_texts import with_pdfs_as_text
from doorsill.engine.turn.shorten import Sections, Shortener
from doorsill.engine.turn.stream import Sender

_NEW_CONTAINER = Notice(
    marked(
        "Code now runs in a new container. It has your attached files, but none that code made "
        "before."
    )
)
# English: Claude reads this.
_NEW_CONTAINER_NOTE = text_block(
    "[Code now runs in a new container. Files that code made earlier are not in it.]"
)
_REFUSED = marked(
    "Your provider refused a feature for {model}, so Doorsill now goes without: {features}. It "
    "said: {said}"
)
_REFUSED_WITHOUT_REASON = marked(
    "Your provider refused the request for {model} but took a plainer one, so for the next hour "
    "Doorsill goes without: {features}. It said: {said}"
)
_NO_SKILLS = marked(
    "Your provider refused the document skills, so this chat goes without. It said: {said}"
)
_REFUSED_EARLIER = marked(
    "Claude works without a tool that your provider refused earlier: {features}."
)


class PreparedRequest(NamedTuple):
    """A request, with what must be stored if a reply to it arrives."""

    request: ApiRequest
    metadata: StepMetadata
    drafts: list[Draft]
    offers: dict[str, OfferedTool]  # by the name that Claude knows
    uploads: list[str]  # every file that the container has or is given


class Exchange:
    """The attempts to get one reply. Each `recover` changes what the next `prepare` returns."""

    def __init__(self, context: TurnContext, branch: Branch) -> None:
        self._context = context
        self._branch = branch
        self._shortener = Shortener(branch)
        self._tried: list[Repair] = []
        self._traits = context.traits.without(context.refused.of_model(context.traits.id))
        self._refusals: list[tuple[Repair, str]] = []  # each with the API's words
        earlier = request.last_reply([step for step in branch.steps if step.is_sent])
        self._quirks = list(earlier.quirks)
        self._container = earlier.container
        self._skills = earlier.skills
        self._skills_refusal = ""  # what the API said
        restorable = containers.live_container(self._container)
        self._container_lost = bool(self._container and not restorable)

    async def prepare(self, options: ChatOptions) -> PreparedRequest:
        context, drafts = self._context, self._shortener.drafts()
        live = request.live_steps([*self._branch.steps, *map(Draft.step, drafts)])
        sent = request.sent_steps(live)
        state, setup, pending = ToolState.after(sent), None, request.last_reply(sent).pending
        # The API takes no change after a paused reply, or while one of its own calls waits.
        may_change = sent[-1].role == "user" and not pending
        blocks = []
        if may_change and not drafts and (found := await self._shortener.point_past_compaction()):
            drafts, blocks = [found[0]], [text_block("\n\n".join(found[1]))]
        notices = self._notices(options, state)
        if may_change:
            picked, about_picks = await context.skills.picked(sent)
            blocks, notices = [*blocks, *picked], [*notices, *about_picks]
        # The document skills are fixed when a chat gets code execution.
        wants_skills = context.settings.code_execution.document_skills and not self._skills_refusal
        if "code_execution" not in state.tools:
            self._skills = containers.DOCUMENT_SKILLS if wants_skills else ()
        traits = self._traits.without(["tool_changes"] if FOLD_TOOLS in self._quirks else [])
        has_pointers = bool(blocks) or any(map(request.has_pointers, live))
        offers = context.tools.offers(options, state.tools)
        tools, briefings = context.tools.select(
            offers, options, traits, state, has_pointers=has_pointers
        )
        if may_change:
            instructions = self._branch.database.mask({"text": context.instructions})["text"]
            setup = state.change_to(instructions, tools, briefings)
            state.apply(setup)
        container, container_id, uploads = self._container, None, []
        if "code_execution" in state.tools:
            container = None if self._container_lost else container
            container_id = containers.live_container(container)
            uploads = containers.uploads_in(live)
            blocks += containers.uploads_to_repeat(uploads, sent, container)
            if may_change and self._container_lost:
                blocks.append(_NEW_CONTAINER_NOTE)
                drafts.append(Draft("system", [_NEW_CONTAINER]))
        if may_change and blocks:
            setup = replace(setup or Setup(), blocks=tuple(blocks))
        if not self._traits.uses("documents"):
            sent = await with_pdfs_as_text(sent)
        effort = context.settings.effort
        names = self._skills if "code_execution" in state.tools else ()
        skills = containers.skills_for(names, container)
        built = request.build(sent, setup, self._traits, self._quirks, effort, container_id, skills)
        metadata = StepMetadata(
            setup,
            built.binding,
            tuple(self._quirks),
            pending=pending,
            container=container,
            skills=names,
        )
        drafts += [Draft("system", notices)] if notices else []
        return PreparedRequest(built, metadata, drafts, offers, uploads)

    def accepted(self) -> None:
        """Remember what was left out. Only a reply shows that it really was the cause."""
        for repair, said in self._refusals:
            self._context.refused.add(self._traits.id, repair.without, said, guessed=repair.guessed)

    def _notices(self, options: ChatOptions, state: ToolState) -> list[Notice]:
        """What the user is told of this request: the features left out, and an assumed price."""
        context, route, texts = self._context, self._context.client.route, []
        tools: tuple[Feature, ...] = ("web_search", "web_fetch", "code_execution")
        for name in tools:
            is_news = state.system is None or name in state.tools
            wanted = is_on(name, context.settings, options.server_tools)
            if is_news and wanted and name in route.lacks:
                cause = not_offered(route.provider, [name])
                texts.append(tr("{cause} Claude works without it.", cause=cause))
            elif is_news and wanted and name in context.traits.lacks:
                texts.append(tr(_REFUSED_EARLIER, features=feature_list([name])))
        if self._skills_refusal:
            texts.append(tr(_NO_SKILLS, said=one_line(self._skills_refusal, 200)))
        price = self._traits.price
        if price and price.source == "assumed" and state.system is None:
            texts.append(assumed_price(self._traits.id, price))
        for repair, said in self._refusals:
            text = _REFUSED_WITHOUT_REASON if repair.guessed else _REFUSED
            features, said = feature_list(repair.without), one_line(said, 200)
            texts.append(text.format(model=self._traits.id, features=features, said=said))
        return list(map(Notice, texts))

    async def recover(self, failure: ApiFailure, failed: PreparedRequest, sender: Sender) -> bool:
        """Make a change that is worth another attempt. False means that there is none."""
        container, traits = failed.metadata.container, self._traits
        if (
            failed.metadata.skills
            and failure.cause == "refused"
            and error_texts.mentions_skills(failure.said)
        ):
            self._skills, self._skills_refusal = (), failure.said
            return True
        replaceable = not (self._container_lost or failed.metadata.pending)
        if container and replaceable and containers.is_to_blame(container, failure):
            self._container_lost = True
            return True
        if failure.cause not in ("refused", "too_long"):
            return False
        sent, length = self._shortener.sent(), len(failed.request.body)
        overflow = await asyncio.to_thread(overflow_of, failure, sent, length, traits)
        if not overflow:
            return await self._repair(failure, failed)
        for prompt in Sections.of(sent).prompt if overflow.unit == "pages" else ():
            await asyncio.to_thread(check_prompt, decode(prompt.blocks), traits)
        send = partial(sender.send, shown=False)
        return await self._shortener.fit(overflow, partial(summarise, send, traits))

    async def _repair(self, failure: ApiFailure, failed: PreparedRequest) -> bool:
        said = failure.said
        repairs = repairs_for(said, failed.request, self._traits, self._quirks)
        if not repairs and failure.status in (400, 422) and not failure.in_reply:
            repairs = [plainer(failed.request)]
        for repair in repairs:
            # A retelling is tried twice: with the prompt as it is, and with that retold too.
            if (tries := self._tried.count(repair)) > repair.retell:
                continue
            self._tried.append(repair)
            if repair.quirk:
                self._quirks.append(repair.quirk)
            elif repair.without:
                self._traits = self._traits.without(repair.without)
                self._refusals.append((repair, said))
            elif repair.retell:
                lost = partial(error_texts.reports_lost, said)
                await self._shortener.retell(everything=tries > 0, lost=lost)
            elif offer := failed.offers.get(repair.bad_tool):
                self._context.tools.set_aside(offer, tr("The API refused it: {said}", said=said))
                # A tool that the chat already holds can only be left out by replacing `tools`.
                if repair.bad_tool in ToolState.after(self._branch.sent).tools:
                    self._quirks.append(FOLD_TOOLS)
            else:
                continue
            return True
        return False
