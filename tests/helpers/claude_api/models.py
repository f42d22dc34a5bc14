"""What each model accepts, and the Models API's listing of it."""

import re
from dataclasses import dataclass

LISTED = (
    *("claude-sonnet-5-6", "claude-opus-5-6", "claude-fable-5-2", "claude-haiku-5-5"),
    *("claude-sonnet-5-5", "claude-opus-4-8", "claude-sonnet-4-6", "claude-haiku-4-5"),
)
EFFORTS = ("low", "medium", "high", "xhigh", "max")
MODEL_ID = re.compile(r"claude-(haiku|sonnet|opus|fable)-(\d)(?:-(\d))?(?:-\d{8})?")


@dataclass(frozen=True)
class Traits:
    """The defaults describe an id that is not Claude's, as a gateway would serve."""

    context_tokens: int = 200_000
    max_tokens: int = 128_000
    thinking_types: tuple = ("enabled", "disabled")
    efforts: tuple = ()
    prefill: bool = True
    forced_tools: bool = True
    hides_thinking: bool = False
    binds_thinking: bool = False
    system_messages: bool = False
    tool_changes: bool = False
    programmatic_calls: bool = False
    compaction: bool = False


def traits_of(model):
    match = MODEL_ID.fullmatch(model)
    if not match:
        return Traits()
    version = (int(match[2]), int(match[3] or 0))
    if match[1] == "fable":
        version = (5, version[1] + 4)  # Fable 5.1 and 5.2 have the rules of 5.5 and 5.6.
    if version <= (4, 5):
        return Traits(max_tokens=64_000, programmatic_calls=match[1] != "haiku")
    newest = version >= (5, 6)
    older_types = ("enabled", "disabled") if version == (4, 6) else ("disabled",)
    return Traits(
        context_tokens=1_000_000,
        thinking_types=("adaptive",) if newest else ("adaptive", *older_types),
        efforts=tuple(level for level in EFFORTS if level != "xhigh" or version > (4, 6)),
        prefill=False,
        forced_tools=not newest,
        hides_thinking=version > (4, 6),
        binds_thinking=version >= (5, 5),
        system_messages=version >= (5, 0),
        tool_changes=version >= (5, 0),
        programmatic_calls=True,
        compaction=True,
    )


def model_info(model, **changes):
    """One entry of the listing."""

    def support(supported=True, **parts):
        return {"supported": supported, **{name: {"supported": on} for name, on in parts.items()}}

    traits, match = traits_of(model), MODEL_ID.fullmatch(model)
    kinds = ("adaptive", "between_tools", "disabled", "enabled")
    everywhere = ("batch", "citations", "code_execution", "image_input", "pdf_input")
    capabilities = {
        **{name: support() for name in (*everywhere, "structured_outputs")},
        "async_tools": support(traits.binds_thinking),
        "context_management": support(
            clear_thinking_20251015=True,
            clear_tool_uses_20250919=True,
            compact_20260112=traits.compaction,
        ),
        "effort": support(bool(traits.efforts), **{e: e in traits.efforts for e in EFFORTS}),
        "server_tools": support(code_execution=True, web_search=True),
        "thinking": {
            "supported": True,
            "types": {kind: support(kind in traits.thinking_types) for kind in kinds},
        },
    }
    version = ".".join(filter(None, match.group(2, 3))) if match else ""
    return {
        "type": "model",
        "id": model,
        "display_name": f"Claude {match[1].title()} {version}" if match else model,
        "line": match[1] if match else None,
        "lifecycle": "active",
        "created_at": "2026-01-01T00:00:00Z",
        "deprecated_at": None,
        "retires_at": None,
        "max_input_tokens": traits.context_tokens if match else None,
        "max_tokens": traits.max_tokens if match else None,
        "capabilities": capabilities if match else None,
        **changes,
    }
