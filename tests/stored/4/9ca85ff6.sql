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
CREATE TABLE contents (
            file INTEGER NOT NULL, edition TEXT NOT NULL, part INTEGER NOT NULL, data BLOB NOT NULL,
            PRIMARY KEY (file, edition, part)
        );
INSERT INTO "contents" VALUES(1,'original',0,X'616464726573732C7469746C650D0AE8A5BFE6B996E58CBAE99D92E7A6BEE8B7AF3138E58FB72C31332072656420637570730D0AE58D97E5B1B1E58CBAE4BA91E6BAAAE8B7AF3636E58FB72C726564206375700D0AE8A5BFE6B996E58CBAE99D92E7A6BEE8B7AFE58D81E585ABE58FB72C746865206B6574746C650D0A');
CREATE TABLE files (
            id INTEGER PRIMARY KEY, input INTEGER NOT NULL, name BLOB NOT NULL, mode INTEGER NOT NULL,
            state TEXT NOT NULL, columns TEXT NOT NULL DEFAULT '[]', first INTEGER NOT NULL DEFAULT 0,
            end INTEGER NOT NULL DEFAULT 0, characters INTEGER NOT NULL DEFAULT 0, skipped INTEGER NOT NULL DEFAULT 0,
            revision INTEGER NOT NULL DEFAULT 0, error TEXT NOT NULL DEFAULT '', error_zh TEXT NOT NULL DEFAULT ''
        );
INSERT INTO "files" VALUES(1,1,X'6F72646572732E637376',0,'read','[]',0,0,0,0,0,'','');
CREATE TABLE inputs (
            id INTEGER PRIMARY KEY, path BLOB NOT NULL, kind TEXT NOT NULL,
            error TEXT NOT NULL DEFAULT '', error_zh TEXT NOT NULL DEFAULT ''
        );
INSERT INTO "inputs" VALUES(1,X'2F6F72646572732E637376','file','','');
CREATE TABLE notes (
            file INTEGER NOT NULL, stage TEXT NOT NULL, place TEXT NOT NULL, source TEXT NOT NULL,
            reason TEXT NOT NULL, reason_zh TEXT NOT NULL
        );
CREATE TABLE outputs (
            id INTEGER PRIMARY KEY, input INTEGER NOT NULL, edition TEXT NOT NULL, path BLOB NOT NULL
        );
CREATE TABLE pipeline_files (name TEXT PRIMARY KEY COLLATE NOCASE, data BLOB NOT NULL);
CREATE TABLE pipeline_flags (
            row INTEGER NOT NULL, node TEXT NOT NULL, name TEXT NOT NULL, code TEXT NOT NULL,
            reason TEXT NOT NULL, reason_zh TEXT NOT NULL, value TEXT NOT NULL
        );
CREATE TABLE pipeline_rows (
            id INTEGER PRIMARY KEY, place TEXT NOT NULL, phase INTEGER NOT NULL, state TEXT NOT NULL
        );
INSERT INTO "pipeline_rows" VALUES(0,'2',1,'{"values":{"address":"西湖区青禾路18号","title":"13 red cups","group":2,"canonical":"西湖区青禾路十八号","score":1.0,"reason":{"en":"Every part agrees with the canonical address, which 2 rows share. Ambiguous: 江西省南昌市西湖区, 浙江省杭州市西湖区.","zh":"各部分与标准地址一致，共 2 行。区划有歧义：江西省南昌市西湖区、浙江省杭州市西湖区。"}},"arrivals":{"german":[1,true]}}');
INSERT INTO "pipeline_rows" VALUES(1,'3',-1,'{"values":{"group":1,"canonical":"南山区云溪路66号","score":1.0,"reason":{"en":"No other row has this address. Ambiguous: 广东省深圳市南山区, 黑龙江省鹤岗市南山区.","zh":"没有其他行是这个地址。区划有歧义：广东省深圳市南山区、黑龙江省鹤岗市南山区。"},"title_de":"rote Tasse","address":"南山区云溪路66号"}}');
INSERT INTO "pipeline_rows" VALUES(2,'4',1,'{"values":{"address":"西湖区青禾路十八号","title":"the kettle","group":2,"canonical":"西湖区青禾路十八号","score":1.0,"reason":{"en":"Every part agrees with the canonical address, which 2 rows share. Ambiguous: 江西省南昌市西湖区, 浙江省杭州市西湖区.","zh":"各部分与标准地址一致，共 2 行。区划有歧义：江西省南昌市西湖区、浙江省杭州市西湖区。"}},"arrivals":{"german":[1,true]}}');
CREATE TABLE pipeline_state (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "pipeline_state" VALUES('graph','"{\n \"version\": 1,\n \"nodes\": [\n  {\n   \"id\": \"same\",\n   \"type\": \"dedupe\",\n   \"column\": \"address\"\n  },\n  {\n   \"id\": \"german\",\n   \"type\": \"translate\",\n   \"column\": \"title\",\n   \"from\": \"en\",\n   \"to\": \"de\",\n   \"batch\": 1\n  }\n ]\n}"');
INSERT INTO "pipeline_state" VALUES('name','""');
INSERT INTO "pipeline_state" VALUES('layout','{"given": ["address", "title"], "shown": ["group", "canonical", "score", "reason", "title_de"], "result": "", "language": "", "extensions": [".csv", ".tsv", ".xlsx"], "phases": [["same"], ["german"]]}');
INSERT INTO "pipeline_state" VALUES('rows','3');
INSERT INTO "pipeline_state" VALUES('counts','[["same", "done", 3], ["german", "done", 1]]');
INSERT INTO "pipeline_state" VALUES('totals','{"passes": 4, "done": 1, "dropped": 0, "flagged": 0}');
CREATE TABLE results (
            language TEXT NOT NULL, segment INTEGER NOT NULL, text TEXT NOT NULL, origin TEXT NOT NULL,
            code TEXT, reason TEXT NOT NULL, reason_zh TEXT NOT NULL, status INTEGER NOT NULL, model TEXT NOT NULL DEFAULT '',
            PRIMARY KEY (language, segment)
        ) WITHOUT ROWID;
CREATE TABLE segments (
            id INTEGER PRIMARY KEY, file INTEGER NOT NULL, place TEXT NOT NULL, text TEXT NOT NULL,
            room INTEGER NOT NULL, loss TEXT NOT NULL
        );
CREATE TABLE terms (
            source_language TEXT NOT NULL, target_language TEXT NOT NULL, source TEXT NOT NULL, target TEXT NOT NULL
        );
CREATE INDEX notes_by_file ON notes (file);
CREATE INDEX flagged ON results (segment, language, status) WHERE code IS NOT NULL;
CREATE INDEX pipeline_flags_by_row ON pipeline_flags (row);
COMMIT;
PRAGMA user_version = 4;
