"""The .deb in a clean Debian root, as an ordinary user, and the tarball on this system."""

import json
import os
import shutil
import ssl
import subprocess
import threading
import time
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import installed
import pytest
from installed import Installed, download, eventually, run, x11
from installers.tools import CACHE, remove
from PIL import Image, ImageChops, ImageGrab

from helpers.claude_api import tool_use
from helpers.downloads import FOR_DOWNLOADS
from helpers.engine import SCRIPTED_SERVER
from helpers.programs import need, running
from helpers.viewer_stand_in import server_with_page

USER = 1000
SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
# Before the tests replace the environment: apt may need a proxy.
FOR_APT = {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}
FOR_APT |= {"PATH": SYSTEM_PATH, "DEBIAN_FRONTEND": "noninteractive", "TMPDIR": "/tmp"}


class Debian:
    """Debian 12 with only its required packages."""

    def __init__(self, root):
        assert os.geteuid() == 0, "Making a Debian root takes root. Run this with sudo."
        self.root = root
        base, draft = CACHE / "debian/base", CACHE / "debian/draft"
        if not base.exists():
            remove(draft)
            draft.mkdir(parents=True)
            run("debootstrap", "--variant=minbase", "bookworm", draft, env=FOR_APT)
            draft.rename(base)
        run("cp", "--archive", base, root)
        shutil.copy("/etc/resolv.conf", root / "etc")
        (root / "etc/dpkg/dpkg.cfg.d/quick").write_text("force-unsafe-io\n")  # no fsync
        (archives := CACHE / "debian/archives").mkdir(exist_ok=True)
        self.enter = [need("bwrap"), "--bind", root, "/", "--dev", "/dev", "--proc", "/proc"]
        self.enter += ["--perms", "1777", "--tmpfs", "/dev/shm"]  # as on any system
        self.enter += ["--bind", archives, "/var/cache/apt/archives"]
        self.enter += ["--ro-bind-try", "/tmp/.X11-unix", "/tmp/.X11-unix", "--chdir", "/"]
        self.as_user = [*self.enter, "setpriv", f"--reuid={USER}", f"--regid={USER}"]
        self.as_user.append("--clear-groups")
        self("useradd", "--create-home", f"--uid={USER}", "user")
        self.apt("update")

    def __call__(self, *command):
        return run(*self.enter, *command, env=FOR_APT)

    def apt(self, *arguments):
        # Without this, a machine whose clock is off refuses the index.
        dates = ["-o", "Acquire::Check-Date=false"]
        self("apt-get", *dates, "--yes", "--no-install-recommends", *arguments)

    def for_downloads(self):
        """The variables that let a program in here reach packages as this computer does."""
        variables = {k: v for k, v in FOR_DOWNLOADS.items() if k.lower().endswith("_proxy")}
        if trusted := FOR_DOWNLOADS.get("SSL_CERT_FILE"):
            shutil.copyfile(trusted, self.root / "etc/downloads.pem")
            variables |= dict.fromkeys(
                ("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"), "/etc/downloads.pem"
            )
        return variables

    def inside(self, path):
        return f"/{path.relative_to(self.root)}"


@pytest.fixture(scope="module")
def debian(tmp_path_factory):
    system = Debian(tmp_path_factory.mktemp("debian") / "root")
    shutil.copy(download("doorsill_{version}_amd64.deb"), system.root / "doorsill.deb")
    system.apt("install", "/doorsill.deb")
    yield system
    shutil.rmtree(system.root)


@pytest.fixture
def doorsill(debian):
    """With the default folders, but for the settings, which go beside the chats."""
    env = {"HOME": "/home/user", "DOORSILL_HOME": "", "PATH": SYSTEM_PATH, "TMPDIR": "/tmp"}
    env |= dict.fromkeys(("XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"), "")
    env |= {"XDG_CONFIG_HOME": "/home/user/.local/share", "XDG_RUNTIME_DIR": "/home/user/run"}
    home, documents = ("/home/user/.local/share/doorsill", "/home/user/notes")
    remove(debian.root / documents[1:])
    remove(debian.root / home[1:] / "servers.json")
    run(*debian.as_user, "mkdir", "-p", "-m", "700", home, documents, env["XDG_RUNTIME_DIR"])
    command, folder = [*debian.as_user, "doorsill"], "/opt/doorsill"
    places = debian.root / home[1:], debian.root / documents[1:]
    python = f"{folder}/python"
    return Installed(command, command, python, folder, *places, env, debian.inside)


def test_the_window_runs_a_tool_after_consent(doorsill, api, xvfb):
    installed.check_the_window_runs_a_tool_after_consent(doorsill, api, xvfb)


