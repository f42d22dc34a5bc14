import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from doorsill.core.errors import ConfigError
from doorsill.core.messages.settings import Settings
from doorsill.storage import settings_file
from doorsill.storage.settings_file import change_settings, read_settings

TEXT = '# mine\ntheme = "dark"  # café\nfuture = 1\n\n[later]\nx = 2\n'


@pytest.fixture
def path(tmp_path):
    return tmp_path / "settings.toml"


def test_a_missing_file_gives_the_defaults_and_is_created_by_a_change(path):
    assert read_settings(path) == Settings()
    assert change_settings(path, {"theme": "light"}) == read_settings(path) != Settings()
    assert change_settings(path, {"theme": None}) == Settings()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_change_keeps_the_rest_of_a_file_from_any_editor(path, encoding, newline):
    path.write_text(TEXT, encoding=encoding, newline=newline)
    assert read_settings(path).theme == "dark"
    assert change_settings(path, {"theme": "light", "model": "m"}).model == "m"
    lines = path.read_bytes().decode().split("\r\n" if newline == "\r\n" else "\n")
    assert {"# mine", 'theme = "light"  # café', "future = 1", "x = 2"} <= set(lines)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('theme = "blue"', 'theme must be one of .*"dark"'),
        ("max_tool_rounds = 0", "max_tool_rounds.*1 or more"),
        ("model = 4", "model.*text"),
        ("\nmodel = claude", "line 2.*quotes"),
        ('model = "a"\nmodel = "b"', "line 2.*twice"),
        ('\nmodel =\xa0"a"', "Line 2 has a no-break space"),
        ('```toml\nmodel = "a"\n```', "Remove the ```"),
        ("a = " + "[" * 5000, "nested"),
    ],
    ids=range(8),
)
def test_a_bad_file_gives_the_key_or_line_and_is_not_overwritten(path, text, cause):
    path.write_text(text)
    with pytest.raises(ConfigError, match=rf"settings\.toml: .*{cause}"):
        read_settings(path)
    with pytest.raises(ConfigError, match=cause):
        change_settings(path, {"base_url": "https://example.com"})
    assert path.read_text() == text


@pytest.mark.parametrize("values", [{"theme": "blue"}, {"thme": "dark"}, {"model": [None]}])
def test_a_bad_change_saves_nothing(path, values):
    with pytest.raises(ConfigError, match=next(iter(values))):
        change_settings(path, {"max_tool_rounds": 3} | values)
    assert not path.exists()


class Table(msgspec.Struct, frozen=True):
    max_uses: int = 10


class WithTable(msgspec.Struct):
    search: Table = Table()


def test_dotted_keys_reach_into_tables(path, monkeypatch):
    monkeypatch.setattr(settings_file, "Settings", WithTable)
    assert change_settings(path, {"search.max_uses": 3}).search.max_uses == 3
    assert path.read_text() == "[search]\nmax_uses = 3\n"
    with pytest.raises(ConfigError, match=r"search\.max_uses.*whole number"):
        change_settings(path, {"search.max_uses": "many"})


@settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.integers(0, len(TEXT)), st.text("[]=.\"'#\n\r a1", max_size=3), st.text(min_size=1))
def test_any_text_is_refused_or_saved_exactly(path, at, typed, model):
    path.write_bytes((TEXT[:at] + typed + TEXT[at:]).encode())
    try:
        change_settings(path, {"model": model})
    except ConfigError:
        return
    assert read_settings(path).model == model


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[web_search]\nenabled = true\nzero_data_retention = true", "above the first table"),
        ("[web_fetch]\nallowed_domain = ['a.org']", "Write allowed_domains"),
        ("blocked_domains = ['a.org']", "belongs under"),
    ],
)
def test_a_restriction_is_not_lost_to_a_slip(tmp_path, text, words):
    (tmp_path / "settings.toml").write_text(text)
    with pytest.raises(ConfigError, match=words):
        read_settings(tmp_path / "settings.toml")


def test_a_setting_that_is_added_below_the_scripts_table_is_not_ignored(path):
    path.write_text('[scripts]\nenabled = true\nmodel = "claude-haiku-4-5"\n')
    with pytest.raises(ConfigError, match=r"model is inside \[scripts\]"):
        read_settings(path)
