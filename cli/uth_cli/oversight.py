"""The commands that tell the operator which detector is misfiring, and how often it is really wrong."""

import json
from datetime import date
from pathlib import Path

import click

from uth_cli.options import DAY, configured, input_option, opened, warehouse_option, with_days
from uth_idl.days import Days
from uth_idl.errors import Refused
from uth_idl.settings import Settings
from uth_idl.tabular import as_table
from uth_idl.text import counted, printable
from uth_reporting.decisions.figures import interval, percent
from uth_reporting.oversight import sheets
from uth_reporting.oversight.audits import LARGEST, SMALLEST, Audit
from uth_reporting.oversight.intervals import Estimate

_SUPPOSED_PRECISION = 0.9

style_option = click.option(
    "--format", "style", type=click.Choice(["table", "json"]), default="table", show_default=True
)


@click.command()
@warehouse_option
@click.option("--to", "last", type=DAY, help="Look as of the end of this day. [default: the last whole day run]")
@style_option
@configured
def drift(warehouse: str, last: date | None, style: str, settings: Settings) -> None:
    """Name each detector or label whose volume or reversals have left their own past, and since when."""
    from uth_jobs.running import oversight

    with opened(warehouse, settings) as house:
        found, as_of = oversight.drift(house, last or date.max)
    rows = [one.as_json() for one in found]
    if style == "json":
        click.echo(json.dumps(rows, indent=2))
    else:
        click.echo(
            f"Drift as of {as_of}\n\n{as_table(list(rows[0]), rows)}" if rows else f"No drift found as of {as_of}"
        )


@click.group()
def audit() -> None:
    """Measure how often decisions are wrong, and what they miss, on a sample that people judge blind."""


def _measures(found: Audit) -> list[tuple[str, str, Estimate]]:
    every = [
        *(("precision", source, one) for source, one in found.precision_by_source().items()),
        *(("precision", f"{of.source}: {of.detector}", one) for of, one in found.precision_by_detector().items()),
        ("recall", "rules and models", found.recall),
        ("accuracy", "rules and models", found.accuracy),
    ]
    return [(measure, of, one) for measure, of, one in every if one]


def _print_measures(found: Audit) -> None:
    rows = [
        {
            "measure": measure,
            "of": of,
            "estimate": None if one.estimate is None else percent(one.estimate),
            "95% interval": interval(one.low, one.high),
        }
        for measure, of, one in _measures(found)
    ]
    click.echo(as_table(list(rows[0]), rows))
    if not found.has_all_posts:
        click.echo("There is no recall or accuracy, since the input lacks unlabelled posts.")


@audit.command()
@warehouse_option
@input_option
@with_days
@click.option("--label", required=True, help="As `uth decisions --by label` gives it.")
@click.option("--size", required=True, type=click.IntRange(SMALLEST, LARGEST), help="How many posts people will judge.")
@click.option("--seed", default=0, show_default=True, help="Another gives another sample.")
@click.option("--out", required=True, metavar="FILE.csv", type=click.Path(dir_okay=False, path_type=Path))
@configured
def draw(
    warehouse: str,
    input_folder: str | None,
    days: Days,
    label: str,
    size: int,
    seed: int,
    out: Path,
    settings: Settings,
) -> None:
    """Write a sheet with a random sample of the posts that were written in the days, with the label and without."""
    if out.exists():
        raise Refused(f"{out} exists, and may hold verdicts; give another name")
    from uth_jobs.commands import audit as audits

    with opened(warehouse, settings, input_folder=input_folder) as house:
        drawn, sheet = audits.draw(house, input_folder, days, label, size, seed)
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(sheet, encoding="utf-8-sig", newline="")
    posts = sum(sample.population for sample in drawn.samples.values())
    click.echo(f"wrote {drawn.size:,} of {counted(posts, 'post')} to {out}; fill `verdict` with yes, no or unsure")
    click.echo(
        f"\nIf {_SUPPOSED_PRECISION:.0%} of the labels are right and no missed post is found, the score will be:"
    )
    _print_measures(drawn.supposing(_SUPPOSED_PRECISION))


@audit.command()
@click.argument(
    "files",
    metavar="FILE.csv [OTHER.csv]",
    nargs=-1,
    required=True,
    type=click.Path(True, dir_okay=False, path_type=Path),
)
@warehouse_option
@style_option
@configured
def score(files: tuple[Path, ...], warehouse: str, style: str, settings: Settings) -> None:
    """Give precision, recall and accuracy from a judged sheet, or from those of two judges, and keep them."""
    if len(files) > 2:
        raise click.UsageError("give one sheet, or two")
    judged = list(map(sheets.read_sheet, files))
    agreement = sheets.agreement(*judged) if len(judged) == 2 else None
    from uth_jobs.commands import audit as audits

    with opened(warehouse, settings) as house:
        found = audits.score(house, judged)
    result = found.as_json() | ({"agreement": agreement._asdict()} if agreement else {})
    if style == "json":
        return click.echo(json.dumps(result, indent=2))
    items = ", ".join(f"{count:,} {name}" for name, count in result["items"].items())
    click.echo(f"{printable(found.label)} on the posts of {found.days}: {items}\n")
    _print_measures(found)
    if found.judged < found.size:
        click.echo("The intervals allow for any verdict on the items that are unsure or unjudged.")
    if agreement:
        kappa = "" if agreement.kappa is None else f" (Cohen's kappa {agreement.kappa:.2f})"
        click.echo(f"The judges agree on {percent(agreement.share)} of {counted(agreement.items, 'item')}{kappa}.")


COMMANDS = (drift, audit)
