"""`uth factcheck` and its commands."""

import functools
import json
import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from uth_cli.options import DAY, Command, configured, json_option
from uth_idl.errors import Refused, UthError, needing_extra
from uth_idl.settings import Settings
from uth_idl.settings.factcheck import BLUESKY, ENGINES, JUDGES, LOCAL, NEUTRAL, PLATFORMS, TONES
from uth_idl.text import counted, printable

if TYPE_CHECKING:
    from uth_factcheck.case import Case
    from uth_factcheck.checker import Checker

log = logging.getLogger(__name__)

_EXTRA, _LOCAL_EXTRA = "factcheck", "factcheck-local"
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

_judge_option = click.option("--judge", type=click.Choice(JUDGES), help="local needs no key. [default: model]")
_engine_option = click.option("--engine", type=click.Choice(ENGINES), help="How the model works. [default: staged]")
_verdicts_option = click.option("--verdicts", metavar="DIR", help="The folder of verdicts. [default: verdicts]")
_platform_argument = click.argument("platform", type=click.Choice(PLATFORMS))


def _with_settings(function: Command) -> Command:
    """Passes `settings`, in which --judge, --engine and --verdicts have replaced those of `[factcheck]`."""

    @configured
    @functools.wraps(function)
    def command(settings: Settings, **arguments: Any) -> Any:
        given = {name: value for name in ("judge", "engine", "verdicts") if (value := arguments.pop(name, None))}
        settings = replace(settings, factcheck=replace(settings.factcheck, **given))
        is_local = arguments.get("demo") or settings.factcheck.judge == LOCAL
        with needing_extra(_LOCAL_EXTRA if is_local else _EXTRA):
            return function(settings=settings, **arguments)

    return command


class _ChecksByDefault(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args and args[0] not in (*self.commands, *ctx.help_option_names):
            args = ["check", *args]
        return super().parse_args(ctx, args)


@click.group(cls=_ChecksByDefault)
def factcheck() -> None:
    """Check a claim with an AI, and show the evidence.

    `uth factcheck "CLAIM"` is short for `uth factcheck check "CLAIM"`, whose --help lists the options: --ask, --image,
    --tone, --all-tones, --engine, --judge, --cutoff and more. Start with `uth factcheck --demo`.
    """


def _check_and_print(checker: "Checker", case: "Case", tones: Sequence[str], as_json: bool) -> None:
    from uth_factcheck.budget import Budget

    budget = Budget(checker.settings)
    try:
        verdict = checker.check(case, budget)
        replies = {tone: checker.reply(verdict, tone, budget).text for tone in tones}
    finally:
        log.info("used %s", budget)
    file = checker.verdicts.file_of(verdict.invocation_id)
    if as_json:
        found = {"outcome": verdict.action_outcome, "replies": replies, "file": str(file), "advisory": verdict.advisory}
        click.echo(json.dumps(found | {"usage": budget.usage().model_dump()}, ensure_ascii=False))
        return
    for tone, text in replies.items():
        click.echo(f"{tone}: {text}" if len(tones) > 1 else text)
    for source in verdict.presentation_payload.primary_sources_to_cite:
        log.info("source: %s", printable(source.url))
    log.info("%s%s, frozen in %s", verdict.action_outcome, " (advisory)" if verdict.advisory else "", file)


@factcheck.command()
@click.argument("claim", required=False)
@click.option("--ask", default="", metavar="TEXT", help='The summoner\'s request, like "is there context?".')
@click.option("--image", "images", multiple=True, type=_FILE, help="An image of the post. Up to four.")
@click.option("--tone", type=click.Choice(TONES), help="The reply's tone. [default: neutral]")
@click.option("--all-tones", is_flag=True, help="Print a reply in each tone.")
@click.option("--cutoff", type=DAY, help="Leave out pages that are dated after this day.")
@click.option("--post", metavar="ID", help="The post that a label would be put on: its id, or its at:// URI.")
@click.option("--demo", is_flag=True, help="Use the local judge on made-up documents. The claim is then optional.")
@_engine_option
@_judge_option
@_verdicts_option
@json_option
@_with_settings
def check(
    claim: str | None,
    ask: str,
    images: Sequence[Path],
    tone: str | None,
    all_tones: bool,
    cutoff: date | None,
    post: str | None,
    demo: bool,
    as_json: bool,
    settings: Settings,
) -> None:
    """Check a claim, freeze the verdict, and print the reply."""
    from uth_factcheck.case import Case, Image, PostId
    from uth_factcheck.checker import open_checker
    from uth_factcheck.demo import CLAIMS, demo_settings

    if tone and all_tones:
        raise click.UsageError("give --tone or --all-tones, and not both")
    if claim is None and not demo:
        raise click.UsageError("give a claim, in quotes")
    if re.fullmatch("[a-z-]{1,20}", claim or ""):
        raise click.UsageError(
            f"{claim} is no claim. If it is a command, check its spelling and put it before the options"
        )
    if demo:
        settings = replace(settings, factcheck=demo_settings(settings.factcheck))
    pictures = tuple(map(Image.read, images))
    post_id = PostId() if post is None else PostId.of(post.strip(), text_ids=settings.inputs.text_ids)
    texts = CLAIMS if claim is None else [claim]
    cases = [Case(text, ask, images=pictures, cutoff=cutoff, post_id=post_id) for text in texts]
    with open_checker(settings) as checker:
        for case in cases:
            if claim is None and not as_json:
                click.echo(f"> {case.text}")
            _check_and_print(checker, case, TONES if all_tones else [tone or NEUTRAL], as_json)


@factcheck.command()
@click.argument("what", metavar="POST_OR_DOSSIER")
@_verdicts_option
@_with_settings
def retract(what: str, settings: Settings) -> None:
    """Withdraw every check of a post, for good: its labels, its dossiers and the bot's replies.

    Give the post's id, at:// URI or address, or that of a dossier. The next `uth import verdicts` lifts the labels.
    """
    from uth_factcheck import retractions
    from uth_factcheck.bot.setup import account_named, delete_replies
    from uth_factcheck.frozen import Verdicts

    verdicts = Verdicts(settings.factcheck.verdicts_folder)
    name = retractions.post_at(what.strip(), lambda handle: account_named(handle, BLUESKY, settings))
    withdrawn = retractions.retract(verdicts, name)
    click.echo(f"withdrew {counted(len(withdrawn), 'check')}")
    if any(verdict.target_tweet_id for verdict in withdrawn):
        log.info("reports show no label in force after `uth import verdicts %s` and a run or refresh", verdicts.folder)
    try:
        delete_replies({verdict.invocation_id for verdict in withdrawn}, settings, click.echo)
    except UthError as error:
        raise UthError(f"a reply of the bot is still posted, so repeat this command: {error}") from error


@factcheck.command("eval")
@click.argument("file", type=_FILE)
@_judge_option
@json_option
@_with_settings
def evaluate(file: Path, as_json: bool, settings: Settings) -> None:
    """Measure a judge, the gate and the audit on claims whose evidence and truth are given."""
    from uth_factcheck import evaluation
    from uth_factcheck.checker import open_judge

    claims = evaluation.read_claims(file)
    with open_judge(settings.factcheck) as judge:
        scores = evaluation.evaluate(judge, settings.factcheck, claims)
    click.echo(json.dumps(scores.as_json(), indent=2) if as_json else scores.as_text())


@factcheck.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8001, show_default=True, type=click.IntRange(0, 65_535), help="0 takes a free one.")
@_verdicts_option
@_with_settings
def serve(host: str, port: int, settings: Settings) -> None:
    """Serve each verdict's dossier, at /verdicts/ID, and the about page."""
    from uth_factcheck.dossier import app

    app.serve(settings.factcheck, host, port, lambda address: click.echo(f"serving {address}"))


