-- A ledger as format 1 stored it, for the records in test_increments.py.
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE atproto_acts (is_post INTEGER, subject INTEGER, label TEXT, time_ms INTEGER, is_apply INTEGER, labeler TEXT,
        is_from_ozone INTEGER, expires_ms INTEGER, source TEXT,
        PRIMARY KEY (is_post, subject, label, time_ms, is_apply, labeler, is_from_ozone)) WITHOUT ROWID;
INSERT INTO "atproto_acts" VALUES(0,2910783786121919858,'rude',1725911165246,1,'did:plc:labeler',0,1725911171246,NULL);
INSERT INTO "atproto_acts" VALUES(1,484052440264937813,'rude',1725911163246,1,'did:plc:labeler',0,NULL,NULL);
INSERT INTO "atproto_acts" VALUES(1,484052440264937813,'rude',1725911262246,1,'',1,NULL,'manual');
INSERT INTO "atproto_acts" VALUES(1,484052440264937813,'rude',1726001162246,0,'did:plc:labeler',0,NULL,NULL);
INSERT INTO "atproto_acts" VALUES(1,6775210173207385134,'rude',1725911166246,1,'did:plc:labeler',0,NULL,NULL);
CREATE TABLE atproto_definitions (label TEXT PRIMARY KEY, about TEXT, effect TEXT);
CREATE TABLE atproto_posts (post INTEGER PRIMARY KEY, author INTEGER, did TEXT, key TEXT, created_ms INTEGER,
        is_captured INTEGER);
INSERT INTO "atproto_posts" VALUES(484052440264937813,2910783786121919858,'did:plc:author','3l3qo2vuowo2b',1725911162246,0);
INSERT INTO "atproto_posts" VALUES(6775210173207385134,2910783786121919858,'did:plc:author','undated',NULL,0);
INSERT INTO "atproto_posts" VALUES(6791121597133843796,2910783786121919858,'did:plc:author','k',1725911163246,1);
CREATE TABLE catalog (importer TEXT, kind TEXT, name TEXT, about TEXT, effect TEXT);
INSERT INTO "catalog" VALUES('atproto','post_labels','rude','A labeler gave this label, and no definition of it was imported.','For people who subscribe to the labeler, it depends on their settings.');
INSERT INTO "catalog" VALUES('atproto','account_labels','rude','A labeler gave this label, and no definition of it was imported.','For people who subscribe to the labeler, it depends on their settings.');
CREATE TABLE ids (id INTEGER PRIMARY KEY, digest BLOB NOT NULL);
INSERT INTO "ids" VALUES(484052440264937813,X'7111C10461AE61C64422DA34');
INSERT INTO "ids" VALUES(2910783786121919858,X'ED46EA28907F5E50DEA07ABD');
INSERT INTO "ids" VALUES(6775210173207385134,X'EE3BA6BB8D3D9DB35201B5CE');
INSERT INTO "ids" VALUES(6791121597133843796,X'EE2B7EEE2086A04172903C1A');
COMMIT;
