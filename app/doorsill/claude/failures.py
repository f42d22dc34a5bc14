"""Why a request failed, in words that say what to do next."""

import re
from collections.abc import Mapping
from typing import Literal

from doorsill.claude.error_texts import said_in, topics_of
from doorsill.core.errors import DoorsillError
from doorsill.core.formats.account_words import PROVIDER_NAMES, WORKSPACE_HELP
from doorsill.core.language import marked, tr
from doorsill.core.messages.account import Provider
from doorsill.core.messages.chats import NoticeAction
from doorsill.core.text import one_line

MAX_REQUEST_BYTES = 128_000_000  # Other platforms take less, and answer 413.

# A "passing" failure is temporary; "refused" and "too_long" are about what the request holds.
FailureCause = Literal["passing", "key", "workspace", "account", "model", "too_long", "refused"]

# The statuses behind the error types that arrive inside a stream.
_STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "timeout_error": 504,
    "overloaded_error": 529,
    # Bedrock's InvokeModel has codes of its own.
    "validationException": 400,
    "modelTimeoutException": 408,
    "throttlingException": 429,
    "serviceUnavailableException": 503,
}

_NO_CREDIT = marked("The API account has no credit. Add some in the Claude Console.")
_SPEND_LIMIT = marked("The API account reached its spend limit. Raise it in the Claude Console.")
_REDIRECTS = marked("The API address redirects elsewhere. Set the address that it points to.")


class ApiFailure(DoorsillError):
    """A request that got no reply. The message is for the user, and `cause` is for decisions."""

    def __init__(
        self,
        cause: FailureCause,
        message: str,
        *,
        said: str = "",
        status: int = 0,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(message)
        self.cause = cause
        self.said = said  # the API's own words and error code
        self.status = status
        self.retry_after = retry_after
        self.next_step: NoticeAction | None = None  # where the user can fix the cause
        self.in_reply = False  # It came after the reply began, so the API had taken the request.

    @property
    def is_missing_route(self) -> bool:
        """Whether the endpoint lacks this path, as a gateway may lack the Models API or batches."""
        return self.status in (404, 405, 501)


def cut_off() -> ApiFailure:
    return ApiFailure("passing", tr("The reply was cut off before it was complete."))


def from_stream_error(error: object, *, in_reply: bool) -> ApiFailure:
    details = error if isinstance(error, dict) else {}
    status = _STATUS_OF_TYPE.get(str(details.get("type")), 500)
    failure = from_status(status, said_in(error), {})
    failure.in_reply = in_reply
    return failure


def from_status(
    status: int, said: str, headers: Mapping[str, str], provider: Provider = "anthropic"
) -> ApiFailure:
    cause, advice, next_step = _explain(status, said)
    if cause == "key" and provider != "anthropic":
        advice = tr(
            "{provider} refused your credentials. Check that they have not expired, and "
            "that they may use this model.",
            provider=PROVIDER_NAMES[provider],
        )
    if cause == "model" and provider == "foundry":
        next_step = "provider"
        advice = tr(
            "Your Foundry resource has no deployment of that name. Enter yours under "
            "Deployment names in Settings, or under [model_aliases] in settings.toml."
        )
    if cause == "passing" and headers.get("x-should-retry") == "false":
        cause = "account"
    quoted = f" (HTTP {status}: {one_line(said, 400)})" if said else f" (HTTP {status})"
    wait = headers.get("retry-after", "")
    retry_after = float(wait) if re.fullmatch(r"\d+(\.\d+)?", wait) else None
    failure = ApiFailure(cause, advice + quoted, said=said, status=status, retry_after=retry_after)
    # A cloud bills its customers itself, so the Claude Console is of no use there.
    if provider == "anthropic" or next_step not in ("credit", "account_limit"):
        failure.next_step = next_step
    return failure


def _explain(status: int, said: str) -> tuple[FailureCause, str, NoticeAction | None]:
    """The cause, the advice for the user, and where the user can fix the cause."""
    topics = topics_of(said)
    if status == 401:
        return "key", tr("The API key was refused. Check it, or enter a new one."), None
    if status == 400 and "workspace" in topics:
        advice = tr("{problem} Set it as workspace_id in the settings.", problem=WORKSPACE_HELP)
        return "workspace", advice, None
    if status == 402 or "no_credit" in topics:
        return "account", _NO_CREDIT, "credit"
    if status in (400, 429) and "spend_limit" in topics:
        return "account", _SPEND_LIMIT, "account_limit"
    if status == 403:
        advice = tr("This API key is not allowed to do that. Check its workspace, or use another.")
        return "key", advice, None
    if status == 404 and not topics & {"file", "container"}:
        advice = tr(
            "That model is retired or not offered here. Choose another, or check the API address."
        )
        return "model", advice, "model"
    if status == 413 or (status == 400 and "too_long" in topics):
        advice = tr("This is more than the model can take at once. Send less of it.")
        return "too_long", advice, None
    if status == 429:
        return "passing", tr("The API's rate limit was reached."), None
    if status == 529:
        return "passing", tr("Claude is overloaded."), None
    if status in (408, 409) or status >= 500:
        return "passing", tr("The API had a problem of its own."), None
    if 300 <= status < 400:
        return "account", _REDIRECTS, "provider"
    return "refused", tr("The API refused the request."), None
