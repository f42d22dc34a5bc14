"""Grants in a folder, and the protected files that ask under them."""

import pytest

from doorsill.consent import protected_reach
from doorsill.consent.analysis import analysis_of
from doorsill.consent.coverage import is_in_edited_folder
from doorsill.consent.grants import Surroundings, grants_for, grants_for_protected
from doorsill.consent.own_folders import command_reaches, touches_own_folders
from doorsill.consent.restrictions import denied_folders
from doorsill.consent.summary import summary_of
from doorsill.consent.tool_traits import takes_paths
from doorsill.core.messages.rules import Condition, Rule, WhyAsked
from doorsill.core.messages.servers import Tool
from helpers.consent_chat import CHANGES, READS, ConsentChat, home_with_a_shop, put, tool
from helpers.systems import link

BATCH = {"type": "array", "items": {"properties": {"path": {}}}}
MORE = [
    tool("read_batch", "", READS, reads=BATCH),
    tool("list_books", "directory", READS),
    tool("format_all", "file", CHANGES),
    tool("add_chart", "path source", CHANGES),
    tool("transcribe", "path"),
    tool("run_tests", "path", verbose={"type": "boolean"}),
    tool("get_summary", "repo", READS),
]


@pytest.fixture
def chat(tmp_path):
    return ConsentChat(home_with_a_shop(tmp_path), more=MORE)


@pytest.fixture
def editing(chat):
    chat.take("write_file", path="~/shop/src/a.py", content="")
    return chat


@pytest.mark.parametrize(
    ("name", "arguments", "offer"),
    [
        ("read_file", {"path": "~/shop/src/a.py"}, "Read in ~/shop"),
        ("git_status", {"repo_path": "~/shop"}, "Read in ~/shop"),
        ("read_file", {"path": "~/papers/inbox/a.txt"}, "Read in ~/papers/inbox"),
        ("list_directory", {"path": "~/papers"}, "Read in ~/papers"),
        ("read_file", {"path": "~/todo.txt"}, "Read in ~/todo.txt"),
        ("read_file", {"path": "~/shop/out/pay.csv"}, "Read in ~/private"),
        ("read_batch", {"reads": [{"path": "~/shop/src/a.py"}]}, "Read in ~/shop"),
        ("get_summary", {"repo": "shop"}, "Read in ~/shop"),
        ("read_files", {"paths": [f"~/papers/{n}/a" for n in range(6)]}, "Read in ~/papers"),
        ("read_files", {"paths": [f"/{n}/a" for n in range(6)]}, "once: wide_folder"),
        ("list_directory", {"path": "~"}, "once: wide_folder"),
        ("list_directory", {"path": "~/.."}, "once: wide_folder"),
        ("list_books", {}, "once: wide_folder"),
        ("read_file", {"path": " ~/shop/a"}, "once: unclear_path"),
        ("list_allowed_directories", {}, "Read from files"),
        ("write_file", {"path": "~/shop/new/a.py"}, "Read and edit in ~/shop"),
        ("create_directory", {"path": "~/papers/new"}, "Read and edit in ~/papers/new"),
        (
            "move_file",
            {"source": "~/papers/inbox/a.txt", "destination": "~/papers/done/a.txt"},
            "Read and edit in ~/papers/inbox and ~/papers/done",
        ),
        ("transcribe", {"path": "~/shop/a.wav"}, "Use transcribe from more in ~/shop"),
        ("run_tests", {"path": "~/shop"}, "Use run_tests in ~/shop"),
        ("run_tests", {"path": "~"}, "once: run"),
        ("delete_file", {"path": "~/shop/src/a.py"}, "once: delete"),
        ("git_reset", {"repo_path": "~/shop"}, "once: delete"),
        ("git_push", {"repo_path": "~/shop"}, "once: send"),
    ],
)
def test_what_is_preselected(chat, name, arguments, offer):
    assert chat.preselected(name, **arguments) == offer
    if not offer.startswith("once"):
        chat.take(name, **arguments)
        assert chat.outcome(name, **arguments) == "runs"


