"""Hand-worked posts. Each case has a user of its own, and one run of days 1 to 12 covers them all."""

import itertools

import pytest
from chispa import assert_df_equality

from tests.plans import daily_rows
from tests.world import MODEL, PERSON, RULE, UNMAPPED, World, at, july
from uth_jobs.columns import sources

WORLD = World()
USERS = itertools.count(1)
BORN = at(1, 12)


def case(*steps, **fields):
    """A post written at noon on July 1. A step is a method of World with its arguments after the post."""
    user = next(USERS)
    post = WORLD.post(user, BORN, **fields)
    for method, *arguments in steps:
        getattr(WORLD, method)(post, *arguments)
    return user


def edited():
    user = next(USERS)
    first = WORLD.post(user, BORN)
    second = WORLD.post(user, at(2, 1), initialTweetId=first, nsfwAdmin=True)
    WORLD.apply(first, at(1, 13), RULE)
    WORLD.apply(second, at(2, 2), PERSON)
    return user


def dated(post_id):
    user = next(USERS)
    WORLD.add("posts", tweetId=post_id, userId=user, createdAtMsec=BORN)
    WORLD.add("posts", tweetId=post_id + 1, userId=user, initialTweetId=post_id, createdAtMsec=at(3))
    WORLD.apply(post_id + 1, at(3, 1), RULE)
    return user


def flat(token, by=None):
    user = next(USERS)
    WORLD.apply(WORLD.post(user, BORN), at(1, 13), by, source=token)
    return user


SNAPSHOT_AFTER_EVENT = case(("apply", at(1, 13), PERSON), ("snapshot", at(1, 14)))
UNMAPPED_AFTER_EVENT = case(("apply", at(1, 13), PERSON), ("apply", at(1, 14), UNMAPPED))
SIX_ORDERS = [
    case(*order)
    for order in itertools.permutations(
        [("apply", at(1, 13), RULE), ("apply", at(1, 14), UNMAPPED), ("snapshot", at(1, 15))]
    )
]
AT_ONE_MILLISECOND = {
    winner: case(*(("apply", at(1, 13), by) for by in members))
    for winner, members in {
        "manual": [RULE, PERSON, MODEL, None],
        "llm": [MODEL, RULE],
        "automated": [None, RULE],
    }.items()
}
REMOVED = case(("apply", at(1, 13), RULE), ("remove", at(3)))
APPLIED_AGAIN = case(("apply", at(1, 13), RULE), ("remove", at(2)), ("apply", at(3), MODEL))
APPLY_AND_REMOVE_AT_ONCE = case(("remove", at(2)), ("apply", at(2), RULE))
EXPIRES = case(("apply", at(1, 13), RULE, "SPAM", at(4, 6)))
TWO_EXPIRIES = case(("apply", at(2), RULE, "SPAM", at(3)), ("apply", at(2), RULE, "SPAM", at(30)))
ONLY_REMOVED = case(("remove", at(2)))
EDGES = {ms: case(("apply", ms, RULE)) for ms in (BORN - 1, BORN, at(8, 12, -1), at(8, 12))}
UNDATED_SNAPSHOT = case(("snapshot", None))
REPOST = case(("apply", at(1, 13), RULE), shareSourceTweetId=5)
NULLCAST = case(("apply", at(1, 13), RULE), nullcast=True)
FLAGGED = case(nsfwAdmin=True)
NO_EDITS = [case(("apply", at(1, 13), RULE), initialTweetId=none) for none in (0, -1)]
EDITED, DATED = edited(), dated(77)
FLAT = {token: flat(token) for token in ("Automated", " llm ", "\tmanual\n", "other")}
UNION_AND_FLAT = flat("manual", UNMAPPED)


@pytest.fixture(scope="module")
def tables(spark, tmp_path_factory):
    return daily_rows(spark, WORLD.write(tmp_path_factory.mktemp("posts")), july(1, 12))


@pytest.fixture(scope="module")
def seen(tables):
    def rows_of(user, day=8):
        rows = [row for row in tables["daily_post_labels"] if (row.userId, row.asOfYyyymmdd) == (user, 20260700 + day)]
        return [(row.source, row.carried, row.removed) for row in rows]

    return rows_of


def posts_of(tables, user):
    return {row.authoredYyyymmdd: row["count"] for row in tables["daily_eligible_posts"] if row.userId == user}


def test_a_later_snapshot_keeps_an_earlier_events_source(seen):
    assert seen(SNAPSHOT_AFTER_EVENT) == [("manual", 1, 0)]


