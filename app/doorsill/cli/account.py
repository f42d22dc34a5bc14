"""`doorsill account`: see, choose and check the provider, its key, and a gateway's headers."""

import sys
from typing import get_args

import click
import msgspec

from doorsill.cli import options
from doorsill.cli.running import Send, run_command, with_engine
from doorsill.cli.terminal.output import note, print_json, say
from doorsill.core.errors import DoorsillError
from doorsill.core.formats import check_words
from doorsill.core.formats.account_words import (
    PROVIDER_NAMES,
    describe_key,
    describe_saving,
    not_offered,
    refusal_lines,
)
from doorsill.core.language import tr, translated
from doorsill.core.messages.account import (
    Account,
    GetAccount,
    KeySaved,
    ListRefusedFeatures,
    Provider,
    RefusedFeature,
    RetryRefusedFeatures,
    SaveHeaders,
    SaveKey,
)
from doorsill.core.messages.account_check import (
    CheckFinished,
    CheckReport,
    PlanAccountCheck,
    RunAccountCheck,
)
from doorsill.core.messages.base import handles
from doorsill.core.messages.settings import ChangeSettings
from doorsill.core.text import and_list, scrub


class _Progress:
    @handles(KeySaved)
    def key_saved(self, event: KeySaved) -> None:
        note(describe_saving(event))

    @handles(CheckFinished)
    def check_finished(self, event: CheckFinished) -> None:
        if sys.stderr.isatty():
            note(".", end="")


@click.group()
def account() -> None:
    """Choose how Doorsill reaches Claude."""


@account.command()
@options.as_json
def show(as_json: bool) -> None:
    """Show the provider, where its key comes from, and the features that are left out."""

    async def look(send: Send) -> tuple[Account, list[RefusedFeature]]:
        return await send(GetAccount()), await send(ListRefusedFeatures())

    found, refused = with_engine(look, servers=())
    if as_json:
        print_json(msgspec.structs.asdict(found) | {"refused": refused})
        return
    _describe(found)
    for line in refusal_lines(refused):
        say(line)


@account.command("set")
@click.option("--provider", type=click.Choice(get_args(Provider)), help="Who serves Claude.")
@click.option("--base-url", metavar="URL", help="The address of a gateway or a local server.")
@click.option("--workspace-id", metavar="ID", help="For aws, or a key that spans workspaces.")
@click.option("--aws-region", metavar="NAME", help="For bedrock and aws.")
@click.option("--aws-profile", metavar="NAME", help="For bedrock and aws.")
@click.option("--vertex-project", metavar="ID", help="For vertex.")
@click.option("--vertex-region", metavar="NAME", help="For vertex.")
@click.option("--foundry-resource", metavar="NAME", help="For foundry.")
@click.option("--header", multiple=True, metavar="NAME:VALUE", help="Replace the custom headers.")
@click.option("--alias", multiple=True, metavar="NAME=MODEL", help="Replace the deployment names.")
@click.option("--key", is_flag=True, help="Ask for the API key, or read it from standard input.")
def set_account(
    header: tuple[str, ...], alias: tuple[str, ...], key: bool, **chosen: str | None
) -> None:
    """Save a provider's settings, and then try its credentials at no cost."""
    values: dict[str, object] = {
        name: scrub(value).strip() for name, value in chosen.items() if value is not None
    }
    if alias:
        values["model_aliases"] = _stripped(options.parse_pairs("--alias", alias))
    headers = _stripped(options.parse_pairs("--header", header, ":"))
    if not (values or headers or key):
        raise click.UsageError(tr("Give at least one option."))
    typed = _read_key() if key else ""

    async def save(send: Send) -> Account:
        # The address comes first, because a header's secret is kept for that address alone.
        if values:
            await send(ChangeSettings(values))
        if headers and await send(SaveHeaders(headers)) != headers:
            _require_keyring(await send(GetAccount()), "")
        found = await send(GetAccount())
        if key or found.key_source != "none":
            found = await send(SaveKey(typed, {} if key else {"provider": found.provider}))
        if key:
            _require_keyring(found, found.key_variable)
        return found

    _describe(with_engine(save, servers=(), listeners=[_Progress()]))


@account.command()
@click.option("--model", metavar="ID", help="The model to check, in place of the setting.")
@click.option("--estimate", is_flag=True, help="Name the cost, and send nothing.")
@options.as_json
def check(model: str | None, estimate: bool, as_json: bool) -> None:
    """Try each thing that Doorsill assumes of the API. This costs a few cents.

    The report can be pasted into a bug report. Chats then go without the features that failed.
    """
    model = model and scrub(model).strip()

    async def run(send: Send) -> CheckReport | None:
        plan = await send(PlanAccountCheck(model))
        if estimate and as_json:
            print_json(plan)
        else:
            (say if estimate else note)(check_words.plan_text(plan))
        return None if estimate else await send(RunAccountCheck(model))

    if not (report := with_engine(run, servers=(), listeners=[_Progress()])):
        return
    note("")
    if as_json:
        print_json(report)
    else:
        say(check_words.report_text(report))
    if any(finding.outcome == "fails" for finding in report.findings):
        sys.exit(1)


@account.command("retry-features")
def retry_features() -> None:
    """Ask again for the features that the endpoint has refused."""
    run_command(RetryRefusedFeatures())
    note(tr("The next request asks for every feature again."))


def _read_key() -> str:
    if sys.stdin.isatty():
        return str(click.prompt(tr("API key"), hide_input=True, err=True))
    return scrub(sys.stdin.readline())


def _stripped(pairs: dict[str, str]) -> dict[str, str]:
    return {name: value.strip() for name, value in pairs.items()}


def _require_keyring(found: Account, variable: str) -> None:
    if found.keyring_problem:
        other = (
            tr("Or set {variable}.", variable=variable)
            if variable
            else tr("Or set the variable that settings.toml now names.")
        )
        raise DoorsillError(
            " ".join((tr("The secret was not kept."), translated(found.keyring_problem), other))
        )


def _describe(found: Account) -> None:
    provider = tr(PROVIDER_NAMES[found.provider])
    say(
        provider
        if "*" in found.origin
        else tr("{provider}, at {address}", provider=provider, address=and_list(found.origins))
    )
    say(describe_key(found))
    if found.lacks:
        say(not_offered(found.provider, found.lacks))
