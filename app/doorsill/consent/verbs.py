"""What the words in a tool's name, in an `action` or on a button say that a call does."""

# English file: its words are matched against calls, and never shown.

from collections.abc import Sequence

from doorsill.core.messages.rules import CallEffect


def _meaning(effect: CallEffect, words: str) -> dict[str, CallEffect]:
    return dict.fromkeys(words.split(), effect)


READING = frozenset(
    """list get describe read search find show view fetch lookup count stat status log diff ls grep
    glob tree inspect""".split()
)
# A tool with one of these words and an address only opens a page.
OPENING = frozenset("navigate goto visit browse open fetch get read".split())
CHANGING = frozenset(
    """create add insert append write edit update set put patch replace modify save make mkdir new
    move mv rename copy cp mark format apply commit import upsert toggle assign""".split()
)
MOVING = frozenset("move mv rename".split())
COPYING = frozenset("copy cp zip archive compress pack sync upload".split())
SEARCHING = frozenset("search find grep rg ripgrep scan index".split())
SECRETS = frozenset("secret secrets password passwords credential credentials env".split())
RUNNING = frozenset(
    "exec execute run shell bash sh terminal command commands cmd process powershell pwsh".split()
)

# These are verbs wherever they stand in a name.
_VERBS = {
    **_meaning(
        "delete",
        """delete del remove rm rmdir unlink drop destroy purge erase wipe clear truncate prune
        flush flushall flushdb empty reset revert restore discard clean cleanup rollback rebase
        uninstall revoke cancel kill terminate unset forget""",
    ),
    **_meaning("send", "send publish unpublish invite notify broadcast submit approve grant"),
    **_meaning("pay", "pay buy sell withdraw donate subscribe"),
    **_meaning("upload", "upload attach"),
    **_meaning("run", "exec execute eval evaluate spawn launch invoke install symlink chmod chown"),
}
# These are also nouns, so they do not count in a name such as `get_order`.
_VERBS_OR_NOUNS = {
    **_meaning("delete", "trash stash"),
    **_meaning(
        "send",
        """post push reply forward share tweet sms email mail message deploy deployment release
        permission permissions collaborator member role webhook visibility""",
    ),
    **_meaning("pay", "payment purchase order charge refund transfer payout trade subscription"),
    **_meaning("run", "run shell bash command script macro trigger dispatch rerun build test"),
}
_ON_BUTTONS = {
    **_meaning(
        "delete",
        """delete remove erase destroy discard trash deactivate revoke wipe terminate purge drop
        uninstall unsubscribe unpublish revert rollback overwrite""",
    ),
    **_meaning(
        "send",
        """send publish post share invite deploy merge approve authorize authorise grant reply
        forward tweet retweet repost comment""",
    ),
    **_meaning(
        "pay",
        """pay buy purchase order checkout transfer donate subscribe upgrade withdraw book payment
        reserve renew bid sell refund""",
    ),
    **_meaning("upload", "upload"),
}
# Alone, "Cancel" or "Close" only leaves a form. With one of these things, it ends that thing.
_ENDING = frozenset("cancel close end leave disable empty clear reset stop".split())
_LASTING_THINGS = frozenset(
    """account booking reservation subscription membership plan appointment trip flight contract
    organization organisation workspace project database bin history data password""".split()
)
_NOUNS_ON_LINKS = frozenset(
    "post order book share transfer upgrade checkout payment comment forward tweet refund".split()
)
_FILING = frozenset("mark move modify label archive flag".split())
_HTTP_METHODS = {**_meaning("send", "post put patch"), **_meaning("delete", "delete")}


def starts_by_reading(words: Sequence[str]) -> bool:
    """Whether the name is like `list_tables` or `slack_get_users`, with no verb that changes."""
    for position, word in enumerate(words):
        if word in READING:
            joined = not {"and", "or"}.isdisjoint(words[position:])
            return not (joined and CHANGING.intersection(words))
        if word in CHANGING or (position == 0 and word in _VERBS_OR_NOUNS and len(words) < 3):
            return False
    return False


def starts_by_changing(words: Sequence[str]) -> bool:
    return next((word in CHANGING for word in words if word in CHANGING | READING), False)


def grave_effect(words: Sequence[str], *, reads: bool = False) -> CallEffect | None:
    """The effect beyond an ordinary change that the words name, such as "delete" or "send".

    With `reads`, a word that can be a noun is taken for one.
    """
    if not _FILING.isdisjoint(words):  # `mark_message` and `move_email` send nothing.
        words = [word for word in words if word not in ("message", "email", "mail")]
    tables = (_VERBS,) if reads else (_VERBS, _VERBS_OR_NOUNS)
    return next((table[word] for table in tables for word in words if word in table), None)


def effect_of_button(words: Sequence[str]) -> CallEffect | None:
    if _ENDING.intersection(words) and _LASTING_THINGS.intersection(words):
        return "delete"
    if "link" in words and "button" not in words:
        words = [word for word in words if word not in _NOUNS_ON_LINKS]
    # "Confirm" is the last step of something, and does not say of what.
    last_step: CallEffect | None = "send" if {"confirm", "button"} <= set(words) else None
    return next((_ON_BUTTONS[word] for word in words if word in _ON_BUTTONS), last_step)


def effect_of_method(method: str) -> CallEffect | None:
    return _HTTP_METHODS.get(method.strip().lower())
