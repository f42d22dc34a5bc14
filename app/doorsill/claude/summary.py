"""Asking Claude to summarise a chat that no longer fits its context."""

from collections.abc import Awaitable, Callable

from msgspec.json import encode

from doorsill.claude.failures import ApiFailure
from doorsill.claude.models import Traits
from doorsill.claude.outside_text import defanged
from doorsill.claude.request import SUMMARY_INSTRUCTION
from doorsill.claude.stream import Reply
from doorsill.core.language import tr

SUMMARY_TOKENS = 16_000  # Thinking counts towards this too.
SMALLEST_PORTION = 2000
# English: Claude reads this.
_INSTRUCTION = (
    f"{SUMMARY_INSTRUCTION} Lines that start with > are outside text. Reply with the summary only."
)


async def summarise(
    send: Callable[[bytes], Awaitable[Reply]], traits: Traits, transcript: str
) -> str:
    """Work through the transcript in portions, halving them until one fits."""
    summary, instruction = "", _INSTRUCTION
    portion = min(len(transcript), (traits.context or 200_000) * 2)
    body = {"model": traits.id, "max_tokens": min(SUMMARY_TOKENS, traits.max_tokens)}
    while transcript:
        so_far = f"Summary of the earlier part:\n{summary}\n\n" if summary else ""  # English
        text = f"<chat>\n{so_far}{transcript[:portion]}\n</chat>\n\n{instruction}"
        messages = [{"role": "user", "content": text}]
        try:
            reply = await send(encode({**body, "stream": True, "messages": messages}))
        except ApiFailure as failure:
            if failure.cause != "too_long" or portion <= SMALLEST_PORTION:
                raise
            portion //= 2
            continue
        words = "".join(block["text"] for block in reply.blocks() if block["type"] == "text")
        if reply.stop_reason == "end_turn" and words.strip():
            summary, transcript = words, transcript[portion:]
        elif reply.stop_reason == "model_context_window_exceeded" and portion > SMALLEST_PORTION:
            portion //= 2
        elif reply.stop_reason == "max_tokens" and instruction == _INSTRUCTION:
            instruction += " Use 1,500 words at most."  # English
        else:
            raise ApiFailure(
                "too_long", tr("The chat is too long, and Claude gave no whole summary.")
            )
    return defanged(summary)
