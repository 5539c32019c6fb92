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
CREATE TABLE glossary_terms (
            id INTEGER PRIMARY KEY, glossary TEXT NOT NULL, source_language TEXT NOT NULL,
            target_language TEXT NOT NULL, source TEXT NOT NULL, target TEXT NOT NULL,
            UNIQUE (glossary, source_language, target_language, source)
        );
CREATE TABLE jobs (
            id TEXT PRIMARY KEY, origin TEXT NOT NULL, fingerprint TEXT NOT NULL, title TEXT NOT NULL,
            plan TEXT NOT NULL, state TEXT NOT NULL, progress TEXT NOT NULL DEFAULT '{}',
            error TEXT NOT NULL DEFAULT '', error_zh TEXT NOT NULL DEFAULT '',
            created REAL NOT NULL, updated REAL NOT NULL
        );
INSERT INTO "jobs" VALUES('9ca85ff6','page','','orders.csv','{"settings": {"level": "door", "threshold": 0.8, "match_model": "", "match_labels": "", "rerank": "doubtful", "encoding": "", "quality": "balanced", "cache": true, "style": "", "bilingual": false}, "model_settings": {"model": "", "family": "auto", "precision": "auto", "engine": "auto", "hub": "huggingface", "endpoint": "", "attention": "dense", "embedding_model": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"}, "folder": null, "out": null, "kind": "pipeline"}','interrupted','{"share": 0.6666666666666666, "rows": 3, "done": 1, "dropped": 0, "flagged": 0, "seconds": 3.3772693060000165, "nodes": {"same": {"rows": 3, "failed": 0, "flagged": 0, "dropped": 0, "branches": {}, "waiting": 0, "seconds": 1.337}, "german": {"rows": 1, "failed": 0, "flagged": 0, "dropped": 0, "branches": {}, "waiting": 0, "seconds": 2.037}}}','','',1.79827769732144689563e+09,1.79827770094614243509e+09);
CREATE TABLE revisions (name TEXT PRIMARY KEY, revision TEXT NOT NULL);
CREATE TABLE secrets (name TEXT PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE terms (
            id INTEGER PRIMARY KEY, source_language TEXT NOT NULL, target_language TEXT NOT NULL,
            source TEXT NOT NULL, target TEXT NOT NULL, UNIQUE (target_language, source_language, source)
        );
CREATE INDEX jobs_by_fingerprint ON jobs (fingerprint);
CREATE INDEX corrections_by_key ON corrections (target_language, key);
DELETE FROM "sqlite_sequence";
COMMIT;
PRAGMA user_version = 3;
