"""What `uth init` makes of tables as platforms keep them, and what `uth check` warns of in a mapping."""

import re

import psycopg
import pytest

from tests.command import attempt, table, uth
from tests.world import at
from uth_idl.settings import load_settings
from uth_jobs.drafting.platforms import without_password
from uth_jobs.inputs import Inputs, datasets

pytestmark = pytest.mark.usefixtures("spark")

POSTS = f"id,user_id,created_at\n1,7,{at(1)}\n"
SPAM = f"post_id,label,action,created_at\n1,spam,add,{at(2)}\n"


def drafted(folder, **tables):
    """What `init` printed. A table is CSV, unless it starts like JSON."""
    (folder / "in").mkdir()
    for name, text in tables.items():
        (folder / "in" / f"{name}.{'jsonl' if text[0] == '{' else 'csv'}").write_text(text)
    return uth("init", folder / "in", out=folder).out


def rows(spark, folder, dataset, *fields):
    with Inputs(spark, None, load_settings(folder / "uth.toml").inputs) as inputs:
        return set(map(tuple, inputs.read(dataset).rows.where("_fault IS NULL").select(*fields).collect()))


def test_a_comment_is_not_taken_for_the_post_of_its_number_and_every_row_is_accounted_for(spark, tmp_path):
    kinds = ("Post", "Comment", "Message", "kim")
    log = "target_type,target_id,label,action,created_at\n" + "".join(f"{kind},1,spam,add,{at(2)}\n" for kind in kinds)
    printed = drafted(
        tmp_path,
        posts=POSTS,
        comments=f"id,post_id,user_id,created_at\n1,5,8,{at(1)}\n",
        messages=POSTS,
        log=f"{log}Post,1,spam,kim,{at(2)}\nPost,1\n",
        settings="key,value\na,b\n",
    )
    assert (
        "log.csv: 6 rows\n"
        "  3  used for label_events\n"
        "  1  left out until a TODO is settled: it goes with messages.csv, which is not used yet\n"
        "  1  left out: target_type is no known word for a post or an account\n"
        "  1  cannot be parsed; `uth check` says why\n"
        "  of those used, 1 will be ignored until the TODO of their action is settled\n"
    ) in printed and "settings.csv: not used, since" in printed
    assert rows(spark, tmp_path, datasets.POSTS, "postKind", "userIdText") == {(None, "7"), ("comment", "8")}
    assert rows(spark, tmp_path, datasets.LABEL_EVENTS, "postKind") == {(None,), ("comment",)}
    draft = (tmp_path / "uth.toml").read_text()
    assert "kim" not in printed + draft and "TODO: no sign of reposts" in draft
    agreed = re.sub(
        r"(?m)^# TODO: this is left out.*\n(#.*\n)+", lambda part: re.sub("(?m)^# ?(?!TODO|[ T])", "", part[0]), draft
    )
    (tmp_path / "uth.toml").write_text(agreed)
    assert rows(spark, tmp_path, datasets.LABEL_EVENTS, "postKind") == {(None,), ("comment",), ("message",)}


@pytest.mark.parametrize(
    ("tables", "why"),
    [
        ({"comments": POSTS, "log": SPAM.replace("post_id", "target_id")}, "nothing says which kind of post"),
        ({"log": SPAM.replace("post_id", "comment_id")}, "no table is known to hold the posts of the kind comment"),
        ({"labels": f"post_id,label,created_at\n1,spam,{at(2)}\n"}, "no column says when a label was lifted"),
        ({"log": SPAM, "reports": SPAM.replace("label", "category")}, "its column category may not be a label"),
        ({"histories": f"post_id,action,ts\n1,17,{at(2)}\n"}, "it has no column for a label, and no word of action"),
        ({"logging": "log_action,log_title\nblock,Ada\n"}, "it has no column for a label, and no word of log_action"),
        ({"user_warnings": POSTS}, "a row may be a warning"),
        (
            {"log": "type,target_id,action,ts\nAccount,1,ban,\nUser,2,ban,\n"},
            "the ids of user may not be those of account",
        ),
        ({"orders": POSTS}, "no column seems to hold its orderId"),
    ],
)
def test_what_cannot_be_told_is_left_out_with_a_todo(tmp_path, tables, why):
    assert f"1  left out until a TODO is settled: {why}" in drafted(tmp_path, posts=POSTS, **tables)
    assert f"# TODO: this is left out, since {why}" in (tmp_path / "uth.toml").read_text()


