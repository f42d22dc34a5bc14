"""`doorsill batch`: many prompts at half price."""

from pathlib import Path

import click

from doorsill.cli import options
from doorsill.cli.running import run_command
from doorsill.cli.terminal.output import has_terminal, note
from doorsill.core.errors import ConfigError, DoorsillError
from doorsill.core.formats.spending_words import dollars
from doorsill.core.language import figure, tr, tr_plural, translated
from doorsill.core.messages.command_line import RunBatch
from doorsill.core.paths import Home
from doorsill.core.text import scrub

FAILURES_SHOWN = 50


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--out",
    required=True,
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Where the answers go: an .xlsx, .csv, .tsv or .jsonl file.",
)
@click.option(
    "--prompt",
    metavar="TEMPLATE",
    help='Make each prompt from its row, as in "Where is {company} based?".',
)
@click.option(
    "--poll",
    type=options.DecimalNumber(),
    default=15,
    show_default=True,
    metavar="SECONDS",
    help="The time between checks of the batch.",
)
@click.option("--columns", metavar="NAMES", help='Answer in these columns, as in "total,due date".')
@click.option("--sheet", metavar="NAME", help="The workbook's sheet; otherwise its first.")
@click.option("--estimate", is_flag=True, help="Only show the estimated cost, and send nothing.")
@click.option("--model", metavar="M", help="The model; otherwise the setting.")
@click.option("--all-rows", is_flag=True, help="Also send rows that look like totals or units.")
@click.option("--cancel", is_flag=True, help="Cancel what is still running, and write the rest.")
@click.option("--forget", is_flag=True, help="Only drop the kept answers, to ask anew next time.")
def batch(
    file: Path,
    out: Path,
    prompt: str | None,
    poll: float,
    columns: str | None,
    sheet: str | None,
    estimate: bool,
    model: str | None,
    all_rows: bool,
    cancel: bool,
    forget: bool,
) -> None:
    """Send many prompts at half price; answers can take up to a day.

    FILE is JSON Lines of {"id": ..., "prompt": ...}, or a workbook or CSV with a prompt column
    or with the columns that --prompt names. It may also be a folder: then each document in it is
    sent with --prompt.

    Run the same command again to resume: nothing is paid twice.
    """
    from doorsill.storage.batch.job import open_job

    if not 0 <= poll <= 3600:
        raise ConfigError(tr("--poll takes a number of seconds from 0 to 3600."))
    if estimate and (cancel or forget):
        raise ConfigError(tr("--estimate changes nothing, so leave out --cancel and --forget."))
    if cancel and forget:
        raise ConfigError(tr("Use --cancel first, and --forget in a run of its own."))
    file, out = file.expanduser(), out.expanduser()
    if forget:
        with open_job(Home.locate(), file) as job:
            job.forget()
        note(tr("No answers are kept for {file} now. The next run pays for every row.", file=file))
        return
    template = None if prompt is None else scrub(prompt)
    command = RunBatch(
        *(str(file), str(out), template, model, poll, cancel, all_rows),
        sheet=sheet and scrub(sheet),
        columns=columns and scrub(columns),
        estimate=estimate,
        attended=has_terminal(),
    )
    try:
        report = run_command(command)
    except KeyboardInterrupt:
        raise DoorsillError(
            tr(
                "Stopped. What was sent goes on at Anthropic. Run the same command to resume, or "
                "add --cancel to call it off."
            )
        ) from None
    if estimate:
        return
    failures = report.failures
    for failure in failures[:FAILURES_SHOWN]:
        note(translated(failure))
    if report.backup:
        note(tr("What {file} held before is now in {backup}.", file=out, backup=report.backup))
    cost = (
        "" if report.cost is None else tr("Estimated cost: {amount}.", amount=dollars(report.cost))
    )
    answered = report.rows - len(failures)
    wrote = tr_plural(
        "Wrote {file}: {number} of {count} row answered.",
        "Wrote {file}: {number} of {count} rows answered.",
        report.rows,
        file=out,
        number=figure(f"{answered:,}"),
    )
    note(f"{wrote} {cost}".rstrip())
    if failures:
        raise DoorsillError(
            tr_plural(
                "{count} row failed; {file} has each reason.",
                "{count} rows failed; {file} has each reason.",
                len(failures),
                file=out,
            )
            + " "
            + tr(
                "Running the same command again sends only the rows that you edit or that were "
                "not paid for."
            )
        )
