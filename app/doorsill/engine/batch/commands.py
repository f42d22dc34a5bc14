"""The batch command: read the input, open its job, run it and write the output."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from doorsill.claude import batches
from doorsill.claude.batches import (
    Batches,
    BatchPrompt,
    RequestBuilder,
)
from doorsill.claude.failures import ApiFailure
from doorsill.claude.models import Traits
from doorsill.core.errors import ConfigError, DoorsillError
from doorsill.core.formats.spending_words import assumed_price, dollars
from doorsill.core.language import marked, tr, tr_plural
from doorsill.core.messages.base import Confirmation, FrontEnd, handles
from doorsill.core.messages.command_line import BatchProgress, BatchReport, RunBatch
from doorsill.core.messages.settings import Settings
from doorsill.core.paths import Home
from doorsill.engine.account import Accounts
from doorsill.engine.batch.columns import checked_columns, with_cells
from doorsill.engine.batch.run import BatchRun, BatchServices
from doorsill.engine.batch.sources import BatchSources
from doorsill.engine.calls.hosted import apply_deny_rules
from doorsill.engine.limits import Spending
from doorsill.engine.servers.secrets import HeldSecrets
from doorsill.engine.settings import CurrentSettings
from doorsill.storage.batch.job import Answer, Job, open_job
from doorsill.storage.batch.output import Output
from doorsill.storage.database import Database
from doorsill.storage.rules import RuleStore
from doorsill.storage.spending import forget_old_batch_results

CONFIRMED_FROM = 1.0  # US dollars
_EMPTY = Answer(
    error=marked("The row has nothing to ask: its prompt, or each cell used in it, is empty.")
)


@dataclass
class BatchCommands:
    """Handles `RunBatch`: reads the input, opens its job, runs it and writes the output."""

    home: Home
    front: FrontEnd
    database: Database
    settings: CurrentSettings
    accounts: Accounts
    secrets: HeldSecrets
    spending: Spending
    sources: BatchSources

    @handles(RunBatch)
    async def run(self, command: RunBatch) -> BatchReport:
        """A run may be cancelled or killed at any moment: its job always holds enough to resume."""
        file = Path(command.file)
        columns = checked_columns(command.columns)
        await self.secrets.gather()
        sheet, prompts = await self.sources.read(command, columns, self.progress)
        output = Output(Path(command.out), file, sheet, columns)
        with open_job(self.home, file) as job:
            answers, priced = await self._answer(command, job, prompts, columns)
            if command.estimate:
                return BatchReport(0, [], None, "")
            answers = [
                Answer(error=row.problem) if row.problem else with_cells(answer, columns)
                for row, answer in zip(sheet.rows, answers, strict=True)
            ]
            answers = [output.fitted(answer) for answer in answers]
            backup = output.write(answers, job)
        pairs = [pair for pair in zip(sheet.rows, answers, strict=True) if not pair[0].skipped]
        failures = [f"{row.label}: {answer.error}" for row, answer in pairs if answer.error]
        cost = sum(answer.cost for answer in answers) if priced else None
        return BatchReport(len(pairs), failures, cost, str(backup or ""))

    def progress(self, text: str) -> None:
        self.front.emit(BatchProgress(text))

    def _take_over_earlier_job(
        self, job: Job, prompts: Sequence[str], settings: Settings, model: str | None
    ) -> None:
        """Copy what was paid for when this file had another name. Only its rows can show that."""
        prompts = list(filter(None, prompts))
        own = job.choices if job.paid else batches.choices_of(settings, settings.model)
        own = own | {"model": model or own["model"]}
        if job.paid and job.paid.issuperset(batches.request_keys(own, prompts)):
            return
        for other in job.others():
            same = other.choices == own
            if not same and (job.paid or model not in (None, other.choices["model"])):
                continue
            shared = other.paid.intersection(batches.request_keys(other.choices, prompts))
            # Unrelated files may share a few rows. A trial of the first rows is part of this
            # file, but may not impose its settings on the rest.
            enough = min(len(prompts), len(other.paid)) if same else len(prompts)
            if 2 * len(shared) > enough and (new := shared - job.paid):
                job.copy_from(other, new)
                own = other.choices
                self.progress(
                    tr_plural(
                        "Found {count} row sent to {model} from a file with another name.",
                        "Found {count} rows sent to {model} from a file with another name.",
                        len(new),
                        model=own["model"],
                    )
                )

    async def _announce_cost(
        self, command: RunBatch, builder: RequestBuilder, traits: Traits, unsent: list[BatchPrompt]
    ) -> None:
        cost = builder.cost(unsent, batches.ANSWER_TOKENS)
        if not unsent:
            text = tr("No row is left to pay for.")
        elif not traits.price:
            text = tr_plural(
                "{count} row to send to {model}, whose price Doorsill does not know.",
                "{count} rows to send to {model}, whose price Doorsill does not know.",
                len(unsent),
                model=traits.id,
            )
        else:
            text = tr_plural(
                "{count} row to send to {model}, for about {amount} if an answer takes {number} "
                "tokens.",
                "{count} rows to send to {model}, for about {amount} if an answer takes {number} "
                "tokens.",
                len(unsent),
                model=traits.id,
                amount=dollars(cost),
                number=batches.ANSWER_TOKENS,
            )
            if builder.has_tools:
                text += " " + tr("Searches, fetched pages and code runs cost extra.")
        if not command.attended or command.estimate or cost < CONFIRMED_FROM:
            if unsent or command.estimate:
                self.progress(text)
        elif not await self.front.request(
            Confirmation(tr("Send the batch?"), text, tr("Send"), tr("Stop"))
        ):
            raise DoorsillError(tr("Nothing was sent."))

    async def _answer(
        self, command: RunBatch, job: Job, prompts: Sequence[BatchPrompt], columns: Sequence[str]
    ) -> tuple[list[Answer], bool]:
        """An answer for each prompt, and whether the model's price is known."""
        settings, _ = apply_deny_rules(RuleStore(self.database), self.settings)
        model = self.settings.policy.model(command.model)
        batches.check_eligible(settings)
        api = Batches(await self.accounts.client())
        settings = replace(
            settings, **self.database.mask({"system_prompt": settings.system_prompt})
        )
        forget_old_batch_results(self.database)
        identities = [prompt.identity(columns) for prompt in prompts]
        self._take_over_earlier_job(job, identities, settings, model)
        before = job.choices if job.paid else {}
        # The window's model picker changes the setting, which must not make a job start over.
        traits = await self.accounts.models.traits(model or before.get("model") or settings.model)
        if columns and not traits.structured_outputs:
            raise ConfigError(
                tr(
                    "{model} cannot answer in columns. Choose another model with --model, or "
                    "leave out --columns.",
                    model=traits.id,
                )
            )
        if traits.price and traits.price.source == "assumed":
            self.progress(assumed_price(traits.id, traits.price))
        builder = RequestBuilder(settings, traits, columns)
        changed = [name for name, value in before.items() if builder.choices[name] != value]
        if changed and (job.awaited or changed != ["model"]):
            raise ConfigError(
                tr(
                    "This file's rows were sent with another {choices}. Change that "
                    "back to resume, or run once with --forget to pay for every row again.",
                    choices=", ".join(changed),
                )
            )
        keys = batches.request_keys(builder.choices, identities)
        asked = {key: prompt for key, prompt in zip(keys, prompts, strict=True) if prompt.text}
        texts = self.database.mask({key: prompt.text for key, prompt in asked.items()})
        wanted = {key: prompt._replace(text=texts[key]) for key, prompt in asked.items()}
        services = BatchServices(self.database, self.settings, self.spending, self.progress)
        run = BatchRun(services, job, api, traits, builder, wanted)
        if not command.cancel:
            await self._announce_cost(command, builder, traits, run.unsent())
        if command.estimate:
            return [], False
        job.choose(builder.choices)
        try:
            if command.cancel:
                await run.cancel()
            await run.finish(command.poll)
        except ApiFailure as failure:
            if not (job.answers or job.submissions):
                raise
            raise DoorsillError(
                tr(
                    "{error} What was sent so far is kept: run the same command to resume, or add "
                    "--cancel to write the answers there are.",
                    error=failure,
                )
            ) from failure
        return [run.answer(key) if key in wanted else _EMPTY for key in keys], bool(traits.price)
