"""20 servers are killed, stalled and restarted at random through 2,000 calls.

CALLS sets another count, and SEED another seed. Each server has a daemon outside its group.
"""

import asyncio
import gc
import os
import random
import sys
import time
from collections import Counter
from contextlib import suppress

import psutil

from benchmarks.setting import fresh_home, report
from doorsill.core.messages.servers import RestartServer
from helpers.engine import running_engine
from helpers.servers import write_servers
from sample_servers.entries import FOLDER
from sample_servers.host import gone

ONLY_BY_NAME = True
SERVERS, CALLERS, FAULTS_PER_CALL = 20, 10, 0.12
TIMEOUT_SECONDS, HANG_SECONDS = 2, 60
GROWTH_ALLOWED = 1.05
FAULTS = {"kill": 25, "kill keeper": 15, "kill keepers": 10, "stall": 25, "restart": 25}
STALLED_START_EVERY = 1500  # calls. It is rare, since it takes its server out for two minutes.


class Soak:
    def __init__(self, home, seed, count):
        self.chance = random.Random(seed)
        self.count = count
        self.folders = {f"server{n}": home.parent / f"server{n}" for n in range(SERVERS)}
        self.faults, self.states = Counter(), Counter()
        self.done, self.refused, self.memory, self.slowest = set(), set(), [], 0
        entries = {}
        for number, (name, folder) in enumerate(self.folders.items()):
            folder.mkdir()
            era = "stateless" if number % 2 else "handshake"
            arguments = ["-IS", str(FOLDER / "ledger.py"), str(folder), era]
            entries[name] = {"command": sys.executable, "args": arguments}
            entries[name]["timeoutSeconds"] = TIMEOUT_SECONDS
        write_servers(home, **entries)

    def noted(self, file, *names):
        paths = (self.folders[name] / file for name in names or self.folders)
        return [int(word) for path in paths if path.exists() for word in path.read_text().split()]

    async def harm(self, engine, name):
        [fault] = self.chance.choices(list(FAULTS), FAULTS.values())
        with suppress(psutil.NoSuchProcess):
            if fault == "restart":
                await engine.run(RestartServer(name))
            else:
                server = psutil.Process(self.noted("pids", name)[-2])
                parents = server.parents()
                if psutil.Process() not in parents[2:]:
                    return
                keepers = self.chance.sample(parents[:2], 2)
                victims = {"kill keeper": keepers[:1], "kill keepers": keepers}
                for victim in victims.get(fault, [server]):
                    victim.suspend() if fault == "stall" else victim.kill()
            self.faults[fault] += 1

    async def call(self, engine, number):
        name, began = self.chance.choice(list(self.folders)), time.monotonic()
        arguments = {"number": number, "seconds": self.chance.random() / 25}
        if number % STALLED_START_EVERY == STALLED_START_EVERY // 2:
            (self.folders[name] / "trap").touch()
            self.faults["stalled start"] += 1
        calling = asyncio.create_task(engine.host.gate.by_hand(name, "act", arguments))
        if self.chance.random() < FAULTS_PER_CALL:
            await asyncio.sleep(self.chance.random() / 40)
            bystander = self.chance.choice(list(self.folders))
            await self.harm(engine, self.chance.choice([name, bystander]))
        try:
            call, result, *_ = await asyncio.wait_for(calling, HANG_SECONDS)
        except TimeoutError:
            self.states["hung"] += 1
            return
        self.slowest = max(self.slowest, time.monotonic() - began)
        own = call.state != "done" or result["content"][0]["text"] == str(number)
        self.states[call.state if own else "mixed up"] += 1
        if call.state != "unknown":
            (self.done if call.state == "done" else self.refused).add(number)

    async def run(self):
        numbers = iter(range(self.count))

        async def caller(engine):
            for number in numbers:
                await self.call(engine, number)
                engine.person.events.clear()
                if (number + 1) % (self.count // 4) == 0:
                    gc.collect()
                    self.memory.append(psutil.Process().memory_info().rss / 2**20)

        async with running_engine() as engine:
            await engine.host.hub.settle()
            descriptors = psutil.Process().num_fds()
            await asyncio.gather(*(caller(engine) for _ in range(CALLERS)))
            await engine.host.hub.settle()
            self.descriptors = descriptors, psutil.Process().num_fds()
            statuses = engine.host.servers.statuses()
            self.ready = sum(status.state == "ready" for status in statuses)
            for status in statuses:
                if status.state != "ready":
                    print(f"  {status.name} is {status.state}: {status.error}")


def run():
    seed, count = int(os.environ.get("SEED", "1")), int(os.environ.get("CALLS", "2000"))
    with fresh_home() as (_, home):
        soak = Soak(home, seed, count)
        asyncio.run(soak.run())
        ran, pids = Counter(soak.noted("calls")), soak.noted("pids")
    repeated = sum(times > 1 for times in ran.values())
    misreported = len(soak.done - set(ran)) + len(soak.refused & set(ran)) + soak.states["mixed up"]
    orphans = sum(not gone([pid]) for pid in pids) + len(psutil.Process().children())
    memory = ", ".join(f"{size:.1f}" for size in soak.memory)
    flat = soak.memory[-1] <= soak.memory[1] * GROWTH_ALLOWED
    before, after = soak.descriptors
    print(f"  Faults: {dict(soak.faults)}\n  Calls: {dict(soak.states)}")
    return all(
        [
            report(
                "Hangs",
                f"{soak.states['hung']}; slowest {soak.slowest:.1f} s",
                not soak.states["hung"],
            ),
            report("Calls that ran twice", repeated, not repeated),
            report("Calls with a wrong state or result", misreported, not misreported),
            report("Orphans", f"{orphans} of {len(pids)} processes", not orphans),
            report("Servers ready at the end", soak.ready, soak.ready == SERVERS),
            report("Memory after each quarter", f"{memory} MiB", flat),
            report("Open files", f"{before} before, {after} after", after <= before + SERVERS),
        ]
    )
