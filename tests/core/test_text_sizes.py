import pytest

from doorsill.core.text import byte_size


@pytest.mark.parametrize(
    ("size", "shown"),
    [(999, "999 bytes"), (999_499, "999 KB"), (999_600, "1 MB"), (999_999_999, "1 GB")],
)
def test_a_size_just_below_the_next_unit_has_no_exponent(size, shown):
    assert byte_size(size) == shown
