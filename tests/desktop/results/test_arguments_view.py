import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PySide6.QtWidgets import QAbstractButton, QLabel

from doorsill.desktop.results.arguments import ArgumentsView
from doorsill.desktop.results.paging import PAGE, SLACK, BytePages, Span, SpanPages
from doorsill.desktop.results.text_box import TextBox
from doorsill.desktop.results.values import Writer

quick = settings(max_examples=50, derandomize=True, deadline=None, database=None)
texts = st.lists(st.sampled_from(["a", "é€😀" * 900, "\n" * 150, "x" * 5999]), max_size=8).map(
    "".join
)


@pytest.fixture
def show(theme, qtbot):
    def show(arguments, **more):
        view = ArgumentsView(theme, arguments, **more)
        qtbot.addWidget(view)
        return view

    return show


def values(view):
    return {b.text.accessibleName(): b.text.toPlainText() for b in view.findChildren(TextBox)}


def labels(view):
    return [label.text() for label in view.findChildren(QLabel)]


def all_of(pages):
    number, text = 0, ""
    while number < pages.count:
        page = "".join(span.text for span in pages.page(number))
        assert len(page) <= PAGE + 2 * SLACK
        number, text = number + 1, text + page
    return text


def test_values_that_look_alike_are_told_apart(show):
    view = show({"a": "1", "b": 1, "c": "null", "d": None, "e": "", "f": " ", "g": ["1", 1, {}]})
    assert values(view) == {
        "a, text": "1",
        "b, number": "1",
        "c, text": "null",
        "d, no value": "null",
        "e, empty text": "“”",
        "f, only white space": " ",
        "g, list of 3": "1. “1”\n2. 1\n3. {}",
    }


def test_invisible_characters_are_spelled_out_in_names_and_values(show):
    view = show({"pa\u200bth": "a\u202eb\r", "o": {"k\n": "\x1b"}})
    assert values(view) == {
        '"pa⟦U+200B⟧th", text': "a⟦U+202E⟧b⟦U+000D⟧",
        "o, 1 field": '"k\\n": “⟦U+001B⟧”',
    }
    assert "has invisible characters" in labels(view)


def test_a_texts_lines_cannot_pass_for_fields(show):
    [text] = values(show({"o": {"note": "x\nforce: false"}})).values()
    assert text == "note: \n  │ x\n  │ force: false"


def test_defaults_notes_and_marks(show):
    view = show(
        {"a": "my secret key"}, defaults={"a": 0, "b": 5}, notes={"b": "How many"}, marks=["secret"]
    )
    assert list(values(view)) == ["a, text", "b, number"]
    assert labels(view).count("default") == 1
    assert {"How many", "has highlighted text"} < set(labels(view))
    assert Span("secret", "mark") in Writer(["secret"]).value({"deep": ["a\nsecret"]})


@pytest.mark.parametrize("keys", [("oldText", "newText"), ("old_string", "new_string")])
def test_an_edit_is_a_diff_with_only_its_changed_lines_coloured(show, keys):
    edit = dict(zip(keys, ("a\nb\nc", "a\nB\nc"), strict=True))
    view = show({**edit, "edits": [{**edit, "all": True}]})
    alone, listed = values(view).values()
    assert alone == "  a\n− b\n+ B\n  c"
    assert "+ B" in listed
    assert "all: true" in listed
    lines = view.findChild(TextBox).text.document()
    coloured = [lines.findBlockByNumber(n).blockFormat().background().isOpaque() for n in range(4)]
    assert coloured == [False, True, True, False]


def test_the_end_of_a_long_text_is_a_click_away(show):
    view = show({"content": "some words\n" * 40_000 + "THE END"})
    assert "Page 1 of 200" in labels(view)
    back = next(b for b in view.findChildren(QAbstractButton) if "Prev" in b.accessibleName())
    back.click()
    assert view.findChild(TextBox).text.toPlainText().endswith("THE END")


def test_no_argument_is_left_out_however_many_or_deep(show):
    deep = "bottom"
    for _ in range(2000):
        deep = [deep]
    assert all_of(SpanPages(Writer().value(deep))).endswith("(level 2000) 1. “bottom”")
    view = show({f"k{number}": number for number in range(40)})
    assert values(view)["24 more arguments, 24 fields"].endswith("k39: 39")


@quick
@given(texts)
def test_pages_lose_nothing(text):
    data = text.encode()
    assert all_of(SpanPages([Span(text)])) == text
    assert all_of(BytePages(lambda at, size: data[at : at + size], len(data))) == text


@quick
@given(*[st.text("ab\n", max_size=30)] * 2)
def test_a_diff_holds_both_texts_exactly(old, new):
    lines = "".join(span.text for span in Writer().diff(old, new)).split("\n")
    assert "\n".join(line[2:] for line in lines if not line.startswith("+")) == old
    assert "\n".join(line[2:] for line in lines if not line.startswith("−")) == new
