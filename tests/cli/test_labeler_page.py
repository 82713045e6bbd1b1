"""A labeler's folder, from its import to a person's page. tests/bluesky does the same with real servers."""

from datetime import timedelta

from tests.command import uth
from tests.importers.atproto_records import AUTHOR, LABELER, label
from tests.importers.records import dataset, iso, save
from uth_idl.days import DAY_MS, now_ms, today

POSTS = [f"at://{AUTHOR}/app.bsky.feed.post/{key}" for key in ("kept", "deleted")]


def test_a_profile_and_a_deleted_post_are_told_apart_from_posts_and_change_no_earlier_day(spark, tmp_path):
    out, house = tmp_path / "in", {"warehouse": tmp_path / "house", "config": tmp_path / "in" / "uth.toml"}

    def hide(uris, ms):
        uth(
            "import",
            "atproto",
            save(tmp_path / "l.json", [label(0, uri, "!hide", cts=iso(ms)) for uri in uris]),
            out=out,
        )

    def page(user):
        return " ".join(uth("report", user=user, format="text", **house).out.split())

    hide(POSTS, now_ms() - DAY_MS)
    first = uth("run", input=out, from_=today() - timedelta(1), quiet=True, **house)
    assert first.out == ""

    hide([f"at://{AUTHOR}/app.bsky.actor.profile/self"], now_ms() - 1)
    (link,) = (row for row in dataset(out, "post_links") if row["url"].endswith("deleted"))
    save(out / "post_links" / "own.jsonl", [link | {"isDeleted": True}])
    assert "BuildDays" not in uth("plan", input=out, catch_up=True, json=True, **house).out
    uth("refresh", input=out, **house)

    standing = uth("standing", user=AUTHOR, **house).json
    assert [(one.get("kind"), one.get("isDeleted"), one["count"]) for one in standing["postLabels"]] == [
        (None, None, 1),
        ("profile", None, 1),
        (None, True, 1),
    ]
    assert standing["caveats"] == ["otherLabelers"]
    assert "2 labels limit your posts and your profile now" in page(AUTHOR)
    assert f"No label that we have from {LABELER} limits you now" in page("did:plc:other")
