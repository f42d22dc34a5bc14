import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doorsill.core.errors import ConfigError
from doorsill.core.formats.server_entry import join_command, parse_entry, split_command
from doorsill.servers import limits
from doorsill.servers.process import find_command, install_advice, launch, login_environment
from helpers.programs import need
from helpers.systems import WINDOWS, posix_only
from sample_servers.entries import unruly


def install(folder, name="my-server"):
    if WINDOWS:
        pytest.skip("POSIX only: the server is a script for sh")
    entry = unruly()
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(f"#!/bin/sh\nexec {shlex.join([entry['command'], *entry['args']])}")
    (folder / name).chmod(0o755)


@pytest.fixture
def profile():
    """Writes a profile that puts ~/tools on the PATH and counts its readings in ~/asked."""

    def write(more="", shell="sh"):
        os.environ["SHELL"] = need(shell)
        lines = f'echo >> ~/asked\nPATH="$HOME/tools:$PATH"\n{more}\n'
        (Path.home() / ".profile").write_text(lines)
        install(Path.home() / "tools")

    return write


@pytest.mark.parametrize("shell", ["sh", "bash"])
async def test_from_a_dock_the_login_shell_is_asked_once(host, profile, shell):
    profile("echo PATH=/welcome; printf '\\377' >&2; read name; false", shell)
    host.hub.apply(dict.fromkeys("ab", parse_entry({"command": "my-server"})))
    await host.hub.settle()
    assert [server.status.state for server in host.hub.servers.values()] == ["ready"] * 2
    await host.start({"command": "my-server"})
    assert (await host.about())["env"]["PATH"].startswith(f"{Path.home()}/tools:")
    assert (Path.home() / "asked").read_text() == "\n"


async def test_from_a_terminal_the_shell_is_asked_only_for_what_is_missing(host, profile):
    profile()
    os.environ["TERM"] = "xterm-256color"
    await host.start(unruly())
    assert not (Path.home() / "asked").exists()
    server = await host.start({"command": "newer"})
    assert f"looked in: {Path.home()}/tools" in server.status.error
    profile('PATH="$HOME/new:$PATH"')
    install(Path.home() / "new", "newer")
    server.restart()
    await server.ready()


async def test_a_profile_that_hangs_is_cut_short(host, profile, monkeypatch):
    monkeypatch.setattr(limits, "SHELL_SECONDS", 0.4)
    profile("case $- in *i*) sleep 60;; esac")
    assert (await host.start({"command": "my-server"})).status.state == "ready"
    monkeypatch.setattr(limits, "SHELL_SECONDS", 0.02)
    profile("sleep 60")
    assert "did not tell its PATH" in (await host.start({"command": "other"})).status.error
    assert (await host.start(unruly())).status.state == "ready"


@pytest.mark.parametrize(
    ("command", "system", "words"),
    [
        ("npx", "darwin", "Node.js.*brew install node"),
        ("NPX.cmd", "win32", "winget install OpenJS.*start Doorsill again"),
        ("uvx", "apt", "written in Python.*astral.sh/uv"),
        ("docker", "pacman", "containers.*pacman -S docker"),
        ("python", "apt", "python-is-python3"),
        ("node", "freebsd14", "nodejs.org"),
    ],
)
def test_a_missing_runtime_comes_with_this_systems_way_to_install_it(command, system, words):
    assert re.search(words, install_advice.how_to_install(command, system))


@posix_only("the script starts with #!")
async def test_a_missing_runtime_is_explained_also_when_a_script_needs_it(host, tmp_path):
    script = tmp_path / "server"
    script.write_text("#!/usr/bin/env node\n")
    script.chmod(0o755)
    for command in ("npx", str(script)):
        server = await host.start({"command": command, "env": {"PATH": str(tmp_path)}})
        assert "part of Node.js" in server.status.error


