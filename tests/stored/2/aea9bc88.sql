PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE address_pairs (
            id INTEGER PRIMARY KEY, a INTEGER NOT NULL, b INTEGER NOT NULL, score REAL NOT NULL,
            reason TEXT NOT NULL, reason_zh TEXT NOT NULL, decision INTEGER, is_doubtful INTEGER NOT NULL DEFAULT 0
        );
INSERT INTO "address_pairs" VALUES(1,1,2,0.92,'Agrees: district 鼓楼区, road 青禾路, number 18. Only one has: province 江苏省, city 南京市. Ambiguous: 江苏省南京市鼓楼区, 江苏省徐州市鼓楼区, 河南省开封市鼓楼区, 福建省福州市鼓楼区.','一致：区县 鼓楼区、道路 青禾路、门牌号 18。仅一方有：省 江苏省、市 南京市。区划有歧义：江苏省南京市鼓楼区、江苏省徐州市鼓楼区、河南省开封市鼓楼区、福建省福州市鼓楼区。',NULL,1);
INSERT INTO "address_pairs" VALUES(2,1,6,0.92,'Agrees: district 鼓楼区, road 青禾路, number 18. Only one has: province 福建省, city 福州市. Ambiguous: 江苏省南京市鼓楼区, 江苏省徐州市鼓楼区, 河南省开封市鼓楼区, 福建省福州市鼓楼区.','一致：区县 鼓楼区、道路 青禾路、门牌号 18。仅一方有：省 福建省、市 福州市。区划有歧义：江苏省南京市鼓楼区、江苏省徐州市鼓楼区、河南省开封市鼓楼区、福建省福州市鼓楼区。',NULL,1);
INSERT INTO "address_pairs" VALUES(3,3,4,0.72,'Agrees: province 浙江省, city 杭州市, district 西湖区, place 青禾大厦 ≈ 青禾苑, building 3, unit 2, room 501.','一致：省 浙江省、市 杭州市、区县 西湖区、地点 青禾大厦 ≈ 青禾苑、楼栋 3、单元 2、房间 501。',1,0);
INSERT INTO "address_pairs" VALUES(4,3,5,0.72,'Agrees: province 浙江省, city 杭州市, district 西湖区, place 青禾大厦 ≈ 青禾苑, building 3, unit 2, room 501.','一致：省 浙江省、市 杭州市、区县 西湖区、地点 青禾大厦 ≈ 青禾苑、楼栋 3、单元 2、房间 501。',NULL,0);
INSERT INTO "address_pairs" VALUES(5,4,5,1.0,'Agrees: province 浙江省, city 杭州市, district 西湖区, place 青禾苑, building 3, unit 2, room 501.','一致：省 浙江省、市 杭州市、区县 西湖区、地点 青禾苑、楼栋 3、单元 2、房间 501。',NULL,0);
CREATE TABLE address_rows (id INTEGER PRIMARY KEY, address INTEGER NOT NULL);
INSERT INTO "address_rows" VALUES(0,5);
INSERT INTO "address_rows" VALUES(1,3);
INSERT INTO "address_rows" VALUES(2,4);
INSERT INTO "address_rows" VALUES(3,-1);
INSERT INTO "address_rows" VALUES(4,0);
INSERT INTO "address_rows" VALUES(5,0);
INSERT INTO "address_rows" VALUES(6,1);
INSERT INTO "address_rows" VALUES(7,2);
INSERT INTO "address_rows" VALUES(8,6);
CREATE TABLE address_state (name TEXT PRIMARY KEY, value NOT NULL);
INSERT INTO "address_state" VALUES('first_reference',7);
INSERT INTO "address_state" VALUES('scored',7);
CREATE TABLE addresses (
            id INTEGER PRIMARY KEY, text TEXT NOT NULL, place TEXT NOT NULL, standard TEXT NOT NULL,
            remark TEXT NOT NULL, remark_zh TEXT NOT NULL
        );
