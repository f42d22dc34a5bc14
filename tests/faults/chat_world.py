"""The engine and the servers, which outlast a sequence because they are slow to start."""

import asyncio
import itertools
import os
import sys
from collections import Counter
from contextlib import AsyncExitStack

from helpers.claude_api.models import LISTED, model_info
from helpers.engine import connect, running_engine, scripted
from helpers.servers import write_servers
from sample_servers import notebook

SERVERS = ("box", "desk")
# Every secret holds this word, so one search finds any of them, even in the search index.
SECRET_WORD = "zq7hushx4k9w2"
SECRETS = {name: f"{SECRET_WORD}v{n}B8Rt" for n, name in enumerate(notebook.SECRET_VARIABLES)}
LISTED_CONTEXT = 100_000


class World:
    def __init__(self, api, home):
        self.api, self.home, self.folder = api, home, home.parent / "notebook"
        self.folder.mkdir()
        api.models = [model_info(model, max_input_tokens=LISTED_CONTEXT) for model in LISTED]
        api.expect_refusals()  # The machine judges each refusal itself.
        os.environ.update(SECRETS)
        self.runner = asyncio.Runner()
        self.run = self.runner.run
        self.counts = Counter()
        self.numbers = itertools.count()
        self._entries = {name: self._notebook(name) for name in SERVERS}
        self._spare = scripted(home.parent / "spare", [{"name": "spare"}], instructions="Be spare.")
        write_servers(home, **self._entries)
        self._stack = AsyncExitStack()
        self.restart()

    def _notebook(self, name):
        return {
            "command": sys.executable,
            "args": ["-IS", notebook.__file__, name, str(self.folder)],
            "env": {variable: f"${{{variable}}}" for variable in SECRETS},
        }

    def restart(self):
        async def start():
            await self._stack.aclose()
            self.engine = await self._stack.enter_async_context(running_engine())
            await connect(self.engine)

        self.run(start())

    def add_or_remove_a_server(self):
        if not self._entries.pop("spare", None):
            self._entries["spare"] = self._spare
        write_servers(self.home, **self._entries)
        self.run(connect(self.engine))

    def close(self):
        self.run(self._stack.aclose())
        self.runner.close()


def other_than(server):
    return next(name for name in SERVERS if name != server)
