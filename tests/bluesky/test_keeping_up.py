"""The guide's lines of cron, beside a server that stays up."""

import html
import re
import shlex
import shutil
import time
from pathlib import Path

import httpx
import jwt
import pytest

from tests.bluesky.community import BY_HAND
from tests.bluesky.network import LABELER, QUICK_UTH
from tests.importers.records import let_a_day_pass
from tests.processes import SECRET, in_process_of_its_own, serving

pytestmark = pytest.mark.bluesky

SERVICE = "app.bsky.labeler.service"
GUIDE = (Path(__file__).parents[2] / "docs" / "bluesky.md").read_text().replace("labeler.example", LABELER)
OFTEN, NIGHTLY = re.findall(r"^[\d*/ ]+ cd .*", GUIDE, re.MULTILINE)
ALL_CLEAR = f"No label that we have from @{LABELER} limits you now"


class Site:
    def __init__(self, folder, env, address):
        self.folder, self.env, self.address = folder, env, address

    def cron(self, line):
        """Gives all that it printed."""
        commands = [shlex.split(one)[1:] for one in line.split("&&") if " uth " in one]
        how = {"program": QUICK_UTH, "env": self.env, "cwd": self.folder}
        done = [in_process_of_its_own(*words, **how).require_success() for words in commands]
        return "".join(one.out + one.err for one in done)

    def page(self, account):
        token = jwt.encode({"sub": account.did, "exp": time.time() + 3_600}, SECRET)
        found = httpx.get(self.address, headers={"Authorization": f"Bearer {token}"}, trust_env=False).text
        return " ".join(html.unescape(re.sub(r"<style.*</style>|<[^>]*>", " ", found, flags=re.DOTALL)).split())


@pytest.fixture
def site(guided, tmp_path):
    shutil.copytree(guided.folder, folder := tmp_path / "uth")
    with serving("--config", folder / "in" / "uth.toml", "--warehouse", folder / "warehouse") as address:
        yield Site(folder, guided.env | {"UTH_CONFIG": "in/uth.toml"}, address)


@pytest.fixture
def define(network):
    """Publishes the labeler's usual definitions and those that are given."""
    where = {"repo": network.labeler.did, "collection": SERVICE, "rkey": "self"}
    usual = network.http.get("com.atproto.repo.getRecord", params=where).json()["value"]["policies"]

    def publish(*more):
        policies = usual | {"labelValueDefinitions": [*usual["labelValueDefinitions"], *more]}
        network.labeler.put(SERVICE, "self", policies=policies)

    yield publish
    publish()


def test_a_fetch_and_a_refresh_keep_every_page_true_and_print_nothing(network, community, site, define):
    names = ("vain", "curator", "regretful", "removed", "pardoned")
    vain, curator, regretful, removed, pardoned = map(network.account, names)
    assert ALL_CLEAR in site.page(vain)

    locale = {"lang": "en", "name": "Spoiler", "description": "Gives the end away."}
    define({"identifier": "spoiler", "blurs": "content", "severity": "inform", "locales": [locale]})
    profile = vain.put("app.bsky.actor.profile", "self", displayName="Vain")
    a_list = curator.put("app.bsky.graph.list", "3l3qo2vuowo2b", name="A", purpose="app.bsky.graph.defs#curatelist")
    feed = curator.put("app.bsky.feed.generator", "cats", did="did:web:feeds.test", displayName="Cats")
    (regretted,), (taken_down,), (spoiler,) = regretful.post(), removed.post(), pardoned.post()
    for subject, label in ((profile, "!hide"), (a_list, "!hide"), (feed, "!warn"), (regretted, "!warn")):
        community.person.label(subject, label, tool=BY_HAND)
    community.bot.label(spoiler, "spoiler")
    network.labeler.emit(taken_down, "Takedown")
    network.command("processAll")
    vain.appeal(profile)
    pardoned.appeal(spoiler)
    printed = site.cron(OFTEN)
    for account, phrases in {
        vain: ["1 label limits your profile now", "display name are blurred", "Your appeal has been open since"],
        curator: ["2 labels limit your lists and your feeds now", "it is hidden where it would be listed"],
        regretful: ["1 label limits your posts now"],
        pardoned: ["1 label limits your posts now", "Gives the end away.", "a rule", "Your appeal has been open since"],
    }.items():
        in_force = site.page(account).partition(" History ")[0]
        assert not [phrase for phrase in phrases if phrase not in in_force], in_force

    define()
    regretful.delete(regretted)
    curator.delete(a_list)
    community.person.label(profile, retract=["!hide"], tool=BY_HAND)
    community.person.emit(profile, "ResolveAppeal", tool=BY_HAND)
    let_a_day_pass(site.folder / "in")
    printed += site.cron(OFTEN) + site.cron(NIGHTLY)
    for account, phrases in {
        vain: [ALL_CLEAR, "was granted"],
        curator: ["1 label limits your feeds now", "1 list (deleted)"],
        regretful: [ALL_CLEAR, "has been deleted, so it no longer limits anything"],
        removed: ["1 label limits your posts now"],
        pardoned: [ALL_CLEAR, "has withdrawn this label's definition"],
    }.items():
        page = site.page(account)
        assert not [phrase for phrase in phrases if phrase not in page], page
    # Other tests add to the community's month, and its days up to today are then built again. They are empty.
    assert [line for line in printed.splitlines() if not line.startswith("warning: no post got a label")] == []