def test_a_later_unmapped_event_does_not_inherit_a_source(seen):
    assert seen(UNMAPPED_AFTER_EVENT) == [(None, 1, 0)]


def test_automated_then_unmapped_then_snapshot_is_unset_in_all_six_input_orders(seen):
    assert [seen(user) for user in SIX_ORDERS] == [[(None, 1, 0)]] * 6


@pytest.mark.parametrize("winner", AT_ONE_MILLISECOND)
def test_at_one_millisecond_manual_beats_llm_beats_automated_beats_unset(seen, winner):
    assert seen(AT_ONE_MILLISECOND[winner]) == [(winner, 1, 0)]


def test_a_removed_label_stays_carried_and_the_remover_is_not_its_source(seen):
    assert (seen(REMOVED, 2), seen(REMOVED, 3)) == ([("automated", 1, 0)], [("automated", 1, 1)])


def test_applied_removed_and_applied_again_is_not_removed(seen):
    assert seen(APPLIED_AGAIN) == [("llm", 1, 0)]


def test_at_one_millisecond_an_apply_beats_a_remove_and_the_later_expiry_wins(seen):
    assert seen(APPLY_AND_REMOVE_AT_ONCE) == seen(TWO_EXPIRIES) == [("automated", 1, 0)]


def test_an_expiry_removes_from_its_own_day_on(seen):
    assert (seen(EXPIRES, 3), seen(EXPIRES, 4)) == ([("automated", 1, 0)], [("automated", 1, 1)])


def test_a_remove_alone_gives_no_row(seen):
    assert seen(ONLY_REMOVED) == []


def test_the_window_includes_its_first_millisecond_and_not_its_last(seen):
    assert [len(seen(user)) for user in EDGES.values()] == [0, 1, 1, 0]


def test_a_post_has_rows_until_its_window_ends_and_the_last_is_final(tables):
    rows = [row for row in tables["daily_post_labels"] if row.userId == UNDATED_SNAPSHOT]
    assert sorted((row.observationAgeDays, row.isFinal) for row in rows) == [(age, age == 7) for age in range(8)]


def test_reposts_and_nullcasts_count_for_nothing(tables, seen):
    assert [(seen(user), posts_of(tables, user)) for user in (REPOST, NULLCAST)] == [([], {})] * 2


def test_a_flag_gives_one_final_row_on_the_posts_own_day(tables):
    (row,) = [row for row in tables["daily_post_labels"] if row.userId == FLAGGED]
    assert (row.label, row.asOfYyyymmdd, row.isFinal, row.source) == ("NSFW_ADMIN_STAMPED", 20260701, True, None)


def test_an_edit_chain_is_one_post(tables, seen):
    assert posts_of(tables, EDITED) == {20260701: 1}
    assert (seen(EDITED, 1), seen(EDITED)) == ([("automated", 1, 0)], [("manual", 1, 0)])


def test_a_post_whose_first_version_is_zero_or_minus_one_is_no_edit(tables, seen):
    assert [(posts_of(tables, user), seen(user)) for user in NO_EDITS] == [({20260701: 1}, [("automated", 1, 0)])] * 2


def test_created_at_dates_a_post_whose_id_is_no_snowflake_and_its_edits(tables, seen):
    assert (posts_of(tables, DATED), seen(DATED), seen(DATED, 9)) == ({20260701: 1}, [("automated", 1, 0)], [])


def test_flat_tokens_are_cleaned_of_case_spaces_and_tabs(seen):
    assert [seen(user)[0][0] for user in FLAT.values()] == ["automated", "llm", "manual", None]


def test_a_flat_source_is_not_used_beside_a_union(seen):
    assert seen(UNION_AND_FLAT) == [(None, 1, 0)]


def test_only_a_name_that_starts_with_grok_annotation_is_llm(spark):
    names = {
        "GrokAnnotationAction$": "llm",
        "x.SafetyLabelSource$GrokAnnotationAction": "llm",
        "grokAnnotationV2": "llm",
        "NotGrokAnnotation": None,
        "GrokAnnotationAction.other": None,
        "botMakerAction": "automated",
        "toolAction": "manual",
        "toolActionV2": None,
    }
    expected = spark.sql("VALUES " + ", ".join(f"({k!r}, {repr(v) if v else 'NULL'})" for k, v in names.items()))
    found = expected.select("col1", sources.of_member(expected.col1).alias("col2"))
    assert_df_equality(found, expected, ignore_nullable=True)
