import os
import re
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import httpx
import pytest

from tests.command import commands_of
from tests.processes import serving
from uth_cli.main import cli
from uth_idl.formats import FORMAT_VERSION
from uth_idl.sections import Section
from uth_idl.settings import Settings
from uth_idl.settings.datasets import DatasetSettings
from uth_importers import ledger
from uth_jobs.inputs import datasets
from uth_jobs.inputs.layout import leaves
from uth_jobs.warehouse import tables
from uth_reporting.store.formats import STORE_FORMAT

ROOT = Path(__file__).parents[2]


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text()


def rows(text):
    """The cells of each row of a page's tables."""
    return [re.split(r"(?<!\\)\|", line)[1:-1] for line in text.splitlines() if line.startswith("|")]


def names_in(cell):
    return set(re.findall(r"[\w-]+(?: [a-z]+)*", " , ".join(re.findall(r"`([^`]+)`", cell))))


def first_cells(text):
    return {name for row in rows(text) for name in names_in(row[0])}


def settings_listed(text):
    """A row with an empty first cell belongs to the table of the row above."""
    table = None
    for row in rows(text):
        table = next(iter(names_in(row[0])), table)
        yield from ((table, key) for key in names_in(row[1]))


def fields_listed(text):
    section = text.partition("## Datasets")[2].partition("\n## ")[0]
    return [(dataset, field) for row in rows(section) for dataset in names_in(row[0]) for field in names_in(row[1])]


WANTED = {
    "commands": (first_cells, list(commands_of(cli, "uth"))),
    "settings": (
        settings_listed,
        [(name, key.name) for name, table in vars(Settings()).items() for key in fields(table)],
    ),
    "mapping": (first_cells, [key.name for key in fields(DatasetSettings)]),
    "report": (first_cells, list(Section)),
    "architecture": (first_cells, [table.name for table in tables.ALL]),
    "inputs": (fields_listed, [(found.name, leaf.name) for found in datasets.ALL for leaf in leaves(found.struct)]),
}


def undocumented(name, text):
    listed, wanted = WANTED[name]
    found = set(listed(text))
    return [item for item in wanted if item not in found]


@pytest.mark.parametrize("name", WANTED)
def test_every_command_setting_section_table_and_field_has_its_own_row(name):
    assert undocumented(name, page(name)) == []


def test_that_check_fails_when_any_row_of_a_setting_or_of_a_dataset_is_deleted():
    datasets_table = page("inputs").partition("## Formats")[0]
    for name, part in (("settings", page("settings")), ("inputs", datasets_table)):
        for line in [line for line in part.splitlines() if line.startswith("|")][2:]:
            assert undocumented(name, page(name).replace(f"{line}\n", "")), line


def test_the_architecture_has_a_row_for_every_package_and_every_folder_of_the_jobs():
    packages = {file.parents[1].name for file in ROOT.glob("*/uth_*/__init__.py")}
    folders = {file.parent.name for file in ROOT.glob("jobs/uth_jobs/*/__init__.py")}
    assert packages and folders
    assert (packages | folders) - first_cells(page("architecture")) == set()


def test_the_architecture_gives_the_present_number_of_each_format():
    listed = {row[0].strip(): int(row[1]) for row in rows(page("architecture")) if row[1].strip().isdigit()}
    assert listed == {
        "warehouse": FORMAT_VERSION,
        "serving store": STORE_FORMAT,
        "importers' ledger": ledger.FORMAT_VERSION,
    }


def follow(name, folder):
    """Runs a page's commands, and gives the lines that it shows and that they did not print."""
    blocks = re.findall(r"```(sh|text)\n(.*?)```", page(name), re.DOTALL)
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    script = "".join(block for kind, block in blocks if kind == "sh")
    printed = subprocess.check_output(["sh", "-ec", script], cwd=folder, env=env, text=True)
    return [line for kind, block in blocks if kind == "text" for line in block.splitlines() if line not in printed]


def test_the_tutorial_runs_and_prints_what_it_shows(tmp_path):
    assert follow("tutorial", tmp_path) == []


def test_the_guide_for_another_platform_leads_from_init_to_a_served_page(tmp_path, monkeypatch):
    assert follow("your-platform", tmp_path) == []
    (shown,), (serve,) = (
        re.findall(rf"```{kind}\n(.*?)```", page("your-platform"), re.DOTALL) for kind in ("toml", "console")
    )
    assert shown in (tmp_path / "uth.toml.old").read_text()
    monkeypatch.chdir(tmp_path)
    with serving(*serve.split()[2:], "--config", "uth.toml") as address:
        assert "https://social.example/statuses/01J0A" in httpx.get(address, trust_env=False).text


def test_every_link_between_files_leads_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    links = [file.parent / link for file in pages for link in re.findall(r"\]\((?!http)([^)#]+)", file.read_text())]
    assert links and [link for link in links if not link.exists()] == []


def test_every_link_to_a_heading_finds_it():
    for file in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#([^)]+)", file.read_text()):
            headings = re.findall(r"^#+ (.*)", (file.parent / (target or file.name)).read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings], file