def test_reading_spans_the_local_servers_and_covers_no_change(chat):
    chat.take("read_file", path="~/shop/src/a.py")
    assert chat.outcome("git_status", repo_path="~/shop") == "runs"
    assert chat.outcome("run_command", command="ls src", cwd="~/shop") == "runs"
    assert chat.outcome("list_allowed_directories") == "runs"
    assert chat.outcome("write_file", path="~/shop/a") == "asks"
    assert not is_in_edited_folder(chat.rules, str(chat.home / "shop/a"), "chat")
    chat.take("write_file", path="~/shop/a")
    assert is_in_edited_folder(chat.rules, str(chat.home / "shop/a"), "chat")
    assert not is_in_edited_folder(chat.rules, str(chat.home / "shop/a"), "another chat")


@pytest.mark.parametrize(
    ("name", "arguments", "outcome"),
    [
        ("git_commit", {"repo_path": "~/shop", "message": "- Fix /etc"}, "runs"),
        ("git_add", {"repo_path": "~/shop", "files": ["src", ".github/workflows"]}, "runs"),
        ("git_checkout", {"repo_path": "~/shop", "branch_name": "fix/cart"}, "runs"),
        ("edit_cells", {"path": "~/shop/a.xlsx", "rows": [["/", "https://a.test"]]}, "runs"),
        ("add_chart", {"path": "~/shop/a.xlsx", "source": "A1:B4"}, "runs"),
        ("search_files", {"path": "~/shop", "pattern": "*.py"}, "runs"),
        ("grep_files", {"path": "~/shop/src", "pattern": "KEY"}, "runs"),
        ("read_file", {"path": "~/shop/.git/config"}, "runs"),
        ("read_file", {"path": "~/shop/src/[id].py"}, "runs"),
        ("move_file", {"source": "~/shop/docs", "destination": "~/shop/manual"}, "runs"),
        ("git_checkout", {"repo_path": "~/shop", "branch_name": "src/a.py"}, "asks"),
        ("git_commit", {"repo_path": "~/shop", "message": "a", "amend": True}, "asks"),
        ("git_show", {"repo_path": "~/shop", "revision": "--output=/a"}, "asks"),
        ("git_add", {"repo_path": "~/shop", "files": ["../private/pay.csv"]}, "asks"),
        ("create_book", {"path": "~/shop/a.xlsx", "overwrite": True}, "asks"),
        ("add_chart", {"path": "~/shop/a.xlsx", "source": "private/pay.csv"}, "asks"),
        ("delete_file", {"path": "~/shop/src/a.py"}, "asks"),
        ("run_tests", {"path": "~/shop"}, "asks"),
        ("format_all", {}, "asks"),
        ("read_file", {"path": "~/shop/out/pay.csv"}, "asks"),
        ("read_file", {"path": "~/shop-old/a"}, "asks"),
        ("read_file", {"path": "file:///srv/a"}, "asks"),
        ("read_file", {"path": "private/pay.csv", "cwd": "~/shop"}, "asks"),
        ("read_batch", {"reads": [{"path": "~/shop/a"}, {"path": "~/private/a"}]}, "asks"),
        ("read_file", {"path": "~/shop/.env"}, "protected"),
        ("read_file", {"path": "~/shop/.e*"}, "protected"),
        ("write_file", {"path": "~/shop/docs/../.git/config"}, "protected"),
        ("git_show", {"repo_path": "~/shop", "revision": "HEAD:.env"}, "protected"),
        ("git_add", {"repo_path": "~/shop", "files": ["."]}, "protected"),
        ("git_add", {"repo_path": "~/shop", "files": [":/"]}, "protected"),
        ("git_add", {"repo_path": "~/shop", "all": True}, "protected"),
        ("grep_files", {"path": "~/shop", "pattern": "KEY"}, "protected"),
        ("copy_file", {"source": "~/shop/.env", "destination": "~/shop/a"}, "protected"),
        ("move_file", {"source": "~/shop/.github", "destination": "~/shop/a"}, "protected"),
    ],
)
def test_what_editing_in_a_folder_covers(editing, name, arguments, outcome):
    assert editing.outcome(name, **arguments) == outcome


