-- A made-up server. Account 1 is a moderator, 2 a bot, 3 a model, 11 and 12 are members, and 13 is remote.
CREATE FUNCTION id_at(timestamp) RETURNS bigint RETURN (extract(epoch FROM $1) * 1000)::bigint << 16;
CREATE TABLE accounts (id bigint PRIMARY KEY, username text, domain text, actor_type text, private_key text,
    created_at timestamp DEFAULT '2024-01-01', updated_at timestamp DEFAULT '2026-07-20', silenced_at timestamp,
    sensitized_at timestamp, suspended_at timestamp);
CREATE TABLE users (id bigint PRIMARY KEY, account_id bigint, disabled bool, updated_at timestamp);
CREATE TABLE statuses (created_at timestamp, account_id bigint, id bigint PRIMARY KEY, uri text DEFAULT 'u',
    local bool DEFAULT true, visibility int DEFAULT 0, sensitive bool DEFAULT true, reblog_of_id bigint, edited_at timestamp);
CREATE TABLE account_warnings (id bigint PRIMARY KEY, created_at timestamp, account_id bigint, target_account_id bigint,
    action int, text text, status_ids varchar[], overruled_at timestamp, report_id bigint);
CREATE TABLE reports (id bigint, created_at timestamp, status_ids bigint[]);
CREATE TABLE appeals (account_warning_id bigint UNIQUE, created_at timestamp, approved_at timestamp,
    approved_by_account_id bigint, rejected_at timestamp);
CREATE TABLE admin_action_logs (created_at timestamp, account_id bigint, action text, target_type text, target_id bigint,
    permalink text);

INSERT INTO accounts VALUES (1, 'kim', NULL, NULL, 'secret'), (2, 'automod', NULL, 'Service', 'secret'),
    (3, 'triage_ai', NULL, NULL, 'secret'), (11, 'ada', NULL, NULL, 'secret'), (12, 'bob', NULL, NULL, 'secret'),
    (13, 'far', 'far.example', NULL, NULL);
UPDATE accounts SET silenced_at = '2026-07-13', suspended_at = '2026-07-14' WHERE id IN (11, 13);
INSERT INTO users VALUES (51, 11, false, '2026-07-01'), (52, 12, false, '2026-07-12');
INSERT INTO statuses SELECT day, 11, id_at(day) FROM unnest('{2026-07-02, 2026-07-03, 2026-07-04}'::timestamp[]) AS days (day);
UPDATE statuses SET visibility = 3 WHERE created_at = '2026-07-04';
INSERT INTO account_warnings VALUES
    (1, '2026-07-05', 3, 11, 1500, 'Purged since', ARRAY[id_at('2026-07-01 12:00')], NULL),
    (2, '2026-07-06', 1, 11, 1250, 'Only one has media', ARRAY[id_at('2026-07-02'), id_at('2026-07-03')], '2026-07-08'),
    (3, '2026-07-07', 2, 12, 3000, 'First', NULL, NULL),
    (4, '2026-07-08', 1, 12, 3000, 'Again', NULL, '2026-07-10'),
    (5, '2026-07-11', NULL, 12, 1000, 'Its moderator has left', NULL, NULL),
    (7, '2026-07-15', 1, 12, 2000, 'Undone in a console', NULL, NULL),
    (6, '2026-07-11', 1, 13, 4000, 'Remote', NULL, NULL);
INSERT INTO appeals VALUES (2, '2026-07-07', '2026-07-08', 1, NULL), (4, '2026-07-09', '2026-07-10', 1, NULL);
INSERT INTO admin_action_logs VALUES
    ('2026-07-05', 3, 'destroy', 'Status', id_at('2026-07-01 12:00'), 'https://social.example/1'),
    ('2026-07-06', 1, 'update', 'Status', id_at('2026-07-02'), 'https://social.example/2');
INSERT INTO reports VALUES (9, '2026-07-04', '{1}'), (10, '2026-07-04', '{}');
UPDATE account_warnings SET report_id = 9 WHERE id = 1;
