"""Run by an installed Python: imports all of Doorsill, and draws each kind of picture."""

import importlib
import io
import pkgutil
import sqlite3

import pypdf
import wcwidth
from PIL import Image
from pygments.lexers import get_lexer_by_name
from PySide6.QtCore import QLibraryInfo, QTranslator
from PySide6.QtGui import QIcon, QImage
from PySide6.QtWidgets import QApplication

import doorsill
from doorsill.core.language.catalog import load_translations
from doorsill.core.paths import RESOURCES
from doorsill.desktop.help import manual

assert "site-packages" in RESOURCES.parts, RESOURCES
for module in pkgutil.walk_packages(doorsill.__path__, "doorsill."):
    # The viewer runs on the Qt of its add-on, and only a checkout compiles its translations.
    if (
        not module.name.endswith(("__main__", "language.compiling"))
        and ".viewer." not in module.name
    ):
        importlib.import_module(module.name)

app = QApplication(["doorsill", "-platform", "offscreen"])
icons = list(RESOURCES.glob("icons/*.svg"))
assert icons
assert not [icon for icon in icons if QIcon(str(icon)).pixmap(16).isNull()]
for kind in ("png", "jpeg", "gif", "webp"):
    picture = io.BytesIO()
    Image.new("RGB", (3, 2)).save(picture, kind)
    assert QImage.fromData(picture.getvalue()).width() == 3, kind
assert load_translations("fr").gettext("Cancel") == "Annuler"
assert QTranslator().load("qtbase_fr", QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath))
assert (manual.FOLDER / "getting-started.md").is_file()
sqlite3.connect(":memory:").execute("CREATE VIRTUAL TABLE words USING fts5(text)")
# These ship as bytecode alone.
assert list(get_lexer_by_name("python").get_tokens("1"))
assert pypdf.PdfWriter().add_blank_page(3, 2).mediabox.width == 3
assert wcwidth.wcswidth(chr(0x9375)) == 2
print("loaded")
