"""The audit log's records, and the messages that read them."""

from doorsill.core.language import marked
from doorsill.core.messages.base import Command, JsonObject, Value

# A search returns this many characters of an argument, and then a line that says so.
MOST_SHOWN = 20_000
CUT_SHORT = marked("({count} characters; an export has them all)")


class AuditRecord(Value, frozen=True):
    id: int
    time: float
    # call, resource, prompt, sampling, elicitation, anthropic, upload, review, rule, roots or start
    kind: str
    chat: str | None
    server: str
    tool: str
    decision: str  # allowed or denied
    decided_by: str
    outcome: str
    arguments: JsonObject


class SearchAudit(Command[list[AuditRecord]], frozen=True):
    """The newest records that hold every word, older than `before` if that is given."""

    words: str = ""
    before: int | None = None
    limit: int = 200


class ExportAudit(Command[int], frozen=True):
    """Write the records that hold every word as JSON Lines. The reply is how many."""

    path: str
    words: str = ""
