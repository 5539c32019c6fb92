BEGIN TRANSACTION;
CREATE TABLE aliases (
            id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, same_as TEXT NOT NULL, UNIQUE (name, same_as)
        );
CREATE TABLE corrections (
            id INTEGER PRIMARY KEY, source_language TEXT NOT NULL, target_language TEXT NOT NULL,
            source TEXT NOT NULL, target TEXT NOT NULL, key INTEGER NOT NULL
        );
CREATE TABLE decisions (
            level TEXT NOT NULL, a TEXT NOT NULL, b TEXT NOT NULL, is_same INTEGER NOT NULL, alias INTEGER,
            PRIMARY KEY (level, a, b)
        );
CREATE TABLE glossaries (
            id TEXT PRIMARY KEY, name TEXT NOT NULL, created REAL NOT NULL, revision TEXT NOT NULL
        );
INSERT INTO "glossaries" VALUES('4211324a-0dab-4c39-b72b-993874fe3550','Küche',1.79823315000131154061e+09,'8c0d2ae23d0841efa7c9c3c2252f18ce');
CREATE TABLE glossary_terms (
            id INTEGER PRIMARY KEY, glossary TEXT NOT NULL, source_language TEXT NOT NULL,
            target_language TEXT NOT NULL, source TEXT NOT NULL, target TEXT NOT NULL,
            UNIQUE (glossary, source_language, target_language, source)
        );
INSERT INTO "glossary_terms" VALUES(1,'4211324a-0dab-4c39-b72b-993874fe3550','en','de','jug','Krug');
CREATE TABLE jobs (
            id TEXT PRIMARY KEY, origin TEXT NOT NULL, fingerprint TEXT NOT NULL, title TEXT NOT NULL,
            plan TEXT NOT NULL, state TEXT NOT NULL, progress TEXT NOT NULL DEFAULT '{}',
            error TEXT NOT NULL DEFAULT '', error_zh TEXT NOT NULL DEFAULT '',
            created REAL NOT NULL, updated REAL NOT NULL
        );
INSERT INTO "jobs" VALUES('d5336b8e','page','','a.txt','{"source": "en", "targets": ["de"], "columns": [], "settings": {"quality": "balanced", "cache": true, "replace": false, "encoding": "", "context": 0, "style": "", "bilingual": false}, "model_settings": {"model": "scripted", "family": "auto", "precision": "auto", "engine": "auto", "hub": "huggingface"}, "delivers": false, "out": null, "out_is_folder": false, "report": null}','done','{"model": "scripted", "engine": "scripted (none, cpu)", "total": 2, "translated": 1, "cached": 1, "skipped": 0, "flagged": 0, "characters": 10, "characters_done": 10, "files": 1, "files_read": 1, "seconds": 0.008536970002751332}','','',1.79823315001073527337e+09,1.79823315003629088408e+09);
CREATE TABLE revisions (name TEXT PRIMARY KEY, revision TEXT NOT NULL);
CREATE TABLE secrets (name TEXT PRIMARY KEY, value BLOB NOT NULL);
INSERT INTO "secrets" VALUES('documents',X'12248B3E49A66FD1ECC3B7C430ED01B1772E88036C1C0686803124FBFFD2D84C');
CREATE TABLE terms (
            id INTEGER PRIMARY KEY, source_language TEXT NOT NULL, target_language TEXT NOT NULL,
            source TEXT NOT NULL, target TEXT NOT NULL, UNIQUE (target_language, source_language, source)
        );
CREATE INDEX jobs_by_fingerprint ON jobs (fingerprint);
CREATE INDEX corrections_by_key ON corrections (target_language, key);
DELETE FROM "sqlite_sequence";
COMMIT;
PRAGMA user_version = 3;