def test_a_relative_path_counts_only_if_every_base_lands_inside(editing):
    editing.folders = [f"{editing.home}/shop"]
    assert editing.outcome("read_file", path="src/a.py") == "runs"  # ~/src/a.py does not exist.
    assert editing.preselected("write_file", path="a.py") == "once: wide_folder"
    put(editing.home / "src/a.py")
    assert editing.outcome("read_file", path="src/a.py") == "asks"
    editing.cwd = f"{editing.home}/shop"
    assert editing.outcome("write_file", path="a.py") == "runs"
    assert editing.outcome("list_books") == "runs"


def test_a_server_with_one_folder_starts_by_offering_it(chat):
    chat.folders = [str(chat.home / "papers")]
    assert chat.preselected("list_allowed_directories") == "Read in ~/papers"


def test_later_offers_build_on_the_folders_that_are_open(chat):
    chat.take("create_directory", path="~/papers/2025")
    assert chat.preselected("create_directory", path="~/papers/26") == "Read and edit in ~/papers"
    move = {"source": "~/papers/inbox/a.txt", "destination": "~/papers/2025/a.txt"}
    chat.take("list_directory", path="~/papers")
    labels = [chat.words(offer) for offer in chat.offers("move_file", **move).narrow]
    assert labels[:2] == ["Read and edit in ~/papers/inbox", "Read and edit in ~/papers"]
    chat.take("move_file", **move)
    assert chat.outcome("move_file", **move) == "runs"


def test_any_arguments_can_be_picked_and_is_never_preselected(chat):
    offers = chat.offers("delete_file", path="~/shop/src/a.py")
    assert not offers.narrow
    labels = ["Use delete_file in ~/shop", "Use delete_file with any arguments"]
    assert [chat.words(offer) for offer in offers.broad] == labels


def test_a_lapsed_rule_comes_first_and_only_once(chat):
    call = chat.subject("transcribe", {"path": "~/shop/a"})
    folder = Condition("under", "*", str(chat.home / "shop"), str(chat.home / "shop"))
    lapsed = Rule(7, "allow", "more", "transcribe", (folder,), access="edit")
    offers = grants_for(call, analysis_of(call), Surroundings([], {}), lapsed)
    assert [offer.renews for offer in offers.narrow] == [7]


def test_only_a_rule_that_names_the_file_lifts_its_protection(editing):
    editing.add("allow", "files/*")
    offers = editing.offers("read_file", path="~/shop/.env")
    assert (offers.narrow, offers.once_reason) == ((), "always_asks")
    assert editing.accept(offers.broad[0]) == "Read from files with read_file in ~/shop/.env"
    assert editing.outcome("read_file", path="~/shop/.env") == "runs"
    editing.add("allow", "files/*", ("under", "*", "~/shop/.env"), access="read")
    assert editing.outcome("write_file", path="~/shop/.env") == "protected"
    editing.add("allow", "files/*", ("under", "*", "~/.ssh"))
    assert editing.outcome("read_file", path="~/.ssh/id_rsa") == "protected"
    editing.add("allow", "files/*", ("equals", "path", "~/.ssh/id_rsa"))
    assert editing.outcome("read_file", path="~/.ssh/id_rsa") == "runs"
    assert not grants_for_protected(editing.last[0], [WhyAsked("secret")]).broad


