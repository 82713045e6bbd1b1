-- A made-up instance. Person 1 is a moderator, 2 a bot, and 11 and 12 are members.
CREATE TABLE instance (id int PRIMARY KEY, domain text);
CREATE TABLE person (id int PRIMARY KEY, name text, local bool, bot_account bool, instance_id int,
    published_at timestamptz DEFAULT '2024-01-01', private_key text DEFAULT 'secret');
CREATE TABLE community (id int PRIMARY KEY, name text, local bool, instance_id int);
CREATE TABLE post (id int PRIMARY KEY, creator_id int, published_at timestamptz, ap_id text, local bool DEFAULT true);
CREATE TABLE comment (LIKE post INCLUDING ALL);
CREATE TYPE modlog_kind AS ENUM ('AdminBan', 'ModBanFromCommunity', 'ModRemovePost', 'ModRemoveComment', 'ModLockPost',
    'ModLockComment', 'ModWarnPost', 'ModWarnComment', 'AdminPurgeComment');
CREATE TABLE modlog (published_at timestamptz, kind modlog_kind, is_revert bool, mod_id int, reason text,
    target_person_id int, target_post_id int, target_comment_id int, target_community_id int DEFAULT 1, expires_at timestamptz);

INSERT INTO instance VALUES (1, 'lemmy.example');
INSERT INTO person VALUES (1, 'kim', true, false, 1), (2, 'automod', true, true, 1), (11, 'ada', true, false, 1),
    (12, 'bob', true, false, 1);
INSERT INTO community VALUES (1, 'cats', true, 1);
INSERT INTO post VALUES (1, 11, '2026-07-01Z');
INSERT INTO comment VALUES (1, 12, '2026-07-02Z');
INSERT INTO modlog VALUES ('2026-07-03Z', 'ModRemoveComment', false, 2, 'A link', 12, 1, 1),
    ('2026-07-04Z', 'ModRemoveComment', true, 1, 'It was fine', 12, 1, 1),
    ('2026-07-05Z', 'ModWarnPost', false, 1, 'Be kind', 11, 1, NULL),
    ('2026-07-06Z', 'ModBanFromCommunity', false, 1, 'Fights', 12, NULL, NULL),
    ('2026-07-07Z', 'AdminPurgeComment', false, 1, 'secret', 12, 1, NULL);
CREATE TABLE post_report (id int, post_id int, published_at timestamptz);
CREATE TABLE comment_report (id int, comment_id int, published_at timestamptz);
INSERT INTO comment_report VALUES (1, 1, '2026-07-02');
