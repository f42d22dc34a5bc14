"""Folder rules and the guards, in the spellings of Windows and macOS."""

import ntpath
import os
import posixpath
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doorsill.consent import paths
from doorsill.consent.analysis import analysis_of
from doorsill.consent.commands.effects import may_run, parts_of
from doorsill.consent.commands.syntax import split_text
from doorsill.consent.own_folders import command_reaches, touches_own_folders
from doorsill.consent.paths import Disk, resolve_path
from doorsill.consent.protected import protection_of
from helpers.consent_chat import ConsentChat

WINDOWS_OWN = r"C:\Users\Ann Lee\AppData\Local\doorsill"
MAC_OWN = "/Users/ann/Library/Application Support/doorsill"


def follow_on_windows(path):
    """Z: is a mapped share, and C:\\linked a junction."""
    assert path[1] == ":", f"A look at {path} may contact a host"
    path = ntpath.normpath(path).replace("Z:", r"\\files\team")
    return path.replace(r"C:\linked", r"C:\Users\Ann Lee\private")


def follow_on_a_mac(path):
    with mock.patch("os.path.realpath", posixpath.normpath):
        return paths.real_mac_path(path)


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setenv("COMPUTERNAME", "ANNS-PC")
    chat = ConsentChat("unused")
    chat.cwd = r"C:\Users\Ann Lee"
    chat.disk = Disk(chat.cwd, True, follow_on_windows)
    return chat


@pytest.fixture
def mac():
    chat = ConsentChat("unused")
    chat.cwd = "/Users/ann"
    chat.disk = Disk(chat.cwd, False, follow_on_a_mac)
    return chat


@pytest.fixture(autouse=True)
def looked_at(monkeypatch):
    """The network paths that consent asked the system about. None is really looked up."""
    seen = []

    def watch(name):
        real = getattr(os.path, name)

        def look(path):
            is_network = str(path).replace("\\", "/").startswith("//")
            return bool(seen.append(path)) if is_network else real(path)

        monkeypatch.setattr(os.path, name, look)

    for name in ("isdir", "isfile", "lexists"):
        watch(name)
    return seen


def touches(chat, own, name="read_file", **arguments):
    return touches_own_folders(chat.subject(name, arguments), [own], [chat.cwd])


@pytest.mark.parametrize(
    ("folder", "sibling"),
    [
        (r"\\files\team", r"\\files\other"),
        (r"\\files\home$\ann", r"\\backup\home$\ann"),
        (r"\\wsl.localhost\Ubuntu\home\ann\shop", r"\\wsl.localhost\Debian\home\ann\shop"),
        ("/projects", "/projects-old"),
    ],
)
def test_a_share_or_a_containers_folder_can_be_granted(windows, looked_at, folder, sibling):
    slash = folder[0]
    windows.add("deny", "*/*", ("under", "*", "~/private"))
    assert not touches(windows, WINDOWS_OWN, path=f"{folder}{slash}a.txt")
    assert windows.outcome("read_file", path=f"{folder}{slash}a.txt") == "asks"
    assert folder.replace(os.sep, "/") in windows.take("read_file", path=f"{folder}{slash}a.txt")
    assert windows.outcome("read_file", path=f"{folder}/sub/b.txt") == "runs"
    assert windows.outcome("read_file", path=f"{sibling}{slash}a.txt") == "asks"
    assert windows.outcome("read_file", path=f"{folder}{slash}.env") == "protected"
    assert looked_at == []


@pytest.mark.parametrize(
    "path",
    [
        "Z:/a.txt",
        "//files/team/a.txt",
        r"\\?\UNC\files\team\a.txt",
        r"\\files\team\..\other\a.txt",  # Windows does not leave a share through "..".
    ],
)
def test_one_share_has_several_spellings(windows, path):
    windows.add("allow", "files/*", ("under", "*", r"\\files\team"))
    assert windows.outcome("read_file", path=path) == "runs"


