"""Rules in plain words."""

from datetime import datetime

from doorsill.core.rules import Rule
from doorsill.core.text import counted, one_line
from doorsill.desktop.forms.text import spelled_name


def what(rule: Rule) -> str:
    verb = {"allow": "Allow", "ask": "Ask before", "deny": "Deny"}[rule.effect]
    tool = "every tool" if rule.tool == "*" else spelled_name(rule.tool)
    server = "any server" if rule.server == "*" else spelled_name(rule.server)
    return f"{verb} {tool} from {server}"


def where(rule: Rule) -> str:
    if rule.chat is None:
        return "Always, in every chat"
    return f"Only in “{one_line(rule.chat_title, 60)}”" if rule.chat_title else "Only in one chat"


def last_use(rule: Rule, now: float) -> str:
    if rule.last_used is None:
        return "Not used yet"
    minutes = int(now - rule.last_used) // 60
    if minutes < 1:
        return "Used just now"
    if minutes < 60:
        return f"Used {counted(minutes, 'minute')} ago"
    if minutes < 24 * 60:
        return f"Used {counted(minutes // 60, 'hour')} ago"
    return f"Used on {datetime.fromtimestamp(rule.last_used):%Y-%m-%d}"
