import pytest

from doorsill.consent.masking import MASK, Masker, mask_keys
from doorsill.consent.pins import changes_between, readable
from doorsill.core.formats.content import binary_content
from doorsill.core.formats.secret_names import is_secret_name


def holding(*secrets):
    masker = Masker()
    for secret in secrets:
        masker.hold(secret)
    return masker


@pytest.mark.parametrize(
    "text",
    [
        "postgres://postgres:{}@localhost/postgres",
        "POSTGRES_PASSWORD: {}\nimage: postgres:16",
        "PGPASSWORD={} psql -U postgres",
        '{{"user": "postgres", "password": "{}"}}',
        '{{\\"password\\": \\"{}\\"}}',
        "psql --password {} postgres",
        '["--password", "{}"]',
        "ALTER USER postgres PASSWORD '{}'",
        "CREATE USER postgres IDENTIFIED BY '{}'",
        "The password is {}.",
        "db-password\t{}",
    ],
)
def test_an_ordinary_word_is_hidden_only_as_the_password(text):
    assert holding("postgres").mask(text.format("postgres")) == text.format(MASK)


def test_a_key_or_an_option_names_the_value_beside_it():
    value = {"user": "root", "password": "root", "args": ["-u", "root", "--password", "root"]}
    hidden = {"user": "root", "password": MASK, "args": ["-u", "root", "--password", MASK]}
    assert holding("root").mask(value) == hidden
    assert not holding("postgres").finds_secret({"sql": "SELECT 1 FROM postgres.users"})


@pytest.mark.parametrize("secret", ["abcdefghijklmnop", "xkqzjwpvmr", "hunter2024", "aBcDeFgHiJ"])
def test_a_generated_password_is_hidden_everywhere(secret):
    assert holding(secret).mask(f"see {secret}") == f"see {MASK}"


def test_a_password_from_an_address_is_hidden_once_decoded():
    assert holding("p%40ss-w0rd").mask("p@ss-w0rd") == MASK


def test_the_name_of_a_file_is_masked():
    picture = binary_content(b"\xff", "image/png", "t0ken-1234.png", "x://t0ken-1234")
    masked = holding("t0ken-1234").mask_content(picture)
    assert (masked.data, masked.title, masked.uri) == (b"\xff", f"{MASK}.png", f"x://{MASK}")


def test_the_names_that_hold_secrets():
    secret = "MYSQL_PWD SSH_PASSPHRASE SERVICE_JWT OPENAI_API_KEY_2 API_KEY2 MAPSKEY X-Api-Key"
    plain = "TOKEN_FILE MAX_TOKENS SSH_AUTH_SOCK --hotkey KEYBOARD DATABASE_URL"
    assert list(filter(is_secret_name, f"{secret} {plain}".split())) == secret.split()


def test_a_pin_without_its_launch_shows_only_the_tools_difference():
    now = readable({"command": "a"}, {"name": "b"})
    assert [change.field for change in changes_between("b", 'tool.name: "a"', now)] == ["name"]


def test_a_tuple_is_masked_like_a_list():
    masker, key = holding("c0rrect-h0rse-battery"), "ghp_" + "a1B2" * 9
    assert masker.mask({"values": ("c0rrect-h0rse-battery", 1)}) == {"values": (MASK, 1)}
    assert not masker.finds_secret(("plain", 1))
    assert mask_keys({"values": (key, 1)}) == {"values": (MASK, 1)}