@pytest.mark.parametrize(
    ("folder", "start"),
    [
        (r"C:\shop", r"\\?\C:\shop"),
        (r"C:\shop", "file:///C%3A/shop"),
        (r"\\files\team", r"\\?\UNC\files\team"),
    ],
)
def test_a_folders_grant_covers_the_spellings_that_programs_return(windows, folder, start):
    slash = "/" if start.startswith("file:") else "\\"
    windows.add("deny", "*/*", ("under", "*", "~/private"))
    windows.take("read_file", path=rf"{folder}\a.txt")
    assert not touches(windows, WINDOWS_OWN, path=f"{start}{slash}b.txt")
    assert windows.outcome("read_file", path=f"{start}{slash}b.txt") == "runs"
    assert windows.outcome("read_file", path=f"{start}{slash}.env") == "protected"
    assert windows.outcome("read_file", path=f"{start}2{slash}b.txt") == "asks"


def test_only_a_share_that_the_user_set_up_is_searched_for_keys(windows, looked_at):
    windows.add("allow", "files/*", ("under", "*", r"\\files\team"))
    assert windows.outcome("grep_files", path=r"\\files\team\a", pattern="x") == "protected"
    assert [why.code for why in windows.protected] == ["unchecked_share"]
    assert windows.outcome("read_file", path=r"\\files\team\*.txt") == "asks"
    assert looked_at == []
    assert windows.outcome("grep_files", path=r"Z:\a", pattern="x") == "runs"
    windows.folders = [r"\\FILES\team"]
    assert windows.outcome("grep_files", path=r"\\files\team\b", pattern="x") == "runs"
    assert looked_at == [r"\\files\team\a", r"\\files\team\b"]


@pytest.mark.parametrize(
    "start",
    [
        "c:/USERS",
        r"\\?\C:\Users",
        r"\\.\C:\Users",
        "file:///c%3A/Users",
        r"\\localhost\Users",
        r"\\anns-pc.example\all\Users",
        r"\\any\c$\Users",
        r"\\any\Users",
        r"\\wsl$\Ubuntu\mnt\c\Users",
        r"\Users",
        "/Users",
        "/c/Users",
        "/mnt/c/Users",
        "/run/desktop/mnt/host/c/Users",
        r"%SystemDrive%\Users",
    ],
)
def test_no_spelling_of_a_windows_drive_gets_round_a_deny_rule_or_the_guard(windows, start):
    windows.add("deny", "*/*", ("under", "*", "~/private"))
    assert windows.outcome("read_file", path=f"{start}/Ann Lee/private/a") in ("denied", "perhaps")
    assert touches(windows, WINDOWS_OWN, path=f"{start}/Ann Lee/AppData/x/../Local/doorsill/a")


def test_a_containers_path_may_be_a_link_on_this_computer(windows):
    windows.add("allow", "files/*", ("under", "*", "/"))
    assert windows.outcome("read_file", path="/plain/a") == "runs"
    assert windows.outcome("read_file", path="/linked/a") == "asks"


@pytest.mark.parametrize("path", [r"\\wsl$\Ubuntu\a.txt", "/Users/a.txt", r"\\any\Users\a.txt"])
def test_a_whole_disk_or_every_home_is_not_offered(windows, path):
    assert windows.preselected("read_file", path=path).endswith("a.txt")


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(st.lists(st.sampled_from([*"\\/\\/.?:", "..", "c", "C:", "mnt", "wsl$", "UNC"]), max_size=9))
def test_a_resolved_windows_path_resolves_to_itself(pieces):
    disk = Disk(r"C:\Users\Ann Lee", True, follow_on_windows)
    if target := resolve_path("".join(pieces), disk):
        assert resolve_path(target.written, disk).real[-1] == target.real[-1]


