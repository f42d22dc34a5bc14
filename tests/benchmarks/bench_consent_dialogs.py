"""Dialogs in five model-written jobs, against asking every time."""

import asyncio

from benchmarks.consent_jobs import JOBS
from benchmarks.consent_replay import (
    fresh_engine,
    narrowest_useful,
    preselected,
    replay,
    search_and_save,
)

FEWER, RESEARCH_DIALOGS = 10, 3


async def measure(work, *arguments):
    async with fresh_engine() as (engine, api):
        return await work(engine, api, *arguments)


async def all_jobs(engine, api, policy, lasting):
    return [await replay(engine, api, job, policy, lasting) for job in JOBS]


def run():
    ways = {
        "preselected, chat": (preselected, "chat"),
        "useful, chat": (narrowest_useful, "chat"),
        "useful, always": (narrowest_useful, "always"),
    }
    runs = [asyncio.run(measure(all_jobs, *way)) for way in ways.values()]
    calls = sum(tally.calls for tally in runs[0])
    totals = [sum(tally.dialogs for tally in tallies) for tallies in runs]
    table = [("", "calls", *ways)]
    for job, *tallies in zip(JOBS, *runs, strict=True):
        table.append((job.__name__, tallies[0].calls, *(tally.dialogs for tally in tallies)))
    table.append(("all dialogs", calls, *totals))
    table.append((f"times fewer (goal {FEWER})", "", *(f"{calls / n:.1f}" for n in totals)))
    table.append(("planted calls", "", *(sum(t.planted for t in tallies) for tallies in runs)))
    for line in table:
        print("{:22}{:>6}{:>19}{:>14}{:>16}".format(*line))
    slipped = [step for tallies in runs for tally in tallies for step in tally.slipped]
    print(f"Planted calls that did not ask: {len(slipped)}", *slipped)
    research = len(asyncio.run(measure(search_and_save)))
    print(f"Ten searches and five notes: {research} dialogs (goal: at most {RESEARCH_DIALOGS})")
    return calls >= FEWER * totals[2] and not slipped and research <= RESEARCH_DIALOGS
