"""Rules, and the questions that consent puts to the user."""

from typing import Literal

from doorsill.core.messages.base import Command, Event, JsonObject, Question, Value
from doorsill.core.messages.calls import BY_CLAUDE, CallOrigin
from doorsill.core.messages.changes import UndoForecast
from doorsill.core.messages.servers import Tool

# "review": the user sees a result before Claude does. "flow": data may cross between two servers.
# "sampling": a server may ask the model unreviewed. "descriptions": its grants outlive changes of
# its descriptions. Those two are about a server alone, so their `tool` is "" and matches no call.
Effect = Literal["allow", "ask", "deny", "review", "flow", "sampling", "descriptions"]
# What a call does. "change" is an ordinary change: one that is none of those after it.
CallEffect = Literal["read", "change", "delete", "send", "pay", "upload", "run"]
# Which calls an allow rule covers. "read": those that only read. "edit": ordinary changes too.
# "send": sending too. "run": the commands that it names. These four cover no path, host, target
# or SQL write that their conditions leave out. With "any", the conditions alone decide.
RuleAccess = Literal["any", "read", "edit", "send", "run"]
# Why a call is asked about. Under those after "data_crosses" it asks whatever grants there are.
AskCode = Literal[
    "no_grant",
    "lapsed",  # A grant would cover it, but the tool or its server has changed.
    "data_crosses",
    "ask_rule",
    "perhaps_denied",
    "secret",
    "mask",  # It carries the text that stands in for a secret.
    "own_folders",
    "skill_runs_code",  # Claude has read a server's skill in this chat.
    "skill_reads_elsewhere",
    "protected_read",
    "protected_write",
    "too_many_files",  # It takes in a folder that is too large to check for protected files.
    "unchecked_share",  # It takes in a network folder that the server was not given.
]
# Why no lasting grant is preselected. `core.formats.rule_words.once_words` has a sentence for each.
OnceReason = Literal[
    "always_asks",
    "delete",
    "send",
    "pay",
    "upload",
    "run",
    "substitution",
    "redirection",
    "variable",
    "powershell",
    "unparsed",
    "option",
    "undeclared",
    "sql",
    "every_row",
    "unclear_path",
    "unclear_address",
    "wide_folder",
    "credentials",
    "open_ended",
]
# As a condition's argument: every path in the call, of which there must be at least one.
EVERY_PATH = "*"
# The tools that Anthropic runs itself, by their names in the settings and in rules.
HOSTED_TOOLS = ("web_search", "web_fetch", "code_execution")

ConditionKind = Literal[
    "under", "host", "equals", "prefix", "inside", "command", "exact", "sql", "target"
]
# These conditions are about what the whole call does, and so name no argument.
WHOLE_CALL_KINDS: tuple[ConditionKind, ...] = ("command", "exact", "sql")


class Condition(Value, frozen=True):
    """A test of one argument. Those on the same argument are alternatives.

    `value` is a folder for "under", a host for "host", text or JSON for "equals", and the start
    of a URI for "prefix". For "inside" it is another argument: the folder that this one's
    relative paths must stay in.

    The other kinds test what the call does, so their argument is "*": "command" has a program and
    its subcommand, "exact" a whole command, and "sql" a verb and a table. "target" has a value of
    the named argument that says where the call goes, such as a repository or a recipient.
    """

    kind: ConditionKind
    argument: str
    value: str
    resolved: str = ""  # where a folder's links led when the rule was made


class Rule(Value, frozen=True):
    """`chat` or `project` is its scope. The other fields say what it covers."""

    id: int
    effect: Effect
    server: str  # takes "*"; for a flow, where the data goes
    tool: str = "*"
    conditions: tuple[Condition, ...] = ()
    source: str = ""  # for a flow, the server that the data comes from
    chat: str | None = None  # None: in every chat
    chat_title: str = ""
    created: float = 0
    last_used: float | None = None
    tools: tuple[str, ...] = ()  # for an allow rule with "*": the only tools that it covers
    access: RuleAccess = "any"
    project: str = ""  # the id of the only project in whose chats it counts
    project_name: str = ""


class Grant(Value, frozen=True):
    """An allow rule that the consent dialog offers. It covers the call in front of the user."""

    words: str  # the label, a whole phrase such as "Read and edit in ~/code/shop"
    tools: tuple[str, ...]
    conditions: tuple[Condition, ...] = ()
    covers: tuple[str, ...] = ()  # examples, in plain words
    excludes: tuple[str, ...] = ()
    renews: int | None = None  # an earlier rule that lapsed when its tool or server changed
    access: RuleAccess = "any"
    # For a grant in a folder: each local server and tool that it spans. `tools` has their names.
    spans: tuple[tuple[str, str], ...] = ()


class WhyAsked(Value, frozen=True):
    code: AskCode
    path: str = ""  # the protected file, the folder that is too large, or the skill
    group: str = ""  # its group in resources/protected-paths.toml, such as "keys" or "ci"


class CallSummary(Value, frozen=True):
    """What a call will do, worked out by Doorsill from the arguments, for a dialog's headline."""

    effect: CallEffect = "change"
    commands: tuple[str, ...] = ()
    runs_project_code: bool = False
    queries: tuple[str, ...] = ()
    sql_writes: tuple[str, ...] = ()  # such as "UPDATE customers"
    recipients: tuple[str, ...] = ()


