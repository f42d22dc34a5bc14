"""What the API has sent so far, which later requests are held to."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass

from helpers.claude_api.errors import require
from helpers.claude_api.request import THINKING, canonical, referenced_tools

INVALID = "Invalid `signature` in `thinking` block"
BOUND_ELSEWHERE = (
    f"{INVALID}. The block is bound to a different conversation. Remove the block, or set "
    '`thinking.block_binding.prefix_mismatch_behavior` to "drop_block".'
)
MODIFIED = (
    "`thinking` or `redacted_thinking` blocks in the latest assistant message cannot be modified. "
    "These blocks must remain as they were in the original response."
)


@dataclass
class Binding:
    block: str
    prefix: bytes  # covers all that came before, except thinking
    earlier: list  # the signatures of the thinking that came before

    def holds(self, prefix, earlier):
        # The oldest thinking may be left out, but none from the middle.
        kept = self.earlier[max(0, len(self.earlier) - len(earlier)) :]
        return prefix == self.prefix and earlier == kept


class Issued:
    def __init__(self):
        self.fields = defaultdict(set)
        self.blank_texts = set()
        self.foreign_tools = set()  # found by a recorded search, in another program's request
        self._paused = []
        self._summaries = {}
        self._bindings = defaultdict(list)  # A recording's signature can be sent many times.

    def remember(self, request, message, dropped):
        blocks = message["content"]
        if found := referenced_tools(blocks):
            self.foreign_tools |= set(found) - {tool["name"] for tool in request.tools}
        for block in blocks:
            self.fields[block["type"]].update(block)
            if block["type"] == "text" and block["text"].isspace() and len(blocks) > 1:
                self.blank_texts.add(block["text"])
            if block["type"] == "compaction" and block.get("signature"):
                self._summaries[block["signature"]] = canonical(block)
        if message["stop_reason"] in ("pause_turn", "compaction"):
            self._paused.append(_without_thinking(blocks))
        earlier = []
        for piece, signature, prefix in _thinking_in(request.prompt(blocks)):
            if piece.path == "reply":
                self._bindings[signature].append(Binding(canonical(piece.block), prefix, earlier))
            if piece.path not in dropped:
                earlier = [*earlier, signature]

    def ends_with_paused_reply(self, blocks):
        sent = _without_thinking(blocks)
        return any(sent[len(sent) - len(paused) :] == paused for paused in self._paused)

    def check_signatures(self, request):
        """Returns the paths of the thinking blocks that `drop_block` removes."""
        for piece in request.content:
            if piece.block["type"] == "compaction" and (signature := piece.block.get("signature")):
                intact = self._summaries.get(signature) == canonical(piece.block)
                require(intact, piece.path, "Invalid `signature` in `compaction` block")
        behavior = request.setting("thinking", "block_binding", "prefix_mismatch_behavior")
        replies = [piece.path for piece in request.content if piece.role == "assistant"]
        earlier, dropped = [], []
        for piece, signature, prefix in _thinking_in(request.prompt()):
            require(signature in self._bindings, piece.path, INVALID)
            bindings = [b for b in self._bindings[signature] if b.block == canonical(piece.block)]
            latest = piece.path.split(".")[1] == replies[-1].split(".")[1]
            require(bindings, piece.path, MODIFIED if latest else INVALID)
            if not request.traits.binds_thinking or any(b.holds(prefix, earlier) for b in bindings):
                earlier.append(signature)
            else:
                require(behavior == "drop_block", piece.path, BOUND_ELSEWHERE)
                dropped.append(piece.path)
        return dropped


def _without_thinking(blocks):
    return [canonical(block) for block in blocks if block["type"] not in THINKING]


def _thinking_in(prompt):
    digest = hashlib.sha256()
    for piece in prompt:
        block = piece.block
        if block.get("type") in THINKING:
            yield piece, block.get("signature") or block.get("data"), digest.digest()
        else:
            digest.update(f"{piece.role}{canonical(block)}".encode())
