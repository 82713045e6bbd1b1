"""The stream of a labeler that runs the package @skyware/labeler."""

import subprocess

import pytest

from tests.bluesky.network import HERE, node_environment
from uth_importers.atproto.fetch import label_stream
from uth_net.public_web import PublicWeb

pytestmark = pytest.mark.bluesky

LABELS = 10_000


@pytest.mark.parametrize(
    ("cursor", "taken", "asked_from"),
    [(None, LABELS, [0]), (LABELS, 0, [LABELS]), (LABELS + 9, LABELS, [LABELS + 9, 0])],
    ids=["all", "nothing new", "a new database"],
)
def test_it_replays_its_table_once_though_it_is_silent_meanwhile(tmp_path, cursor, taken, asked_from):
    command = ["node", HERE / "skyware.cjs", tmp_path / "labels.db", str(LABELS)]
    with subprocess.Popen(command, env=node_environment(), stdout=subprocess.PIPE, text=True) as server:
        try:
            with PublicWeb(allow_loopback=True) as web:
                stream = label_stream.LabelStream(web, server.stdout.readline().strip())
                subjects = {label["uri"] for page in stream.pages(cursor and str(cursor)) for label in page.items}
        finally:
            server.kill()
        assert [int(url.rpartition("=")[2]) for url in server.stdout] == asked_from
    assert (len(subjects), stream.may_have_more, stream.is_end_unconfirmed) == (taken, False, False)