def test_state_flags_and_the_words_of_a_log_each_give_their_events(spark, tmp_path):
    drafted(
        tmp_path,
        labels=f"user_id,label,source,created_at,_sdc_deleted_at\n1,spam,llm,{at(1)},{at(2)}\n",
        mod_ban=f"mod_person_id,other_person_id,community_id,banned,when_\n9,2,5,t,{at(1)}\n9,2,6,f,{at(2)}\n",
        log="user_id,action,reason,ts,__deleted\n"
        f"3,Silence,rude,{at(1)},\n3,unsilence,sorry,{at(2)},false\n3,remove_ban,,{at(3)},\n4,ban,,{at(1)},true\n",
        appeals=f"user_id,created_at,approved_at\n3,{at(1)},{at(2)}\n2,{at(3)},\n",
    )
    assert rows(
        spark,
        tmp_path,
        datasets.ACCOUNT_LABEL_EVENTS,
        "userId",
        "label",
        "isApply",
        "timestampMs",
        "source",
        "labelScope",
    ) == {
        (1, "spam", True, at(1), "llm", None),
        (1, "spam", False, at(2), None, None),
        (2, "ban", True, at(1), None, "5"),
        (2, "ban", False, at(2), None, "6"),
        (3, "silence", True, at(1), None, None),
        (3, "silence", False, at(2), None, None),
        (3, "remove_ban", None, at(3), None, None),
    }
    appeals = rows(spark, tmp_path, datasets.APPEAL_EVENTS, "userId", "action", "timestampMs")
    assert appeals == {(3, "opened", at(1)), (3, "granted", at(2)), (2, "opened", at(3))}


def test_a_draft_knows_the_undoing_that_a_table_does_not_have_yet(tmp_path):
    drafted(
        tmp_path,
        post_locks="post_id,locked,created_at\n",
        log="user_id,action,ts\n" + "".join(f"7,{word},{at(1)}\n" for word in ("create", "remove", "user_ban")),
    )
    assert "TODO: make sure that user_id is the account that was limited" in (tmp_path / "uth.toml").read_text()
    inputs = load_settings(tmp_path / "uth.toml").inputs
    assert inputs.of("label_events").values == {"actionType": {"true": "Applied", "false": "Removed"}}
    assert inputs.of("account_label_events").values == {
        "actionType": {"user_ban": "Applied", "user_unban": "Removed"},
        "label": {"user_ban": "user_ban", "user_unban": "user_ban"},
    }


def test_a_repost_is_known_by_what_it_refers_to_and_a_date_by_the_others(spark, tmp_path):
    tweets = [(1, "01/07/2026 09:00", "quoted"), (2, "30/07/2026 09:00", "retweeted")]
    line = '{{"id": {}, "author_id": 7, "created_at": "{}", "referenced_tweets": [{{"type": "{}"}}]}}\n'
    drafted(tmp_path, tweets="".join(line.format(*tweet) for tweet in tweets))
    assert rows(spark, tmp_path, datasets.POSTS, "isRepost", "createdAtMsec") == {(False, at(1, 9)), (True, at(30, 9))}
    assert '# time_zone = ""  # TODO' in (tmp_path / "uth.toml").read_text()


def test_check_warns_of_versions_untaken_rows_and_local_times(tmp_path):
    drafted(
        tmp_path,
        posts=POSTS,
        log="type,target_id,label,action,ts\n" + "Post,1,spam,add,2026-06-30 19:00\n" * 2 + "Poll,1,spam,add,\n",
        users=f"id,created_at,banned,dbt_valid_to\n7,{at(1)},t,2026-07-02\n7,{at(1)},,9999-12-31\n8,{at(1)},f,\n8,{at(1)},,\n",
    )
    config, draft = tmp_path / "uth.toml", (tmp_path / "uth.toml").read_text()
    untaken, early = "no dataset's `where` takes 1 row of", "2 events of label_events come before their posts"
    versions = ["users has rows that disagree for 1 user,", "dbt_valid_to marks as old or deleted"]

    def warnings():
        printed = uth("check", config=config).err
        return [text for text in (untaken, early, *versions) if text in printed]

    assert warnings() == [untaken, early]
    config.write_text(
        re.sub(r"where = .*dbt.*", "", draft.replace('# time_zone = ""', 'time_zone = "America/Chicago"'))
    )
    assert warnings() == [untaken, *versions]


