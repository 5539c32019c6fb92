PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE aliases (
            id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, same_as TEXT NOT NULL, UNIQUE (name, same_as)
        );
INSERT INTO "aliases" VALUES(1,'望京SOHO','望京街10号');
INSERT INTO "aliases" VALUES(2,'浙江省杭州市西湖区青禾大厦','浙江省杭州市西湖区青禾苑');
CREATE TABLE corrections (
            id INTEGER PRIMARY KEY, source_language TEXT NOT NULL, target_language TEXT NOT NULL,
            source TEXT NOT NULL, target TEXT NOT NULL, key INTEGER NOT NULL
        );
CREATE TABLE decisions (
            level TEXT NOT NULL, a TEXT NOT NULL, b TEXT NOT NULL, is_same INTEGER NOT NULL, alias INTEGER,
            PRIMARY KEY (level, a, b)
        );
INSERT INTO "decisions" VALUES('door','杭州市西湖区青禾大厦3栋2单元501室','杭州西湖区青禾苑3-2-501',1,2);
CREATE TABLE jobs (
            id TEXT PRIMARY KEY, origin TEXT NOT NULL, fingerprint TEXT NOT NULL, title TEXT NOT NULL,
            plan TEXT NOT NULL, state TEXT NOT NULL, progress TEXT NOT NULL DEFAULT '{}',
            error TEXT NOT NULL DEFAULT '', error_zh TEXT NOT NULL DEFAULT '',
            created REAL NOT NULL, updated REAL NOT NULL
        );
INSERT INTO "jobs" VALUES('aea9bc88','page','','orders.csv','{"kind": "dedupe", "columns": ["address"], "reference_columns": [], "settings": {"level": "door", "threshold": 0.8, "match_model": "", "match_labels": "", "rerank": "doubtful", "encoding": ""}, "out": null}','done','{"share": 1, "rows": 9, "matched": 3, "not_addresses": 1, "flagged": 2, "seconds": 0.0046050399978412315}','','',1.79822407784477210045e+09,1.79822407785840654372e+09);
CREATE TABLE revisions (name TEXT PRIMARY KEY, revision TEXT NOT NULL);
INSERT INTO "revisions" VALUES('aliases','a257af0b03f344e8b71de057c0b4b32c');
CREATE TABLE terms (
            id INTEGER PRIMARY KEY, source_language TEXT NOT NULL, target_language TEXT NOT NULL,
            source TEXT NOT NULL, target TEXT NOT NULL, UNIQUE (target_language, source_language, source)
        );
CREATE INDEX jobs_by_fingerprint ON jobs (fingerprint);
CREATE INDEX corrections_by_key ON corrections (target_language, key);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('aliases',2);
COMMIT;
