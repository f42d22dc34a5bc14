"""The one declaration of settings.toml: each setting's type, default and help text."""

from typing import Annotated, Any, Literal

from msgspec import Meta, field

from doorsill.core.messages.account import DEFAULT_MODEL, Provider
from doorsill.core.messages.base import Command, Event, JsonObject, Value
from doorsill.core.messages.policy import PolicySummary


def _about(title: str, description: str, **bounds: Any) -> Meta:
    return Meta(title=title, description=description, **bounds)


_Dollars = Annotated[float, Meta(ge=0, le=1e6)]
_OnByDefault = Annotated[
    bool, _about("On by default", "It runs at Anthropic, and Doorsill does not ask you first.")
]


class CodeExecution(Value, frozen=True):
    enabled: _OnByDefault = False
    document_skills: Annotated[
        bool,
        _about("Document skills", "New chats can make Word, Excel, PowerPoint and PDF files."),
    ] = False


class WebTool(Value, frozen=True):
    enabled: _OnByDefault = False
    max_uses: Annotated[
        int,
        _about(
            "Uses per request",
            "Claude can use this tool at most this many times in one request.",
            ge=1,
        ),
    ] = 10
    allowed_domains: Annotated[
        tuple[str, ...], _about("Only these domains", "Subdomains are included.")
    ] = ()
    blocked_domains: Annotated[
        tuple[str, ...], _about("Never these domains", "Use this list or the other, not both.")
    ] = ()


class ScriptSettings(Value, frozen=True):
    enabled: Annotated[
        bool,
        _about(
            "On by default", "Doorsill asks about a script's calls as it does about any others."
        ),
    ] = True
    cpu_seconds: Annotated[
        float,
        _about(
            "CPU seconds",
            "A script is stopped when it has worked for this long. Waiting does not count.",
            ge=0.1,
            le=3600,
        ),
    ] = 10.0
    memory_mb: Annotated[
        int,
        _about(
            "Memory in MB", "The scripts of one answer can use this much memory.", ge=10, le=100_000
        ),
    ] = 500
    max_calls: Annotated[
        int,
        _about(
            "Calls",
            "One script can make this many tool calls. The limit per minute does not apply.",
            ge=1,
            le=100_000,
        ),
    ] = 2000


