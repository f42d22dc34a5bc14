import pytest
from PySide6.QtCore import QUrl
from PySide6.QtGui import QColor, QImage, QTextDocument

from doorsill.desktop.kit.theme import TOKENS
from doorsill.desktop.results import syntax
from doorsill.desktop.transcript import documents
from doorsill.desktop.transcript.text_row import TextRow


def show(stage, text, role="assistant"):
    stage.add(role, text)
    stage.view.show_chat("a")
    return stage.rows(TextRow)


def test_markdown_reads_back_with_its_structure(stage):
    show(stage, "# Hi\n\n3. a\n   - **b**\n\n- [x] c\n\n> q\n\n| x | y |\n|-|-|\n| 1 | a\\|b |")
    stage.area.select_all()
    assert stage.area.selected_text() == "Hi\n\n3. a\n  - b\n- [x] c\n\nq\n\nx\ty\n1\ta|b"


def test_a_prompt_is_not_markdown(stage):
    [row] = show(stage, "**a** <b>b</b>\n\n  [c](https://c.test)", "user")
    assert row.text == "**a** <b>b</b>\n\n  [c](https://c.test)"
    assert not row.links


def test_no_picture_or_file_is_loaded(stage, tmp_path):
    picture = QImage(200, 200, QImage.Format.Format_RGB32)
    picture.save(path := str(tmp_path / "secret.png"))
    rows = show(stage, f'<img src="{path}">\n\n![x]({path})\n\n| <img src="{path}"> |\n|-|')
    assert rows[0].text == f'<img src="{path}">'
    assert not any(f.isImageFormat() for row in rows for f in row.document.allFormats())
    kind = QTextDocument.ResourceType.ImageResource.value
    assert rows[0].document.resource(kind, QUrl.fromLocalFile(path)).width() == 1


def test_links_of_every_spelling(stage):
    text = "[a *b*](https://a.test), https://b.test/x_(y). [c][1] `https://no.test`"
    row, definition = show(stage, f"{text}\n\n[1]: https://c.test")
    assert definition.text == "[1]: https://c.test"
    assert [(link.label, link.url) for link in row.links] == [
        ("a b", "https://a.test"),
        ("https://b.test/x_(y)", "https://b.test/x_(y)"),
        ("c", "https://c.test"),
    ]


def test_long_code_is_coloured_in_pieces_and_copied_whole(stage):
    code = "\n".join(f"return {number}" for number in range(2000))
    rows = show(stage, f"```python\n{code}\n```")
    assert len(rows) <= 2
    keyword = documents.cursor_between(rows[0].document, 0, 1).charFormat().foreground().color()
    assert keyword.name() == syntax.COLOURS["Token.Keyword"][0]
    stage.view.highlights.jump_to(0)
    stage.buttons("Copy the code")[0].click()
    assert stage.app.clipboard().text() == code


def test_code_spells_out_what_is_invisible(stage):
    [row] = show(stage, "```nosuchlanguage\nrm\u202e x\n```")
    assert row.text == "rm⟦U+202E⟧ x"


def test_the_pieces_of_a_long_table_line_up(stage):
    rows = show(stage, "| a | b |\n|-|-|\n" + "".join(f"| {'w' * n} | z |\n" for n in range(40)))
    formats = [row.document.rootFrame().childFrames()[0].format() for row in rows]
    widths = {tuple(w.rawValue() for w in f.columnWidthConstraints()) for f in formats}
    assert len(rows) > 1
    assert len(widths) == 1


def test_a_change_of_theme_recolours_what_is_shown(stage):
    show(stage, "[a](https://a.test)")
    stage.context.theme.choose("dark")
    [row] = stage.rows(TextRow)
    link = documents.cursor_between(row.document, 0, 1).charFormat().foreground().color()
    assert link.name() == TOKENS["accent"][1]


@pytest.mark.parametrize("dark", [False, True])
def test_syntax_colours_are_readable(dark):
    def luminance(colour):
        parts = QColor(colour).getRgbF()[:3]
        linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in parts]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05

    for pair in syntax.COLOURS.values():
        low, high = sorted(map(luminance, (pair[dark], TOKENS["sunken"][dark])))
        assert high / low >= 4.5, pair


def test_long_list_numbers_get_the_room_that_they_need(stage):
    short, _, long = show(stage, "1. a\n\nThen\n\n1000. b")
    assert long.document.indentWidth() > short.document.indentWidth()
