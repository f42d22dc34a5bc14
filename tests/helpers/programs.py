"""Finding and running the outside programs that tests rely on."""

import os
import shutil
import subprocess
import sysconfig
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
SEARCHED_FIRST = [sysconfig.get_path("scripts"), str(CHECKOUT / ".tools/node_modules/.bin")]

# Without service folders the bus can start nothing by itself, such as a second keyring.
BUS_CONFIG = """<busconfig>
  <type>session</type>
  <listen>unix:path={folder}/bus</listen>
  <policy context="default">
    <allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>
  </policy>
</busconfig>"""


def need(name):
    """The path of an outside program. Its absence skips the test, but fails it in CI."""
    found = shutil.which(name, path=os.pathsep.join([*SEARCHED_FIRST, *os.get_exec_path()]))
    if found:
        return found
    reason = f"{name} is not installed; `python3 dev.py test` installs it or says how"
    if os.environ.get("CI"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


@contextmanager
def running(command, **options):
    """A child process that is ended, and waited for, on the way out."""
    options = {"stdin": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **options}
    with subprocess.Popen(command, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(5)
            except subprocess.TimeoutExpired:
                process.kill()


def announcement(process):
    """The line that a program prints once it is ready."""
    line = process.stdout.readline().strip()
    assert line, f"{process.args[0]} ended before it was ready"
    return line


@contextmanager
def private_display():
    command = [need("Xvfb"), "-displayfd", "1", "-nolisten", "tcp", "-noreset"]
    with running([*command, "-screen", "0", "1600x1000x24"], stdout=subprocess.PIPE) as server:
        yield f":{announcement(server)}"


@contextmanager
def private_keyring():
    """Run a bus and an unlocked GNOME keyring; yields the variables that lead to them."""
    dbus, daemon, send = need("dbus-daemon"), need("gnome-keyring-daemon"), need("dbus-send")
    # A socket's path is limited to about 100 bytes, which pytest's folders can exceed.
    with tempfile.TemporaryDirectory(prefix="bus") as folder:
        config = Path(folder, "bus.conf")
        config.write_text(BUS_CONFIG.format(folder=folder))
        start_bus = [dbus, f"--config-file={config}", "--nofork", "--print-address"]
        with running(start_bus, stdout=subprocess.PIPE) as bus:
            variables = {"DBUS_SESSION_BUS_ADDRESS": announcement(bus)}
            env = {**os.environ, **variables, "XDG_RUNTIME_DIR": folder}
            unlock = [daemon, "--foreground", "--unlock", "--components=secrets"]
            with running(unlock, env=env, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as ring:
                ring.stdin.write("test password")
                ring.stdin.close()
                _wait_for_login_keyring(send, env)
                yield variables


def _wait_for_login_keyring(dbus_send, env):
    ask = [dbus_send, "--session", "--print-reply", "--dest=org.freedesktop.secrets"]
    ask += ["/org/freedesktop/secrets", "org.freedesktop.Secret.Service.ReadAlias"]
    deadline = time.monotonic() + 20
    while time.monotonic() < deadline:
        if (
            b"login"
            in subprocess.run([*ask, "string:default"], env=env, capture_output=True).stdout
        ):
            return
        time.sleep(0.02)
    pytest.fail("The keyring daemon did not offer a login keyring")
