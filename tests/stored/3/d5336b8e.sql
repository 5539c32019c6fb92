BEGIN TRANSACTION;
CREATE TABLE address_pairs (
            id INTEGER PRIMARY KEY, a INTEGER NOT NULL, b INTEGER NOT NULL, score REAL NOT NULL,
            reason TEXT NOT NULL, reason_zh TEXT NOT NULL, decision INTEGER, is_doubtful INTEGER NOT NULL DEFAULT 0
        );
CREATE TABLE address_rows (id INTEGER PRIMARY KEY, address INTEGER NOT NULL);
CREATE TABLE address_state (name TEXT PRIMARY KEY, value NOT NULL);
CREATE TABLE addresses (
            id INTEGER PRIMARY KEY, text TEXT NOT NULL, place TEXT NOT NULL, standard TEXT NOT NULL,
            remark TEXT NOT NULL, remark_zh TEXT NOT NULL
        );
CREATE TABLE aliases (name TEXT NOT NULL, same_as TEXT NOT NULL);
CREATE TABLE builds (
            file INTEGER NOT NULL, edition TEXT NOT NULL, revision INTEGER NOT NULL,
            error TEXT NOT NULL, error_zh TEXT NOT NULL, PRIMARY KEY (file, edition)
        );
INSERT INTO "builds" VALUES(1,'de',2,'','');
CREATE TABLE contents (
            file INTEGER NOT NULL, edition TEXT NOT NULL, part INTEGER NOT NULL, data BLOB NOT NULL,
            PRIMARY KEY (file, edition, part)
        );
INSERT INTO "contents" VALUES(1,'original',0,X'726564206375700A6A75670A');
INSERT INTO "contents" VALUES(1,'de',0,X'726F74652054617373650A4B7275670A');
CREATE TABLE files (
            id INTEGER PRIMARY KEY, input INTEGER NOT NULL, name BLOB NOT NULL, mode INTEGER NOT NULL,
            state TEXT NOT NULL, columns TEXT NOT NULL DEFAULT '[]', first INTEGER NOT NULL DEFAULT 0,
            end INTEGER NOT NULL DEFAULT 0, characters INTEGER NOT NULL DEFAULT 0, skipped INTEGER NOT NULL DEFAULT 0,
            revision INTEGER NOT NULL DEFAULT 0, error TEXT NOT NULL DEFAULT '', error_zh TEXT NOT NULL DEFAULT ''
        );
INSERT INTO "files" VALUES(1,1,X'612E747874',0,'read','[]',1,3,10,0,2,'','');
CREATE TABLE inputs (
            id INTEGER PRIMARY KEY, path BLOB NOT NULL, kind TEXT NOT NULL,
            error TEXT NOT NULL DEFAULT '', error_zh TEXT NOT NULL DEFAULT ''
        );
INSERT INTO "inputs" VALUES(1,X'2F612E747874','file','','');
CREATE TABLE notes (
            file INTEGER NOT NULL, stage TEXT NOT NULL, place TEXT NOT NULL, source TEXT NOT NULL,
            reason TEXT NOT NULL, reason_zh TEXT NOT NULL
        );
CREATE TABLE outputs (
            id INTEGER PRIMARY KEY, input INTEGER NOT NULL, edition TEXT NOT NULL, path BLOB NOT NULL
        );
INSERT INTO "outputs" VALUES(1,1,'de',X'612E64652E747874');
CREATE TABLE results (
            language TEXT NOT NULL, segment INTEGER NOT NULL, text TEXT NOT NULL, origin TEXT NOT NULL,
            code TEXT, reason TEXT NOT NULL, reason_zh TEXT NOT NULL, status INTEGER NOT NULL,
            PRIMARY KEY (language, segment)
        ) WITHOUT ROWID;
INSERT INTO "results" VALUES('de',1,'rote Tasse','translated',NULL,'','',0);
INSERT INTO "results" VALUES('de',2,'Krug','cached',NULL,'','',0);
CREATE TABLE segments (
            id INTEGER PRIMARY KEY, file INTEGER NOT NULL, place TEXT NOT NULL, text TEXT NOT NULL,
            room INTEGER NOT NULL, loss TEXT NOT NULL
        );
INSERT INTO "segments" VALUES(1,1,'line 1','red cup',0,'');
INSERT INTO "segments" VALUES(2,1,'line 2','jug',0,'');
CREATE TABLE terms (
            source_language TEXT NOT NULL, target_language TEXT NOT NULL, source TEXT NOT NULL, target TEXT NOT NULL
        );
INSERT INTO "terms" VALUES('en','de','jug','Krug');
CREATE INDEX notes_by_file ON notes (file);
CREATE INDEX flagged ON results (segment, language, status) WHERE code IS NOT NULL;
COMMIT;
PRAGMA user_version = 2;
