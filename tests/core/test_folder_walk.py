import os
import subprocess

import pytest

from doorsill.core.folder_walk import walk
from helpers.systems import junctions


@pytest.mark.parametrize("start", ["", "src"])
def test_what_is_skipped_is_what_git_ignores(tmp_path, start):
    names = "a.py a.log build/x src/b.py src/b.log src/keep.log src/build src/gen/c src/mine top"
    for name in (*names.split(), "src/top"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    (tmp_path / ".gitignore").write_bytes(b"\xef\xbb\xbf*.log\r\nbuild/\r\n/top\r\n")
    (tmp_path / "src/.gitignore").write_text("!keep.log\ngen\n")
    (tmp_path / ".git/info/exclude").write_text("mine\n")
    folder = tmp_path / start
    listing = ["git", "ls-files", "--others", "--exclude-standard"]
    by_git = subprocess.run(listing, cwd=folder, capture_output=True, text=True).stdout.split()
    files = [entry.path for entry in walk(str(folder), skip_ignored=True) if entry.is_file()]
    assert sorted(os.path.relpath(path, folder).replace("\\", "/") for path in files) == by_git


def test_a_link_is_listed_and_not_followed(tmp_path):
    (tmp_path / ".gitignore").write_text("*")
    (tmp_path / "loop").symlink_to(tmp_path)
    found = {entry.name for entry in walk(str(tmp_path), skip_ignored=False)}
    assert found == {".gitignore", "loop"}


@pytest.mark.parametrize(("enter", "names"), [(False, ["out"]), (True, ["out", "pay.csv"])])
def test_a_junction_is_followed_only_on_request(tmp_path, enter, names):
    for folder in ("shop", "private"):
        (tmp_path / folder).mkdir()
    (tmp_path / "private/pay.csv").touch()
    with junctions() as make_junction:
        make_junction(tmp_path / "private", tmp_path / "shop/out")
        entries = walk(str(tmp_path / "shop"), skip_ignored=False, enter_junctions=enter)
        assert [entry.name for entry in entries] == names