INSERT INTO "addresses" VALUES(0,'望京街10号T1','6','望京街10号T1','By the alias 望京街10号.','依据别名“望京街10号”。');
INSERT INTO "addresses" VALUES(1,'鼓楼区青禾路18号','8','鼓楼区青禾路18号','Ambiguous: 江苏省南京市鼓楼区, 江苏省徐州市鼓楼区, 河南省开封市鼓楼区, 福建省福州市鼓楼区.','区划有歧义：江苏省南京市鼓楼区、江苏省徐州市鼓楼区、河南省开封市鼓楼区、福建省福州市鼓楼区。');
INSERT INTO "addresses" VALUES(2,'南京市鼓楼区青禾路18号','9','江苏省南京市鼓楼区青禾路18号','','');
INSERT INTO "addresses" VALUES(3,'杭州市西湖区青禾大厦3栋2单元501室','3','浙江省杭州市西湖区青禾大厦3栋2单元501室','','');
INSERT INTO "addresses" VALUES(4,'杭州西湖区青禾苑3-2-501','4','浙江省杭州市西湖区青禾苑3-2-501','','');
INSERT INTO "addresses" VALUES(5,'杭州市西湖区青禾苑3栋2单元501室','2','浙江省杭州市西湖区青禾苑3栋2单元501室','','');
INSERT INTO "addresses" VALUES(6,'福州市鼓楼区青禾路18号','10','福建省福州市鼓楼区青禾路18号','','');
CREATE TABLE aliases (name TEXT NOT NULL, same_as TEXT NOT NULL);
INSERT INTO "aliases" VALUES('望京SOHO','望京街10号');
CREATE TABLE builds (
            file INTEGER NOT NULL, edition TEXT NOT NULL, revision INTEGER NOT NULL,
            error TEXT NOT NULL, error_zh TEXT NOT NULL, PRIMARY KEY (file, edition)
        );
CREATE TABLE contents (
            file INTEGER NOT NULL, edition TEXT NOT NULL, part INTEGER NOT NULL, data BLOB NOT NULL,
            PRIMARY KEY (file, edition, part)
        );
INSERT INTO "contents" VALUES(1,'original',0,X'69642C616464726573730D0A302CE69DADE5B79EE5B882E8A5BFE6B996E58CBAE99D92E7A6BEE88B9133E6A08B32E58D95E58583353031E5AEA40D0A312CE69DADE5B79EE5B882E8A5BFE6B996E58CBAE99D92E7A6BEE5A4A7E58EA633E6A08B32E58D95E58583353031E5AEA40D0A322CE69DADE5B79EE8A5BFE6B996E58CBAE99D92E7A6BEE88B91332D322D3530310D0A332C0D0A342CE69C9BE4BAAC534F484FE5A194310D0A352CE69C9BE4BAACE8A1973130E58FB754310D0A362CE9BC93E6A5BCE58CBAE99D92E7A6BEE8B7AF3138E58FB70D0A372CE58D97E4BAACE5B882E9BC93E6A5BCE58CBAE99D92E7A6BEE8B7AF3138E58FB70D0A382CE7A68FE5B79EE5B882E9BC93E6A5BCE58CBAE99D92E7A6BEE8B7AF3138E58FB70D0A');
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
INSERT INTO "inputs" VALUES(1,X'6F72646572732E637376','file','','');
CREATE TABLE notes (
            file INTEGER NOT NULL, stage TEXT NOT NULL, place TEXT NOT NULL, source TEXT NOT NULL,
            reason TEXT NOT NULL, reason_zh TEXT NOT NULL
        );
CREATE TABLE outputs (
            id INTEGER PRIMARY KEY, input INTEGER NOT NULL, edition TEXT NOT NULL, path BLOB NOT NULL
        );
CREATE TABLE results (
            language TEXT NOT NULL, segment INTEGER NOT NULL, text TEXT NOT NULL, origin TEXT NOT NULL,
            code TEXT, reason TEXT NOT NULL, reason_zh TEXT NOT NULL, status INTEGER NOT NULL,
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
COMMIT;