def test_windows_finds_a_command_through_pathext(tmp_path):
    folder = tmp_path / "Program Files"
    folder.mkdir()
    for file in (tmp_path / "npx.exe", *(folder / f"npx{end}" for end in ("", ".js", ".cmd"))):
        file.touch()
    ours = {"PATH": "elsewhere", "PATHEXT": ".JS;.EXE;.CMD"}
    env = launch.child_environment(ours, {"Path": f'"{folder}";'}, "win32")
    for command in ("npx", "npx.cmd", str(folder / "npx")):
        assert find_command.find(command, env, tmp_path, "win32") == str(folder / "npx.cmd")
    with pytest.raises(ConfigError, match=r"winget.*looked in: .*Program Files$"):
        find_command.find("uvx", env, tmp_path, "win32")


def read_as_cmd(line):
    """One reading by cmd.exe, of a line in which nothing outside quotes may be special."""
    assert line.count('"') % 2 == 0
    assert not re.search(r"[&|<>()^]", "".join(line.split('"')[::2]))
    assert "%" not in line.replace("%%cd:~,%", "")
    return line.replace("%%cd:~,%", "%")


def read_as_program(line):
    """The C runtime's rules, for arguments that are quoted whole or not at all."""
    words = re.findall(r'"((?:[^"]|"")*)"|(\S+)', line)
    halve = r'(\\*)\1(?:"(")|\Z)'
    return [bare or re.sub(halve, lambda m: m[1] + (m[2] or ""), word) for word, bare in words]


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.text('a "\\^&|<>%!()é', max_size=6), max_size=3))
def test_a_windows_script_gets_each_argument_unchanged(arguments):
    script = r"C:\Program Files (x86)\npx.cmd"
    shell, line = find_command.windows_command([script, *arguments], {"COMSPEC": "cmd"})
    command = re.fullmatch(r'"cmd" /e:on /v:off /d /s /c "(.*)"', line)[1]
    assert (shell, read_as_program(read_as_cmd(command))) == ("cmd", [script, *arguments])


@pytest.mark.skipif(os.name != "nt", reason="Only Windows has cmd.exe")
@pytest.mark.parametrize("passed_on", ["%*", '"%~1" "%~2" "%~3"'])
def test_a_real_batch_file_may_read_its_arguments_either_way(tmp_path, passed_on):
    (echo := tmp_path / "echo.py").write_text("import json, sys; print(json.dumps(sys.argv[1:]))")
    (script := tmp_path / "my wrapper.cmd").write_text(f'@"{sys.executable}" "{echo}" {passed_on}')
    arguments = ["-y", r"C:\My notes (old)", "https://a.example/?a=1&b=2"]
    shell, line = find_command.windows_command([str(script), *arguments], os.environ)
    done = subprocess.run(line, executable=shell, input=b"", capture_output=True)
    assert json.loads(done.stdout) == arguments


def test_a_command_is_shown_in_the_quotes_of_its_system():
    words = [r"C:\Program Files\node.exe", r"C:\a\b.js", "it's"]
    assert join_command(words, "win32") == f'"{words[0]}" {words[1]} "{words[2]}"'
    assert split_command(join_command(words, "win32")) == words


def test_from_the_finder_the_profiles_variables_are_adopted(profile):
    profile("export HTTPS_PROXY=proxy TOKEN='a\nb=c' LANG=C ANTHROPIC_API_KEY=k DOORSILL_HOME=/")
    before = dict(os.environ)
    login_environment.adopt()
    assert (os.environ["HTTPS_PROXY"], os.environ["TOKEN"]) == ("proxy", "a\nb=c")
    assert before.items() <= os.environ.items()
    assert "ANTHROPIC_API_KEY" not in os.environ
    os.environ["TERM"] = "xterm"
    login_environment.adopt()
    assert (Path.home() / "asked").read_text() == "\n"


async def test_a_whole_command_line_is_split_and_shown_before_it_runs(host, tmp_path):
    install(tmp_path)
    line = "my-server -y '$(echo no shell)'"
    server = await host.start({"command": line, "env": {"PATH": str(tmp_path)}})
    assert (server.status.state, server.status.target) == ("ready", line)
    assert server.entry.args == ("-y", "$(echo no shell)")
    await host.start({"command": f"{tmp_path}/my-server -y"})
    assert 'Arguments belong in "args"' in server.status.error
