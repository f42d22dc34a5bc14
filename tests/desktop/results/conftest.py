import pytest

from doorsill.desktop.theme import Theme


@pytest.fixture
def theme(qapp):
    return qapp.findChild(Theme) or Theme(qapp, "light")
