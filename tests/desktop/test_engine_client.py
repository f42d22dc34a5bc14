import logging

from doorsill.core.messages.servers import GetCatalog
from doorsill.core.messages.settings import SettingsChanged
from helpers.window import wait_until


def test_a_failure_that_nobody_shows_is_logged_without_its_text(window, caplog):
    engine, problems = window.open().engine, []
    with caplog.at_level(logging.INFO, "doorsill"):
        engine.send(GetCatalog("private-name"), failed=problems.append)
        wait_until(lambda: problems)
    assert "private-name" in problems[0]
    assert "GetCatalog failed" in caplog.text
    assert "private-name" not in caplog.text


def test_a_late_follower_gets_the_last_event_at_once(window):
    engine, events = window.open().engine, []
    engine.follow(SettingsChanged, events.append, window.main)
    assert [event.settings for event in events] == [engine.settings]
