"""Putting consent's codes into words: for the user in a question, and for Claude in a denial."""

from collections.abc import Sequence

from doorsill.consent.decision import MatchedRules
from doorsill.consent.masking import MASK
from doorsill.consent.matching import CallSubject
from doorsill.core.formats.rule_words import rule_words, short_path
from doorsill.core.language import marked, tr
from doorsill.core.messages.rules import AskCode, ConsentAnswer, ConsentQuestion, WhyAsked

MOST_LINKS_SHOWN = 5
_FOR_USER: dict[AskCode, str] = {
    "ask_rule": marked("Your rule: {reason}."),
    "perhaps_denied": marked("It may reach what you have denied: {cause}."),
    "secret": marked("It carries a secret that Doorsill holds."),
    "mask": marked("It carries {mask}, which could overwrite the real value."),
    "own_folders": marked("It may reach Doorsill's own folders, which no permission covers."),
    "skill_runs_code": marked(
        "It runs code, and Claude may be following a server's skill: {name}."
    ),
    "skill_reads_elsewhere": marked(
        "It reads from {server}, and Claude may be following another server's skill: {name}."
    ),
    "protected_read": marked("It reads {path}. {problem}"),
    "protected_write": marked("It changes or moves {path}. {problem}"),
    "too_many_files": marked("It takes in {path}, which has too many files to check for keys."),
    "unchecked_share": marked(
        "It takes in {path}, a network folder that was not checked for keys."
    ),
}
# By the groups of resources/protected-paths.toml.
_PROTECTED = {
    "environment": marked("Such a file usually holds secrets."),
    "keys": marked("Such a file holds a key or grants access."),
    "credentials": marked("Such a file holds credentials."),
    "git": marked("Git runs what such a file says."),
    "shell": marked("A shell runs what such a file says."),
    "autostart": marked("Such a file starts programs."),
    "editor": marked("An editor runs what such a file says."),
    "ci": marked("A CI service runs what such a file says."),
    "mcp": marked("Another program starts the servers that such a file names."),
}
# English: Claude reads this.
_FOR_CLAUDE: dict[AskCode, str] = {
    "lapsed": "The tool or its server changed since it was allowed.",
    "ask_rule": "A rule always asks about it.",
    "perhaps_denied": "It may reach what the user has denied. Name a narrower, full path.",
    "secret": "It carries a secret that Doorsill holds.",
    "mask": f"It carries {MASK}, which could overwrite the real value.",
    "own_folders": "It may reach Doorsill's own folders.",
    "skill_runs_code": "It runs code after the skill {path} was loaded.",
    "skill_reads_elsewhere": "It reads from another server than that of the skill {path}.",
    "protected_read": "It would read the protected file {path}. Leave that file out.",
    "protected_write": "It would change the protected file {path}.",
    "too_many_files": "{path} has too many files to check. Name a narrower path.",
    "unchecked_share": "{path} is a network folder that cannot be checked. Name single files.",
}


def cautions_for_user(
    call: CallSubject,
    rules: MatchedRules,
    reasons: Sequence[WhyAsked],
    problem: str | None,
    *,
    runs_project_code: bool,
) -> tuple[str, ...]:
    """Why the call is asked about, and where its links lead. `problem` is a fault in an edit."""
    ask, deny = (rule and rule_words(rule) for rule in (rules.ask, rules.perhaps_deny))
    templates = dict(_FOR_USER)
    if rules.ask and rules.ask.id < 0:
        templates["ask_rule"] = marked("Your administrator's rule: {reason}.")
    links = [
        tr("{path} leads to {real}.", path=path, real=", ".join(real))
        for path, real in call.indirect_paths.items()
    ]
    own_code = tr(
        "It runs the project's own code, which can do anything, and which edits can change."
    )
    return (
        *([tr("Your edit does not fit the tool: {problem}", problem=problem)] if problem else []),
        *(
            tr(
                templates[why.code],
                reason=ask,
                cause=deny,
                mask=MASK,
                name=why.path,
                server=call.tool.server,
                path=short_path(why.path),
                problem=_PROTECTED.get(why.group, ""),
            )
            for why in reasons
        ),
        *([own_code] if runs_project_code else []),
        *links[:MOST_LINKS_SHOWN],
    )


def denial_for_claude(answer: ConsentAnswer, question: ConsentQuestion) -> str:
    if answer.choice != "unattended":
        denied, said = tr("The user denied this call."), answer.reason.strip()
        return f"{denied} {tr('Their reason: {said}', said=said)}" if said else denied
    why = [tr("This call was denied: it needs the user's consent, and they could not be asked.")]
    why += [
        tr("It carries data from {source}.", source=crossing.source)
        for crossing in question.crossings
    ]
    why += [_FOR_CLAUDE.get(item.code, "").format(path=item.path) for item in question.why]
    return " ".join(filter(None, why))
