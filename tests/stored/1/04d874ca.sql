PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE builds (
            file INTEGER NOT NULL, edition TEXT NOT NULL, revision INTEGER NOT NULL,
            error TEXT NOT NULL, error_zh TEXT NOT NULL, PRIMARY KEY (file, edition)
        );
INSERT INTO "builds" VALUES(2,'de',1,'','');
INSERT INTO "builds" VALUES(1,'de',2,'','');
CREATE TABLE contents (
            file INTEGER NOT NULL, edition TEXT NOT NULL, part INTEGER NOT NULL, data BLOB NOT NULL,
            PRIMARY KEY (file, edition, part)
        );
INSERT INTO "contents" VALUES(1,'original',0,X'69642C6E616D650A312C31352072656420637570730A322C31362072656420637570730A332C726564206375700A');
INSERT INTO "contents" VALUES(2,'original',0,X'41202A2A7265642A2A206375700A');
INSERT INTO "contents" VALUES(3,'original',0,X'78');
INSERT INTO "contents" VALUES(2,'de',0,X'41202A2A726F74652A2A2054617373650A');
INSERT INTO "contents" VALUES(1,'de',0,X'EFBBBF69642C6E616D652C6E616D655F64650A312C31352072656420637570732C373520726F7465205461737365730A322C31362072656420637570732C373620726F7465205461737365730A332C726564206375702C726F74652054617373650A');
CREATE TABLE files (
            id INTEGER PRIMARY KEY, input INTEGER NOT NULL, name BLOB NOT NULL, mode INTEGER NOT NULL,
            state TEXT NOT NULL, columns TEXT NOT NULL DEFAULT '[]', first INTEGER NOT NULL DEFAULT 0,
            end INTEGER NOT NULL DEFAULT 0, characters INTEGER NOT NULL DEFAULT 0, skipped INTEGER NOT NULL DEFAULT 0,
            revision INTEGER NOT NULL DEFAULT 0, error TEXT NOT NULL DEFAULT '', error_zh TEXT NOT NULL DEFAULT ''
        );
INSERT INTO "files" VALUES(1,1,X'612E637376',384,'read','["name"]',1,4,29,0,4,'','');
INSERT INTO "files" VALUES(2,1,X'622E6D64',384,'read','[]',4,5,16,0,2,'','');
INSERT INTO "files" VALUES(3,1,X'632E62696E',384,'copied','[]',0,0,0,0,1,'','');
CREATE TABLE inputs (
            id INTEGER PRIMARY KEY, path BLOB NOT NULL, kind TEXT NOT NULL,
            error TEXT NOT NULL DEFAULT '', error_zh TEXT NOT NULL DEFAULT ''
        );
INSERT INTO "inputs" VALUES(1,X'73686F702E7A6970','zip','','');
CREATE TABLE notes (
            file INTEGER NOT NULL, stage TEXT NOT NULL, place TEXT NOT NULL, source TEXT NOT NULL,
            reason TEXT NOT NULL, reason_zh TEXT NOT NULL
        );
INSERT INTO "notes" VALUES(3,'received','','','Not a kind of file that Duiyi translates, so it is copied as it is.','不是可翻译的文件类型，已原样复制。');
CREATE TABLE outputs (
            id INTEGER PRIMARY KEY, input INTEGER NOT NULL, edition TEXT NOT NULL, path BLOB NOT NULL
        );
INSERT INTO "outputs" VALUES(1,1,'de',X'73686F702E64652E7A6970');
CREATE TABLE results (
            language TEXT NOT NULL, segment INTEGER NOT NULL, text TEXT NOT NULL, origin TEXT NOT NULL,
            code TEXT, reason TEXT NOT NULL, reason_zh TEXT NOT NULL, status INTEGER NOT NULL,
            PRIMARY KEY (language, segment)
        ) WITHOUT ROWID;
INSERT INTO "results" VALUES('de',1,'15 Becher','translated','number','A number changed: 15 became 75.','数字有变：15 变成了 75。',1);
INSERT INTO "results" VALUES('de',2,'76 rote Tasses','translated','number','A number changed: 16 became 76.','数字有变：16 变成了 76。',0);
INSERT INTO "results" VALUES('de',3,'rote Tasse','translated',NULL,'','',0);
CREATE TABLE segments (
            id INTEGER PRIMARY KEY, file INTEGER NOT NULL, place TEXT NOT NULL, text TEXT NOT NULL,
            room INTEGER NOT NULL, loss TEXT NOT NULL
        );
INSERT INTO "segments" VALUES(1,1,'B2','15 red cups',0,'');
INSERT INTO "segments" VALUES(2,1,'B3','16 red cups',0,'');
INSERT INTO "segments" VALUES(3,1,'B4','red cup',0,'');
INSERT INTO "segments" VALUES(4,2,'line 1','A <1>red</1> cup',0,'');
CREATE TABLE terms (
            source_language TEXT NOT NULL, target_language TEXT NOT NULL, source TEXT NOT NULL, target TEXT NOT NULL
        );
CREATE INDEX notes_by_file ON notes (file);
CREATE INDEX flagged ON results (segment, language, status) WHERE code IS NOT NULL;
COMMIT;
