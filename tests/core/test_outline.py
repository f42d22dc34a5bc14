import json

from doorsill.core.outline import GLIMPSE, Branch, branches, value_text

DATA = json.dumps({"name": "a\n" + "é" * 900, "rows": [[n] for n in range(10_001)]}).encode()


def test_a_long_level_folds_into_ranges_of_ranges():
    assert branches(DATA, (1,)) == [Branch((1,), (0, 10_000)), Branch((1,), (10_000, 10_001))]
    assert branches(DATA, (1,), (0, 10_000))[-1] == Branch((1,), (9900, 10_000))
    assert branches(DATA, (1,), (9900, 10_000))[-1] == Branch((1, 9999), glimpse="[9999]")


def test_a_row_gets_a_glimpse_and_a_copy_gets_all():
    name = branches(DATA)[0]
    assert (name.key, len(name.glimpse), name.whole) == ("name", GLIMPSE, False)
    assert value_text(DATA, name.path) == "a\n" + "é" * 900
    assert value_text(DATA, (1, 5)) == "[5]"


def test_a_piece_that_is_gone_has_nothing():
    assert branches(b"", (1, 2), (100, 200)) == []
    assert value_text(b"", (1, 2)) == ""
