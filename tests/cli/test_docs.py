import re
from dataclasses import fields
from pathlib import Path

import click
import pytest

from uth_cli.main import cli
from uth_idl.sections import Section
from uth_idl.settings import Settings
from uth_jobs.inputs import datasets
from uth_jobs.inputs.layout import leaves
from uth_jobs.warehouse import tables

ROOT = Path(__file__).parents[2]


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text()


def commands(group, name):
    for word, command in group.commands.items():
        yield from commands(command, f"{name} {word}") if isinstance(command, click.Group) else [f"{name} {word}"]


DATASETS = [found for found in vars(datasets).values() if isinstance(found, datasets.Dataset)]
NAMES = {
    "commands": list(commands(cli, "uth")),
    "settings": [key.name for table in vars(Settings()).values() for key in fields(table)],
    "report": list(Section),
    "architecture": [table.name for table in tables.ALL],
    "inputs": [name for found in DATASETS for name in (found.name, *(leaf.name for leaf in leaves(found.struct)))],
}


@pytest.mark.parametrize("name", NAMES)
def test_every_command_setting_section_table_and_field_is_documented(name):
    assert [word for word in NAMES[name] if not re.search(rf"[`{{ ]{word}[`?]", page(name))] == []


def test_every_link_between_files_leads_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    links = [file.parent / link for file in pages for link in re.findall(r"\]\((?!http)([^)#]+)", file.read_text())]
    assert links and [link for link in links if not link.exists()] == []
