"""The ledger's tables. Triggers tally each day's rows and note its changes, so that a small import scans nothing."""

from uth_idl.days import DAY_MS
from uth_importers import dataset_files
from uth_importers.dataset_files import NO_DAY
from uth_importers.ledger import Ledger

IMPORTER = "atproto"

_FACTS = (
    """atproto_posts (post INTEGER PRIMARY KEY, author INTEGER, did TEXT, key TEXT, created_ms INTEGER,
        is_captured INTEGER)""",
    """atproto_acts (is_post INTEGER, subject INTEGER, label TEXT, time_ms INTEGER, is_apply INTEGER, labeler TEXT,
        is_from_ozone INTEGER, expires_ms INTEGER, source TEXT,
        PRIMARY KEY (is_post, subject, label, time_ms, is_apply, labeler, is_from_ozone)) WITHOUT ROWID""",
    "atproto_definitions (label TEXT PRIMARY KEY, about TEXT, effect TEXT)",
)
"""All that format 1 has."""

_APPEALS = """atproto_appeals (time_ms INTEGER, is_post INTEGER, subject INTEGER, action TEXT,
    PRIMARY KEY (time_ms, is_post, subject, action)) WITHOUT ROWID"""


def _tally_post(row: str, change: int) -> str:
    return f"""INSERT INTO atproto_post_days VALUES ({row}.day, {row}.is_captured, {row}.is_labelled, {change}, true)
        ON CONFLICT DO UPDATE SET posts = posts + excluded.posts, has_changed = true;"""


def _note_event(row: str) -> str:
    return f"INSERT INTO atproto_changed_event_days VALUES ({row}.is_post, {row}.day) ON CONFLICT DO NOTHING;"


_TO_FORMAT_2 = (
    "ALTER TABLE atproto_posts ADD is_labelled INTEGER NOT NULL DEFAULT 0",
    f"ALTER TABLE atproto_posts ADD day INTEGER AS (coalesce(created_ms / {DAY_MS}, {NO_DAY}))",
    "UPDATE atproto_posts SET is_labelled = 1 WHERE post IN (SELECT subject FROM atproto_acts WHERE is_post)",
    "CREATE INDEX atproto_posts_by_day ON atproto_posts (day, post, author, created_ms)",
    """CREATE TABLE atproto_post_days (day INTEGER, is_captured INTEGER, is_labelled INTEGER, posts INTEGER,
        has_changed INTEGER, PRIMARY KEY (day, is_captured, is_labelled)) WITHOUT ROWID""",
    """INSERT INTO atproto_post_days
        SELECT day, is_captured, is_labelled, count(*), true FROM atproto_posts GROUP BY 1, 2, 3""",
    f"CREATE TRIGGER atproto_post_added AFTER INSERT ON atproto_posts BEGIN {_tally_post('new', 1)} END",
    f"""CREATE TRIGGER atproto_post_changed AFTER UPDATE ON atproto_posts
        BEGIN {_tally_post("old", -1)} {_tally_post("new", 1)} END""",
    # What the acts come to. `turn` orders the events of one millisecond.
    f"""CREATE TABLE atproto_events (is_post INTEGER, subject INTEGER, label TEXT, time_ms INTEGER, turn INTEGER,
        is_apply INTEGER, expires_ms INTEGER, source TEXT, day INTEGER AS (time_ms / {DAY_MS}),
        PRIMARY KEY (is_post, subject, label, time_ms, turn)) WITHOUT ROWID""",
    """CREATE INDEX atproto_events_by_day
        ON atproto_events (is_post, day, subject, label, time_ms, turn, is_apply, expires_ms, source)""",
    "CREATE TABLE atproto_changed_event_days (is_post INTEGER, day INTEGER, PRIMARY KEY (is_post, day)) WITHOUT ROWID",
    f"CREATE TRIGGER atproto_event_added AFTER INSERT ON atproto_events BEGIN {_note_event('new')} END",
    f"CREATE TRIGGER atproto_event_dropped AFTER DELETE ON atproto_events BEGIN {_note_event('old')} END",
    "CREATE TABLE atproto_uses (label TEXT, labeler TEXT, PRIMARY KEY (label, labeler)) WITHOUT ROWID",
    "CREATE TABLE atproto_post_url (pattern TEXT)",
)

