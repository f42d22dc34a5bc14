import sys

import pytest

from doorsill.addons.catalog import shipped_pins
from doorsill.addons.store import RECEIPT, AddonStore
from doorsill.core.messages.servers import ServerDraft
from helpers.addons import conda_channel, only_programs
from helpers.programs import need
from helpers.servers import write_servers
from helpers.window import wait_until


@pytest.mark.skipif(sys.platform != "linux" or not shipped_pins().addons, reason="Linux's pins")
def test_a_missing_runtime_is_offered_cancelled_and_removed(home, tmp_path, window):
    need("micromamba")
    only_programs(tmp_path / "bin", "micromamba")
    git = AddonStore(home).folder_for("git", shipped_pins().addons["git"])
    git.mkdir(parents=True)
    (git / RECEIPT).write_text("2")
    write_servers(home, files={"command": "npx"})
    with conda_channel() as channel:
        page = window.open().main.show_servers()
        notice = page.detail.status.runtimes
        wait_until(notice.isVisible)
        assert "MB from conda-forge" in notice.text()
        assert (channel.asked, page.detail.error.isVisible()) == ([], False)
        window.click("Install", notice)
        wait_until(lambda: channel.asked and "Downloading Node.js" in notice.control.words.text())
        window.click("Cancel install", notice)
        wait_until(notice.control.install.isVisible)
        assert not notice.control.problem.isVisible()
        assert [*(home / "addons").glob("node-*")] == []

        channel.files |= {file.file: 404 for file in shipped_pins().addons["node"].packages}
        window.click("Install", notice)
        assert "answered 404" in wait_until(notice.control.problem.text)

    dialog = page.open_add()
    dialog.review([ServerDraft("", {})])
    dialog.form.target.setText("uvx mcp-server-time")
    assert "uv and Python" in wait_until(dialog.check.runtimes.text)
    dialog.reject()

    settings = window.main.open_settings()
    settings.tabs.setCurrentWidget(settings.addons)
    card = wait_until(lambda: settings.addons.cards.get("git"))
    with AddonStore(home).changing("git"):
        window.click("Remove", card)
        assert "installed or removed already" in wait_until(card.control.problem.text)
    window.click("Remove", card)
    assert not card.control.problem.isVisible()
    wait_until(card.control.install.isVisible)
    assert not git.exists()
