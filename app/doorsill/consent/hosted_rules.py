"""Applying deny rules to the tools that Anthropic runs, whose calls never pass the gate."""

from collections.abc import Sequence

from msgspec.structs import replace

from doorsill.consent.decision import applies_to
from doorsill.consent.matching import values
from doorsill.core.messages.calls import ANTHROPIC
from doorsill.core.messages.rules import HOSTED_TOOLS, Rule
from doorsill.core.messages.settings import Settings, WebTool


def restricted_settings(settings: Settings, rules: Sequence[Rule]) -> tuple[Settings, list[str]]:
    """The settings with denied hosts blocked and denied tools off, and the names of those tools."""
    denied = []
    for name in HOSTED_TOOLS:
        tool = getattr(settings, name)
        for rule in rules:
            if rule.effect != "deny" or not applies_to(rule, ANTHROPIC, name, None):
                continue
            hosts = values(rule, "host")
            if hosts and isinstance(tool, WebTool):
                narrower = _without_hosts(tool, hosts)
            else:
                # No other condition can be checked, so a rule that names the tool denies all of it.
                narrower = tool if rule.conditions and rule.tool == "*" else None
            if narrower is None:
                denied.append(name)
            tool = narrower or replace(tool, enabled=False)
        settings = replace(settings, **{name: tool})
    return settings, denied


def _without_hosts(tool: WebTool, hosts: list[str]) -> WebTool | None:
    """The tool with these hosts closed, or None if no allowed domain is left.

    The API takes an allow list or a block list, not both.
    """
    domains = [host.removeprefix("*.").partition(":")[0] for host in hosts]
    if not tool.allowed_domains:
        # The API refuses a name without a dot, and Anthropic cannot reach such a host.
        blocked = (*tool.blocked_domains, *(domain for domain in domains if "." in domain))
        return replace(tool, blocked_domains=blocked)
    allowed = tuple(
        entry for entry in tool.allowed_domains if not any(_overlap(entry, d) for d in domains)
    )
    return replace(tool, allowed_domains=allowed) if allowed else None


def _overlap(entry: str, domain: str) -> bool:
    host = entry.strip().lower().split("://")[-1].partition("/")[0]
    return f".{host}".endswith(f".{domain}") or domain.endswith(f".{host}")
