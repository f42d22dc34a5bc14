import pytest
from PySide6.QtCore import QMimeData, QUrl
from PySide6.QtWidgets import QApplication


@pytest.fixture
def clipboard(qapp):
    """Puts text, a picture or files on the clipboard."""

    def put(text="", picture=None, files=()):
        data = QMimeData()
        if text:
            data.setText(text)
        if picture:
            data.setImageData(picture)
        if files:
            data.setUrls([QUrl.fromLocalFile(str(path)) for path in files])
        QApplication.clipboard().setMimeData(data)

    yield put
    QApplication.clipboard().clear()
