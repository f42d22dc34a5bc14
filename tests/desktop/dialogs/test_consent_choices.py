import pytest
from PySide6.QtWidgets import QPlainTextEdit

from doorsill.core.messages.rules import (
    ConsentAnswer,
    ConsentQuestion,
    Crossing,
    Grant,
    PinChange,
    Renewal,
)
from doorsill.core.messages.servers import Tool

PROPERTIES = {"path": {"type": "string"}, "text": {"type": "string"}, "n": {"type": "integer"}}
TOOL = Tool("notes", "save", {"inputSchema": {"properties": PROPERTIES}})
GRANTS = (
    Grant("save under /a/b", ("save",), covers=("All of /a/b",), excludes=("/a/b-old",)),
    Grant("save under /a\n" + "x" * 300, ("save",), covers=("All of /a",), excludes=("/a-old",)),
)


@pytest.fixture(autouse=True)
def no_wait(monkeypatch):
    monkeypatch.setattr("doorsill.desktop.dialogs.base.WAKE_MS", 1)


def approval(arguments=None, grants=GRANTS, **more):
    return ConsentQuestion(
        TOOL, arguments or {"path": "/a/b/c"}, "one", "Trip", grants=grants, **more
    )


async def test_a_choice_is_explained_and_never_carries_over_to_the_next_call(asker):
    crossing = approval(crossings=(Crossing("search", ("/a/b/c",)),))
    first, second = await asker.ask(crossing, crossing)
    dialog = asker.dialog
    assert "Text from search would go to notes: “/a/b/c”" in asker.words()
    assert dialog.offer.flow.control.accessibleName() == "Also let data from search go to notes"
    dialog.offer.explain.click()
    assert "/a/b-old" in asker.words()
    dialog.offers.choices.button(1).click()
    assert dialog.offer.words.toPlainText() == "save under /a⟦U+000A⟧" + "x" * 300
    dialog.offer.flow.control.click()
    await asker.until(dialog.allow_always.isEnabled)
    dialog.allow_always.click()
    assert await first == ConsentAnswer("always", grant=1, allow_flow=True)
    assert dialog.offers.isHidden()
    await asker.until(dialog.allow_chat.isEnabled)
    dialog.allow_chat.click()
    assert await second == ConsentAnswer("chat", grant=0, allow_flow=False)


async def test_without_grants_only_once_is_offered(asker):
    await asker.ask(approval(grants=(), cautions=("It carries a secret.",)))
    dialog = asker.dialog
    assert "It carries a secret." in asker.words()
    assert "Only “Allow once” is offered." in asker.words()
    assert not any(
        w.isVisible() for w in (dialog.offer.explain, dialog.allow_chat, dialog.allow_always)
    )


async def test_everything_at_once_fits_a_small_screen(asker):
    crossings = tuple(Crossing(name * 200, ("word " * 900,)) for name in "abc")
    question = approval(
        {"text": "word " * 400_000},
        crossings=crossings,
        cautions=("x" * 900,),
        renewal=Renewal((PinChange("save", "description", "old", "new " * 99),) * 99, {}),
    )
    await asker.ask(question)
    dialog = asker.dialog
    dialog.offer.explain.click()
    dialog.resize(620, 550)
    await asker.until(dialog.allow_once.isEnabled)
    assert dialog.minimumSizeHint().width() <= dialog.width() == 620
    assert dialog.body.widget().width() <= dialog.body.width()
    assert dialog.minimumSizeHint().height() < 500
    dialog.card.edit.click()
    boxes = dialog.findChildren(QPlainTextEdit)
    assert sum(box.document().characterCount() for box in boxes) < 20_000


async def test_an_edit_is_shown_before_it_can_be_allowed_and_touches_nothing_else(asker):
    given = {"path": "/a/b/c", "text": "a\r\nb\n\u00a0\u2029", "extra": 1, "big": "x" * 60_000}
    (task,) = await asker.ask(approval(given))
    dialog, card = asker.dialog, asker.dialog.card
    card.edit.click()
    dialog.finish_edit.click()
    assert card.edited is None
    assert dialog.allow_chat.isVisible()

    card.edit.click()
    card.form.rows["path"].input.widget.setText("/a/\u202ed")
    card.form.rows["extra"].input.widget.setText("true")
    card.form.rows["n"].input.widget.setText("many")
    await asker.until(dialog.allow_once.isEnabled)
    dialog.allow_once.click()  # as the shortcut would
    dialog.finish_edit.click()
    assert card.form.rows["n"].error.isVisible()
    card.form.rows["n"].input.widget.setText("3")
    card.form.submitted.emit()
    assert not card.form
    assert not dialog.allow_once.isEnabled()
    assert not dialog.allow_chat.isVisible()
    shown = [box.toPlainText() for box in card.findChildren(QPlainTextEdit) if box.isVisible()]
    assert "/a/⟦U+202E⟧d" in shown

    card.edit.click()
    card.form.rows["n"].input.widget.setText("4")
    dialog.discard_edit.click()
    await asker.until(dialog.allow_once.isEnabled)
    assert not task.done()
    dialog.allow_once.click()
    assert (await task).arguments == given | {"path": "/a/\u202ed", "n": 3}
    assert (await task).arguments["extra"] is True


async def test_undoing_an_edit_brings_the_grants_back(asker):
    await asker.ask(approval())
    dialog = asker.dialog
    dialog.card.edit.click()
    dialog.card.form.rows["path"].input.widget.setText("/b")
    dialog.finish_edit.click()
    dialog.card.undo.click()
    assert dialog.card.arguments == {"path": "/a/b/c"}
    assert dialog.offer.isVisible()


async def test_leaving_an_edit_does_not_widen_the_dialog(asker):
    await asker.ask(approval())
    dialog, size = asker.dialog, asker.dialog.size()
    dialog.card.edit.click()
    dialog.discard_edit.click()
    await asker.until(dialog.allow_always.isEnabled)
    assert dialog.size() == size
