"""The shared fixtures keep tests away from the developer's machine, and their programs work."""

import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest

from helpers.environment import clean_environment
from helpers.programs import need
from helpers.servers import everything_over_http


def test_the_environment_inherits_no_key_and_no_home(tmp_path, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "the developer's")
    with clean_environment(tmp_path):
        assert "ANTHROPIC_API_KEY" not in os.environ
        assert Path.home().is_relative_to(tmp_path)
    assert os.environ["ANTHROPIC_API_KEY"] == "the developer's"


@pytest.mark.parametrize(("ci", "outcome"), [("", pytest.skip), ("true", pytest.fail)])
def test_a_missing_program_skips_but_never_in_ci(monkeypatch, ci, outcome):
    monkeypatch.setenv("CI", ci)
    with pytest.raises(outcome.Exception, match="no-such-program is not installed"):
        need("no-such-program")


def test_the_http_server_listens_on_loopback_only():
    with everything_over_http("sse") as url:
        children = psutil.Process().children()
        listening = [link.laddr for child in children for link in child.net_connections()]
        assert ("127.0.0.1", urlsplit(url).port) in listening


def test_the_private_display_takes_clients(xvfb):
    command = [need("xdotool"), "getdisplaygeometry"]
    assert subprocess.check_output(command, env={"DISPLAY": xvfb}).split() == [b"1600", b"1000"]


def test_child_processes_reach_the_real_keyring(real_keyring):
    script = "import keyring as k; k.set_password('a', 'b', 'c'); print(k.get_password('a', 'b'))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "c\n"