# Where text that Claude has seen came from. A new kind needs a loader in `SeenText`.
SourceKind = Literal["server", "attachment", "reference"]


class Source(Value, frozen=True):
    """Somewhere that data in a chat came from: a server, or a file by its name."""

    kind: SourceKind
    name: str

    @property
    def in_rules(self) -> str:
        """What `Rule.source` holds for this source."""
        return self.name if self.kind == "server" else f"{self.kind}:{self.name}"


class Crossing(Value, frozen=True):
    """The text in a call's arguments that came from another source."""

    source: str  # the name of the server or of the attached file
    texts: tuple[str, ...]  # empty if a script has read the source, and could disguise its text
    kind: SourceKind = "server"
    secret: bool = False  # It holds a password or a key, which no flow rule covers.


class PinChange(Value, frozen=True):
    """One field that differs from what the user allowed. None stands for a missing field."""

    tool: str  # empty for the server's entry
    field: str
    before: str | None
    after: str | None


class Renewal(Value, frozen=True):
    """All that has changed on a server under the user's grants. One answer renews them all."""

    changes: tuple[PinChange, ...]
    digests: dict[str, str]  # each lapsed tool's new digest, so that only what was shown is renewed
    only_descriptions: bool = False


class ConsentAnswer(Value, frozen=True):
    # "dismiss" is a closed dialog, and "unattended" means that nobody could be asked.
    # With edited `arguments` only "once" runs the call. "edit" and the lasting choices ask again
    # about the edited call, because the grants on offer were made for the original.
    choice: Literal[
        "once", "chat", "project", "always", "scope", "edit", "deny", "dismiss", "unattended"
    ]
    reason: str = ""  # the user's words for Claude, with a denial
    grant: int = 0  # with a lasting choice: which of the question's `all_grants`
    allow_flow: bool = False  # with a lasting choice: also allow its `crossings` for that long
    arguments: JsonObject | None = None  # if the user edited them
    accept_descriptions: bool = False  # From now on, this server's descriptions may change.
    count: int | None = None  # with "scope": how many more calls; None for the usual number


class ScopeOffer(Value, frozen=True):
    """A grant for one tool that lasts only while the script runs, or while the page is open."""

    code: str = ""  # the script's
    words: tuple[str, ...] = ()  # a label for each of the question's `all_grants`, or none
    usual: int | None = None  # how many more calls it allows; None if they are not counted
    most: int | None = None


class ConsentQuestion(Question[ConsentAnswer], frozen=True):
    """A call needs consent. The question is withdrawn if the call stops or a rule decides it."""

    tool: Tool
    arguments: JsonObject
    chat: str  # empty for a call outside any chat
    chat_title: str
    host: str = ""  # where the arguments go; empty for this computer
    grants: tuple[Grant, ...] = ()  # The first is preselected. With none, Allow once is.
    crossings: tuple[Crossing, ...] = ()
    cautions: tuple[str, ...] = ()  # why it is asked despite a rule, and what to look at
    renewal: Renewal | None = None  # set if an earlier grant would cover the call, but has lapsed
    origin: CallOrigin = BY_CLAUDE
    summary: CallSummary = CallSummary()
    why: tuple[WhyAsked, ...] = ()
    once_reason: OnceReason | None = None  # set when `grants` is empty
    broad_grants: tuple[Grant, ...] = ()  # The user may pick one, but none is ever preselected.
    folder: str = ""  # the repository or the server's folder that the call works in
    own_server: bool = False  # The server is part of Doorsill, so its hints are facts.
    undo: UndoForecast | None = None  # None for a call that only reads
    scope: ScopeOffer | None = None  # set for a call from a script or a page
    project: str = ""  # the id of the chat's project, in which a grant may then last
    project_name: str = ""
    cited_rules: tuple[Rule, ...] = ()  # those that the cautions quote

    @property
    def all_grants(self) -> tuple[Grant, ...]:
        return self.grants + self.broad_grants


class ResultReview(Question[str | None], frozen=True):
    """The reply is the text for Claude, whole or trimmed; None withholds the result."""

    server: str
    tool: str
    text: str
    chat: str
    note: str = ""  # what the text does not show, and what becomes of that


class ListRules(Command[list[Rule]], frozen=True):
    pass


class SaveRule(Command[Rule], frozen=True):
    """Add a rule whose `id` is 0, or replace the rule with that id.

    An allow rule is tied to the tools that its servers have now, so they must be running.
    """

    rule: Rule


class RemoveRule(Command[None], frozen=True):
    id: int


class CheckAllowances(Command[None], frozen=True):
    """Send a `Trouble` for each `--allow` pattern that matches no tool."""


class HostedToolUse(Value, frozen=True):
    """One of Anthropic's tools that may run, which it does without asking."""

    name: str
    by_default: bool  # in new chats
    chats: int  # how many stored chats have it on


class ListHostedTools(Command[list[HostedToolUse]], frozen=True):
    pass


class ListDeniedHostedTools(Command[list[str]], frozen=True):
    """The names of Anthropic's tools that a deny rule keeps out of every request."""


class WithdrawHostedTool(Command[None], frozen=True):
    """Switch one of Anthropic's tools off, by default and in every chat."""

    name: str


class RulesChanged(Event, frozen=True):
    pass
