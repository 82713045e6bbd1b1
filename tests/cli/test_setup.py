"""`uth init` and `uth check`."""

import tomllib

import pytest

from tests.command import attempt, uth
from tests.world import PRIVATE, RULE, UNMAPPED, World, at

pytestmark = pytest.mark.usefixtures("spark")


@pytest.fixture
def folder(tmp_path):
    world = World()
    post = world.post(1, at(1))
    world.apply(post, at(1, 1), RULE, "NEW_LABEL")
    world.apply(post, at(2), UNMAPPED)
    world.apply(post, at(3), None, action="Reviewed")
    for source in ("Trust-Safety", "secret", "mod_secret"):
        world.apply(post, at(2), None, source=source)
    return world.write_json(tmp_path / "in")


def test_check_shows_what_was_found_and_not_understood_and_no_private_value(folder, tmp_path):
    before = sorted(tmp_path.rglob("*"))
    _, printed, warned = uth("check", input=folder)
    for shown in (
        "label_events.jsonl, 2026-07-01 to 2026-07-03",
        "safetyLabelSource  label.safetyLabelSource",
        "and are ignored: Reviewed (1)",
        "reported as unknown: other text, which may be names (2), trust-safety (1)",
        "no report shows: NEW_LABEL (1)",
        "5  counted",
        "unmapped union member: 1",
    ):
        assert shown in printed
    assert not any(word in (printed + warned).lower() for word in PRIVATE)
    assert sorted(tmp_path.rglob("*")) == before


def test_check_reports_everything_that_a_run_would_refuse_at_once(folder, tmp_path):
    (folder / "users").mkdir()
    for name in ("a", "b"):
        (folder / "users" / f"{name}.csv").write_text(f"userId,{name}\n")
    (folder / "posts.jsonl").write_text('{"tweetId": "x", "userId": 1}\n{"tweetId": 1}\n')
    (tmp_path / "uth.toml").write_text(
        '[report]\ncatalog = "absent.toml"\n[inputs.label_events.columns]\ntweetId = "post"\nsource = "by"'
    )
    status, _, printed = attempt("check", input=folder, config=tmp_path / "uth.toml")
    causes = ["absent.toml", "tweetId = 'post'", "source = 'by'", "a.csv lacks", "b.csv lacks"]
    causes += ["tweetId is not a whole number", "userId is missing", "for 7 reasons"]
    assert (status, [cause for cause in causes if cause not in printed]) == (2, [])


def test_check_finds_what_only_shows_when_a_day_is_planned(folder):
    with (folder / "posts.jsonl").open("r+") as file:
        file.write(file.read().replace('"userId": 1', '"userId": 2'))
    assert "is in another row too" in attempt("check", input=folder).err


def test_check_warns_of_what_would_silently_lose_labels(tmp_path):
    (tmp_path / "posts.csv").write_text(f"tweetId,userId,createdAtMsec\nA1,u,{at(3)}\n")
    rows = "".join(f"a1,SPAM,Applied,{at(3, 1)},{day}\n" for day in ("2026-07-03", "2026-06-01"))
    (tmp_path / "label_events.csv").write_text(f"tweetId,labelType,actionType,timestampMs,d\n{rows}")
    (tmp_path / "uth.toml").write_text('[inputs]\ntext_ids = true\n[inputs.label_events]\npartition = "d"\n')
    warned = uth("check", input=tmp_path, config=tmp_path / "uth.toml").err
    assert "may miss 1 row of label_events" in warned and "write ids alike?" in warned
    with (tmp_path / "uth.toml").open("a") as file:
        file.write('columns = { source = "CAST(labelType AS INT)" }')
    assert "under [inputs.label_events] failed" in attempt("check", input=tmp_path, config=tmp_path / "uth.toml").err


def test_init_maps_another_platform_marks_each_guess_and_guesses_no_source(tmp_path):
    tables = {
        "notes/dt=2026-07-01/0.jsonl": f'{{"id": 5, "author_id": 1, "Created At": {at(1) // 1000}, "is_boost": false}}',
        "flags.csv": "post_id,user_id,tag,op,ts,origin\n"
        f'5,1,"a ""b"" [c]",set,{at(1, 1) * 1000},bot\n,1,muted,escalate,{at(1, 1) * 1000},secret\n',
        "photo.jpg": "not a table",
    }
    for name, text in tables.items():
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).write_text(text)
    assert "photo.jpg is passed over" in uth("init", tmp_path / "in", out=tmp_path / "conf").err
    text = (tmp_path / "conf" / "uth.toml").read_text()
    draft = tomllib.loads(text)
    assert draft["inputs"]["posts"] == {
        "path": "../in/notes",
        "partition": "dt",
        "columns": {
            "tweetId": "id",
            "userId": "author_id",
            "createdAtMsec": "CAST(`Created At` AS DOUBLE) * 1000",
            "isRepost": "is_boost",
        },
    }
    assert draft["inputs"]["label_events"]["values"] == {"actionType": {"set": "Applied"}, "source": {}}
    assert draft["inputs"]["account_label_events"]["where"] == "post_id IS NULL"
    assert draft["publish"]["max_change"] and draft["report"]["post_url"] == "" and "secret" not in text
    assert all(
        "# GUESS" in line for line in text.partition("[inputs.")[2].splitlines() if " = " in line and line[0] != "#"
    )
    assert 'a "b" [c]' in tomllib.loads((tmp_path / "conf" / "catalog.toml").read_text())["post_labels"]
    assert "label_events: 1 row\n             1  counted" in attempt("check", config=tmp_path / "conf" / "uth.toml").out
    assert "is there already" in attempt("init", tmp_path / "in", out=tmp_path / "conf").refusal()


def test_init_leaves_tables_in_our_own_shape_unmapped(folder, tmp_path):
    uth("init", folder, out=tmp_path)
    inputs = tomllib.loads((tmp_path / "uth.toml").read_text())["inputs"]
    assert [name for name, table in inputs.items() if table.get("columns")] == []
    assert "the catalog lacks" not in uth("check", config=tmp_path / "uth.toml").out
