"""The settings window. A value is saved as soon as its control is left, and only if it is valid."""

from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QBoxLayout, QDialog, QLabel, QTabWidget, QWidget

from doorsill.core.errors import ConfigError
from doorsill.core.formats.account_words import not_offered
from doorsill.core.language import tr, translated
from doorsill.core.messages.account import AccountChanged, SaveHeaders
from doorsill.core.messages.policy import PolicySummary
from doorsill.core.messages.settings import ChangeSettings, SettingsChanged
from doorsill.core.text import visible
from doorsill.desktop.addons.page import AddonsPage
from doorsill.desktop.context import Context
from doorsill.desktop.help.button import help_button, title_with_help
from doorsill.desktop.kit.parts import Callout, ScrollArea, fit_screen, framed
from doorsill.desktop.kit.widgets import STRETCH, ElidedLabel, button, column, label, row, tip
from doorsill.desktop.settings.account_check import ABOUT_CHECK, AccountCheckDialog
from doorsill.desktop.settings.controls import SettingLine
from doorsill.desktop.settings.declared import Setting, declared
from doorsill.desktop.settings.policy_page import policy_page
from doorsill.desktop.welcome.key_dialog import KeyPanel
from doorsill.desktop.welcome.missing_features import MissingFeatures
from doorsill.desktop.welcome.provider_form import ROUTE_SETTINGS, SETTINGS_OF

# A tab is known by its topic in the manual, which is also its page's object name.
GENERAL, ACCOUNT = "general_settings", "account_settings"
TOOLS, LIMITS = "tool_settings", "limit_settings"
TABS = {
    GENERAL: tr("General"),
    ACCOUNT: tr("Account"),
    TOOLS: tr("Web and code"),
    LIMITS: tr("Limits"),
}
ABOUT_SAVING = tr("Changes are saved as you make them.")
NOT_SAVED = tr("The value in red is not saved. Close again to drop it.")


def _tab_of(setting: Setting) -> str:
    if setting.table:
        return TOOLS
    if setting.key in ("provider", "model_aliases", "zero_data_retention", *ROUTE_SETTINGS):
        return ACCOUNT
    return LIMITS if setting.is_number or setting.key == "model_prices" else GENERAL