def test_files_and_git_are_added_from_the_window_with_no_runtime(doorsill, debian, api, xvfb):
    assert debian("sh", "-c", "for c in node npx uv uvx git; do command -v $c; done; :") == ""
    (doorsill.documents / "note.txt").write_text("Crème", encoding="utf-8")
    run(need("git"), "init", "--quiet", doorsill.documents)
    run("chown", "-R", f"{USER}:{USER}", doorsill.documents)
    folder = doorsill.inside(doorsill.documents)
    doorsill.env |= debian.for_downloads()
    keyboard = installed.Keyboard(xvfb)
    jobs = [
        ("Files", "filesystem", "read_text_file", {"path": f"{folder}/note.txt"}, "Crème"),
        ("Git", "git", "git_status", {"repo_path": folder}, "note.txt"),
    ]
    with doorsill.opened(x11(xvfb)):
        for title, name, tool, arguments, expected in jobs:
            started = time.monotonic()
            installed.add_from_the_directory(doorsill, keyboard, title, name, folder)
            api.script([tool_use(tool, arguments)], answer := f"{title} has answered.")
            keyboard.focus("Doorsill$")
            keyboard("key", "ctrl+n")
            keyboard.enter(f"Use {title}")
            keyboard.focus(rf"^Allow {tool} from {name}\?$")
            eventually(lambda said=answer: keyboard("key", "alt+a") or said in doorsill.said())
            result = api.requests[-1]["messages"][-1]["content"][0]
            assert not result.get("is_error")
            assert expected in json.dumps(result, ensure_ascii=False)
            print(f"{title}: {time.monotonic() - started:.0f} s from its name to the answer")
    doorsill.check_nothing_went_wrong()


