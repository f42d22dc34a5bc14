"""The window follows other processes without a change of focus, and drops outdated banners."""

import asyncio
import os
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from doorsill.core.messages.chats import Regenerate
from doorsill.core.messages.resources import SignIn
from doorsill.core.messages.server_requests import LinkQuestion
from doorsill.core.messages.servers import ServersChanged
from doorsill.desktop.transcript.message_rows import NoticeRow
from helpers.claude_api import Failure, Reply
from helpers.engine import running_engine
from helpers.servers import write_servers
from helpers.window import wait_until
from sample_servers.guarded import browse, guarded


def terminal(*arguments):
    command = [sys.executable, "-m", "doorsill", *arguments]
    quiet = subprocess.DEVNULL
    return subprocess.Popen(command, env=os.environ, stdin=quiet, stdout=quiet, stderr=quiet)


def rows(window):
    return list(window.main.chat.load_transcript().area.shown.values())


def texts(window):
    return [getattr(row, "text", "") for row in rows(window)]


def test_the_open_chat_follows_a_turn_and_a_deletion_in_the_terminal(window, api):
    gate = threading.Event()
    api.script("One.", Reply("Two.", gate=gate))
    window.open().send("First")
    window.wait_until_idle()
    chat, banner = window.main.chat.id, window.main.banner
    with terminal("ask", "--chat", chat, "Second") as asking:
        try:
            wait_until(lambda: "Second" in texts(window))
            window.send("Too early")
            wait_until(lambda: banner.messages)
        finally:
            gate.set()
        wait_until(lambda: "Two." in texts(window) and not banner.messages)
    assert (asking.returncode, window.editor.text()) == (0, "Too early")
    window.editor.clear()
    assert terminal("chats", "delete", chat).wait() == 0
    wait_until(lambda: not window.main.chat.id and not window.main.sidebar.chats.rows)


def test_errors_go_when_trying_again_works(window, api):
    api.script(Failure(402, message="No credit."), "Hello.", "Hello again.")
    window.open().send("Hi")
    wait_until(lambda: any(isinstance(row, NoticeRow) for row in rows(window)))
    window.click("Try again")
    wait_until(lambda: "Hello." in texts(window))
    window.wait_until_idle()
    assert not any(isinstance(row, NoticeRow) for row in rows(window))

    window.engine.send(Regenerate("no-such-chat", 1, None))
    wait_until(lambda: window.main.banner.messages)
    window.click("Regenerate")
    wait_until(lambda: "Hello again." in texts(window))
    assert not window.main.banner.messages


def test_a_database_error_goes_when_the_database_can_be_read_again(window, home, api):
    window.open().send("Hi")
    window.wait_until_idle()
    wait_until(lambda: "Done." in texts(window))
    window.type("A draft")
    path = home / "doorsill.db"
    with closing(sqlite3.connect(path)) as other, path.open("r+b", buffering=0) as file:
        other.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        [(start,)] = other.execute(
            "SELECT (rootpage - 1) * page_size FROM sqlite_master, pragma_page_size "
            "WHERE name = 'chats'"
        )

        def set_page_type(value):
            file.seek(start)
            file.write(value)
            other.execute(f"PRAGMA application_id = {value[0]}")  # Readers drop their caches.

        file.seek(start)
        sound = file.read(1)
        set_page_type(b"\x7f")
        wait_until(lambda: "damaged" in " ".join(window.main.banner.messages))
        set_page_type(sound)
    wait_until(lambda: not window.main.banner.messages and window.main.sidebar.chats.rows)
    wait_until(lambda: "Done." in texts(window))
    assert window.editor.text() == "A draft"


@pytest.mark.usefixtures("real_keyring")
def test_the_window_follows_a_sign_out_and_a_sign_in_elsewhere(window, home):
    async def open_link(question):
        await browse(question.url)
        return "accept"

    async def sign_in():
        async with running_engine() as other:
            other.person.answers[LinkQuestion] = open_link
            await other.run(SignIn("mail"))

    def wait_for_mail(*wanted):
        def shown():
            [mail] = window.engine.latest(ServersChanged).servers
            return mail.state, mail.signed_in

        wait_until(lambda: shown() == wanted)

    with guarded(oauth=True) as site, ThreadPoolExecutor() as pool:
        write_servers(home, mail={"url": site.url})
        window.open()
        wait_for_mail("needs-auth", False)
        pool.submit(asyncio.run, sign_in()).result()
        wait_for_mail("ready", True)
        assert terminal("servers", "sign-out", "mail").wait() == 0
        wait_for_mail("needs-auth", False)