class SettingsDialog(QDialog):
    """The dialog is not modal, which would keep the user from answering a consent dialog."""

    def __init__(self, context: Context, parent: QWidget) -> None:
        super().__init__(parent)
        self._context, self._engine = context, context.engine
        self._warned_of: list[str] = []
        self._policies: tuple[PolicySummary, ...] = ()
        self.setWindowTitle(tr("Settings"))
        self.lines = {setting.key: SettingLine(setting) for setting in declared()}
        self.key = KeyPanel(context, with_provider=False)
        self.missing = MissingFeatures(context)
        self.notice = Callout(context.theme)
        self.tabs = QTabWidget()
        self.tabs.setAccessibleName(tr("Settings"))
        self.tabs.tabBar().setAccessibleName(tr("Kinds of setting"))
        self.status = ElidedLabel(ABOUT_SAVING, "muted")
        self.status.setToolTip(tip(visible(str(context.home.settings))))
        self._tool_cards: dict[str, tuple[QWidget, QLabel]] = {}  # each with its description
        self._pages = {topic: ScrollArea(title) for topic, title in TABS.items()}
        for topic, page in self._pages.items():
            self._add_tab(topic, page)
            self._fill(topic)
            page.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # Its controls scroll it.
        self.addons = AddonsPage(context)
        self._add_tab("addons", self.addons)
        footer = row(self.status, button(tr("Close"), self.reject), grow=[self.status])
        title = title_with_help(context.theme, tr("Settings"), self._help_topic)
        layout = column(title, self.notice, self.tabs, footer, margin=24)
        self.setLayout(layout)
        fit_screen(self, 640, 600, context.theme.zoom)
        for line in self.lines.values():
            line.finished.connect(self.save)
            line.setEnabled(False)  # until the engine has said what is in force
        if isinstance(app := QApplication.instance(), QApplication):
            app.focusChanged.connect(self._save_if_left)
        self._engine.follow(SettingsChanged, self._show_settings, self)
        self._engine.follow(AccountChanged, self._grey_out, self)

    def present(self) -> None:
        self.show()
        self.raise_()
        self.activateWindow()
        self.tabs.setFocus()

    def show_setting(self, key: str) -> None:
        self._point_at(self.lines[key])

    def save(self) -> None:
        texts = {key: line.text() for key, line in self.lines.items()}
        values: dict[str, Any] = {}
        for key, line in self.lines.items():
            try:
                line.complain("")
                if line.edited:
                    values[key] = line.setting.parse(texts)
                    line.show_saved(line.setting.text_of(values[key]))
            except ConfigError as error:
                line.complain(translated(str(error)))
        self.status.setText(ABOUT_SAVING)
        if (headers := values.pop("custom_headers", None)) is not None:
            self._save_headers(headers)
        if values:
            command = ChangeSettings(values)
            self._engine.send(command, None, lambda why: self._refused(values, why), owner=self)

    def reject(self) -> None:
        self.save()
        wrong = [line for line in self.lines.values() if line.edited]
        if wrong and self._warned_of != [line.text() for line in wrong]:
            self._warned_of = [line.text() for line in wrong]
            self._point_at(wrong[0])
            self.status.setText(NOT_SAVED)
        else:
            self.leave()

    def leave(self) -> None:
        """Close, saving the valid values and dropping the others."""
        self.save()
        if latest := self._engine.latest(SettingsChanged):
            for line in self.lines.values():
                if line.edited:
                    line.show_saved(line.setting.text_in(latest.settings))
        self._warned_of = []
        self.key.form.field.setText("")
        super().reject()

    def _save_headers(self, headers: dict[str, str]) -> None:
        """Headers have a command of their own, which keeps their secrets out of the file."""
        line = self.lines["custom_headers"]

        def saved(written: dict[str, str]) -> None:
            if not line.edited:
                line.show_saved(line.setting.text_of(written))

        refused = partial(self._refused, {"custom_headers": headers})
        self._engine.send(SaveHeaders(headers), saved, refused, owner=self)

    def _add_tab(self, topic: str, page: ScrollArea) -> None:
        page.setObjectName(topic)
        self.tabs.addTab(page, page.accessibleName())

    def _fill(self, tab: str) -> None:
        tables: dict[str, list[SettingLine]] = {}
        for line in self.lines.values():
            if _tab_of(line.setting) == tab:
                tables.setdefault(line.setting.key.rpartition(".")[0], []).append(line)
        layout = column(spacing=16, margin=(0, 16, 12, 8))
        if tab == ACCOUNT:
            layout.addWidget(tables[""].pop(0))  # The provider decides what the rest means.
            heading = self._heading(tr("Credentials"), "credentials")
            layout.addWidget(framed("card", heading, self.key, margin=16))
            why, check = label(ABOUT_CHECK, "muted"), button(tr("Check the account…"), self._check)
            layout.addLayout(row(why, check, grow=[why]))
        for lines in tables.values():
            group = column(*lines, spacing=16)
            if table := lines[0].setting.table:
                about = label(table.description, "muted")
                words = column(self._heading(table.title, table.key), about, spacing=2)
                group.insertLayout(0, words)
                layout.addWidget(card := framed("card", group, margin=16))
                self._tool_cards[table.key] = (card, about)
            else:
                layout.addLayout(group)
        if tab == ACCOUNT:
            layout.addWidget(self.missing)
        self._pages[tab].fill(column(layout, STRETCH))

    def _heading(self, title: str, topic: str) -> QBoxLayout:
        link = help_button(self._context.theme, topic)
        link.setAccessibleDescription(title)
        return row(label(title, "heading", wrap=False), link, STRETCH, spacing=4)

    def _help_topic(self) -> str:
        return (self.tabs.currentWidget() or self._pages[GENERAL]).objectName()

    def _check(self) -> None:
        self.save()
        if not (dialog := self.findChild(AccountCheckDialog)):
            dialog = AccountCheckDialog(self._context, self)
            dialog.checked.connect(self.missing.refresh)
            dialog.finished.connect(dialog.deleteLater)
            self.finished.connect(dialog.reject)
        dialog.show()  # It is not modal, since the check may ask about a limit or a workspace.
        dialog.activateWindow()

    def _grey_out(self, event: AccountChanged) -> None:
        for name, (card, about) in self._tool_cards.items():
            lacking = [feature for feature in event.account.lacks if feature == name]
            card.setEnabled(not lacking)
            if lacking:
                about.setText(not_offered(event.account.provider, lacking))
            elif table := self.lines[f"{name}.enabled"].setting.table:
                about.setText(table.description)

    def _point_at(self, line: SettingLine) -> None:
        page = self._pages[_tab_of(line.setting)]
        self.tabs.setCurrentWidget(page)
        line.control.setFocus()
        page.ensureWidgetVisible(line)

    def _save_if_left(self, old: QWidget | None, _: QWidget | None) -> None:
        if old and old.window() is self and any(line.edited for line in self.lines.values()):
            self.save()

    def _refused(self, values: dict[str, Any], problem: str) -> None:
        for key in values:
            self.lines[key].saved = None
            self.lines[key].complain(problem)
        if not self.isVisible():
            self._engine.failed.emit(problem)

    def _show_settings(self, event: SettingsChanged) -> None:
        self.notice.say(translated(event.problem))
        for key in ROUTE_SETTINGS:
            self.lines[key].setVisible(key in SETTINGS_OF[event.settings.provider])
        if event.policies != self._policies:
            self._policies = event.policies
            if earlier := self._pages.pop("policy", None):
                earlier.deleteLater()
            if event.policies:
                self._pages["policy"] = policy_page(event.policies)
                self._add_tab("policy", self._pages["policy"])
        for key, line in self.lines.items():
            line.setEnabled(not event.problem)
            line.show_lock(event.owner_of_lock(key))
            if not line.edited:
                line.show_saved(line.setting.text_in(event.settings))
