-- A made-up forum. User 1 is a moderator, -1 the system, -3 the spam scanner, and 11 and 12 are members.
CREATE TABLE site_settings (name text, value text);
CREATE TABLE users (id int PRIMARY KEY, username text, suspended_till timestamp, silenced_till timestamp,
    created_at timestamp DEFAULT '2024-01-01', updated_at timestamp DEFAULT '2026-07-20', ip_address text DEFAULT 'secret',
    suspended_at timestamp);
CREATE TABLE topics (id int PRIMARY KEY, title text, archetype text DEFAULT 'regular');
CREATE TABLE posts (id int PRIMARY KEY, user_id int, topic_id int, post_number int, created_at timestamp,
    updated_at timestamp, deleted_at timestamp, hidden bool DEFAULT false, hidden_at timestamp, hidden_reason_id int,
    user_deleted bool DEFAULT false, post_type int DEFAULT 1);
CREATE TABLE user_histories (created_at timestamp, action int, acting_user_id int, target_user_id int, post_id int,
    details text, context text, reviewable_id bigint, topic_id int);
CREATE TABLE user_warnings (topic_id int, user_id int, created_by_id int, created_at timestamp);
CREATE TABLE post_actions (post_id int, user_id int, post_action_type_id int, created_at timestamp,
    staff_took_action bool DEFAULT false, agreed_at timestamp, id serial);
CREATE TABLE ai_spam_logs (post_id bigint, llm_model_id bigint, is_spam bool, created_at timestamp, payload text DEFAULT 'secret');
CREATE TABLE reviewables (id bigint PRIMARY KEY, type text, target_id int);
CREATE TABLE reviewable_histories (reviewable_id int, reviewable_history_type int, status int, created_by_id int,
    created_at timestamp);

INSERT INTO site_settings VALUES ('ai_spam_detection_user_id', '-3'), ('smtp_password', 'secret');
INSERT INTO users (id, username, suspended_till, silenced_till) VALUES (1, 'kim', NULL, NULL), (-1, 'system', NULL, NULL),
    (-3, 'scanner', NULL, NULL), (11, 'ada', '3026-01-01', NULL), (12, 'bob', NULL, '3026-01-01');
UPDATE users SET suspended_at = '2026-07-15', suspended_till = '2026-07-17' WHERE id = 12;
INSERT INTO topics VALUES (1, 'secret', 'regular'), (2, 'secret', 'private_message');
INSERT INTO posts VALUES
    (1, 11, 1, 1, '2026-07-01', '2026-07-03', NULL, false, NULL, NULL, false),
    (2, 11, 1, 2, '2026-07-04', '2026-07-04', '2026-07-05', false, NULL, NULL, true),
    (3, 11, 2, 1, '2026-07-04', '2026-07-04', NULL, false, NULL, NULL, false),
    (4, 12, 1, 3, '2026-07-08 10:00', '2026-07-08', NULL, true, NULL, 3, false),
    (5, 12, 1, 4, '2026-07-02', '2026-07-02', NULL, true, '2026-07-02 12:00', 1, false);
INSERT INTO post_actions VALUES (5, 11, 8, '2026-07-02 12:00'), (3, -1, 8, '2026-07-04 12:00');
INSERT INTO user_histories VALUES
    ('2026-07-02', 18, -1, NULL, NULL, 'secret', 'llm_triage', NULL, 1),
    ('2026-07-04 12:00', 30, -1, 11, 3, 'Triage or a rule', NULL, NULL, NULL),
    ('2026-07-05', 31, 1, 11, NULL, NULL, NULL, NULL, NULL),
    ('2026-07-05', 17, -1, NULL, 2, 'secret', NULL, NULL, NULL),
    ('2026-07-06', 10, 1, 11, NULL, 'For a day', NULL, NULL, NULL),
    ('2026-07-10', 10, 1, 11, NULL, 'For <b>good</b> &amp; ever', NULL, NULL, NULL),
    ('2026-07-08 12:00', 30, -3, 12, NULL, 'Spam', 'secret', NULL, NULL);
INSERT INTO ai_spam_logs VALUES (4, 6, false, '2026-07-08 11:59:30'), (4, 7, true, '2026-07-08 11:59:59');
INSERT INTO reviewables VALUES (1, 'ReviewablePost', 1);
INSERT INTO reviewable_histories VALUES (1, 1, 1, 1, '2026-07-03');
