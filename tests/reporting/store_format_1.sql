CREATE TABLE uth_format (format INTEGER PRIMARY KEY);
CREATE TABLE uth_versions (
    version BIGINT PRIMARY KEY, month INTEGER NOT NULL, coverage {blob}, users BIGINT, published_at_ms BIGINT);
CREATE TABLE uth_published (month INTEGER PRIMARY KEY, version BIGINT NOT NULL, previous BIGINT);
CREATE TABLE uth_values (
    version BIGINT NOT NULL, user_id BIGINT NOT NULL, value {blob} NOT NULL, PRIMARY KEY (version, user_id));
CREATE TABLE uth_suspensions (user_id BIGINT PRIMARY KEY);
INSERT INTO uth_format VALUES (1)
