"""An audit record in words. The record itself holds English codes and sentences."""

from msgspec import ValidationError, convert

from doorsill.core.formats.quoted_rules import with_rules
from doorsill.core.language import marked, tr, tr_in, translated
from doorsill.core.language.dates import date_and_time
from doorsill.core.language.labels import shown_target
from doorsill.core.messages.audit import MOST_SHOWN, AuditRecord
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.calls import Call
from doorsill.core.messages.rules import Rule
from doorsill.desktop.kit.rows import ListRow
from doorsill.desktop.kit.text import spelled_name

# kind: (its title, its icon)
_KINDS = {
    "call": (marked("{tool} from {server}"), "tool"),
    "resource": (marked("Reading from {server}"), "file"),
    "prompt": (marked("The template {tool} from {server}"), "chat"),
    "sampling": (marked("{server} asked to use the model"), "chat"),
    "elicitation": (marked("{server} asked you a question"), "edit"),
    "anthropic": (marked("{tool} at Anthropic"), "globe"),
    "upload": (marked("A file at Anthropic"), "file"),
    "review": (marked("The result of {tool} from {server}"), "search"),
    "rule": (marked("Rule {outcome}"), "shield"),
    "roots": (marked("The folders of {server} changed"), "folder"),
    "start": (marked("Start of {server}"), "server"),
}


# English: the keys are what the audit log stores.
_DECIDERS = {
    "built in": tr_in("who decided", "built in"),
    "policy": tr_in("who decided", "policy"),
    "rate limit": tr_in("who decided", "rate limit"),
    "check": tr_in("who decided", "check"),
    "error": tr_in("who decided", "error"),
    "stop": tr_in("who decided", "stop"),
    "page": tr_in("who decided", "page"),
    "switch": tr_in("who decided", "switch"),
    "user, for the script": tr_in("who decided", "user, for the script"),
    "user, for the page": tr_in("who decided", "user, for the page"),
    "nobody to ask": tr_in("who decided", "nobody to ask"),
}
# English: the keys are what the audit log stores.
_OUTCOMES = {
    "unknown": tr("no outcome known"),
    "done": tr_in("audit", "done"),
    "failed": tr_in("audit", "failed"),
    "denied": tr_in("audit", "denied"),
    "cancelled": tr_in("audit", "cancelled"),
    "not run": tr_in("audit", "not run"),
    "accept": tr_in("audit", "accept"),
    "decline": tr_in("audit", "decline"),
    "cancel": tr_in("audit", "cancel"),
    "started": tr_in("audit", "started"),
    "deleted": tr_in("audit", "deleted"),
    "added": tr_in("audit of a rule", "added"),
    "changed": tr_in("audit of a rule", "changed"),
    "removed": tr_in("audit of a rule", "removed"),
    "withdrawn": tr_in("audit of a rule", "withdrawn"),
    "stopped": tr_in("audit", "stopped"),
    "passed": tr_in("audit", "given to Claude"),
    "trimmed": tr_in("audit", "given to Claude in part"),
    "withheld": tr_in("audit", "withheld"),
    "added outside, and approved": tr_in("audit", "added outside Doorsill"),
    "added outside, and declined": tr_in("audit", "added outside Doorsill"),
    "changed outside, and approved": tr_in("audit", "changed outside Doorsill"),
    "changed outside, and declined": tr_in("audit", "changed outside Doorsill"),
}
# A record of a call holds the tool's own arguments. The others hold these details of ours.
_DETAILS = {
    "rule": tr("Rule"),
    "id": tr_in("audit", "Its number"),
    "roots": tr("Folders"),
    "target": tr("Command line or address"),
    "sandbox": tr("Sandbox"),
    "name": tr("Name"),
    "bytes": tr("Size in bytes"),
    "kept_days": tr("Days that Anthropic keeps it"),
    "file": tr("File"),
    "model": tr("Model"),
    "max_tokens": tr("Longest answer, in tokens"),
    "messages": tr("Messages"),
    "message": tr("The server’s message"),
    "url": tr("Address"),
    "after_results_from": tr("After results from"),
}
_CALL_KINDS = ("call", "resource", "prompt", "anthropic")
_SANDBOXES = {
    "off": tr_in("sandbox", "Off"),
    "offline": tr_in("sandbox", "On, with no network"),
    "online": tr_in("sandbox", "On, with the network"),
}


def details_of(record: AuditRecord) -> JsonObject:
    details = {name: _with_translated_end(value) for name, value in record.arguments.items()}
    is_call = record.kind in _CALL_KINDS and (record.kind, record.tool) != ("anthropic", "web")
    if is_call or not details:  # Deleting a chat empties its records.
        return details
    if record.kind == "rule":
        details = {"rule": _rule_words(details), "id": details.get("id")}
    elif record.kind == "start":
        details["target"] = shown_target(str(details.get("target", "")))
        details["sandbox"] = _SANDBOXES.get(str(details.get("sandbox")), _SANDBOXES["off"])
    return {_DETAILS.get(name, name): value for name, value in details.items()}


def _with_translated_end(value: object) -> object:
    """The engine cuts a long value short, and says so in its last line."""
    if not isinstance(value, str) or len(value) <= MOST_SHOWN:
        return value
    start, gap, last = value.rpartition("\n")
    return start + gap + translated(last)


def _rule_words(details: JsonObject) -> str:
    try:
        rules = [convert(details.get("definition"), Rule)]
    except ValidationError:  # Doorsill 0.1 stored only the words.
        rules = []
    return with_rules(str(details.get("rule", "")), rules)


def row_of(record: AuditRecord) -> ListRow:
    if record.kind == "rule":
        detail = _rule_words(record.arguments)
    else:
        argument = Call(0, record.server, record.tool, record.arguments, "done").main_argument
        argument = shown_target(argument) if record.kind == "start" else argument
        detail = " · ".join(filter(None, (verdict_of(record), argument)))
    icon = "denied" if record.decision == "denied" else _KINDS.get(record.kind, ("", "info"))[1]
    return ListRow(str(record.id), title_of(record), detail, icon, moment_of(record))


def title_of(record: AuditRecord) -> str:
    title = _KINDS.get(record.kind, ("{server}", ""))[0]
    return spelled_name(tr(title, server=record.server, tool=record.tool, outcome=_outcome(record)))


def moment_of(record: AuditRecord) -> str:
    return date_and_time(record.time, seconds=True)


def verdict_of(record: AuditRecord) -> str:
    who = record.decided_by
    allowed = record.decision == "allowed"
    if who == "user":
        verdict = tr("Allowed by you") if allowed else tr("Denied by you")
    elif who.startswith("rule "):
        number = who.removeprefix("rule ")
        verdict = (
            tr("Allowed by rule {number}", number=number)
            if allowed
            else tr("Denied by rule {number}", number=number)
        )
    else:
        who = _DECIDERS.get(who, who)
        verdict = tr("Allowed ({who})", who=who) if allowed else tr("Denied ({who})", who=who)
    return f"{verdict}, {_outcome(record)}"


def _outcome(record: AuditRecord) -> str:
    return _OUTCOMES.get(record.outcome, record.outcome)
