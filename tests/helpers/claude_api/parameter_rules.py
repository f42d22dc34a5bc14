"""Rules for a request's top-level fields."""

from helpers.claude_api.errors import check_fields, require
from helpers.claude_api.request import nested

OPTIONAL = {
    *("cache_control", "container", "diagnostics", "inference_geo", "metadata", "output_config"),
    *("service_tier", "speed", "stop_sequences", "stream", "system", "thinking", "tool_choice"),
    "tools",
}
BETA_FIELDS = {
    "compaction": ("compact-2026-09-04",),
    "context_management": ("context-management-2025-06-27", "compact-2026-01-12"),
    "mcp_servers": ("mcp-client-2026-11-21", "mcp-client-2026-09-15", "mcp-client-2025-11-20"),
    "fallbacks": ("server-side-fallback-2026-07-01", "server-side-fallback-2026-06-01"),
    "resumption": ("resumption-2026-10-08",),
}
DISPLAY_BETAS = {
    "updates": "thinking-display-updates-2026-08-18",
    "titles": "thinking-display-titles-2026-12-01",
}
EDIT_BETAS = {
    "compact_20260112": "compact-2026-01-12",
    "clear_tool_uses_20250919": "context-management-2025-06-27",
    "clear_thinking_20251015": "context-management-2025-06-27",
}
THINKING_FIELDS = {
    "adaptive": (["type"], ["display", "block_binding"]),
    "enabled": (["type", "budget_tokens"], ["display"]),
    "disabled": (["type"], []),
}


def check_parameters(request):
    body = request.body
    check_fields(body, "", ("model", "max_tokens", "messages"), OPTIONAL | BETA_FIELDS.keys())
    for name in BETA_FIELDS.keys() & body.keys():
        request.require_beta(name, *BETA_FIELDS[name])
    limit, asked = request.traits.max_tokens, body["max_tokens"]
    require(isinstance(asked, int) and asked >= 0, "max_tokens", "Input should be a valid integer")
    require(asked <= limit, "max_tokens", f"{asked} > {limit}, which is the maximum for this model")
    require(body["messages"], "messages", "at least one message is required")
    require(len(body["messages"]) <= 100_000, "messages", "at most 100000 messages are allowed")
    _check_thinking(request)
    _check_tool_choice(request)
    _check_compaction(request)
    check_fields(body.get("output_config", {}), "output_config", (), ("effort", "format"))
    effort = request.setting("output_config", "effort")
    unsupported = f"This model does not support the effort level {effort!r}."
    require(effort in (None, *request.traits.efforts), "output_config.effort", unsupported)


def _check_thinking(request):
    if "thinking" not in request.body:
        return
    config, kind = request.body["thinking"], request.setting("thinking", "type")
    unsupported = f'"thinking.type.{kind}" is not supported for this model.'
    require(kind in request.traits.thinking_types, "", unsupported)
    check_fields(config, f"thinking.{kind}", *THINKING_FIELDS[kind])
    if kind == "enabled":
        fits = 1024 <= config["budget_tokens"] < request.body["max_tokens"]
        require(fits, "thinking.budget_tokens", "must be at least 1024 and less than `max_tokens`")
    if config.get("block_binding") is not None:
        request.require_beta("thinking.block_binding", "thinking-binding-controls-2026-08-01")
    display = config.get("display")
    if display in DISPLAY_BETAS:
        request.require_beta("thinking.display", DISPLAY_BETAS[display])
    else:
        known = display in (None, "summarized", "omitted")
        require(known, "thinking.display", "Input should be 'summarized' or 'omitted'")


def _check_tool_choice(request):
    if "tool_choice" not in request.body:
        return
    kind = request.setting("tool_choice", "type")
    require(kind in ("auto", "none", "any", "tool"), "tool_choice.type", "Input tag is not valid")
    allowed = kind in ("auto", "none") or request.traits.forced_tools
    require(allowed, "tool_choice", 'type "tool" and "any" are not supported for this model.')


def _check_compaction(request):
    unsupported = "compaction is not supported on this model"
    if config := request.setting("compaction"):
        check_fields(config, "compaction", ["type"], ["instructions"])
        require(config["type"] == "summarize", "compaction.type", "Input should be 'summarize'")
        require(request.traits.compaction, "compaction", unsupported)
        alone = not request.setting("context_management")
        require(alone, "compaction", "cannot be combined with `context_management`")
    for index, edit in enumerate(request.setting("context_management", "edits") or []):
        path = f"context_management.edits.{index}"
        require(edit.get("type") in EDIT_BETAS, path, "Input tag is not valid")
        request.require_beta(path, EDIT_BETAS[edit["type"]])
    if (trigger := compaction_trigger(request)) is not None:
        require(request.traits.compaction, "context_management", unsupported)
        require(trigger >= 50_000, "context_management", "trigger.value must be at least 50000")


def compaction_trigger(request):
    """The prompt size at which the API compacts unasked, if the request turns that on."""
    for edit in request.setting("context_management", "edits") or []:
        if edit["type"] == "compact_20260112":
            return (edit.get("trigger") or {}).get("value", 150_000)
    return None


def check_cache_marks(request):
    body = request.body
    in_order = [request.tools, body.get("system"), body["messages"]]
    marks = [part["cache_control"] for part in nested(in_order) if part.get("cache_control")]
    marks += [body["cache_control"]] if body.get("cache_control") else []
    too_many = f"A maximum of 4 blocks with cache_control may be provided. Found {len(marks)}."
    require(len(marks) <= 4, "", too_many)
    for mark in marks:
        check_fields(mark, "cache_control", ["type"], ["ttl"])
        require(mark["type"] == "ephemeral", "cache_control.type", "Input should be 'ephemeral'")
    lives = [mark.get("ttl", "5m") for mark in marks]
    require(set(lives) <= {"5m", "1h"}, "cache_control.ttl", "Input should be '5m' or '1h'")
    misplaced = "a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block"
    require(lives == sorted(lives), "cache_control.ttl", misplaced)
