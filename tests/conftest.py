"""Fixtures for every test: a clean environment, the stand-in API and outside programs."""

import gc
import itertools
import logging
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

# PySide's import hook can break pydantic's import in a thread. Only tests load both in a process.
from pydantic import Field  # noqa: F401

from doorsill.core.collector import loading_code
from helpers.claude_api import ClaudeApi
from helpers.environment import clean_environment
from helpers.programs import private_display, private_keyring

_user_numbers = itertools.count()


def pytest_configure(config):
    config.addinivalue_line(
        "markers", "allow_logged(*patterns): logged warnings that this test is expected to cause"
    )


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is collected lives until the end, so looking for garbage in it only takes time."""
    with loading_code():
        result = yield
        gc.collect()  # Python spaces its full collections by how much the last one found alive.
    return result


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """A later test's thread must not collect this one's Qt objects, since Qt would crash."""
    result = yield
    if "qapp" in getattr(item, "fixturenames", ()):
        gc.freeze()
    return result


@pytest.fixture(scope="session", autouse=True)
def session_environment(tmp_path_factory):
    """Fixtures that outlive one test must not see the developer's environment either."""
    with clean_environment(tmp_path_factory.mktemp("session-user")):
        yield


@pytest.fixture(autouse=True)
def environment(tmp_path_factory):
    # To find a free number itself, pytest would list the folders of all earlier tests.
    with clean_environment(tmp_path_factory.mktemp(f"user{next(_user_numbers)}", numbered=False)):
        yield


@pytest.fixture(autouse=True)
def no_logged_warnings(request):
    """Fail on a logged warning, unless the test reads `caplog` or is marked `allow_logged`."""
    allowed = [p for marker in request.node.iter_markers("allow_logged") for p in marker.args]
    logged = []
    handler = logging.Handler(logging.WARNING)
    handler.setFormatter(logging.Formatter("%(name)s: %(message)s"))
    handler.emit = lambda record: logged.append(handler.format(record))
    logging.root.addHandler(handler)
    yield
    logging.root.removeHandler(handler)
    unexpected = [line for line in logged if not any(re.search(p, line) for p in allowed)]
    if unexpected and "caplog" not in request.fixturenames:
        pytest.fail("Unexpected warnings were logged:\n" + "\n".join(unexpected), pytrace=False)


@pytest.fixture
def home(environment):
    path = Path(os.environ["DOORSILL_HOME"])
    path.mkdir(exist_ok=True)
    return path


@pytest.fixture
def api(environment):
    """A running stand-in for Claude. A request that breaks the API's rules fails the test."""
    with ClaudeApi() as running:
        os.environ.update(ANTHROPIC_BASE_URL=running.url, ANTHROPIC_API_KEY=running.key)
        yield running
    running.verify()


@pytest.fixture
def doorsill(home):
    """Run the command line. In `env`, a value of None unsets the variable."""

    def run(*arguments, input=None, env=None, cwd=None, timeout=60):
        variables = {**os.environ, **(env or {})}
        return subprocess.run(
            [sys.executable, "-m", "doorsill", *map(str, arguments)],
            input=input,
            stdin=subprocess.DEVNULL if input is None else None,
            env={name: str(value) for name, value in variables.items() if value is not None},
            cwd=cwd or Path.home(),
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
        )

    return run


@pytest.fixture(scope="session")
def xvfb():
    """The DISPLAY value of a private X server."""
    with private_display() as display:
        yield display


@pytest.fixture
def real_keyring(environment, monkeypatch):
    """An empty, unlocked Secret Service, which child processes find through os.environ."""
    with private_keyring() as variables:
        # The library keeps the first backend that it found in this process.
        monkeypatch.setattr("keyring.core._keyring_backend", None)
        del os.environ["PYTHON_KEYRING_BACKEND"]
        os.environ.update(variables)
        yield


def pytest_sessionfinish():
    """The offscreen platform frees copied data only after Python has ended, which crashes."""
    if (gui := sys.modules.get("PySide6.QtGui")) and gui.QGuiApplication.instance():
        gui.QGuiApplication.clipboard().clear()