def test_a_link_neither_hides_nor_launders_a_protected_file(editing):
    link(editing.home / "shop/plain", editing.home / "shop/.env")
    link(editing.home / "shop/.envrc", editing.home / "shop/src/a.py")
    assert editing.outcome("read_file", path="~/shop/plain") == "protected"
    assert editing.outcome("write_file", path="~/shop/.envrc") == "protected"


def test_a_folder_cannot_be_renamed_into_a_protected_place(editing):
    put(editing.home / "shop/docs/workflows/a.yml")
    move = {"source": "~/shop/docs", "destination": "~/shop/src/.github"}
    assert editing.outcome("move_file", **move) == "protected"


def test_an_ignored_file_is_not_staged_and_a_huge_folder_asks(editing, monkeypatch):
    put(editing.home / "shop/.gitignore", ".env\n")
    assert editing.outcome("git_add", repo_path="~/shop", files=["."]) == "runs"
    for number in range(9):
        put(editing.home / f"shop/docs/{number}.pem")
    assert editing.outcome("grep_files", path="~/shop/docs") == "protected"
    assert len(editing.protected) == protected_reach.MOST_REPORTED
    monkeypatch.setattr(protected_reach, "MAX_ENTRIES", 1)
    editing.outcome("grep_files", path="~/shop/src")
    assert [why.code for why in editing.protected] == ["too_many_files"]


def test_a_path_through_a_link_is_pointed_out(chat):
    call = chat.subject("read_file", {"path": "~/shop/out/a"})
    assert call.indirect_paths == {"~/shop/out/a": (str(chat.home / "private/a"),)}


def test_a_denied_folder_is_in_doubt_when_the_path_is_left_out_or_is_no_text(chat):
    chat.add("deny", "files/read_file", ("under", "path", "~/private"))
    chat.add("allow", "more/*", ("under", "path", "~/shop"))
    assert denied_folders(chat.rules) == [str(chat.home / "private")]
    assert chat.outcome("read_file") == chat.outcome("read_file", path=1) == "perhaps"
    chat.add("allow", "more/*", ("host", "path", "a.test"))
    assert chat.outcome("transcribe", path=1) == "asks"
    chat.add("deny", "more/transcribe", ("equals", "path", "a"))
    assert chat.outcome("transcribe") == "denied"


def test_a_huge_schema_is_read_only_in_part():
    schema = {"properties": {"path": {}}}
    for _ in range(300):
        schema = {"properties": {"next": schema}}
    assert not takes_paths(Tool("a", "b", {"inputSchema": schema}))


def test_the_analysis_names_what_is_read_and_written(chat):
    found = chat.analyse("copy_file", source="~/todo.txt", destination="~/shop/a")
    summary, written = summary_of(found), [str(chat.home / "shop/a")]
    reads = [use.real for use in found.paths if use.access == "read"]
    assert (summary.effect, reads) == ("change", [(str(chat.home / "todo.txt"),)])
    assert found.changed_paths == written
    assert found.stays_local


@pytest.mark.parametrize(
    ("name", "arguments", "reached"),
    [
        ("read_file", {"path": "~/papers/done/b.txt"}, True),
        ("read_file", {"path": "papers/inbox/../done/b.txt"}, True),
        ("read_file", {"path": "~/papers/inbox/a.txt"}, False),
        ("run_command", {"command": "cd papers && cat done/b.txt"}, True),
        ("run_command", {"command": "grep -r a papers"}, True),
        ("run_command", {"command": "ls papers"}, False),
    ],
)
def test_doorsills_own_folders_are_found_in_paths_and_commands(chat, name, arguments, reached):
    call, own = chat.subject(name, arguments), [str(chat.home / "papers/done")]
    found = touches_own_folders(call, own, [chat.cwd])
    assert (found or command_reaches(call, analysis_of(call), own)) == reached
    chat.remote = ("files", "shell")
    assert not touches_own_folders(chat.subject(name, arguments), own, [chat.cwd])
