from doorsill.consent.masking import Masker
from doorsill.core.logs import KEPT_LINES, LogGrew, LogLine, WatchLog
from doorsill.engine.journal import Journal
from helpers.engine import Person


async def test_a_flood_pushes_out_neither_another_servers_lines_nor_its_own_log():
    person = Person()
    journal = Journal(Masker(), person)
    await journal.watch(WatchLog())
    rare = [LogLine(0, "quiet", "stderr", "rare"), LogLine(1, "loud", "state", "ready")]
    for line in rare:
        journal.add(line)
    for number in range(2, 3 * KEPT_LINES):
        journal.add(LogLine(number, "loud", "received", "noise"))

    (batch,) = await person.until(lambda: person.seen(LogGrew))
    assert list(batch.lines[:2]) == rare
    assert len(batch.lines) + batch.skipped == 3 * KEPT_LINES
    everything = await journal.watch(WatchLog())
    assert (everything[:2], len(everything)) == (rare, KEPT_LINES)
    assert await journal.watch(WatchLog(server="loud", wire=False)) == rare[1:]
    assert len(await journal.watch(WatchLog(server="loud", wire=True))) == KEPT_LINES
