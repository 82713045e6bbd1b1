"""One labeler on the reference servers, taken through the guide's commands with no Java."""

import os
import re
import shlex
from types import SimpleNamespace

import psycopg
import pytest

from tests.bluesky.community import START_MS, live_the_month
from tests.bluesky.network import LABELER, QUICK_UTH, SHORT_SILENCE, reference_network
from tests.processes import in_process_of_its_own
from uth_importers.atproto.fetch import label_stream


@pytest.fixture(autouse=True)
def short_silence(monkeypatch):
    monkeypatch.setattr(label_stream, "SHORT_SILENCE", SHORT_SILENCE)


@pytest.fixture(scope="session")
def network(postgres, tmp_path_factory):
    with psycopg.connect(postgres, autocommit=True) as connection:
        connection.execute("CREATE DATABASE bluesky")
    url = f"{postgres.rpartition('/')[0]}/bluesky"
    with reference_network(url, tmp_path_factory.mktemp("network"), START_MS) as found:
        yield found


@pytest.fixture(scope="session")
def community(network):
    return live_the_month(network)


@pytest.fixture(scope="session")
def guided(network, community, tmp_path_factory):
    """A fetch, a rule for the bot, a fetch again, and the run that the fetch suggests. Do not change its `folder`."""
    folder, person = tmp_path_factory.mktemp("volunteer"), community.person
    (folder / "network.toml").write_text(network.settings())
    password = person.app_password("uth")
    env = {name: value for name, value in os.environ.items() if not name.startswith("UTH_")}
    env |= {"UTH_ATPROTO_MODERATOR": person.handle, "UTH_ATPROTO_PASSWORD": password, "JAVA_HOME": os.devnull}

    def command(*words, **options):
        return in_process_of_its_own(*words, env=env, cwd=folder, **options).require_success()

    command("fetch", "atproto", labeler=LABELER, out="in", config="network.toml", program=QUICK_UTH)
    with (folder / "in" / "uth.toml").open("a") as settings:
        settings.write(f'[[atproto.sources]]\ncreated_by = "{community.bot.did}"\nsource = "automated"\n')
    fetched = command("fetch", "atproto", labeler=LABELER, out="in", json=True, program=QUICK_UTH)
    command(*shlex.split(re.search("next: uth (.*)", fetched.err)[1]))
    house = {"config": folder / "in" / "uth.toml", "warehouse": folder / "warehouse"}
    return SimpleNamespace(folder=folder, house=house, fetched=fetched.json, password=password, env=env)