@factcheck.command()
@_platform_argument
@click.option("--live/--dry-run", "is_live", default=False, help="Post the replies, or only print them, the default.")
@click.option("--once", is_flag=True, help="Handle the mentions that wait, and stop.")
@click.option("--interval", default=60, show_default=True, type=click.IntRange(1), help="Seconds between two looks.")
@_engine_option
@_judge_option
@_verdicts_option
@_with_settings
def listen(platform: str, is_live: bool, once: bool, interval: int, settings: Settings) -> None:
    """Check the posts under which enrolled accounts mention the bot."""
    from uth_factcheck.bot.setup import open_listener

    with open_listener(platform, settings, click.echo, is_live=is_live) as listener:
        log.info("listening as %s%s", listener.platform.account, "" if is_live else ", in a dry run: --live posts")
        if once:
            listener.poll()
        else:
            listener.run(interval)


@factcheck.command()
@_platform_argument
@click.argument("accounts", nargs=-1)
@click.option("--tone", type=click.Choice(TONES), help="[default: one that fewest accounts have]")
@click.option("--opt-out", is_flag=True, help="Neither answer these accounts nor check their posts.")
@_verdicts_option
@_with_settings
def enrol(platform: str, accounts: Sequence[str], tone: str | None, opt_out: bool, settings: Settings) -> None:
    """Let accounts summon the bot: a handle or DID on Bluesky, and a numeric id on X. With none, list them all."""
    from uth_factcheck.bot.setup import account_named
    from uth_factcheck.bot.state import open_state, state_file
    from uth_factcheck.erasure import is_erased
    from uth_factcheck.frozen import Verdicts

    if tone and opt_out:
        raise click.UsageError("give --tone or --opt-out, and not both")
    if (tone or opt_out) and not accounts:
        raise click.UsageError("name the accounts")
    named = [account_named(name, platform, settings) for name in accounts]
    if erased := [account for account in named if is_erased(Verdicts(settings.factcheck.verdicts_folder), account)]:
        raise Refused(f"{erased[0]} was erased, so the bot neither answers it nor checks its posts")
    with open_state(state_file(settings.factcheck.verdicts_folder, platform)) as state:
        for account in named:
            if opt_out:
                state.opt_out(account)
            else:
                if state.has_opted_out(account):
                    log.warning("%s had opted out, and its posts can now be checked again", account)
                state.enrol(account, tone)
        for account in named or state.accounts():
            click.echo(f"{account} {state.tone_of(account) or 'opted out'}")


COMMANDS = (factcheck,)
