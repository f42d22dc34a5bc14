"""Have Claude name it, and the setting that names every chat."""

import json

import pytest

from doorsill.core.errors import DoorsillError
from doorsill.core.messages.base import Confirmation
from doorsill.core.messages.chats import ChatChanged, RenameChat
from doorsill.core.messages.own_data import NameChat
from doorsill.core.messages.settings import ChangeSettings
from helpers.claude_api import Failure
from helpers.engine import engine, running_engine
from helpers.policy import write_policy

__all__ = ["engine"]


async def test_the_cheapest_model_names_a_chat_only_on_request(engine, api):
    api.script("Knead it.", '**Title: "Baking rye bread."**\nI hope that helps!', "**")
    await engine.ask("How do I bake rye bread?")
    assert await engine.run(NameChat(engine.chat)) == "Baking rye bread"
    _, request = api.requests
    assert (request["model"], "tools" in request) == ("claude-haiku-5-5", False)
    assert "Knead it." in json.dumps(request["messages"])
    assert engine.person.seen(ChatChanged)[-1].chat.title == "Baking rye bread"
    assert ("claude-haiku-5-5",) in engine.host.database.rows("SELECT model FROM spending")
    with pytest.raises(DoorsillError, match="gave no title"):
        await engine.run(NameChat(engine.chat))
    assert engine.reader.chat(engine.chat).title == "Baking rye bread"


async def test_the_setting_names_each_chat_once_and_spares_the_users_title(home, api):
    api.script("Hi.", "Again.", "Knead it.", "Rye bread")
    async with running_engine() as first:
        await first.ask("Hello")
        await first.run(RenameChat(first.chat, "Mine"))
    async with running_engine(chat=first.chat) as second:
        await second.run(ChangeSettings({"name_chats": True}))
        await second.ask("More")
        await second.ask("How do I bake?", new=True)
    async with running_engine() as third:  # Closing waited for the title.
        assert [chat.title for chat in third.reader.chats()] == ["Rye bread", "Mine"]
    assert len(api.requests) == 4


async def test_the_chats_own_model_is_asked_if_the_account_lacks_the_cheapest(engine, api):
    api.script("Hi.", Failure(404), "A greeting")
    await engine.ask()
    assert await engine.run(NameChat(engine.chat)) == "A greeting"
    assert api.requests[-1]["model"] == api.requests[0]["model"]


async def test_naming_by_itself_raises_no_question_at_a_spending_limit(home, api):
    (home / "settings.toml").write_text("name_chats = true\ndaily_spending_limit = 0.000001")
    async with running_engine() as running:
        running.person.answers[Confirmation] = True
        await running.ask()
    assert not running.person.questions
    assert len(api.requests) == 1


async def test_a_locked_model_holds_when_an_older_chat_is_named(home, api):
    async with running_engine() as first:
        await first.ask(model="claude-opus-5-6")
    write_policy('[settings]\nmodel = "claude-haiku-5-5"')
    api.script(Failure(404), "A greeting")
    async with running_engine() as second:
        await second.run(NameChat(first.chat))
    assert {request["model"] for request in api.requests[1:]} == {"claude-haiku-5-5"}
