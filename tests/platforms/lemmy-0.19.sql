-- A made-up instance. Person 1 is a moderator, 2 a bot, 3 another instance's admin, and 11 and 12 are members.
CREATE TABLE instance (id int PRIMARY KEY, domain text);
CREATE TABLE person (id int PRIMARY KEY, name text, local bool, bot_account bool, instance_id int,
    published timestamptz DEFAULT '2024-01-01', private_key text DEFAULT 'secret');
CREATE TABLE community (id int PRIMARY KEY, name text, local bool, instance_id int);
CREATE TABLE post (id int PRIMARY KEY, creator_id int, published timestamptz, removed bool, community_id int DEFAULT 1,
    ap_id text DEFAULT 'https://lemmy.example/post', local bool DEFAULT true);
CREATE TABLE comment (id int PRIMARY KEY, creator_id int, published timestamptz, removed bool, post_id int DEFAULT 1,
    ap_id text DEFAULT 'https://lemmy.example/comment', local bool DEFAULT true);
CREATE TABLE mod_remove_post (when_ timestamptz, mod_person_id int, post_id int, reason text, removed bool);
CREATE TABLE mod_remove_comment (when_ timestamptz, mod_person_id int, comment_id int, reason text, removed bool);
CREATE TABLE mod_lock_post (when_ timestamptz, mod_person_id int, post_id int, locked bool);
CREATE TABLE mod_ban (when_ timestamptz, mod_person_id int, other_person_id int, reason text, banned bool, expires timestamptz);
CREATE TABLE mod_ban_from_community (LIKE mod_ban, community_id int);

INSERT INTO instance VALUES (1, 'lemmy.example'), (2, 'far.example');
INSERT INTO person VALUES (1, 'kim', true, false, 1), (2, 'automod', true, true, 1), (3, 'far', false, false, 2),
    (11, 'ada', true, false, 1), (12, 'bob', true, false, 1);
INSERT INTO community VALUES (1, 'cats', true, 1), (2, 'cats', false, 2);
INSERT INTO post VALUES (1, 11, '2026-07-01Z', false), (2, 12, '2026-07-02Z', true);
INSERT INTO comment VALUES (1, 11, '2026-07-02Z', true), (2, 12, '2026-07-02Z', false);
INSERT INTO mod_remove_comment VALUES ('2026-07-03Z', 2, 1, 'A link', true), ('2026-07-06Z', 1, 2, 'It was fine', false);
INSERT INTO mod_remove_post VALUES ('2026-07-03Z', 1, 2, 'Once', true), ('2026-07-04Z', 1, 2, NULL, false);
INSERT INTO mod_ban VALUES ('2026-07-05Z', 1, 12, 'With all posts', true, '2026-07-07Z'), ('2026-07-08Z', 3, 11, 'Elsewhere', true, NULL);
INSERT INTO mod_ban_from_community VALUES ('2026-07-09Z', 3, 11, 'Their cats', true, NULL, 2);
CREATE TABLE post_report (id int, post_id int, published timestamptz);
CREATE TABLE comment_report (id int, comment_id int, published timestamptz);
INSERT INTO comment_report VALUES (1, 1, '2026-07-02');