def test_the_viewer_is_added_and_shows_a_page(doorsill, debian, api, xvfb):
    def where_the_page_shows():
        screen = ImageGrab.grab(xdisplay=xvfb).convert("RGB")
        difference = ImageChops.difference(screen, Image.new("RGB", screen.size, "#f0a"))
        area = difference.convert("L").point(lambda level: level == 0).getbbox()
        return area if area and area[2] - area[0] > 300 else None

    doorsill.env |= debian.for_downloads()
    doorsill("addons", "install", "viewer")
    (wheels,) = doorsill.home.glob("addons/viewer-*/wheels")
    viewer = [doorsill.python, "-m", "doorsill.desktop.viewer", doorsill.inside(wheels)]
    ended = subprocess.run([*debian.as_user, *viewer], capture_output=True, text=True, input="")
    assert "sudo apt install" in ended.stderr, ended.stderr
    debian.apt("install", *ended.stderr.rpartition("sudo apt install")[2].split())

    server_with_page(doorsill.documents, "<body style='background: #f0a'>Hello")
    script = Path(shutil.copy(SCRIPTED_SERVER, doorsill.documents))
    doorsill.use_only(
        "board", "--", doorsill.python, *map(doorsill.inside, (script, doorsill.documents))
    )
    api.script([tool_use("show")], "Here is the page.")
    keyboard = installed.Keyboard(xvfb)
    with doorsill.opened(x11(xvfb)):
        keyboard.focus("Doorsill$")
        keyboard("key", "ctrl+n")
        keyboard.enter("Show the board")
        keyboard.focus(r"^Allow show from board\?$")
        eventually(lambda: keyboard("key", "alt+a") or "Here is the page." in doorsill.said())
        left, top, right, bottom = eventually(where_the_page_shows)
        keyboard("mousemove", str((left + right) // 2), str((top + bottom) // 2), "click", "1")
        eventually(lambda: keyboard.windows("^board: show"))
        eventually(lambda: (where_the_page_shows() or [0] * 4)[2] > right + 100)
    doorsill.check_nothing_went_wrong()
    doorsill("addons", "remove", "viewer")


def test_ask_calls_a_tool(doorsill, api):
    installed.check_ask_calls_a_tool(doorsill, api)


def test_a_script_runs(doorsill, api):
    installed.check_a_script_runs(doorsill, api)


def test_documents_go_in_and_out(doorsill, api):
    installed.check_documents_go_in_and_out(doorsill, api)


def test_nothing_that_is_needed_was_left_out(doorsill, debian):
    installed.check_pictures_and_libraries([*debian.as_user, doorsill.python], doorsill.env)
    optional = "! -name libqgtk3.so ! -name libcupsprintersupport.so"
    libraries = f"find /opt/doorsill -name '*.so*' {optional} ! -path '*.libs/*'"
    assert "not found" not in debian("sh", "-c", f"{libraries} -exec ldd {{}} +")


def test_python_stays_apart(doorsill, api, xvfb):
    installed.check_python_stays_apart(doorsill, x11(xvfb))


def test_the_window_opens_on_wayland(doorsill, debian, tmp_path):
    socket = debian.root / "home/user/run/wayland-0"
    weston = [need("weston"), "--backend=headless-backend.so", "--shell=kiosk-shell.so"]
    weston += ["--no-config", f"--socket={socket.name}"]
    variables = {"WAYLAND_DISPLAY": socket.name, "WAYLAND_DEBUG": "1", "QT_QPA_PLATFORM": ""}
    with running(weston, env={**os.environ, "XDG_RUNTIME_DIR": str(socket.parent)}):
        eventually(socket.exists)
        os.chown(socket, USER, USER)
        with (tmp_path / "protocol").open("w") as protocol:
            installed.check_the_window_starts_a_server(doorsill, variables, stderr=protocol)
    assert 'set_app_id("doorsill")' in (tmp_path / "protocol").read_text()


def test_tls_trusts_the_systems_certificates_and_no_others(doorsill, debian, tmp_path):
    class NotFound(BaseHTTPRequestHandler):
        def do_POST(self):
            self.send_error(404)

        do_GET = do_POST

    def error():
        (status,) = json.loads(doorsill("servers", "list", "--json"))
        return status["error"]

    key, certificate = tmp_path / "key.pem", tmp_path / "test.crt"
    subject = ["-subj", "/CN=Doorsill test", "-addext", "subjectAltName=IP:127.0.0.1"]
    files = ["-nodes", "-keyout", key, "-out", certificate]
    run(need("openssl"), "req", "-x509", "-newkey", "rsa:2048", *subject, *files)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with HTTPServer(("127.0.0.1", 0), NotFound) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        doorsill.use_only("web", f"https://127.0.0.1:{server.server_port}/mcp")
        assert "certificate" in error().lower()
        shutil.copy(certificate, debian.root / "usr/local/share/ca-certificates")
        debian("update-ca-certificates")
        assert "404" in error()
        server.shutdown()


def test_the_desktop_knows_the_program_and_its_file_type(debian):
    debian.apt("install", "desktop-file-utils", "shared-mime-info")
    assert debian("desktop-file-validate", "/usr/share/applications/doorsill.desktop") == ""
    assert "application/x-mcpb:*.mcpb" in debian("cat", "/usr/share/mime/globs2")
    handlers = debian("cat", "/usr/share/applications/mimeinfo.cache")
    assert "application/x-mcpb=doorsill.desktop" in handlers


def test_upgrading_and_removing_keep_the_users_data(doorsill, debian, api):
    doorsill("ask", "Remember me")
    assert debian("dpkg", "--verify", "doorsill") == ""
    debian("dpkg", "--install", "/doorsill.deb")
    doorsill("ask", "And me")
    debian("dpkg", "--purge", "doorsill")
    assert debian("find", "/usr", "-iname", "*doorsill*") == ""
    assert not (debian.root / "opt/doorsill").exists()
    assert {"Remember me", "And me"} <= set(doorsill.said())


@installed.with_an_older_download
def test_an_upgrade_keeps_chats_rules_and_keys(doorsill, debian, api, real_keyring):
    """It runs as root, since the keyring's bus admits only the user who started it."""
    shutil.copy(installed.OLDER_DOWNLOAD, debian.root / "older.deb")
    debian.apt("install", "--allow-downgrades", "/older.deb")
    remove(doorsill.home)
    doorsill.home.mkdir()
    bus = os.environ["DBUS_SESSION_BUS_ADDRESS"].removeprefix("unix:path=").partition(",")[0]
    enter = [*debian.enter, "--bind", bus, bus]
    installed.check_an_upgrade_keeps_everything(
        replace(doorsill, command=[*enter, "doorsill"]),
        api,
        [*enter, doorsill.python],
        lambda: debian.apt("install", "/doorsill.deb"),
    )


def test_the_tarball_runs_from_anywhere_through_a_link(home, api, xvfb, tmp_path):
    (place := tmp_path / "my apps é").mkdir()
    run("tar", "--extract", "--file", download("doorsill-{version}-linux-*.tar.xz"), cwd=place)
    (folder,) = place.iterdir()
    (link := tmp_path / "doorsill").symlink_to(folder / "doorsill")
    python = str(folder / "python")
    doorsill = Installed([link], [link], python, str(folder), home, Path.home())
    before = sorted(folder.rglob("*"))
    installed.check_the_window_runs_a_tool_after_consent(doorsill, api, xvfb)
    installed.check_python_stays_apart(replace(doorsill, documents=tmp_path), x11(xvfb))
    prefix = run(python, "-c", "import sys; print(ascii(sys.prefix))").strip()
    assert prefix == ascii(str(folder)), "A sandbox would leave the rest of the folder writable"
    assert sorted(folder.rglob("*")) == before, "Some bytecode was not compiled by the build"
