import asyncio

import pytest

from doorsill.core.messages.chats import ServersAwaited, SkipServerStarts
from doorsill.engine.calls import offered
from helpers.engine import scripted
from helpers.servers import write_servers
from helpers.systems import posix_only


@posix_only("a shell script stands for the download")
@pytest.mark.parametrize("skips", [False, True])
async def test_a_chat_waits_for_a_first_start_until_the_user_goes_on(
    engine, api, home, tmp_path, monkeypatch, skips
):
    monkeypatch.setattr(offered, "START_WAIT_SECONDS", 0)
    monkeypatch.setattr(offered, "QUIET_SECONDS", 0.05)
    box, done = scripted(tmp_path), tmp_path / "downloaded"
    slowly = f'until [ -e "{done}" ]; do sleep 0.05; done; exec "$@"'
    args = ["-c", slowly, "sh", box["command"], *box["args"]]
    write_servers(home, box=box | {"command": "sh", "args": args})
    engine.host.servers.reload()
    api.script("Hello.")
    asking = asyncio.create_task(engine.ask())
    await engine.person.until(lambda: engine.person.seen(ServersAwaited))
    assert not api.requests
    if skips:
        await engine.host.servers.skip_starts(SkipServerStarts(("box",)))
    else:
        done.touch()
    assert (await asking).text == "Hello."
    assert [event.servers for event in engine.person.seen(ServersAwaited)] == [("box",), ()]
    assert ("echo" in str(api.requests[0].get("tools"))) != skips
