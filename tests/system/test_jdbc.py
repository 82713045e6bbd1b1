"""A dataset in a real PostgreSQL, through Spark's JDBC reader."""

from datetime import UTC, datetime
from urllib.parse import urlsplit

import psycopg
import pytest

from tests.command import attempt, uth
from tests.world import at

pytestmark = [pytest.mark.postgres, pytest.mark.on_spark]

DRIVER = "org.postgresql:postgresql:42.7.7"
PASSWORD = "sesame-4711"
TABLES = f"""
    CREATE TABLE stored (id uuid, author text, created_at timestamptz, boost boolean);
    INSERT INTO stored VALUES (gen_random_uuid(), 'ada', '{datetime(2026, 7, 9, tzinfo=UTC)}', false),
        (gen_random_uuid(), 'ada', '2026-07-09 23:59:59+00', true),
        (gen_random_uuid(), NULL, '2026-07-01 23:59+00', false);
    -- Reading the author of the old row divides by zero.
    CREATE VIEW statuses AS SELECT id, coalesce(author, (1 / (length(id::text) - 36))::text) AS author,
        created_at, boost FROM stored;
    CREATE TABLE actions AS SELECT id AS status, 'SPAM' AS policy, 'add' AS verb, {at(9, 1)} AS ms FROM stored
        WHERE author = 'ada' AND NOT boost"""
SETTINGS = """
[inputs]
text_ids = true
[inputs.posts]
format = "jdbc"
table = "statuses"
options = {options}
partition = "created_at"
columns = {{ tweetId = "id", userId = "author", createdAtMsec = "created_at", isRepost = "boost" }}
[inputs.label_events]
format = "jdbc"
query = "SELECT * FROM actions"
options = {options}
partition = "ms"
columns = {{ tweetId = "status", labelType = "policy", actionType = "verb", timestampMs = "ms" }}
values = {{ actionType = {{ add = "Applied" }} }}
"""


@pytest.fixture
def config(classic, postgres_url, tmp_path, monkeypatch):
    classic.sql(f"ADD JAR 'ivy://{DRIVER}?transitive=false'")
    with psycopg.connect(postgres_url) as connection:
        connection.execute(TABLES)
    server = urlsplit(postgres_url)
    monkeypatch.setenv("DB_PASSWORD", PASSWORD)
    url = f"jdbc:postgresql://{server.hostname}:{server.port}{server.path}?password=${{DB_PASSWORD}}"
    options = f'{{ url = "{url}", user = "{server.username}", driver = "org.postgresql.Driver" }}'
    (tmp_path / "uth.toml").write_text(SETTINGS.format(options=options))
    return tmp_path / "uth.toml"


def test_only_the_needed_days_leave_the_database(config):
    printed = uth("check", config=config, date="2026-07-09").out
    assert "posts: 2 rows\n             1  counted\n             1  not eligible\nlabel_events: 1 row" in printed
    assert "Spark failed" in attempt("check", config=config, date="2026-07-08").refusal(1)


def test_the_password_comes_from_the_environment_and_is_never_printed(config, monkeypatch):
    config.write_text(config.read_text().replace("?password=", "${DB_PASSWORD}?password="))
    failed = attempt("check", config=config, verbose=True)
    assert failed.status == 2 and "does not exist" in failed.err and PASSWORD not in failed.out + failed.err
    monkeypatch.delenv("DB_PASSWORD")
    assert "need the environment variable DB_PASSWORD" in attempt("check", config=config).err
