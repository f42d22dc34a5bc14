"""The engine: builds its parts once, and routes each command to the part that handles it."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from doorsill.addons.store import AddonStore
from doorsill.consent.masking import Masker
from doorsill.core.errors import ConfigError, DoorsillError
from doorsill.core.messages.base import Command, FrontEnd, R, Trouble, handlers_of
from doorsill.core.messages.rules import Rule
from doorsill.core.paths import Home
from doorsill.engine.account import Accounts
from doorsill.engine.account_check.run import AccountCheck
from doorsill.engine.addons import AddonCommands
from doorsill.engine.audit import AuditCommands
from doorsill.engine.batch.commands import BatchCommands
from doorsill.engine.batch.sources import BatchSources
from doorsill.engine.calls.assess import Assessor
from doorsill.engine.calls.flows import FlowCheck
from doorsill.engine.calls.gate import Gate
from doorsill.engine.calls.hosted import HostedConsent
from doorsill.engine.calls.ledger import CallLedger
from doorsill.engine.calls.offered import ToolOffers
from doorsill.engine.calls.permissions import Permissions
from doorsill.engine.calls.rules import RuleCommands
from doorsill.engine.calls.run import Reviewer, Runner
from doorsill.engine.calls.skill_limits import SkillLimits
from doorsill.engine.chats.commands import ChatCommands
from doorsill.engine.chats.export import ChatExports
from doorsill.engine.chats.library import ChatLibrary
from doorsill.engine.chats.prompt import Prompting
from doorsill.engine.chats.uploads import Uploads
from doorsill.engine.command_line import CommandLineCommands
from doorsill.engine.documents import DocumentReader
from doorsill.engine.limits import RateLimits, Spending
from doorsill.engine.own_data.commands import OwnDataCommands
from doorsill.engine.pages.commands import PageCommands
from doorsill.engine.projects.briefing import ProjectContexts
from doorsill.engine.projects.commands import ProjectCommands
from doorsill.engine.projects.folder_files import FolderInstructions, FolderServers
from doorsill.engine.projects.folder_review import FolderReview
from doorsill.engine.projects.reference_tool import ReferenceProvider
from doorsill.engine.scripts.provider import ScriptProvider
from doorsill.engine.servers.browse import CatalogCommands
from doorsill.engine.servers.callbacks import ServerOwner
from doorsill.engine.servers.directory import DirectoryCommands
from doorsill.engine.servers.edit import ServerEditor
from doorsill.engine.servers.imports import ServerImports
from doorsill.engine.servers.log import LogBuffer
from doorsill.engine.servers.sampling import Sampler
from doorsill.engine.servers.secrets import HeldSecrets
from doorsill.engine.servers.sync import ServerSync
from doorsill.engine.servers.trial import Trials
from doorsill.engine.settings import CurrentSettings
from doorsill.engine.skills.in_chat import SkillContexts
from doorsill.engine.skills.library import SkillLibrary
from doorsill.engine.skills.project_skills import ProjectSkills
from doorsill.engine.skills.served_loader import ServedLoader
from doorsill.engine.skills.tool import SkillProvider
from doorsill.engine.titles.namer import ChatNamer
from doorsill.engine.turn.branch import Branch
from doorsill.engine.turn.context import ContextResolver
from doorsill.engine.turn.loop import Turn
from doorsill.engine.typesetting import Typesetter
from doorsill.engine.undo.commands import UndoCommands
from doorsill.engine.undo.recorder import ChangeRecorder
from doorsill.engine.undo.watcher import CallWatcher
from doorsill.policy.enforcement import load_policy
from doorsill.servers.hub import Hub
from doorsill.servers.process.runtimes import CommandFinder
from doorsill.storage.audit import AuditLog
from doorsill.storage.changes import ChangeStore
from doorsill.storage.chats import ChatStore
from doorsill.storage.database import Database
from doorsill.storage.projects import ProjectStore
from doorsill.storage.rules import RuleStore
from doorsill.storage.secrets import Secrets
from doorsill.storage.servers_file import ServersFile
from doorsill.storage.skills import SkillStore


class Host:
    """The engine of one process. `allowances` and `run_flows` are what this run alone allows."""

    def __init__(
        self,
        home: Home,
        front: FrontEnd,
        allowances: Sequence[tuple[str, str]] = (),
        run_flows: Sequence[Rule] = (),
    ) -> None:
        policy = load_policy()
        policy.drop_overriding_variables()
        home.create()
        self._front = front
        secrets, masker = Secrets(home), Masker()
        self.database = database = Database(home.database, mask=masker.mask)
        self.chats = chats = ChatStore(database)
        rules, audit = RuleStore(database), AuditLog(database)
        self._settings = settings = CurrentSettings(home, front, policy)
        self.accounts = accounts = Accounts(settings, secrets, database, masker, front)
        spending = Spending(database, front)
        server_log = LogBuffer(masker, front)
        limits = RateLimits(settings, front)
        owner = ServerOwner(
            front=front,
            database=database,
            secrets=secrets,
            masker=masker,
            log=server_log,
            sampler=Sampler(
                front,
                accounts,
                settings,
                spending,
                audit,
                masker,
                rules,
                lambda name: self.hub.servers.get(name),
            ),
            limits=limits,
            policy=policy,
            status_changed=lambda: self.servers.announce_soon(),
            shows_pages=lambda: self.pages.can_show(),
        )
        finder = CommandFinder(AddonStore(home.data, policy.refusal_of_addon))
        finder.addons.activate_installed()
        hub = Hub(owner, home.data, finder)
        self.hub: Hub = hub
        self.servers: ServerSync = ServerSync(
            file=ServersFile(home.servers),
            hub=hub,
            database=database,
            settings=settings,
            masker=masker,
            front=front,
        )
        self._editor = editor = ServerEditor(home, self.servers, secrets, rules, front, policy)
        self.ledger = ledger = CallLedger(database, front)
        permissions = Permissions(rules, masker, front)
        self._documents = documents = DocumentReader(masker)
        reviewer = Reviewer(ledger, audit, front)
        self._runner = Runner(ledger, reviewer, masker, documents)
        changes = ChangeStore(database)
        skills = SkillStore(database)
        self._recorder = recorder = ChangeRecorder(home, changes, masker, front)
        flows, skill_limits = FlowCheck(database, hub, run_flows), SkillLimits(skills)
        assessor = Assessor(home, rules, chats, flows, masker, allowances, policy, skill_limits)
        self.gate = gate = Gate(
            hub=hub,
            assessor=assessor,
            permissions=permissions,
            limits=limits,
            runner=self._runner,
            undo=CallWatcher(changes, recorder, masker),
            ledger=ledger,
            audit=audit,
            masker=masker,
        )
        hosted = HostedConsent(database, settings, front)
        hosted.web.run_flows = run_flows
        offers = ToolOffers(hub, masker, hosted)
        self._scripts = ScriptProvider(gate, ledger, offers, documents, database, masker)
        gate.add_own_tool(self._scripts)
        self.catalogs = CatalogCommands(hub, offers, ledger.store, audit, masker)
        self.secrets = HeldSecrets(
            ServersFile(home.servers), owner, accounts, secrets, masker, home.database
        )
        projects = ProjectStore(database)
        project_commands = ProjectCommands(
            projects, chats, self.servers, documents, self.secrets, masker, front, policy
        )
        project_skills = ProjectSkills(projects, front)
        folder_review = FolderReview(
            projects,
            front,
            [FolderInstructions(), FolderServers(projects, editor, front), project_skills],
        )
        gate.add_own_tool(ReferenceProvider(projects, masker))
        project_contexts = ProjectContexts(projects, folder_review, masker)
        skill_library = SkillLibrary(home, skills, projects, project_skills, hub, front)
        skill_contexts = SkillContexts(skill_library, chats, masker)
        skill_loader = ServedLoader(skills, assessor, reviewer, audit, front, allowances)
        gate.add_own_tool(SkillProvider(skill_contexts, skill_loader, masker))
        contexts = ContextResolver(
            settings, accounts, chats, offers, project_contexts, skill_contexts
        )
        uploads = Uploads(database, accounts)
        prompting = Prompting(ledger.store, hosted, self.secrets, masker, uploads, documents, home)
        self.pages: PageCommands = PageCommands(
            database, hub, gate, ledger, finder.addons, policy, masker, front, prompting.attach
        )
        ledger.observer = self.pages
        open_branch = partial(Branch, database, chats, ledger, front)
        new_turn = partial(Turn, contexts, gate, spending, front)
        self._chat_commands = ChatCommands(
            home, database, chats, settings, prompting, front, open_branch, new_turn
        )
        self.library = ChatLibrary(
            database,
            chats,
            self._chat_commands,
            self.secrets,
            masker,
            uploads,
            recorder,
            front,
            self.pages.close_in_chat,
        )
        self.undo = UndoCommands(home, changes, recorder, masker, self.secrets.gather, front)
        self.typesetter = Typesetter()
        exports = ChatExports(
            database.reader, chats, self._chat_commands, self.secrets, masker, self.typesetter
        )
        self._namer = ChatNamer(database, chats, settings, accounts, self.secrets, spending, front)
        self._chat_commands.after_turn = self._namer.follow_turn
        self.handlers = handlers_of(
            self._namer,
            OwnDataCommands(home, database, settings, self.secrets, documents, front),
            exports,
            self.typesetter,
            self.pages,
            self.library,
            self.undo,
            self.secrets,
            settings,
            accounts,
            accounts.models,
            AccountCheck(accounts, spending, front),
            server_log,
            self.servers,
            editor,
            ServerImports(self.servers, editor, policy),
            DirectoryCommands(editor, home.data, settings.current),
            Trials(owner, home.data, masker, finder),
            AddonCommands(finder, front, hub.restart_failed_programs, self.pages.announce_viewer),
            self.catalogs,
            RuleCommands(rules, hub, masker, front, allowances, permissions.announce_change),
            hosted,
            gate,
            self._runner,
            AuditCommands(audit),
            BatchCommands(
                home,
                front,
                database,
                settings,
                accounts,
                self.secrets,
                spending,
                BatchSources(home, documents, masker),
            ),
            CommandLineCommands(
                front,
                accounts,
                self.secrets,
                self.servers,
                hub,
                server_log,
                self.catalogs,
                gate,
                ledger.store,
                exports,
            ),
            project_commands,
            folder_review,
            skill_library,
            prompting,
            contexts,
            self._chat_commands,
        )

    async def start_for_window(self) -> None:
        """Start the servers, announce the current state, and clean up after earlier runs."""
        with suppress(ConfigError):  # The event carries the problem.
            self._settings.current()
        self._editor.has_window = self.pages.has_window = True
        self.servers.start_for_window()
        try:
            for chat in self.chats.in_turn():
                self._chat_commands.recover(chat, pick_up=True)
            self.ledger.store.delete_expired()
            await self.secrets.gather()
            await self.undo.recover()
            await self.library.delete_unused_uploads()
        except DoorsillError as error:
            self._front.emit(Trouble(str(error)))

    async def run(self, command: Command[R]) -> R:
        reply: R = await self.handlers[type(command)](command)
        return reply

    async def close(self) -> None:
        await self.pages.close()
        self._runner.closing = True
        self.servers.close()
        # The servers close first, so that their tasks are not cancelled and can be picked up again.
        await asyncio.gather(self.hub.close(), self._chat_commands.close())
        await self._scripts.close()
        await self._namer.close()
        await self._recorder.settle()
        await self._documents.close()
        await self.typesetter.close()
        await self.accounts.close()
        self.database.close()
