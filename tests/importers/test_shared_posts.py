"""A post that a verdict and another importer both know has one row."""

import pytest

from tests.command import uth
from tests.importers.atproto_records import AUTHOR, BORN, URI, label
from tests.importers.records import dataset, inferred, iso, save, save_verdicts, snowflake, verdict
from tests.world import at
from uth_idl.ids import parse_id


@pytest.fixture
def check(out, tmp_path):
    """Imports a verdict that dates its post 5 ms early, as frozen ones do."""

    def run(post_id, author, written_ms):
        post = {"author": author, "created_at": iso(written_ms - 5), "url": "https://social.example/post"}
        found = verdict(str(post_id), written_ms + 1000, checked_post=post)
        uth("import", "verdicts", save_verdicts(tmp_path / "verdicts", [found]), out=out)

    return run


def dates(out):
    return [row["createdAtMsec"] for row in dataset(out, "posts")]


@pytest.mark.parametrize("is_verdict_first", [True, False])
def test_the_labelers_date_holds_whichever_came_first(check, take, out, is_verdict_first):
    steps = [lambda: check(parse_id(URI), AUTHOR, BORN), lambda: take(label(60))]
    for step in steps if is_verdict_first else reversed(steps):
        step()
    assert (dates(out), len(dataset(out, "label_events"))) == ([BORN], 2)


def test_a_post_whose_key_tells_no_time_is_no_younger_than_its_verdict(check, take, out):
    uri = f"at://{AUTHOR}/app.bsky.feed.post/own-key"
    check(parse_id(uri), AUTHOR, BORN)
    take(label(60, uri))
    assert dates(out) == [BORN + 1000]


def test_a_verdict_gives_way_to_a_reply_thread_too(check, out, tmp_path):
    check(snowflake(at(30, 1)), "7", at(30, 1))
    uth("import", "replies", save(tmp_path / "replies.jsonl", [inferred(30)]), out=out)
    assert dates(out) == [at(30, 1)]


def test_a_post_that_only_a_verdict_knows_stays_and_its_file_is_left_alone(check, take, out):
    check(parse_id(f"{URI}x"), AUTHOR, BORN)
    before = (out / "posts" / "verdicts.jsonl").stat()
    take(label(60))
    assert (dates(out), (out / "posts" / "verdicts.jsonl").stat().st_mtime_ns) == ([BORN, BORN - 5], before.st_mtime_ns)