@pytest.mark.postgres
def test_a_database_is_drafted_from_what_its_role_may_read_and_a_local_evening_is_not_missed(postgres_url, tmp_path):
    role = postgres_url.rpartition("/")[2]
    url, house = (
        postgres_url.replace("uth:", f"{role}:"),
        {"warehouse": tmp_path / "w", "config": tmp_path / "uth.toml"},
    )
    with psycopg.connect(postgres_url, autocommit=True) as database:
        database.execute(f"""CREATE ROLE {role} LOGIN; CREATE SCHEMA mod; GRANT USAGE ON SCHEMA mod TO {role};
            CREATE TABLE posts (id int, user_id int, created_at timestamptz, uri text);
            CREATE TABLE users (id int, created_at date);
            CREATE TABLE mod."Bans" (user_id int, created_at timestamp, lifted_at timestamp);
            CREATE TABLE mod_remove_post (post_id int, removed bool, when_ timestamptz);
            GRANT SELECT (id, user_id, created_at) ON posts TO {role};
            GRANT SELECT ON mod."Bans", mod_remove_post TO {role};
            INSERT INTO posts VALUES (1, 7, '2026-07-01 09:00Z');
            INSERT INTO mod_remove_post VALUES (1, true, '2026-07-01 10:00Z');
            INSERT INTO mod."Bans" VALUES (7, '2026-07-01 12:00', NULL)""")
        printed = uth("init", url, out=tmp_path).out
        draft = house["config"].read_text()
        assert "users: not used, since it has no column that can be read" in printed
        assert 'mod."Bans": 1 row\n  1  used for account_label_events' in printed and "hunter2" not in printed + draft
        assert draft.count("# time_zone") == 2 and 'partition = "lifted_at"' in draft
        house["config"].write_text(draft.replace('# time_zone = ""', 'time_zone = "Asia/Tokyo"'))
        uth("run", from_="2026-07-01", to="2026-07-02", **house)
        database.execute("""UPDATE mod."Bans" SET lifted_at = '2026-07-03 05:00'""")
    uth("run", catch_up=True, to="2026-07-02", **house)
    assert {
        (one["label"], one["since"], one.get("ended")) for one in uth("history", user=7, **house).json["decisions"]
    } == {
        ("bans", "2026-07-01T03:00:00Z", "2026-07-02T20:00:00Z"),
        ("remove_post", "2026-07-01T10:00:00Z", None),
    }
    assert "hunter2" not in attempt("init", f"{url}_absent", out=tmp_path / "other").refusal(1)


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("mysql://uth:hunter2@127.0.0.1/forum", "only a postgresql:// address"),
        ("host=127.0.0.1 password=hunter2", "only a postgresql:// address"),
        ("postgresql://uth:hunter2/x@127.0.0.1/forum", "%2F"),
        ("postgresql://uth:x@y:hunter2@127.0.0.1/forum", "%40"),
    ],
)
def test_an_address_is_refused_without_its_password(tmp_path, address, cause):
    refusal = attempt("init", address, out=tmp_path).refusal()
    assert cause in refusal and "hunter2" not in refusal


@pytest.mark.parametrize("password", ["a#b", "a?b", "[a", "a:b", "a%40b"])
def test_no_part_of_a_password_is_drafted(password):
    given = f"postgresql://uth:{password}@db:5432/forum?password=c&sslmode=require"
    assert without_password(given) == "postgresql://uth@db:5432/forum?sslmode=require"


def test_a_late_row_of_any_part_is_taken_in(tmp_path):
    log = tmp_path / "in" / "more" / "date=2026-07-02"
    drafted(tmp_path, posts=POSTS, log=SPAM)
    log.mkdir(parents=True)
    (log / "0.csv").write_text(SPAM.replace("spam", "rude"))
    uth("init", tmp_path / "in", out=tmp_path / "both")
    house = {"warehouse": tmp_path / "w", "config": tmp_path / "both" / "uth.toml"}
    uth("run", from_="2026-07-01", to="2026-07-02", **house)
    for file, label in ((log / "1.csv", "late"), (tmp_path / "in" / "log.csv", "later")):
        file.write_text(f"{SPAM}1,{label},add,{at(2, 1)}\n")
    uth("run", catch_up=True, to="2026-07-02", **house)
    labels = {one["label"] for one in uth("history", user=7, **house).json["decisions"]}
    assert labels == {"spam", "rude", "late", "later"}


def test_an_event_that_is_marked_after_a_run_is_taken_back_and_one_that_vanishes_stays(tmp_path):
    log = "type,target_id,label,action,ts,_fivetran_active,_AB_CDC_DELETED_AT\n"
    log += f'Post,1,rude,add,{at(1, 1)},,""\nPost,1,spam,add,{at(1, 1)},{{}},\nUser,7,muted,add,{at(1, 1)},t,{{}}\n'
    drafted(tmp_path, posts=POSTS, log=log.format("t", "") + f"User,7,banned,add,{at(-5)},t,\n")
    house = {"warehouse": tmp_path / "w", "config": tmp_path / "uth.toml"}
    uth("run", from_="2026-07-01", to="2026-07-02", **house)
    (tmp_path / "in" / "log.csv").write_text(log.format("f", at(3)))
    assert "lost rows of 2026-07" not in uth("run", catch_up=True, to="2026-07-02", **house).err
    assert {one["label"] for one in uth("history", user=7, **house).json["decisions"]} == {"rude", "banned"}
    for name, label in (("daily_post_labels", "rude"), ("daily_account_labels", "banned")):
        assert {row["label"] for row in table(tmp_path / "w", name)} == {label}