@pytest.mark.parametrize(
    "command",
    [
        r"type %LOCALAPPDATA%\doorsill\servers.json",
        r'del "%localappdata%"\Doorsill\doorsill.db',
        r"type %LOCALAPPDATA%\door^sill\servers.json",
        r"dir %APPDATA%\..\Local\doorsill",
        r"gc $env:LOCALAPPDATA\doorsill\servers.json",
        r"gc ${env:LOCALAPPDATA}/doorsill/servers.json",
        r"gc C:\Users\Ann` Lee\AppData\Local\doorsill",
        r"type C:\Users\ANNLEE~1\AppData\Local\doorsill\servers.json",
        "cat 'C:/Users/Ann Lee/AppData/Local/doorsill/servers.json'",
        r'''python -c "open('C:\\Users\\Ann Lee\\AppData\\Local\\doorsill\\a')"''',
    ],
)
def test_a_windows_command_that_names_our_folder_is_noticed(windows, command):
    assert touches(windows, WINDOWS_OWN, "run_command", command=command)
    other = command.replace("sill", "mat")
    assert ".." in other or not touches(windows, WINDOWS_OWN, "run_command", command=other)


@pytest.mark.parametrize("home", ["%USERPROFILE%", "$env:USERPROFILE", "%HOMEDRIVE%%HOMEPATH%"])
def test_a_moved_home_is_noticed_too(windows, home):
    assert touches(windows, r"C:\Users\Ann Lee\data", "run_command", command=rf"dir {home}\data")


@pytest.mark.parametrize(
    "command",
    [
        r"cat ~/Library/Application\ Support/doorsill/servers.json",
        'cat $HOME/Library/"Application Support"/doorsill/servers.json',
        "cat '/System/Volumes/Data/Users/ann/Library/Application Support/doorsill/a'",
        "open file:///Users/ann/library/Application%20Support/doorsill",
    ],
)
def test_a_mac_command_that_names_our_folder_is_noticed(mac, command):
    assert touches(mac, MAC_OWN, "run_command", command=command)
    assert not touches(mac, MAC_OWN, "run_command", command=command.replace("sill", "mat"))


@pytest.mark.parametrize("start", ["/System/Volumes/Data/Users", "/users", "/.nofollow/Users"])
def test_no_spelling_on_a_mac_gets_round_a_deny_rule_or_the_guard(mac, start):
    mac.add("deny", "*/*", ("under", "*", "~/Privé"))
    assert mac.outcome("read_file", path=f"{start}/ann/prive\u0301/a") in ("denied", "perhaps")
    assert touches(mac, MAC_OWN, "move_file", source=f"{start}/ann/Library", destination="/tmp/a")


def test_a_search_above_our_folder_is_noticed_in_any_case(mac):
    call = mac.subject("run_command", {"command": "grep -r key /users/ANN/library"})
    assert command_reaches(call, analysis_of(call), [MAC_OWN])


@pytest.mark.parametrize(
    ("path", "group"),
    [
        (r"C:\Users\ann\.SSH\config", "keys"),
        (r"\\files\team\shop\.env::$DATA", "environment"),
        (r"%APPDATA%\GitHub CLI\hosts.yml", "credentials"),
        (r"C:\Users\ann\AppData\Roaming\gcloud\credentials.db", "credentials"),
        (r"C:\Users\ann\Documents\PowerShell\Microsoft.PowerShell_profile.ps1", "shell"),
        (r"%APPDATA%\Microsoft\Windows\Start Menu\Programs\Startup\a.cmd", "autostart"),
        (r"C:\shop\GIT~1\hooks\pre-commit", "git"),
        ("/System/Volumes/Data/Users/ann/Library/LaunchAgents/a.plist", "autostart"),
        ("/Users/ann/Library/Cookies/Cookies.binarycookies", "credentials"),
    ],
)
def test_protected_paths(path, group):
    assert protection_of(path, "write").group == group


@pytest.mark.parametrize(
    "command",
    ["DEL /q a", "Remove-Item a", "ri a", "iwr a", "robocopy a b /mir", "Cmd.EXE /c a", "sl .."],
)
def test_a_windows_command_that_can_do_harm_gets_no_grant_by_name(command):
    assert parts_of(split_text(command, "windows"))[0].hazard


def test_a_rule_against_a_command_holds_for_its_windows_spelling():
    assert may_run(split_text(r'"C:\Program Files\Git\cmd\GIT.exe" push', "windows"), "git push")
