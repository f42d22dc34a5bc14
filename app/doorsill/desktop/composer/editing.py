"""The attachments of a message that is being edited."""

from functools import partial

from PySide6.QtCore import QMimeData, QObject

from doorsill.core.language import tr
from doorsill.desktop.composer.dropping import DropTarget
from doorsill.desktop.composer.intake import AttachmentReader
from doorsill.desktop.composer.outbox import Outbox
from doorsill.desktop.composer.tray import AttachmentTray
from doorsill.desktop.context import Context
from doorsill.desktop.kit.file_pickers import pick_files
from doorsill.desktop.kit.icons import icon
from doorsill.desktop.kit.widgets import icon_button
from doorsill.desktop.transcript.message_rows import EditorRow


class EditedAttachments(QObject):
    """Gives an editor its tray. The attachments are a draft of their own, named `draft`."""

    def __init__(
        self,
        context: Context,
        intake: AttachmentReader,
        outbox: Outbox,
        draft: str,
        editor: EditorRow,
    ) -> None:
        super().__init__(editor)
        self._intake = intake
        self._outbox = outbox
        self._draft = draft
        self._editor = editor
        self._pieces = outbox.draft(draft).attachments
        self._tray = tray = AttachmentTray(context)
        tray.removed.connect(lambda item: intake.remove(draft, item))
        tray.agreed.connect(intake.agree)
        tray.dismissed.connect(lambda: intake.dismiss(draft))
        attach = icon_button(
            icon(context.theme, "attach"),
            tr("Attach files to this message"),
            lambda: pick_files(
                editor.window(), tr("Attach files"), partial(intake.read_files, draft)
            ),
        )
        editor.add_attachments(tray, attach)
        DropTarget(context.theme, editor, editor.text.viewport()).dropped.connect(self._take)
        intake.changed.connect(self._show)
        self._show()

    def _take(self, data: QMimeData) -> None:
        self._intake.take(self._draft, data)

    def _show(self) -> None:
        pieces = self._outbox.draft(self._draft).attachments
        readings = self._intake.readings(self._draft)
        refusals = self._intake.refusals.get(self._draft, [])
        self._tray.show_items([*pieces, *readings], refusals, self._intake.code_tools())
        self._editor.show_attached(bool(pieces), waiting=bool(readings))
        if pieces != self._pieces:
            self._pieces = pieces
            self._editor.note_change()
