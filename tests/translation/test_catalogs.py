"""Every text is marked and has its French."""

import pytest

from translation import catalogs
from translation.areas import AREAS
from translation.sources import MARKERS, Marked, _Scan, survey


@pytest.mark.parametrize("area", AREAS)
def test_every_text_is_marked_and_translated(area):
    left = survey(area)[1] + catalogs.problems(area)
    assert not left, "See docs/translating.md:\n" + "\n".join(left)


@pytest.mark.parametrize(
    ("code", "fault"),
    [
        ('def f(): button("Close")', "Close"),
        ('def f(n): say(f"{n} files")', "files"),
        ('def f(n): tr(f"Open {n}")', "plain literal"),
        ('def f(n): tr("Open {name}", file=n)', "placeholders"),
        ('def f(n): return n == tr("Open")', "decision"),
        ('TITLE = tr("Open")', "at import"),
        ('WORDS = marked_in("verb", {"open": ("Open {name}", "Open all")})', ""),
        ('def f(n): log.info("It failed"); tr("Open {name}", name=n)', ""),
        ('# English: for Claude.\nHINT = "Try it again."', ""),
    ],
)
def test_the_scan_finds_unmarked_and_badly_marked_text(tmp_path, code, fault):
    (path := tmp_path / "a.py").write_text(code)
    found = "".join(_Scan(path, "core/a.py", MARKERS).faults)
    assert fault in found if fault else not found


def test_a_missing_or_stale_translation_is_a_problem(monkeypatch):
    french = catalogs.read("engine")
    del french[gone := next(iter(french))]
    monkeypatch.setattr(catalogs, "read", lambda area: french | {Marked("Old"): ("Vieux",)})
    missing, stale = catalogs.problems("engine")
    assert missing.endswith(repr(gone.text))
    assert stale == "stale: 'Old'"


def test_a_missing_form_or_another_placeholder_is_a_flaw():
    key = Marked("One file", "{count} files")
    assert not catalogs.flaw(key, ("{count} fichier", "{count} fichiers"))
    for forms in [(), ("Un fichier",), ("Un fichier", "{nombre} fichiers"), ("a", "{count} }")]:
        assert catalogs.flaw(key, forms)
