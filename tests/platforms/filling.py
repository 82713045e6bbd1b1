"""A year of posts for the small databases, with the indexes that each platform has on the columns that are read.

One post in 500 is removed, and one in 5,000 leads to a limit on its author.
"""

import time

from tests.platforms import sql

_POSTS = """generate_series(1000, {posts} + 999) n,
    LATERAL (SELECT now()::timestamp(0) - ({posts} + 1000 - n) * (interval '30000000 s' / {posts}),
        100 + n / 7 % ({posts} / 100 - 3)) t (at, author)"""
_PEOPLE = "generate_series(100, 99 + {posts} / 100) n"
_LEMMY = f"INSERT INTO person SELECT n, 'name', true, false, 1 FROM {_PEOPLE};"
_FILLING = {
    "mastodon": f"""
        INSERT INTO accounts (id) SELECT n FROM {_PEOPLE};
        INSERT INTO users SELECT n, n, false, now() FROM {_PEOPLE};
        INSERT INTO statuses SELECT at, author, id_at(at) + n % 500 FROM {_POSTS};
        INSERT INTO account_warnings SELECT id, created_at, 1, account_id, 1500, 'Spam', ARRAY[id] FROM statuses
            WHERE id & 65535 = 499;
        INSERT INTO admin_action_logs SELECT created_at, 1, 'destroy', 'Status', id FROM account_warnings WHERE id > 99;
        INSERT INTO account_warnings SELECT id + 1, created_at, 1, target_account_id, 3000, 'Spam', NULL::text[]
            FROM account_warnings WHERE id > 99 AND hashint8(id) % 10 = 0;
        UPDATE accounts SET silenced_at = now()
            WHERE id > 99 AND id IN (SELECT target_account_id FROM account_warnings WHERE action = 3000);
        CREATE INDEX ON account_warnings (target_account_id);
        CREATE INDEX ON admin_action_logs (target_type, target_id);
        CREATE INDEX ON users (account_id)""",
    "discourse": f"""
        DROP INDEX IF EXISTS uth_hidden_posts;
        INSERT INTO users (id) SELECT n FROM {_PEOPLE};
        INSERT INTO topics SELECT n FROM generate_series(100, 100 + {{posts}} / 10) n;
        INSERT INTO posts SELECT n, author, n / 10, n % 10 + 1, at, at, CASE WHEN n % 500 = 1 THEN at END,
            n % 1000 = 2, CASE WHEN n % 1000 = 2 THEN at END FROM {_POSTS};
        INSERT INTO user_histories SELECT created_at, 17, 1, NULL, id FROM posts
            WHERE id > 999 AND deleted_at IS NOT NULL;
        INSERT INTO post_actions SELECT id, -3, 8, created_at FROM posts WHERE id > 999 AND hidden;
        INSERT INTO reviewables SELECT post_id, 'ReviewableFlaggedPost', post_id FROM post_actions WHERE post_id > 999;
        INSERT INTO reviewable_histories SELECT post_id, 1, 1, 1, created_at + interval '1 s'
            FROM post_actions WHERE post_id > 999;
        INSERT INTO ai_spam_logs SELECT id, 7, hidden, created_at FROM posts WHERE id % 100 = 2;
        INSERT INTO user_histories SELECT created_at, 30, -3, user_id FROM posts WHERE id > 999 AND id % 5000 = 2;
        UPDATE users SET silenced_till = '3026-01-01'
            WHERE id IN (SELECT target_user_id FROM user_histories WHERE action = 30);
        CREATE INDEX ON posts (created_at, topic_id) WHERE deleted_at IS NULL;
        CREATE INDEX ON posts (topic_id, post_number) WHERE deleted_at IS NOT NULL;
        CREATE INDEX ON posts (topic_id, post_number);
        CREATE INDEX ON posts (user_id, created_at);
        CREATE INDEX ON user_histories (action);
        CREATE INDEX ON post_actions (post_id);
        CREATE INDEX ON ai_spam_logs (post_id);
        CREATE INDEX ON reviewable_histories (reviewable_id)""",
    "lemmy-0.19": f"""{_LEMMY}
        INSERT INTO comment SELECT n, author, at, n % 500 = 0 FROM {_POSTS} WHERE n % 10 <> 1;
        INSERT INTO post SELECT n, author, at, false FROM {_POSTS} WHERE n % 10 = 1;
        INSERT INTO mod_remove_comment SELECT published, 1, id, 'Spam', true FROM comment WHERE id % 500 = 0;
        INSERT INTO mod_ban SELECT published, 1, creator_id, 'Spam', true FROM comment WHERE id % 5000 = 0;
        CREATE INDEX ON comment (published); CREATE INDEX ON comment (creator_id);
        CREATE INDEX ON post (published); CREATE INDEX ON post (creator_id)""",
    "lemmy-1.0": f"""{_LEMMY}
        INSERT INTO comment SELECT n, author, at FROM {_POSTS} WHERE n % 10 <> 1;
        INSERT INTO post SELECT n, author, at FROM {_POSTS} WHERE n % 10 = 1;
        INSERT INTO modlog SELECT published_at, 'ModRemoveComment', false, 1, 'Spam', creator_id, 1, id
            FROM comment WHERE id % 500 = 0;
        INSERT INTO modlog SELECT published_at, 'AdminBan', false, 1, 'Spam', creator_id
            FROM comment WHERE id % 5000 = 0;
        CREATE INDEX ON comment (published_at); CREATE INDEX ON post (published_at)""",
}
NEW_ACTIONS = {
    "mastodon": """INSERT INTO account_warnings SELECT id + 2, now(), 1, account_id, 1500, 'New', ARRAY[id] FROM
        (SELECT * FROM statuses ORDER BY id OFFSET 10 LIMIT 3) old""",
    "discourse": """UPDATE posts SET deleted_at = now() WHERE id BETWEEN 1010 AND 1012;
        INSERT INTO user_histories SELECT now(), 17, 1, NULL, generate_series(1010, 1012)""",
    "lemmy-0.19": "INSERT INTO mod_remove_comment SELECT now(), 1, generate_series(1012, 1014), 'New', true",
    "lemmy-1.0": """INSERT INTO modlog SELECT now(), 'ModRemoveComment', false, 1, 'New', creator_id, 1, id FROM comment
        WHERE id BETWEEN 1012 AND 1014""",
}
"""Each removes three of the oldest posts."""
_CONNECTIONS = "SELECT numbackends FROM pg_stat_database WHERE datname = current_database()"
_OF_POSTS = "relname IN ('statuses', 'posts', 'post', 'comment')"


def fill(name, url, posts):
    for (table,) in sql(url, "SELECT relname FROM pg_stat_user_tables"):
        sql(url, f"ALTER TABLE {table} SET UNLOGGED")
    sql(url, "SET timezone = 'UTC'; SET maintenance_work_mem = '512MB';" + _FILLING[name].format(posts=posts))
    sql(url, "VACUUM ANALYZE")


def posts_read(url):
    """The rows and index entries so far. A connection reports its own as it ends."""
    while sql(url, _CONNECTIONS) != [(1,)]:
        time.sleep(0.01)
    tables = f"SELECT sum(seq_tup_read) FROM pg_stat_user_tables WHERE {_OF_POSTS}"
    return int(sql(url, f"SELECT ({tables}) + sum(idx_tup_read) FROM pg_stat_user_indexes WHERE {_OF_POSTS}")[0][0])
