"""`uth serve`, and the commands that make links to it: `uth link` and `uth notifications`."""

import json
import logging
import os
from datetime import date, datetime

import click

from uth_cli import demo_data
from uth_cli.options import (
    DAY,
    MOMENT,
    MONTH,
    configured,
    in_language,
    now_option,
    stored_id,
    user_option,
    warehouse_option,
)
from uth_idl.days import Month, from_ms, start_ms
from uth_idl.errors import Refused
from uth_idl.settings import Settings
from uth_reporting.month_choice import due_on
from uth_reporting.serving import Reporter, final_months
from uth_reporting.store import open_store

log = logging.getLogger(__name__)

_HOST, _PORT = "127.0.0.1", 8000


def _site(settings: Settings) -> str:
    from uth_reporting.notifications.links import LOCAL_ADDRESS

    if not settings.serve.public_url:
        log.warning("[serve] public_url is not set, so links are for `uth serve` on this machine")
    return settings.serve.public_url or LOCAL_ADDRESS


def _when_newest_is_due(warehouse: str, settings: Settings) -> datetime | None:
    with open_store(warehouse, settings.store) as store:
        return next((from_ms(start_ms(due_on(month))) for month in final_months(store.read(None))), None)


@click.command()
@warehouse_option
@click.option("--host", default=_HOST, show_default=True, help="The address to listen on.")
@click.option("--port", default=_PORT, show_default=True, type=click.IntRange(0, 65_535), help="0 takes a free one.")
@click.option("--workers", default=1, show_default=True, type=click.IntRange(1), help="Processes; each uses one core.")
@click.option("--demo", is_flag=True, help="Ask for no token, and show the newest month of one user. Loopback only.")
@click.option("--user", metavar="ID", help=f"With --demo, the user to show. [default: {demo_data.USER}]")
@click.option("--now", type=MOMENT, help="Choose the month and judge account age as at this time.")
@configured
def serve(
    warehouse: str,
    host: str,
    port: int,
    workers: int,
    demo: bool,
    user: str | None,
    now: datetime | None,
    settings: Settings,
) -> None:
    """Serve the API and the page. Needs no Java.

    People sign in through OpenID Connect ([serve] client_id), with their Mastodon, Discourse or Lemmy account, with a
    link from `uth link`, or with a token, which is verified with UTH_JWT_SECRET or [serve] jwks_url.
    """
    from uth_reporting.web import server
    from uth_reporting.web.service import Demo

    if demo:
        shown = Demo(demo_data.USER if user is None else user.strip())
        stored_id(str(shown.user_id), settings)  # refuses what is no id
        recipe = server.Recipe(warehouse, settings, shown, now or _when_newest_is_due(warehouse, settings))
    elif user is None:
        recipe = server.Recipe(warehouse, settings, now=now)
    else:
        raise click.UsageError("--user goes with --demo")
    server.serve(recipe, host, port, workers, lambda address: click.echo(f"serving {address}"))


@click.command()
@user_option
@click.option("--month", type=MONTH, help="The month that it opens. [default: the newest]")
@click.option("--minutes", default=15, show_default=True, type=click.IntRange(1, 1_440), help="How long it is good.")
@configured
def link(user: str, month: Month | None, minutes: int, settings: Settings) -> None:
    """Print a link that signs one user in, once. It needs the service's UTH_JWT_SECRET and [serve] public_url."""
    from uth_reporting.web.sign_in.links import make_link
    from uth_reporting.web.tokens import SECRET_VARIABLE

    stored_id(user, settings)  # refuses what is no id
    secret = os.environ.get(SECRET_VARIABLE)
    if not secret:
        raise Refused(f"a link is signed with {SECRET_VARIABLE}; set it, to the same value as for `uth serve`")
    click.echo(make_link(_site(settings), secret, user.strip(), minutes, month))


@click.command()
@warehouse_option
@click.option("--after", metavar="CURSOR", help="The cursor of the last notification that you have dealt with.")
@click.option("--since", type=DAY, help="Begin with the backlog from this day on: what the first run already knew.")
@now_option
@configured
@in_language
def notifications(warehouse: str, after: str | None, since: date | None, now: datetime, settings: Settings) -> None:
    """Print a JSON line for each change that a person should hear of. It sends nothing, and needs no Java."""
    from uth_reporting.notifications.links import DecisionLinks
    from uth_reporting.notifications.reading import Notifier
    from uth_reporting.web.tokens import SECRET_VARIABLE

    links = DecisionLinks(_site(settings), os.environ.get(SECRET_VARIABLE))
    if not links.secret:
        log.warning("%s is not set, so the links need a sign-in, which a suspended person may lack", SECRET_VARIABLE)
    with open_store(warehouse, settings.store) as store:
        for line in Notifier(store, Reporter(settings.report), links, now).after(after, since):
            click.echo(json.dumps(line))


COMMANDS = (serve, link, notifications)
