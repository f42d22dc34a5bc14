"""The two documents of a page, with their content policies, and the filter on its requests."""

# English file: it writes only HTML and browser policies.

from PySide6.QtCore import QBuffer, QByteArray, QObject, QUrl
from PySide6.QtWebEngineCore import (
    QWebEngineUrlRequestInfo,
    QWebEngineUrlRequestInterceptor,
    QWebEngineUrlRequestJob,
    QWebEngineUrlScheme,
    QWebEngineUrlSchemeHandler,
)

from doorsill.core.formats.origins import content_policy, covers
from doorsill.core.messages.pages import PageNetwork, Permission
from doorsill.core.messages.viewer import ShowPage

SCHEME = "doorsill"
# Our own document holds the page in a frame. Their origins differ, so the page cannot reach it.
HOLDER, PAGE = f"{SCHEME}://holder", f"{SCHEME}://page"
_FEATURES: dict[Permission, str] = {
    "camera": "camera",
    "microphone": "microphone",
    "geolocation": "geolocation",
    "clipboardWrite": "clipboard-write",
}
_Kind = QWebEngineUrlRequestInfo.ResourceType


def register_scheme() -> None:
    scheme = QWebEngineUrlScheme(SCHEME.encode())
    scheme.setSyntax(QWebEngineUrlScheme.Syntax.Host)
    flags = QWebEngineUrlScheme.Flag
    scheme.setFlags(flags.SecureScheme | flags.CorsEnabled | flags.FetchApiAllowed)
    QWebEngineUrlScheme.registerScheme(scheme)


def is_document(url: QUrl, origin: str) -> bool:
    return url.toString().partition("#")[0] == f"{origin}/"


def may_reach(origins: tuple[str, ...], url: QUrl) -> bool:
    host = url.host(QUrl.ComponentFormattingOption.FullyEncoded)
    return covers(origins, url.scheme(), host, url.port())


class PageDocuments(QWebEngineUrlSchemeHandler):
    def __init__(self, shown: ShowPage, parent: QObject) -> None:
        super().__init__(parent)
        self._shown = shown

    def requestStarted(self, job: QWebEngineUrlRequestJob) -> None:
        if is_document(job.requestUrl(), HOLDER):
            policy = f"default-src 'none'; style-src 'unsafe-inline'; frame-src {PAGE}"
            self._reply(job, self._holder(), policy)
        elif is_document(job.requestUrl(), PAGE):
            self._reply(job, self._shown.html, content_policy(self._shown.network))
        else:
            job.fail(QWebEngineUrlRequestJob.Error.UrlNotFound)

    def _holder(self) -> str:
        allowed = "; ".join(_FEATURES[name] for name in self._shown.permissions)
        # Forms may fire their events, and the content policy then stops the submission.
        sandbox = "allow-scripts allow-same-origin allow-forms"
        if self._shown.beside:
            sandbox += " allow-modals allow-downloads allow-pointer-lock"
        return (
            "<!doctype html><style>html, body, iframe { display: block; width: 100%; height: 100%;"
            " margin: 0; border: 0; overflow: hidden }</style>"
            f'<iframe title="Page" src="{PAGE}/" sandbox="{sandbox}" allow="{allowed}"></iframe>'
        )

    def _reply(self, job: QWebEngineUrlRequestJob, html: str, policy: str) -> None:
        headers = {"Content-Security-Policy": policy, "X-DNS-Prefetch-Control": "off"}
        job.setAdditionalResponseHeaders(
            {QByteArray(k.encode()): [QByteArray(v.encode())] for k, v in headers.items()}
        )
        body = QBuffer(job)
        body.setData(html.encode())
        job.reply(b"text/html;charset=utf-8", body)


class RequestFilter(QWebEngineUrlRequestInterceptor):
    """The filter sees each WebSocket too, and does not rely on the content policy.

    Qt sends a redirected request before it asks here, so this only keeps the reply from the page.
    The content policy and the process's host rules are what stop such a request.
    """

    def __init__(self, network: PageNetwork, parent: QObject) -> None:
        super().__init__(parent)
        self._network = network

    def interceptRequest(self, info: QWebEngineUrlRequestInfo) -> None:
        info.block(True)  # An error below must not let the request through.
        info.block(not self._allows(info))

    def _allows(self, info: QWebEngineUrlRequestInfo) -> bool:
        url, kind = info.requestUrl(), info.resourceType()
        if url.scheme() in ("data", "blob"):
            return True
        if kind == _Kind.ResourceTypeMainFrame:
            return is_document(url, HOLDER)
        if kind == _Kind.ResourceTypeSubFrame:
            return is_document(url, PAGE) or may_reach(self._network.frames, url)
        return may_reach(self._network.origins, url)
