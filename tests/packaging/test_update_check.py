"""Check for updates, against a release address on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise

import pytest
from PySide6.QtCore import QObject, QUrl, Slot
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QWidget

from doorsill import __version__
from doorsill.core import release
from doorsill.core.errors import DoorsillError
from doorsill.desktop.shell.updates import UpdateDialog, check_for_updates, fetch_release

PAGE = "https://example.invalid/releases/99"


class Answers(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.server.may_answer.wait(10)
        status, body = self.server.answers.pop(0)
        self.send_response(status)
        if status == 302:
            self.send_header("Location", body)
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A release address, written where the build of an installer would put it."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Answers) as server:
        server.asked, server.answers, server.may_answer = [], [], threading.Event()
        server.may_answer.set()
        server.address = f"http://127.0.0.1:{server.server_port}/latest.json"
        (tmp_path / release.ADDRESS_FILE).write_text(server.address)
        monkeypatch.setattr(release, "RESOURCES", tmp_path)
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def window(qtbot):
    qtbot.addWidget(widget := QWidget())
    return widget


@pytest.fixture
def opened(qapp):
    class Browser(QObject):
        @Slot(QUrl)
        def open(self, url):
            addresses.append(url.toString())

    addresses, browser = [], Browser()
    QDesktopServices.setUrlHandler("https", browser, "open")
    yield addresses
    QDesktopServices.unsetUrlHandler("https")


def check(window):
    check_for_updates(window)
    return window.findChild(UpdateDialog)


def test_a_checkout_has_no_address_and_asks_nobody(window):
    assert release.release_address() is None
    assert check(window) is None


def test_a_newer_version_is_offered_and_opens_only_when_clicked(qtbot, window, site, opened):
    site.answers += [(302, "/moved"), (200, {"version": "v99.0", "url": PAGE, "more": 1})]
    site.may_answer.clear()
    dialog = check(window)
    qtbot.waitUntil(lambda: bool(site.asked))
    assert (dialog.isVisible(), dialog.heading.text()) == (True, "Checking for updates…")
    site.may_answer.set()
    qtbot.waitUntil(dialog.download.isVisible)
    assert (dialog.heading.text(), opened) == ("Doorsill 99.0 is available", [])
    dialog.download.click()
    assert (opened, site.asked) == ([PAGE], ["/latest.json", "/moved"])


@pytest.mark.parametrize(
    ("answer", "words"),
    [((200, {"version": __version__, "url": PAGE}), "up to date"), ((503, ""), "could not check")],
)
def test_otherwise_nothing_is_offered(qtbot, window, site, answer, words):
    site.answers.append(answer)
    dialog = check(window)
    qtbot.waitUntil(lambda: words in dialog.heading.text())
    assert not dialog.download.isVisible()


def test_an_answer_after_the_dialog_closed_is_dropped(qtbot, window, site):
    site.answers.append((200, {"version": "99", "url": PAGE}))
    site.may_answer.clear()
    check(window).reject()
    qtbot.waitUntil(lambda: window.findChild(UpdateDialog) is None)
    (asking,) = (thread for thread in threading.enumerate() if thread.name == "updates")
    site.may_answer.set()
    asking.join(5)
    assert (asking.is_alive(), site.answers) == (False, [])


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ((404, ""), "HTTP 404"),
        ((200, "<html>Sign in to this network</html>"), "no version"),
        ((200, {"version": "<b>new</b>", "url": PAGE}), "no version"),
        ((200, {"version": "99", "url": "file:///setup.exe"}), "no version"),
        ((200, {"version": "99", "url": PAGE, "notes": "x" * 64_000}), "no version"),
        # The site itself, under a name for it that is not known as loopback.
        ((302, "http://127.1:{port}/"), "unencrypted"),
    ],
    ids=["missing", "portal", "markup", "file", "oversized", "plain http"],
)
def test_a_bad_answer_is_explained(site, answer, words):
    status, body = answer
    site.answers.append((status, body.format(port=site.server_port) if status == 302 else body))
    with pytest.raises(DoorsillError, match=words):
        fetch_release(site.address)
    assert site.asked == ["/latest.json"]


def test_an_address_that_is_down_is_explained(site):
    site.shutdown()
    site.server_close()
    with pytest.raises(DoorsillError, match="cannot be reached"):
        fetch_release(site.address)


def test_only_https_and_loopback_are_safe():
    assert all(map(release.is_safe, ["https://a.invalid/", "http://localhost:8/", "http://[::1]/"]))
    unsafe = ["http://a.invalid/", "http://localhost@a.invalid/", "https:///a", "http://[", "a", ""]
    assert not any(map(release.is_safe, unsafe))


def test_versions_are_ordered_by_number():
    versions = ["0.1.0", "0.9", "v0.10.0", "1.0rc1", "1.0.0", "1.0.1"]
    assert all(a < b for a, b in pairwise(map(release.version_order, versions)))
    assert release.version_order("1.0") == release.version_order("1.0.0")
