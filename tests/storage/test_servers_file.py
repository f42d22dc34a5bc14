import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from doorsill.core.errors import ConfigError
from doorsill.storage.servers_file import ServersFile

ENTRY = {"command": "uvx", "args": ["café"]}
CLEAN = json.dumps({"mcpServers": {"a": ENTRY}}, indent=2, ensure_ascii=False)
COMMENTED = """// my servers
{
  "version": 1.10,
  "mcpServers": {
    // for work
    "a": {
      "command": "uvx", // not pipx
      "mine": {"x": "} // ,"},
    },
    /* "old": {}, */
    b: {'command': 'b'} // the last one
  }
}
"""


@pytest.fixture
def file(tmp_path):
    return ServersFile(tmp_path / "servers.json")


@pytest.mark.parametrize("text", [None, "", " \n", "// none yet", "{}", '{"mcpServers": null}'])
def test_an_empty_file_has_no_servers_and_takes_one(file, text):
    if text is not None:
        file.path.write_text(text)
    assert file.read() == {}
    file.add({"a": ENTRY})
    assert file.raw("a") == ENTRY


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.encode("utf-16-be"),
        f"```json\n{CLEAN}\n```\n".encode(),
        CLEAN[1:-1].encode(),
        CLEAN.replace("mcpServers", "servers").encode(),
        CLEAN.replace("  ", "\xa0\xa0").encode(),
        json.dumps({"a": ENTRY}).encode(),
        json.dumps({"mcpServers": {}, "a": ENTRY}).encode(),
    ],
    ids=range(9),
)
def test_a_file_as_people_save_it_is_read_and_can_be_changed(file, data):
    file.path.write_bytes(data)
    assert file.read()["a"].args == ("café",)
    file.add({"b": ENTRY})
    file.update("a", disabled=True)
    assert {name: entry.disabled for name, entry in file.read().items()} == {"a": True, "b": False}


def test_saves_keep_comments_and_unknown_keys(file):
    file.path.write_text(COMMENTED)
    file.update("a", roots=["~/x"])
    file.add({"c": ENTRY})
    file.replace("a", "z", file.raw("a") | {"command": "npx"})
    file.remove("b")
    text = file.path.read_text()
    for kept in ("// my servers", "1.10", "// for work", "// not pipx", '/* "old": {}, */'):
        assert kept in text
    assert list(file.read()) == ["z", "c"]
    assert file.raw("z") == {"command": "npx", "mine": {"x": "} // ,"}, "roots": ["~/x"]}


def test_a_file_that_does_not_parse_is_never_overwritten(file):
    broken = '{"mcpServers": {\n"a": {}\n"b": {}}}'
    file.path.write_text(broken)
    for action in (file.read, lambda: file.add({"c": ENTRY}), lambda: file.remove("a")):
        with pytest.raises(ConfigError, match=r"servers\.json: line 3.*comma"):
            action()
    assert file.path.read_text() == broken
    assert not file.backup.exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"mcpServers": {}, "mcpServers": {}}', "twice"),
        ('{"mcpservers": {"a": {"command": "x"}}}', "spelt"),
        ('{"mcpServers": [{"command": "x"}]}', "name"),
        ('{"command": "x"}', "name"),
        (" " * 1_000_001, "1 MB"),
    ],
    ids=range(5),
)
def test_servers_are_never_overlooked_in_silence(file, text, cause):
    file.path.write_text(text)
    with pytest.raises(ConfigError, match=cause):
        file.read()


def test_bad_and_repeated_entries_do_not_stop_the_others_and_can_be_removed(file):
    file.path.write_text(
        '{"mcpServers": {"a": {"command": "1"}, "bad": 3, "ok": {"command": "x"},'
        '"a": {"command": "2"}, "env": {"command": "x", "env": {"K": "1", "K": "2"}}}}'
    )
    entries = file.read()
    assert entries["ok"].command == "x"
    assert "Two servers" in str(entries["a"])
    assert "object" in str(entries["bad"])
    assert '"K" is given twice' in str(entries["env"])
    file.replace("bad", "bad", ENTRY)
    file.remove("a")
    file.remove("env")
    assert [entry.command for entry in file.read().values()] == ["uvx", "x"]


def test_refusals_change_nothing(file):
    file.add({"a": ENTRY})
    file.add({"b": ENTRY})
    before = file.path.read_bytes()
    for action, cause in [
        (lambda: file.add({"a": ENTRY}), "already"),
        (lambda: file.add({"*": ENTRY}), "name"),
        (lambda: file.add({"c": {}}), "command"),
        (lambda: file.replace("a", "b", ENTRY), "already"),
        (lambda: file.update("a", command=None), "command"),
        (lambda: file.remove("c"), "no server"),
    ]:
        with pytest.raises(ConfigError, match=cause):
            action()
    assert file.path.read_bytes() == before


def test_enabling_overrides_the_spelling_of_other_hosts(file):
    file.add({"a": ENTRY | {"enabled": False}})
    file.update("a", disabled=None)
    assert file.raw("a") == ENTRY


def test_the_backup_is_the_previous_file_unless_it_is_scrubbed(file):
    file.add({"a": ENTRY | {"env": {"KEY": "hunter2"}}})
    previous = file.path.read_bytes()
    file.add({"b": ENTRY})
    assert file.backup.read_bytes() == previous
    file.replace("a", "a", file.raw("a") | {"env": {"KEY": "${KEY}"}}, scrub=True)
    assert not any(b"hunter2" in path.read_bytes() for path in file.path.parent.iterdir())
    assert os.name == "nt" or file.backup.stat().st_mode & 0o077 == 0


def test_writers_at_the_same_time_lose_nothing(file):
    names = [f"s{number}" for number in range(6)]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda name: ServersFile(file.path).add({name: ENTRY}), names))
    assert sorted(file.read()) == names


QUICK = settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
NAMES = st.sampled_from(["a", "b", 'q"/', "メモ", "command"])


@QUICK
@given(st.lists(st.tuples(st.booleans(), NAMES), max_size=5))
def test_any_edits_keep_plain_json_plain(file, edits):
    file.path.write_text(CLEAN, encoding="utf-8")
    expected = {"a": ENTRY}
    for remove, name in edits:
        if name not in expected:
            file.add({name: expected.setdefault(name, ENTRY)})
        elif remove:
            file.remove(name)
            del expected[name]
        else:
            file.update(name, args=None, cwd=name)
            expected[name] = {"command": "uvx", "cwd": name}
    assert json.loads(file.path.read_bytes()) == {"mcpServers": expected}


@settings(QUICK, max_examples=100)
@given(st.integers(0, len(COMMENTED)), st.integers(0, 9), st.text("{}[]:,\"'\\/*\n a1", max_size=3))
def test_a_damaged_file_is_refused_or_can_still_be_saved(file, at, cut, typed):
    file.path.write_text(COMMENTED[:at] + typed + COMMENTED[at + cut :])
    try:
        before = set(file.read())
    except ConfigError:
        return
    file.add({"new": ENTRY})
    assert set(file.read()) == before | {"new"}
