"""Showing what Claude will get of an attachment: in a few words, and whole."""

from PySide6.QtWidgets import QDialog, QWidget

from doorsill.core.formats.attachments import (
    CodeTools,
    is_only_uploaded,
    is_outlined,
    is_uploaded,
    rounded_tokens,
)
from doorsill.core.language import figure, tr, tr_plural
from doorsill.core.messages.calls import Piece
from doorsill.core.text import byte_size, one_line, visible
from doorsill.desktop.context import Context
from doorsill.desktop.kit.parts import ScrollArea, fit_screen, open_dialog
from doorsill.desktop.kit.widgets import STRETCH, button, column, label, row
from doorsill.desktop.results.chip import name_of
from doorsill.desktop.results.paging import Span, SpanPages
from doorsill.desktop.results.text_box import TextBox
from doorsill.desktop.results.titles import shown_title
from doorsill.desktop.results.view import ResultView


def facts_of(piece: Piece, code_tools: CodeTools) -> str:
    """Empty for a link, and for an attachment from before there were estimates."""
    if is_only_uploaded(piece, code_tools):
        return tr("Uploaded for code · {size}", size=byte_size(piece.size))
    if is_outlined(piece, code_tools):
        return tr("Large table · Claude gets a sample")
    if piece.problem:
        return tr("Needs scripts") if piece.outline else tr("Needs code execution")
    if not piece.tokens:
        return ""
    kinds = [part.kind for part in piece.converted or (piece,)]
    pictures, pdfs = kinds.count("image"), kinds.count("file")
    if len(kinds) == 1:
        contents = [tr("Picture") if pictures else "PDF" if pdfs else tr("Text")]
    else:
        contents = [tr("Text")]
        contents += [tr_plural("{count} picture", "{count} pictures", pictures)] if pictures else []
        contents += [tr_plural("{count} PDF", "{count} PDFs", pdfs)] if pdfs else []
    return tr(
        "{contents} · ~{count} tokens",
        contents=", ".join(contents),
        count=figure(rounded_tokens(piece)),
    )


def show_preview(context: Context, parent: QWidget, piece: Piece, code_tools: CodeTools) -> None:
    dialog = QDialog(parent.window())
    dialog.setWindowTitle(tr("What Claude gets"))
    heading = label(visible(one_line(shown_title(name_of(piece)), 200)), "heading")
    lines = [heading, label(facts_of(piece, code_tools), "muted")]
    if is_uploaded(piece, code_tools):
        lines.append(
            label(tr("Code execution is on, so the file is uploaded to Anthropic."), "muted")
        )
    parts = () if is_only_uploaded(piece, code_tools) else piece.converted
    area = ScrollArea(tr("What Claude gets"))
    if is_outlined(piece, code_tools):
        about = tr(
            "The rows stay on this computer, where Claude’s scripts can work on all of them."
        )
        lines.append(label(about, "muted"))
        outline = TextBox(context.theme, SpanPages([Span(piece.outline)]), tr("The sample"))
        area.fill(column(outline, STRETCH))
    else:
        area.fill(column(ResultView(context, parts or [piece]), STRETCH))
    close = button(tr("Close"), dialog.accept)
    dialog.setLayout(column(*lines, area, row(STRETCH, close), margin=16, grow=[area]))
    fit_screen(dialog, 720, 560, context.theme.zoom)
    open_dialog(dialog)