class Settings(Value, frozen=True):
    model: Annotated[str, _about("Model", "The model for new chats.", min_length=1)] = DEFAULT_MODEL
    effort: Annotated[
        Literal["default", "low", "medium", "high", "xhigh", "max"],
        _about(
            "Effort",
            "More effort makes Claude think longer, and costs more. Some models ignore it.",
        ),
    ] = "default"
    system_prompt: Annotated[
        str,
        _about("Instructions for Claude", "Claude follows these instructions in every new chat."),
    ] = ""
    name_chats: Annotated[
        bool,
        _about("Name every chat", "The cheapest model writes a title after the first answer."),
    ] = False
    provider: Annotated[
        Provider, _about("Provider", "Who serves Claude to you, and bills you for it.")
    ] = "anthropic"
    base_url: Annotated[
        str,
        _about(
            "API address",
            "Doorsill sends your messages to this address. ANTHROPIC_BASE_URL overrides it.",
        ),
    ] = "https://api.anthropic.com"
    workspace_id: Annotated[
        str, _about("Workspace ID", "For Claude Platform on AWS, or a key that spans workspaces.")
    ] = ""
    aws_region: Annotated[
        str, _about("AWS region", "If empty, AWS_REGION or your profile's region is used.")
    ] = ""
    aws_profile: Annotated[
        str, _about("AWS profile", "If empty, AWS_PROFILE or the default profile is used.")
    ] = ""
    vertex_project: Annotated[
        str, _about("Google Cloud project", "If empty, the project of your credentials is used.")
    ] = ""
    vertex_region: Annotated[
        str, _about("Vertex region", "If empty, CLOUD_ML_REGION or global is used.")
    ] = ""
    foundry_resource: Annotated[
        str, _about("Foundry resource", "The name or the address of your resource.")
    ] = ""
    custom_headers: Annotated[
        dict[str, str],
        _about("Custom headers", "For a gateway. Keys and tokens are kept in the keyring."),
    ] = field(default_factory=dict)
    model_aliases: Annotated[
        dict[str, str],
        _about("Deployment names", "Which Claude model each name of your own stands for."),
    ] = field(default_factory=dict)
    zero_data_retention: Annotated[
        bool,
        _about(
            "Zero data retention",
            "If your organization has this agreement, use only the tools and models that it "
            "covers.",
        ),
    ] = False
    theme: Annotated[
        Literal["system", "light", "dark"],
        _about("Theme", "Light, dark, or whichever the system uses."),
    ] = "system"
    language: Annotated[
        Literal["system", "en", "fr"],
        _about(
            "Language",
            "A change takes effect when Doorsill next starts. "
            "The French was translated by an AI model.",
        ),
    ] = "system"
    registry_url: Annotated[
        str,
        _about(
            "Server registry",
            "Enter the address of an online list of servers, to search it when you add a server.",
        ),
    ] = ""
    max_tool_rounds: Annotated[
        int,
        _about(
            "Tool uses in a row",
            "Doorsill asks whether to go on when Claude has used tools this many times in a row.",
            ge=1,
        ),
    ] = 50
    calls_per_minute: Annotated[
        int,
        _about(
            "Calls per minute",
            "Doorsill checks with you when one server gets more calls than this in a minute.",
            ge=1,
        ),
    ] = 300
    samplings_per_minute: Annotated[
        int,
        _about(
            "Requests from a server to Claude, per minute",
            "Doorsill checks with you when one server asks to use Claude more often than this.",
            ge=1,
        ),
    ] = 10
    questions_per_minute: Annotated[
        int,
        _about(
            "Forms and links per minute",
            "Doorsill checks with you when one server shows you more forms and links than this.",
            ge=1,
        ),
    ] = 20
    max_continuations: Annotated[
        int,
        _about(
            "Resuming a paused answer",
            "Anthropic pauses a long answer. Doorsill resumes it this many times without asking.",
            ge=0,
        ),
    ] = 10
    turn_spending_limit: Annotated[
        float,
        _about(
            "Spending per turn",
            "Doorsill asks before spending more US dollars than this on one answer. Enter 0 for "
            "no limit.",
            ge=0,
        ),
    ] = 5.0
    daily_spending_limit: Annotated[
        float,
        _about(
            "Spending per day",
            "Doorsill asks before spending more US dollars than this in a day. Enter 0 for no "
            "limit.",
            ge=0,
        ),
    ] = 25.0
    monthly_spending_limit: Annotated[
        float,
        _about(
            "Spending per month",
            "Doorsill asks before spending more US dollars than this in a month. Enter 0 for no "
            "limit.",
            ge=0,
        ),
    ] = 0.0
    model_prices: Annotated[
        dict[str, tuple[_Dollars, _Dollars]],
        _about("Your own prices", "US dollars per million tokens in and out, for each model."),
    ] = field(default_factory=dict)
    scripts: Annotated[
        ScriptSettings, _about("Scripts", "Claude writes Python that runs on this computer.")
    ] = ScriptSettings()
    web_search: Annotated[WebTool, _about("Web search", "Claude searches the web.")] = WebTool()
    web_fetch: Annotated[WebTool, _about("Web fetch", "Claude reads web pages.")] = WebTool()
    code_execution: Annotated[
        CodeExecution, _about("Code execution", "Claude runs code on Anthropic’s computers.")
    ] = CodeExecution()


class SettingsChanged(Event, frozen=True):
    """The settings in force, sent when the engine starts and at each change."""

    settings: Settings
    problem: str = ""  # why settings.toml cannot be read; the last good one stays in force
    policies: tuple[PolicySummary, ...] = ()
    is_file_faulty: bool = False  # False for a problem with the database

    def owner_of_lock(self, key: str) -> str:
        """Who has locked a setting, or "" if nobody has."""
        return next((policy.owner for policy in self.policies if key in policy.settings), "")


class ChangeSettings(Command[None], frozen=True):
    """Save some values, by key; one inside a table is `table.key`."""

    values: JsonObject
