"""Four jobs on real servers, by direct calls and by a script: tokens, round trips and dialogs.

Tokens are the stand-in's, at four characters each. The cache is counted in favour of direct calls:
what they read from it is free, while a script pays in full for every token of every request.
The column "uncached" leaves out what is read from the cache on both sides. It decides nothing.
Direct calls are not given the script tool either.
"""

import asyncio
import time
from collections import Counter

from benchmarks import script_jobs
from benchmarks.consent.servers import excel, sqlite
from benchmarks.setting import fresh_home, report
from doorsill.core.messages.chats import ChatOptions
from doorsill.core.messages.rules import ConsentAnswer, ConsentQuestion
from helpers.engine import results_in, running_engine, words_of
from helpers.programs import need
from helpers.servers import filesystem, write_servers

TIMES_FEWER_IN, TIMES_FEWER_OUT = 10, 5
COLUMNS = ("input", "output", "uncached", "round trips", "dialogs", "seconds")


def preselected(question):
    return ConsentAnswer("chat" if question.grants else "once")


async def do(job, by_script, api, home):
    folder, answers = home.parent / "work", []
    script_jobs.furnish(folder)
    entries = {"db": sqlite(folder), "excel": excel(folder), "files": filesystem(folder)}
    write_servers(home, **{name: entries[name] for name in script_jobs.JOBS[job]})
    way = job(folder)[by_script]()

    def claude(request):
        results = results_in(request)
        assert not [words_of(result) for result in results if result.get("is_error")]
        try:
            return way.send([words_of(result) for result in results] or None)
        except StopIteration as end:
            answers.append(end.value)
            return "It is done." if job is script_jobs.rename_files else f"It is {end.value}."

    api.default = claude
    async with running_engine() as engine:
        engine.person.answers[ConsentQuestion] = preselected
        await engine.host.hub.settle()
        began = time.perf_counter()
        end = await engine.ask(job.__doc__, options=ChatOptions({"scripts": by_script}))
        assert answers, end
        usage = engine.reader.usage(engine.chat)
        uncached = usage.input + usage.cache_write
        sent = uncached + usage.cache_read * by_script
        counts = (
            uncached,
            len(api.requests),
            len(engine.person.questions),
            time.perf_counter() - began,
        )
    return answers[0], dict(zip(COLUMNS, (sent, usage.output, *counts), strict=True))


def run():
    need("node")
    print(f"  {'':34}" + "".join(f"{name:>13}" for name in COLUMNS))
    totals, equal = {False: Counter(), True: Counter()}, 0
    for job in script_jobs.JOBS:
        answers = []
        for by_script in totals:
            with fresh_home() as (api, home):
                answer, figures = asyncio.run(do(job, by_script, api, home))
                api.verify()
            answers.append(answer)
            totals[by_script].update(figures)
            show(f"{job.__name__}, {'script' if by_script else 'direct'}", figures)
        equal += bool(answers[0]) and answers[0] == answers[1]
    show("All four, direct", totals[False])
    show("All four, script", totals[True])
    fewer_in, fewer_out, uncached = (totals[False][n] / totals[True][n] for n in COLUMNS[:3])
    print(f"  Times fewer input tokens, with the cache free on both sides: {uncached:.1f}")
    held = [
        report("Jobs with equal answers", f"{equal} of 4", equal == len(script_jobs.JOBS)),
        report("Times fewer input tokens", f"{fewer_in:.2f}", fewer_in >= TIMES_FEWER_IN),
        report("Times fewer output tokens", f"{fewer_out:.1f}", fewer_out >= TIMES_FEWER_OUT),
    ]
    return all(held)


def show(name, figures):
    cells = (f"{figures[c]:>13,.{int(c == 'seconds')}f}" for c in COLUMNS)
    print(f"  {name:34}{''.join(cells)}", flush=True)