_TO_FORMAT_3 = (
    "ALTER TABLE atproto_definitions ADD definition TEXT",
    "CREATE TABLE atproto_captured_days (day INTEGER PRIMARY KEY)",
    "INSERT INTO atproto_captured_days SELECT DISTINCT day FROM atproto_post_days WHERE is_captured AND posts",
    # Between these times, the ledger has all of an author's posts.
    "CREATE TABLE atproto_listings (author INTEGER PRIMARY KEY, from_ms INTEGER, until_ms INTEGER)",
    """INSERT INTO redated_posts SELECT post, first_ms FROM atproto_posts JOIN (
            SELECT subject, min(time_ms) AS first_ms FROM atproto_acts WHERE is_post GROUP BY subject) ON post = subject
        WHERE coalesce(created_ms > first_ms, true)""",
    "UPDATE atproto_posts SET created_ms = first_ms FROM redated_posts WHERE redated_posts.post = atproto_posts.post",
)

_TO_FORMAT_4 = (
    # In acts, events and appeals, `is_post` is true for these too.
    """CREATE TABLE atproto_other_records (record INTEGER PRIMARY KEY, author INTEGER, did TEXT, key TEXT,
        collection TEXT, kind TEXT)""",
    "CREATE TABLE atproto_deleted (subject INTEGER PRIMARY KEY)",
    "CREATE TABLE atproto_handles (labeler TEXT PRIMARY KEY, handle TEXT)",
    # The labels that a labeler defines now, as a JSON list. The newest row is the last.
    "CREATE TABLE atproto_declarations (labeler TEXT UNIQUE, labels TEXT)",
    """INSERT INTO atproto_declarations SELECT * FROM (
        SELECT '', json_group_array(label) AS labels FROM atproto_definitions) WHERE
        EXISTS (SELECT 1 FROM atproto_definitions WHERE definition IS NOT NULL)""",
)

_CHANGED_DAYS = {
    "posts": "SELECT day FROM atproto_post_days WHERE has_changed",
    "post_links": "SELECT day FROM atproto_post_days WHERE has_changed AND is_labelled",
    "label_events": "SELECT day FROM atproto_changed_event_days WHERE is_post",
    "account_label_events": "SELECT day FROM atproto_changed_event_days WHERE NOT is_post",
}


def find_uses_anew(ledger: Ledger) -> None:
    """Which labeler has used which label. This reads every act."""
    ledger.sql("DELETE FROM atproto_uses")
    ledger.sql("INSERT INTO atproto_uses SELECT DISTINCT label, labeler FROM atproto_acts")


def prepare(ledger: Ledger) -> bool:
    """Gives whether `atproto_events` is new, and so has yet to be filled from the acts that the ledger holds."""
    ledger.create_tables(*_FACTS, _APPEALS, dataset_files.TABLE)
    ledger.create_temporary("redated_posts", "(post INTEGER PRIMARY KEY, first_ms INTEGER)")
    lacks_events = not ledger.has_table("atproto_events")
    if lacks_events:
        for statement in _TO_FORMAT_2:
            ledger.sql(statement)
        find_uses_anew(ledger)
    if not ledger.has_table("atproto_listings"):
        for statement in _TO_FORMAT_3:
            ledger.sql(statement)
    if not ledger.has_table("atproto_other_records"):
        for statement in _TO_FORMAT_4:
            ledger.sql(statement)
        if ledger.has_table("atproto_cursors"):  # they have passed the labels on other records, which were skipped
            ledger.sql("UPDATE atproto_cursors SET cursor = NULL")
    return lacks_events


def redated_posts(ledger: Ledger) -> int:
    """How many posts, of those touched since `prepare`, are dated by their first label and not by their key."""
    return int(ledger.sql("SELECT count(*) FROM redated_posts").fetchone()[0])


def mark_stale_files(ledger: Ledger, post_url: str) -> None:
    """Those of the days that have changed. Another `post_url` changes every link."""
    for dataset, query in _CHANGED_DAYS.items():
        dataset_files.mark_stale(ledger, IMPORTER, dataset, {day for (day,) in ledger.sql(query)})
    ledger.sql("UPDATE atproto_post_days SET has_changed = false WHERE has_changed")
    ledger.sql("DELETE FROM atproto_changed_event_days")
    if ledger.sql("DELETE FROM atproto_post_url RETURNING pattern").fetchall() != [(post_url,)]:
        days = dataset_files.recorded_sizes(ledger, IMPORTER, "post_links")
        dataset_files.mark_stale(ledger, IMPORTER, "post_links", days)
    ledger.sql("INSERT INTO atproto_post_url VALUES (?)", post_url)
